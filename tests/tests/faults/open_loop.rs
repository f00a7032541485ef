//! A stop or a failure while Z is held, or inside a wrap.

use api::{Activity, Request, Status};
use scenarios::Rig;
use sim::{Fault, Knob, Occurrence};
use spm::{Feedback, Meters};

use crate::{WRAP, pass, snapshot, truth};

const HELD: &str = "feedback off; bias 0 V; wait 5 s; bias 500 mV; feedback on";

#[tokio::test(start_paused = true)]
async fn a_stop_restores_the_bias_and_z_before_it_closes_the_loop() {
    let rig = Rig::new();
    let run = rig.begin(HELD);
    rig.until_step("wait").await;
    rig.sim.turn(Knob::Z(Meters(400e-12)));
    rig.ask(Request::Stop).await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    let [.., z, bias, close] = &rig.written()[..] else { panic!("{:?}", rig.written()) };
    assert_eq!((&bias[..], &z[..2], &close[..]), ("bias 1 V", "z ", "feedback on"));
    assert_eq!(truth(&rig), "1 V, 100 pA, on");
    assert_eq!(snapshot(&rig).await.recovery, None);
    assert!(!rig.sim.truth().crashed);
}

#[tokio::test(start_paused = true)]
async fn a_failure_closes_the_loop_or_withdraws_if_the_way_back_cannot_be_verified() {
    for (occurrence, fault, state) in [
        (Occurrence::Nth(1), Fault::Reject, "1 V, 100 pA, on"),
        (Occurrence::Nth(1), Fault::Ignore, "1 V, 100 pA, on"),
        (Occurrence::Every, Fault::Reject, "0 V, 100 pA, withdrawn"),
        (Occurrence::Every, Fault::Ignore, "0 V, 100 pA, withdrawn"),
        (Occurrence::Nth(1), Fault::NoAnswer, "500 mV, 100 pA, withdrawn"),
    ] {
        let rig = Rig::new();
        let run = rig.begin(HELD);
        rig.until_step("wait").await;
        rig.sim.inject("Bias.Set", occurrence, fault);
        assert_eq!(run.await.unwrap().status, Status::Failed);
        assert_eq!(truth(&rig), state, "{occurrence:?} {fault:?}");
        assert!(!rig.sim.truth().crashed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_withdraws_if_a_rule_bars_the_way_back() {
    let rig = Rig::new();
    let run = rig.begin(HELD);
    rig.until_step("wait").await;
    rig.rule("forbid bias").await;
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    assert_eq!(truth(&rig), "0 V, 100 pA, withdrawn");
}

#[tokio::test(start_paused = true)]
async fn closing_the_application_closes_the_loop_first() {
    let rig = Rig::new();
    let _run = rig.begin(HELD);
    rig.until_step("wait").await;
    rig.ask(Request::Shutdown).await;
    assert_eq!(truth(&rig), "1 V, 100 pA, on");
}

#[tokio::test(start_paused = true)]
async fn a_pause_waits_until_the_loop_is_closed() {
    let rig = Rig::new();
    let _run = rig.begin(&format!("{HELD}; bias 2 V"));
    rig.until_step("wait").await;
    rig.ask(Request::Pause).await;
    pass(1.0).await;
    assert_eq!(snapshot(&rig).await.activity, Activity::Pausing);
    pass(10.0).await;
    assert_eq!(snapshot(&rig).await.activity, Activity::Paused);
    assert_eq!(truth(&rig), "500 mV, 100 pA, on");
}

#[tokio::test(start_paused = true)]
async fn a_failed_bias_change_inside_a_wrap_stays_at_the_low_current() {
    for fault in [Fault::Reject, Fault::Ignore, Fault::NoAnswer, Fault::DropBefore] {
        for script in ["bias 200 mV", "bias -200 mV"] {
            let rig = Rig::new();
            rig.rule(WRAP).await;
            rig.sim.inject("Bias.Set", Occurrence::Nth(1), fault);
            let run = rig.run(script).await;
            assert_eq!(run.status, Status::Failed);
            assert!(run.reply.contains("setpoint 100 pA` takes it back"), "{}", run.reply);
            assert!(truth(&rig).contains(" 10 pA"), "{fault:?}: {}", truth(&rig));
            assert_ne!(rig.sim.truth().settings.feedback, Feedback::Off);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_stop_leaves_it_to_the_loop_to_bring_a_lifted_tip_back() {
    let rig = Rig::new();
    let run = rig.begin(HELD);
    rig.until_step("wait").await;
    rig.sim.turn(Knob::Z(Meters(20e-9)));
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    assert_eq!(rig.written(), ["feedback off", "bias 0 V", "bias 1 V", "feedback on"]);
}

#[tokio::test(start_paused = true)]
async fn a_stop_leaves_alone_a_loop_that_was_opened_on_the_panel() {
    let rig = Rig::new();
    let run = rig.begin("bias 2 V; wait 30 s");
    rig.until_step("wait").await;
    rig.sim.turn(Knob::Feedback(Feedback::Off));
    rig.sim.turn(Knob::Z(Meters(20e-9)));
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    assert_eq!((truth(&rig).as_str(), rig.written().len()), ("2 V, 100 pA, off", 1));
}

#[tokio::test(start_paused = true)]
async fn a_stop_just_after_a_run_keeps_to_that_runs_budget() {
    let rig = Rig::new();
    rig.rule("budget bias <= 1 per run").await;
    rig.run("feedback off; bias 1.1 V").await;
    rig.ask(Request::DryRun { script: "bias 1 V".into(), suspend: vec![] }).await;
    rig.ask(Request::Stop).await;
    assert_eq!(rig.written(), ["feedback off", "bias 1.1 V", "withdraw"]);
}
