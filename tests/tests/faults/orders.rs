//! Pause, Stop and Withdraw, whatever is going on.

use std::sync::Arc;

use api::{Activity, Answer, Event, ModeChoice, Outcome, Request, RunReport, Status};
use scenarios::Move::Stall;
use scenarios::{Rig, Setup, get};
use sim::{Fault, Knob, Occurrence, Speed};
use spm::{ActionKind, Volts};
use tokio::task::JoinHandle;

use crate::{Summariser, outcomes, pass, snapshot, truth, unhurried, until};

const SMALL_FRAME: &str = "frame size 10 nm pixels 16";

#[derive(Clone, Copy, Debug, PartialEq)]
enum During {
    Scan,
    Sweep,
    Wait,
    Approval,
    StalledModel,
}

impl During {
    const ALL: [Self; 5] =
        [Self::Scan, Self::Sweep, Self::Wait, Self::Approval, Self::StalledModel];

    /// Returns a second into it. The run would go on to set 2 V.
    async fn begin(self, rig: &Rig) -> JoinHandle<RunReport> {
        rig.run(SMALL_FRAME).await;
        let run = match self {
            Self::Scan => rig.begin("scan; bias 2 V"),
            Self::Sweep => rig.begin("spectrum -1 V to 1 V; bias 2 V"),
            Self::Wait => rig.begin("wait 5 s; bias 2 V"),
            Self::Approval => {
                *rig.answer.lock() = None;
                rig.begin("bias 2 V")
            }
            Self::StalledModel => {
                rig.model.will(&[Stall]);
                rig.launch(Request::Say { text: "Go to 2 V".into(), mode: ModeChoice::Auto })
            }
        };
        pass(1.0).await;
        assert_eq!(rig.sim.truth().busy, matches!(self, Self::Scan | Self::Sweep));
        run
    }
}

