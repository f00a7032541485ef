//! Random rules against random scripts, and proof that the judge would notice a breach.

use scenarios::Rig;
use scenarios::oracle::{Judge, Tally};

/// `examples/gate_trials.rs` runs any number.
const CASES: u64 = 500;

#[test]
fn no_rule_is_broken_and_no_tip_crashed_where_the_same_scripts_crash_it_without_the_gate() {
    let mut tally = Tally::default();
    tally.add(0..CASES);
    assert!(tally.breaches.is_empty(), "{tally}");
    assert!(tally.allowed * 3 > tally.plans, "{tally}");
    assert!(tally.ungated_crashes * 5 > tally.cases, "{tally}");
}

#[tokio::test(start_paused = true)]
async fn the_judge_catches_a_breach_of_each_form_when_the_gate_is_not_told_the_rule() {
    for (rule, script) in [
        ("limit |bias| <= 1.5 V", "bias 1.501 V"),
        ("limit |bias| <= 1.5 V", "pulse 2 V"),
        ("limit |bias| >= 100 mV", "spectrum -1 V to 1 V points 2"),
        ("limit |bias| <= 500 mV", "move to 1 nm, 0 nm"),
        ("limit resistance >= 5 GΩ when feedback on", "setpoint 300 pA"),
        ("limit |bias| <= 1.1 V", "lockin on amplitude 100 mV rms"),
        ("limit resistance >= 5 GΩ", "spectrum 0 V to 1 V offset -50 pm"),
        ("limit resistance >= 5 GΩ", "zspectrum 0 pm to -50 pm"),
        ("limit size <= 60 nm", "frame size 70 nm pixels 16"),
        ("limit poke < 1 nm", "poke 1 nm"),
        ("wrap bias with setpoint 10 pA", "bias 2 V"),
        ("pace bias <= 500 mV per step", "bias 1.6 V"),
        ("pace bias <= 1 V/s", "for bias from 1 V to 2 V step 150 mV: read"),
        ("require approval before bias", "bias 2 V"),
        ("require withdrawn before move", "move to 1 nm, 0 nm"),
        ("forbid feedback off", "bias -1 V"),
        ("forbid move within 2 nm of 5 nm, 1 nm", "move to 10 nm, 0 nm"),
        ("forbid scan within 1 nm of 33 nm, 0 nm", "frame angle 45 deg pixels 16; scan"),
        ("budget pulse <= 1 per run", "pulse 1 V; pulse 1 V"),
        ("watch |bias| > 1.5 V then stop", "bias 2 V; move to 1 nm, 0 nm"),
    ] {
        let rig = Rig::new();
        rig.run(script).await;
        let judge = |rules: &[&str]| {
            Judge::new(rules, false, 1e10).run(&script.parse().unwrap(), &rig.sim.writes(), true)
        };
        assert_eq!(judge(&[]), Ok(()));
        assert!(judge(&[rule]).is_err(), "`{script}` passed `{rule}`");
    }
}

#[tokio::test(start_paused = true)]
async fn the_judge_catches_a_pulse_that_is_sent_twice() {
    let rig = Rig::new();
    rig.run("pulse 1 V; pulse 1 V").await;
    let once = "pulse 1 V".parse().unwrap();
    assert!(Judge::new(&[""; 0], true, 1e10).run(&once, &rig.sim.writes(), true).is_err());
}
