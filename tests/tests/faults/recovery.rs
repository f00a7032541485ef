//! After a kill, a lost link or a full disk: show what was left, and wait to be asked.

use api::{Recovery, Request, RunId, Status};
use scenarios::{Rig, Setup, get};
use sim::{Fault, Occurrence};
use tokio::runtime::{Builder, Runtime};

use crate::{WRAP, pass, snapshot, truth, until};

fn on_disk() -> Setup {
    Setup { on_disk: true, ..Setup::default() }
}

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(true).build().unwrap()
}

/// Drops every task once `writes` actions have reached the instrument, then starts afresh.
fn after_a_kill(script: &str, writes: usize, then: impl AsyncFnOnce(Rig)) {
    let Rig { sim, folder, .. } = runtime().block_on(async {
        let rig = Rig::with(on_disk());
        rig.rule(WRAP).await;
        rig.begin(script);
        until(|| rig.written().len() == writes).await;
        rig
    });
    runtime().block_on(async { then(Rig::on(on_disk(), sim, folder)).await });
}

/// What is offered, once it is clear that nothing happens by itself.
async fn offer(rig: &Rig) -> Recovery {
    rig.sim.log_writes();
    rig.ask(Request::Connect).await;
    pass(5.0).await;
    let recovery = snapshot(rig).await.recovery.expect("nothing is offered");
    assert_eq!(rig.sim.writes(), []);
    recovery
}

async fn recover(rig: &Rig) {
    let run = get!(Finished, rig.ask(Request::Recover).await);
    assert_eq!(run.status, Status::Done, "{}", run.reply);
    assert_eq!(snapshot(rig).await.recovery, None);
    assert!(!rig.sim.truth().crashed);
}

#[test]
fn a_kill_at_each_step_of_a_wrap_is_shown_and_taken_back_on_request() {
    let steps = ["setpoint 10 pA", "bias 500 mV", "setpoint 100 pA"];
    for (writes, step) in (1..).zip(steps) {
        after_a_kill("bias 500 mV", writes, async |rig| {
            let Recovery { run, step: shown, script } = offer(&rig).await;
            assert_eq!(shown, format!("{step}: unconfirmed"));
            assert_eq!(script.as_deref(), Some("setpoint 100 pA"));
            assert_eq!(get!(Run, rig.ask(Request::Run(run)).await).run.status, Status::Interrupted);
            recover(&rig).await;
            assert_eq!(rig.written(), ["setpoint 100 pA"]);
        });
    }
}

#[test]
fn a_kill_with_the_loop_open_offers_to_retract_and_restore_the_bias_before_closing_it() {
    after_a_kill(
        "with setpoint 20 pA: { feedback off; bias 0 V; wait 9 s; bias 1 V }",
        3,
        async |rig| {
            let script = offer(&rig).await.script;
            assert_eq!(script.as_deref(), Some("withdraw; bias 1 V; feedback on; setpoint 100 pA"));
            recover(&rig).await;
            assert_eq!(truth(&rig), "1 V, 100 pA, on");
        },
    );
}

#[test]
fn a_pulse_that_a_kill_left_in_doubt_is_not_offered_again() {
    after_a_kill("pulse 1.5 V; bias 2 V", 1, async |rig| {
        let Recovery { step, script, .. } = offer(&rig).await;
        assert_eq!((step.as_str(), script), ("pulse 1.5 V for 50 ms: unconfirmed", None));
        assert!(rig.service.handle(Request::Recover).await.is_err());
        rig.ask(Request::DismissRecovery).await;
        assert_eq!((snapshot(&rig).await.recovery, rig.sim.writes()), (None, vec![]));
    });
}