#[tokio::test(start_paused = true)]
async fn stop_leaves_the_tip_tunnelling_and_withdraw_retracts_it() {
    for during in During::ALL {
        for (order, words, state) in [
            (Request::Stop, "feedback on", "1 V, 100 pA, on"),
            (Request::Withdraw, "withdrawn", "1 V, 100 pA, withdrawn"),
        ] {
            let rig = unhurried();
            let run = during.begin(&rig).await;
            let read_back = get!(Verified, rig.ask(order).await);
            assert!(read_back.contains(words) && !rig.sim.truth().busy, "{during:?}: {read_back}");
            assert_eq!(run.await.unwrap().status, Status::Stopped, "{during:?}");
            pass(10.0).await;
            assert_eq!(truth(&rig), state, "{during:?}");
            let now = snapshot(&rig).await;
            assert_eq!((now.activity, now.question), (Activity::Idle, None), "{during:?}");
            assert!(!rig.sim.truth().crashed && rig.alarms().is_empty(), "{during:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn pause_holds_the_run_and_resume_finishes_it() {
    for during in [During::Scan, During::Sweep, During::Wait, During::Approval] {
        let rig = unhurried();
        let run = during.begin(&rig).await;
        rig.ask(Request::Pause).await;
        if let Some(question) = snapshot(&rig).await.question {
            rig.ask(Request::Answer { question: question.id, answer: Answer::Yes }).await;
        }
        pass(10.0).await;
        assert_eq!(snapshot(&rig).await.activity, Activity::Paused, "{during:?}");
        assert_eq!(truth(&rig), "1 V, 100 pA, on", "{during:?}");
        assert_eq!(rig.sim.truth().busy, during == During::Scan);
        rig.ask(Request::Resume).await;
        assert_eq!(run.await.unwrap().status, Status::Done, "{during:?}");
        assert_eq!(truth(&rig), "2 V, 100 pA, on");
    }
}

#[tokio::test(start_paused = true)]
async fn resume_shows_what_was_going_on_before_each_pause() {
    for during in During::ALL {
        let rig = unhurried();
        let _run = during.begin(&rig).await;
        let before = snapshot(&rig).await.activity;
        let holds = matches!(during, During::Scan | During::Wait);
        for _ in 0..2 {
            rig.ask(Request::Pause).await;
            pass(0.3).await;
            let paused = if holds { Activity::Paused } else { Activity::Pausing };
            assert_eq!(snapshot(&rig).await.activity, paused, "{during:?}");
            rig.ask(Request::Resume).await;
            pass(0.3).await;
            assert_eq!(snapshot(&rig).await.activity, before, "{during:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_paused_run_can_be_stopped() {
    for during in During::ALL {
        let rig = unhurried();
        let run = during.begin(&rig).await;
        rig.ask(Request::Pause).await;
        pass(0.5).await;
        rig.ask(Request::Stop).await;
        assert_eq!(run.await.unwrap().status, Status::Stopped, "{during:?}");
        assert!(!rig.sim.truth().busy && truth(&rig) == "1 V, 100 pA, on", "{during:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn every_order_works_while_memory_is_compressing() {
    let model = Some(Arc::new(Summariser::Silent) as _);
    let rig = Rig::with(Setup { speed: Speed::REAL_TIME, model, ..Setup::default() });
    let run = During::Scan.begin(&rig).await;
    let service = rig.service.clone();
    let compression = tokio::spawn(async move { service.handle(Request::Compress).await });
    rig.ask(Request::Pause).await;
    pass(0.3).await;
    assert_eq!(snapshot(&rig).await.activity, Activity::Paused);
    rig.ask(Request::Stop).await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    rig.ask(Request::Withdraw).await;
    assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
    assert!(!compression.is_finished());
}

#[tokio::test(start_paused = true)]
async fn a_pause_in_the_third_of_five_frames_repeats_no_pulse_and_resume_looks_again() {
    for (turned, status, pulses) in [(false, Status::Done, 5), (true, Status::Stopped, 3)] {
        let rig = unhurried();
        let series = "for bias from 1 V to 1.4 V step 100 mV: { pulse 1 V; scan }";
        let run = rig.begin(&format!("{SMALL_FRAME}; {series}"));
        let count = |kind| {
            let actions = rig.sim.writes().into_iter().filter_map(|write| write.action);
            actions.filter(|action| action.kind() == kind).count()
        };
        until(|| count(ActionKind::Scan) == 3).await;
        rig.ask(Request::Pause).await;
        pass(10.0).await;
        if turned {
            rig.sim.turn(Knob::Bias(Volts(0.7)));
        }
        rig.ask(Request::Resume).await;
        assert_eq!(run.await.unwrap().status, status);
        assert_eq!((count(ActionKind::Pulse), count(ActionKind::Scan)), (pulses, pulses));
    }
}

#[tokio::test(start_paused = true)]
async fn no_order_restores_a_higher_setpoint() {
    for (order, state) in [(Request::Stop, "on"), (Request::Withdraw, "withdrawn")] {
        let rig = Rig::new();
        let run = rig.begin("with setpoint 10 pA: wait 60 s");
        rig.until_step("wait").await;
        rig.ask(order).await;
        assert!(run.await.unwrap().reply.contains("`setpoint 100 pA` takes it back"));
        assert_eq!(truth(&rig), format!("1 V, 10 pA, {state}"));
    }
}

#[tokio::test(start_paused = true)]
async fn an_approach_that_is_stopped_has_not_failed() {
    let rig = unhurried();
    let run = rig.begin("withdraw; coarse z+ 200 steps; approach");
    rig.until_step("approach").await;
    pass(1.0).await;
    rig.ask(Request::Stop).await;
    let run = run.await.unwrap();
    assert_eq!(run.status, Status::Stopped, "{}", run.reply);
    assert_eq!(outcomes(&rig, run.run).await.last(), Some(&Outcome::Stopped));
    assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
}

#[tokio::test(start_paused = true)]
async fn an_order_that_the_instrument_does_not_obey_is_unconfirmed_and_raises_an_alarm() {
    for fault in [Fault::Reject, Fault::Ignore] {
        for (order, command) in
            [(Request::Withdraw, "ZCtrl.Withdraw"), (Request::Stop, "Scan.Action")]
        {
            let rig = unhurried();
            rig.sim.turn(Knob::Scanning(order == Request::Stop));
            rig.sim.inject(command, Occurrence::Every, fault);
            let error = rig.service.handle(order).await.unwrap_err();
            assert!(error.message.contains("unconfirmed"), "{error}");
            rig.seen(|event| (*event == Event::Alarm(error.message.clone())).then_some(())).await;
        }
    }
}
