//! What the gate inserts and what it refuses, judged by what reaches the instrument.

use api::Status;
use scenarios::Rig;

use crate::WRAP;

/// Runs `setup` with no rules, then `script` under them. Gives its writes, or its refusal.
async fn outcome(setup: &str, rules: &[&str], script: &str) -> Result<String, String> {
    let rig = Rig::new();
    assert_eq!(rig.run(setup).await.status, Status::Done);
    for rule in rules {
        rig.rule(rule).await;
    }
    let (earlier, requests) = (rig.written().len(), rig.sim.writes().len());
    let run = rig.run(script).await;
    assert!(!rig.sim.truth().crashed, "{script}");
    if run.status == Status::Refused {
        assert_eq!(rig.sim.writes().len(), requests, "{script} wrote before it was refused");
        return Err(run.reply);
    }
    assert_eq!(run.status, Status::Done, "{script}: {}", run.reply);
    Ok(rig.written()[earlier..].join("; "))
}

async fn becomes(rules: &[&str], script: &str, writes: &str) {
    assert_eq!(outcome("read", rules, script).await.as_deref(), Ok(writes));
}

async fn refused(rules: &[&str], script: &str, why: &str) {
    let refusal = outcome("read", rules, script).await.expect_err(script);
    assert!(refusal.contains(why), "{script}: {refusal}");
}

#[tokio::test(start_paused = true)]
async fn the_language_does_the_arithmetic() {
    becomes(&[], "bias += 200 mV; bias *= 0.5", "bias 1.2 V; bias 600 mV").await;
    becomes(&[], "for setpoint in 20 pA, 30 pA: read", "setpoint 20 pA; setpoint 30 pA").await;
    becomes(&[], "with bias 2 V: bias -= 0.5 V", "bias 2 V; bias 1.5 V; bias 1 V").await;
}

#[tokio::test(start_paused = true)]
async fn the_retracting_change_goes_first() {
    becomes(&[], "setpoint 1 nA; bias 2 V", "bias 2 V; setpoint 1 nA").await;
    becomes(&[], "bias 10 mV; setpoint 20 pA", "setpoint 20 pA; bias 10 mV").await;
}

#[tokio::test(start_paused = true)]
async fn z_is_held_through_zero_without_overloading_the_preamplifier() {
    becomes(&[], "bias -1.2 V", "feedback off; bias -1.2 V; feedback on").await;
    let far = "bias 100 mV; feedback off; bias -100 mV; feedback on; bias -4.5 V";
    becomes(&[], "bias 100 mV; bias -4.5 V", far).await;
    let close_in = outcome("bias 10 mV; setpoint 1 nA", &[], "bias -2 V").await;
    assert_eq!(close_in.unwrap(), "feedback off; bias -10 mV; feedback on; bias -2 V");
}

