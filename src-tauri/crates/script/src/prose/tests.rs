use proptest::prelude::*;
use spm::{Amps, Meters, Volts};

use super::*;

fn read(text: &str) -> String {
    quantities(text).iter().map(Quantity::to_string).collect::<Vec<_>>().join("; ")
}

fn check(table: &[(&str, &str)]) {
    let wrong = table.iter().filter(|(text, expected)| read(text) != *expected);
    let wrong: Vec<_> = wrong.map(|(text, _)| (text, read(text))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn reads_digits_and_symbols() {
    check(&[
        ("Vb=-1.2V, It=50pA", "-1.2 V; 50 pA"),
        ("at −1.2 V or –0.3 V.", "-1.2 V; -300 mV"),
        ("0,75 V and .5 nA", "750 mV; 500 pA"),
        ("5e-11 A, 5 x 10^-11 A, 5×10⁻¹¹ A, 10^-9 A", "50 pA; 50 pA; 50 pA; 1 nA"),
        ("80 Å, 0.2 um, 2 GOhm, 30°", "8 nm; 200 nm; 2 GΩ; 30 deg"),
        ("a 20-nm frame at 300 mv and 20 pa", "20 nm; 300 mV; 20 pA"),
        ("50 nm/s or 6 V per minute", "50 nm/s; 100 mV/s"),
        ("1/2 V, ½ V", "500 mV; 500 mV"),
        ("bias -= 200 mV", "200 mV"),
        ("Done.5 nm next", "5 nm"),
    ]);
}

#[test]
fn reads_words() {
    check(&[
        ("half a volt", "500 mV"),
        ("minus one point two volts", "-1.2 V"),
        ("negative point oh five volts", "-50 mV"),
        ("a hundred and fifty picoamps", "150 pA"),
        ("twenty-five pico amps", "25 pA"),
        ("two thousand five hundred millivolts", "2.5 V"),
        ("one and a half volts, a volt and a half", "1.5 V; 1.5 V"),
        ("three quarters of a nanoamp", "750 pA"),
        ("wait a minute, then half an hour, then a second", "60 s; 1800 s; 1 s"),
        ("ten nanometres a second", "10 nm/s"),
        ("one hundred and two hundred millivolts", "100 mV; 200 mV"),
        ("2 gigohms and a micron", "2 GΩ; 1 µm"),
    ]);
}

#[test]
fn reads_both_signs_and_shared_units() {
    check(&[
        ("±2 V, +/-1 V", "-2 V; 2 V; -1 V; 1 V"),
        ("plus or minus half a volt", "-500 mV; 500 mV"),
        ("0.5, 1 and 1.5 V", "500 mV; 1 V; 1.5 V"),
        ("0.5,1,2 V", "500 mV; 1 V; 2 V"),
        ("from -1 to +1 V", "-1 V; 1 V"),
        ("minus one to one volt", "-1 V; 1 V"),
        ("1-2 V", "1 V; 2 V"),
        ("20 by 20 nm, 30x30nm", "20 nm; 20 nm; 30 nm; 30 nm"),
        ("(5, -3) nm and (5,3) nm", "5 nm; -3 nm; 5 nm; 3 nm"),
        ("5nmx5nm", "5 nm; 5 nm"),
        ("x=5, y=-3 nm", "5 nm; -3 nm"),
    ]);
}

#[test]
fn never_guesses() {
    check(&[
        ("set the bias to 2", ""),
        ("bias 2 and setpoint 50 pA", "50 pA"),
        ("256 x 256, 20 nm wide", "20 nm"),
        ("pixels 256, 20 nm", "20 nm"),
        ("a factor of 4, 3 nm", "3 nm"),
        ("another one, 20 nm", "20 nm"),
        ("take a second scan at 1 V a second time", "1 V"),
        ("1,000 mV", ""),
        ("bias - 200 mV", ""),
        ("500 MV at 4 K, 20 °C", ""),
        ("one twenty nanometre scan", ""),
        ("1e999 V or 1.2.3 V", ""),
    ]);
}

#[test]
fn finds_counts_and_factors() {
    assert_eq!(numbers("twice, at half the size, 128 pixels on Au(111)"), [2.0, 0.5, 128.0]);
    assert_eq!(numbers("coarse y+ 3 steps, z-4 steps"), [3.0, 4.0]);
    assert_eq!(numbers("the third run, the 12th, ten steps at 1 V"), [3.0, 12.0, 10.0]);
}

#[test]
fn grounding_minds_the_sign_and_the_prefix() {
    let (plus, minus) = (Volts(1.2).into(), Volts(-1.2).into());
    assert_eq!(ungrounded(&[plus, Meters(0.0).into()], &["go to 1200 mV"]), None);
    assert_eq!(ungrounded(&[minus], &["go to 1.2 V"]), Some(minus));
    assert_eq!(ungrounded(&[plus], &["go to negative 1.2 V"]), Some(plus));
    assert_eq!(ungrounded(&[plus, minus], &["1.2 V, both polarities"]), None);
    assert_eq!(ungrounded(&[minus], &["a negative bias of 1.2 V"]), None);
    let inward = Meters(-50e-12).into();
    assert_eq!(ungrounded(&[inward], &["scan 50 pm closer"]), None);
    assert_eq!(ungrounded(&[inward], &["scan lifted by 50 pm"]), Some(inward));
    let nanoamps = Amps(50e-9).into();
    assert_eq!(ungrounded(&[plus, nanoamps], &["50 pA", "1.2 V"]), Some(nanoamps));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_printed_quantity_is_read_back(
        digits in -999_999..999_999,
        power in -15..0,
        unit in proptest::sample::select(Unit::ALL),
    ) {
        let quantity = Quantity { value: f64::from(digits) * 10f64.powi(power), unit };
        prop_assert_eq!(ungrounded(&[quantity], &[&format!("Use {quantity}, please.")]), None);
    }

    #[test]
    fn spans_are_ordered_and_whole(text in "([0-9.,e±−+()x ½⁻²-]|one|and|a|half|nm|V|point|µ| ){0,30}") {
        let mut end = 0;
        for mention in mentions(&text) {
            prop_assert!(mention.span.start >= end && text.get(mention.span.clone()).is_some());
            prop_assert!(mention.value.is_finite());
            end = mention.span.end;
        }
    }
}
