//! The languages as operators type them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use script::{Language, Problem, Rule, Script, Step, Terminal, expected};
use spm::Unit;

fn printed(source: &str) -> String {
    source.parse::<Script>().map_or_else(|error| error.to_string(), |script| script.to_string())
}

#[test]
fn every_step_prints_as_it_is_written() {
    for source in [
        "bias -1.2 V; bias += 200 mV; bias *= -1; setpoint -= 10 pA",
        "frame size 20 nm center 5 nm, -3 nm angle 30 deg pixels 256 speed 50 nm/s",
        "frame size *= 0.5; scan; spectrum -1 V to 1 V points 256; spectrum 0 V to 1 V",
        "move to 5 nm, -10 nm; feedback off; feedback on; withdraw; approach",
        "pulse 3 V for 50 ms; pulse -2 V; poke 1 nm; coarse x+ 10 steps",
        "wait 30 s; read; log frame #3 looks double; sample Au(111); tip \"etched W\"",
        "for bias in 500 mV, 1 V: with setpoint 500 pA: { scan; read }; scan",
        "for bias from 200 mV to 1 V step 200 mV: scan",
        "lockin on amplitude 10 mV rms frequency 973 Hz; lockin off; with lockin on: scan",
        "channels z, current, lockin-x; gain p 3 pm i 50 nm/s; gain i 20 nm/s",
        "spectrum -5 mV to 5 mV at 2 nm, 3 nm stabilize 5 mV, 500 pA settle 20 ms integrate 50 ms sweeps 8 offset -20 pm",
        "with height +50 pm guard 1 nA: scan; zspectrum -50 pm to 300 pm points 64",
        "safetip on threshold 5 nA; safetip off; sample Pb(111) gap 1.4 mV",
    ] {
        assert_eq!(printed(source), source);
    }
}

#[test]
fn every_rule_prints_as_it_is_written() {
    for source in [
        "limit |bias| <= 2 V",
        "limit bias > -1 V when setpoint >= 1 nA",
        "limit resistance >= 2 GΩ when feedback on",
        "limit |pulse| < 4 V",
        "wrap bias with setpoint 10 pA when setpoint > 10 pA",
        "pace bias <= 100 mV per step",
        "pace bias <= 1 V/s",
        "require approval before feedback off",
        "require withdrawn before coarse",
        "forbid pulse",
        "forbid pulse within 50 nm of 10 nm, 20 nm",
        "budget pulse <= 2 per run",
        "watch |current| > 5 nA then withdraw except during pulse, poke",
        "note be gentle; the island is fragile",
    ] {
        assert_eq!(source.parse::<Rule>().map(|rule| rule.to_string()).as_deref(), Ok(source));
    }
}

#[test]
fn quantities_are_read_as_people_type_them() {
    for (typed, meant) in [
        ("bias -1.2V", "bias -1.2 V"),
        ("Bias −1.2\u{a0}V", "bias -1.2 V"),
        ("bias = -2e-1 v", "bias -200 mV"),
        ("setpoint 5e-11 A", "setpoint 50 pA"),
        ("bias 0,75 V", "bias 750 mV"),
        ("bias 0,750 V", "bias 750 mV"),
        ("frame size 80 Å angle 30°", "frame size 8 nm angle 30 deg"),
        ("frame centre .2 um,0 nm", "frame center 200 nm, 0 nm"),
        ("wait 2 min", "wait 120 s"),
        ("\u{feff}# survey\r\n\r\nscan # once\r\nlog done  # at last\r\n", "scan; log done"),
    ] {
        assert_eq!(printed(typed), meant);
    }
    assert_eq!("limit resistance ≥ 2 GOhm".parse::<Rule>(), "limit resistance >= 2 GΩ".parse());
}

#[test]
fn errors_point_at_the_place_and_say_why() {
    for (source, problem, place, why) in [
        ("bias 0.5", Problem::BareNumber, "0.5", "no unit"),
        ("spectrum -1 to 1 V", Problem::BareNumber, "-1", "no unit"),
        ("bias 5 pA", Problem::Value, "pA", "a voltage"),
        ("bias 5 MV", Problem::Syntax, "MV", "case matters"),
        ("bias - 200 mV", Problem::Value, "- 200", "sign"),
        ("bias 1,000 mV", Problem::Value, "1,000", "thousands"),
        ("for bias in 1,5 V: scan", Problem::Value, "1,5", "list"),
        ("bias 1e999 V", Problem::Value, "1e999", "too large"),
        ("wait -1 s", Problem::Value, "-1", "above zero"),
        ("frame pixels 64 pixels 32", Problem::Value, "pixels 32", "twice"),
        ("scan\nscna", Problem::Syntax, "scna", "`scan`"),
        ("tip looks double", Problem::Syntax, "double", "the end"),
    ] {
        let error = source.parse::<Script>().unwrap_err();
        assert_eq!((error.problem, &source[error.span.clone()]), (problem, place), "{error}");
        assert!(error.message.contains(why), "{error}");
    }
    let shown = "wrong unit: expected a voltage such as 500 mV\n2 | bias 5 µA\n  |        ^^";
    assert_eq!(printed("scan\nbias 5 µA"), shown);
}