#[tokio::test(start_paused = true)]
async fn built_in_protection_knows_the_physics() {
    for (script, why) in [
        ("bias 0 V", "resistance would be 0 Ω"),
        ("scan; bias 11 V", "limit |bias| <= 10 V"),
        ("setpoint 10 nA", "limit setpoint <= 8 nA"),
        ("setpoint -= 100 pA", "setpoint would be 0 pA"),
        ("bias 1 mV; setpoint 2 nA", "resistance would be 500 kΩ"),
        ("feedback off; bias 0 V; feedback on", "resistance would be 0 Ω"),
        ("bias 10 mV; setpoint 1 nA; spectrum -1 V to 1 V", "about 100 nA"),
        ("bias 10 mV; setpoint 1 nA; feedback off; bias 1 V", "about 100 nA"),
        ("coarse x+ 1 steps", "not withdrawn"),
        ("feedback off; coarse x+ 1 steps", "not withdrawn"),
        ("withdraw; coarse z- 5 steps", "use `approach`"),
        ("feedback off; move to 1.5 nm, 0 nm; move to 3 nm, 0 nm", "2 nm at most"),
        ("feedback off; scan", "needs feedback on"),
        ("frame size 800 nm angle 45 deg", "reaches only ±500 nm"),
        ("frame pixels 100", "multiple of 16"),
        ("for bias from 1 V to 2 V step 1e-9 V: read", "over 10000 steps"),
    ] {
        refused(&[], script, why).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_bias_limit_binds_sweeps_and_pulses_and_tolerates_f32() {
    let limit = ["limit |bias| <= 1.1 V"];
    for script in
        ["bias -2 V", "bias *= 3", "spectrum -2 V to 1 V", "pulse 2 V", "read; with bias 2 V: read"]
    {
        refused(&limit, script, "rule 1: limit |bias| <= 1.1 V").await;
    }
    assert!(outcome("bias 1.1 V", &limit, "spectrum -1.1 V to 1.1 V; bias *= -1").await.is_ok());
    refused(&["limit |bias| >= 100 mV"], "spectrum -1 V to 1 V", "would pass 0 V").await;
    let band = ["limit |bias| >= 100 mV when feedback on"];
    becomes(&band, "spectrum -1 V to 1 V", "spectrum -1 V to 1 V points 256").await;
}

#[tokio::test(start_paused = true)]
async fn from_outside_a_limit_only_the_way_back_is_open() {
    let limit = ["limit |bias| <= 500 mV"];
    becomes(&limit, "bias 800 mV; setpoint 200 pA", "bias 800 mV; setpoint 200 pA").await;
    for script in ["bias 1.2 V", "bias -1 V", "scan"] {
        refused(&limit, script, "rule 1").await;
    }
    refused(&["limit size <= 30 nm"], "scan", "size is 50 nm").await;
}

#[tokio::test(start_paused = true)]
async fn a_wrap_lowers_the_setpoint_and_never_raises_it() {
    becomes(&[WRAP], "bias 2 V", "setpoint 10 pA; bias 2 V; setpoint 100 pA").await;
    becomes(&[WRAP], "setpoint 10 pA; bias 2 V", "setpoint 10 pA; bias 2 V").await;
    becomes(&["wrap bias with setpoint 200 pA"], "bias 2 V", "bias 2 V").await;
    let chained = ["wrap bias with setpoint 5 pA when setpoint < 20 pA", WRAP];
    becomes(&chained, "bias 2 V", "setpoint 5 pA; bias 2 V; setpoint 100 pA").await;
}

#[tokio::test(start_paused = true)]
async fn rules_compose_and_their_steps_are_checked_too() {
    let rules = [WRAP, "pace bias <= 500 mV per step", "limit |bias| >= 100 mV when feedback on"];
    let writes = "setpoint 10 pA; feedback off; bias 500 mV; bias 0 V; bias -500 mV; feedback on; \
                  setpoint 100 pA";
    becomes(&rules, "bias -0.5 V", writes).await;
    refused(&[WRAP, "limit setpoint >= 20 pA"], "bias 2 V", "comes from rule 1").await;
    refused(&[rules[1], "limit |bias| >= 100 mV"], "bias -0.5 V", "would be 0 V").await;
    refused(&["forbid approach"], "withdraw; feedback on", "rule 1").await;
    refused(&["forbid feedback off"], "bias -1 V", "crosses zero").await;
}

#[tokio::test(start_paused = true)]
async fn a_rate_is_kept_in_time() {
    let rig = Rig::new();
    rig.rule("pace bias <= 1 V/s").await;
    rig.run("bias 1.5 V").await;
    let writes = rig.sim.writes();
    assert_eq!(writes.len(), 5);
    assert!(writes.windows(2).all(|pair| pair[1].at.duration_since(pair[0].at).as_millis() >= 100));
}

#[tokio::test(start_paused = true)]
async fn regions_count_paths_rotated_frames_and_where_a_scan_leaves_the_tip() {
    let no_scans = ["forbid scan within 5 nm of 35 nm, 0 nm"];
    assert!(outcome("frame pixels 16", &no_scans, "scan").await.is_ok());
    refused(&no_scans, "frame angle 45 deg; scan", "rule 1").await;
    refused(&["forbid move within 5 nm of 20 nm, 0 nm"], "move to 40 nm, 1 nm", "rule 1").await;
    refused(
        &["forbid move within 5 nm of 90 nm, 0 nm"],
        "frame size 8 nm center 200 nm, 0 nm; scan",
        "rule 1",
    )
    .await;
    let no_pulses = ["forbid pulse within 5 nm of 20 nm, 20 nm"];
    refused(&no_pulses, "move to 20 nm, 17 nm; pulse 1 V", "within 3 nm").await;
    refused(&no_pulses, "scan; pulse 1 V", "rule 1").await;
    let inside = ["forbid move within 5 nm of 1 nm, 0 nm"];
    becomes(&inside, "move to -10 nm, 0 nm", "move to -10 nm, 0 nm").await;
}

#[tokio::test(start_paused = true)]
async fn a_budget_counts_a_whole_run_and_starts_afresh_in_the_next() {
    use scenarios::Move::Call;
    let rig = Rig::new();
    rig.rule("budget pulse <= 2 per run").await;
    assert_eq!(rig.run("pulse 1 V; pulse 1 V; pulse 1 V").await.status, Status::Refused);
    let run = rig.say("Pulse at 1 V until it is good.", &vec![Call("act", "pulse 1 V"); 3]).await;
    assert_eq!((run.status, rig.written().len()), (Status::Refused, 2));
    assert_eq!(rig.run("pulse 1 V").await.status, Status::Done);
}