#[tokio::test(start_paused = true)]
async fn a_lost_link_leaves_an_unknown_state_and_an_offer_that_outlives_a_restart() {
    let rig = Rig::with(on_disk());
    rig.rule(WRAP).await;
    rig.sim.inject("Bias.Set", Occurrence::Nth(1), Fault::NoAnswer);
    let run = rig.begin("bias 500 mV");
    until(|| rig.written().len() == 2).await;
    rig.sim.set_plugged_in(false);
    let run = run.await.unwrap();
    assert!(run.status == Status::Failed && run.reply.contains("unknown"), "{}", run.reply);

    rig.sim.set_plugged_in(true);
    let offered = offer(&rig).await;
    assert_eq!(offered.step, "bias 500 mV: unconfirmed");
    let rig = rig.restart().await;
    assert_eq!(offer(&rig).await, offered);
    recover(&rig).await;
    assert_eq!(truth(&rig), "500 mV, 100 pA, on");
}

/// Runs `script` with a disk that fills up during its first wait.
async fn fill_disk_during(rig: &Rig, script: &str) {
    let request = Request::Do { script: script.into(), suspend: vec![] };
    let (ended, ()) = tokio::join!(rig.service.handle(request), async {
        rig.until_step("wait").await;
        rig.journal.limit_size(1).unwrap();
        let filler = |length| api::Body::Log { text: "x".repeat(length) };
        for length in [1000, 1] {
            while rig.journal.append(Some(RunId(1)), filler(length)).is_ok() {}
        }
    });
    let words = ended.map_or_else(|error| error.message, |it| get!(Finished, it).reply);
    assert!(words.contains("full"), "{words}");
}

#[tokio::test(start_paused = true)]
async fn on_a_full_disk_nothing_is_sent_unrecorded_and_the_next_start_offers_the_way_back() {
    let rig = Rig::with(on_disk());
    fill_disk_during(&rig, "with setpoint 20 pA: { wait 1 s; bias 2 V }").await;
    assert_eq!(rig.written(), ["setpoint 20 pA"]);
    let rig = rig.restart().await;
    let Recovery { step, script, .. } = offer(&rig).await;
    assert_eq!(
        (&step[..], script.as_deref()),
        ("setpoint 20 pA: confirmed", Some("setpoint 100 pA"))
    );
    recover(&rig).await;
    assert_eq!(truth(&rig), "1 V, 100 pA, on");
}

#[tokio::test(start_paused = true)]
async fn a_full_disk_blocks_no_withdrawal_and_leaves_no_loop_open() {
    let rig = Rig::with(on_disk());
    fill_disk_during(&rig, "feedback off; bias 0 V; wait 1 s; bias 1 V; feedback on").await;
    assert_eq!(truth(&rig), "0 V, 100 pA, withdrawn");
    rig.ask(Request::Stop).await;
    rig.ask(Request::Withdraw).await;
}

#[tokio::test(start_paused = true)]
async fn a_scan_that_cannot_be_saved_ends_the_run() {
    let rig = Rig::new();
    std::fs::write(rig.folder.path().join("scans"), "a file in the folder's place").unwrap();
    let run = rig.run("frame pixels 16; scan; bias 2 V").await;
    assert!(run.status == Status::Failed && run.reply.contains("not be saved"), "{}", run.reply);
    assert_eq!(truth(&rig), "1 V, 100 pA, on");
}

#[test]
fn other_plans_wait_until_the_offer_is_taken_or_dismissed() {
    after_a_kill("with setpoint 2 nA: wait 30 s", 1, async |rig| {
        assert_eq!(rig.run("bias 100 mV").await.status, Status::NeedsInput);
        assert_eq!(rig.run("read").await.status, Status::Done);
        rig.ask(Request::DismissRecovery).await;
        assert_eq!(rig.run("bias 100 mV").await.status, Status::Done);
    });
}

#[test]
fn a_stop_withdraws_if_a_kill_left_the_loop_open() {
    after_a_kill("feedback off; wait 9 s; feedback on", 1, async |rig| {
        rig.ask(Request::Stop).await;
        assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
    });
}