#[test]
fn no_rule_can_name_a_withdrawal() {
    for source in ["forbid withdraw", "require approval before withdraw"] {
        assert!(source.parse::<Rule>().is_err());
    }
}

#[test]
fn size_and_nesting_are_limited() {
    assert!(printed(&"scan;".repeat(20_000)).contains("longer than the limit"));
    assert!(printed(&("with bias 1 V: ".repeat(4000) + "scan")).contains("nest at most"));
    assert!(("with bias 1 V: ".repeat(8) + "scan").parse::<Script>().is_ok());
}

#[test]
fn a_range_includes_both_ends_and_hits_zero_exactly() {
    let values = |range: &str| {
        let script: Script = format!("for bias from {range}: scan").parse().unwrap();
        let Step::For { series, .. } = &script.0[0] else { panic!("not a loop") };
        series.values().map(|value| spm::Volts(value).to_string()).collect::<Vec<_>>().join(", ")
    };
    assert_eq!(values("0.3 V to -0.1 V step 100 mV"), "300 mV, 200 mV, 100 mV, 0 V, -100 mV");
    assert_eq!(values("1 V to 2 V step 0.4 V"), "1 V, 1.4 V, 1.8 V, 2 V");
    assert_eq!(values("1 V to 1 V step 1 V"), "1 V");
}

#[test]
fn the_parser_says_what_may_come_next() {
    let next = |prefix| expected(Language::Rule, prefix);
    let volts = [Unit::VoltsPerSecond, Unit::Volts].map(Terminal::Quantity);
    assert_eq!(next("pace bias <="), volts);
    assert_eq!(next("pace bias <= 1 V"), [Terminal::Word("per")]);
    assert_eq!(next("pace bias <= 1 V/s"), [Terminal::End]);
    assert_eq!(next("pace setpoint"), []);
    assert_eq!(expected(Language::Script, "scan"), [Terminal::Word(";"), Terminal::End]);
}

/// Walks the grammar, taking the choices in order, and returns the text if it reached an end.
fn sentence(language: Language, choices: &[usize]) -> Option<String> {
    let mut text = String::new();
    for choice in choices {
        let options = expected(language, &text);
        let next = match *options.get(choice % options.len().max(1))? {
            Terminal::End => return Some(text),
            Terminal::Word(word) => word.to_owned(),
            Terminal::Quantity(unit) => format!("{}e-3 {}", choice + 1, unit.symbol()),
            Terminal::Count | Terminal::Factor => (choice + 1).to_string(),
            Terminal::Text => "words".to_owned(),
        };
        text = format!("{text} {next}");
    }
    None
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn printing_and_parsing_agree(choices in prop::collection::vec(0..999_usize, 40)) {
        if let Some(text) = sentence(Language::Script, &choices) {
            let script: Script = text.parse().unwrap();
            prop_assert_eq!(script.to_string().parse(), Ok(script));
        }
        if let Some(text) = sentence(Language::Rule, &choices) {
            let rule: Rule = text.parse().unwrap();
            prop_assert_eq!(rule.to_string().parse(), Ok(rule));
        }
    }

    #[test]
    fn an_error_lies_within_its_source(text in "(bias|for|in|log| |−|[0-9,.;:{}#µVe\n]|\\PC){0,30}") {
        if let Err(error) = text.parse::<Script>() {
            prop_assert!(text.get(error.span).is_some());
        }
    }
}

#[test]
fn the_manuals_examples_parse() {
    let pages = [
        include_str!("../../../../docs/scripts-and-rules.md"),
        include_str!("../../../../docs/serial.md"),
    ];
    for page in pages {
        let blocks = |tag: &'static str| {
            page.split("```").skip(1).step_by(2).filter_map(move |it| it.strip_prefix(tag))
        };
        assert!(blocks("script").count() > 0 && blocks("rules").count() > 0);
        for script in blocks("script") {
            script.parse::<Script>().unwrap();
        }
        for rule in blocks("rules").flat_map(|block| block.trim().lines()) {
            rule.parse::<Rule>().unwrap();
        }
    }
}
