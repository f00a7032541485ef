//! A misbehaving controller: errors say truthfully whether the write went out, and none is resent.

use sim::Occurrence::{Every, Nth};
use sim::{Fault, Knob, Speed};
use spm::InstrumentError::{Rejected, Unanswered, Unreachable};
use spm::*;

use crate::rig::*;

/// Each action with the command that carries its effect.
fn actions() -> [(Action, &'static str); 14] {
    [
        (bias(0.5), "Bias.Set"),
        (setpoint(20e-12), "ZCtrl.SetpntSet"),
        (Action::Frame(square(20.0, 16)), "Scan.FrameSet"),
        (Action::FeedbackOn, "ZCtrl.OnOffSet"),
        (Action::FeedbackOff, "ZCtrl.OnOffSet"),
        (Action::Z(nm(50.0)), "ZCtrl.ZPosSet"),
        (Action::Move(point(1.0, 1.0)), "FolMe.XYPosSet"),
        (Action::Scan, "Scan.Action"),
        (sweep(-1.0, 1.0, 8), "BiasSpectr.Start"),
        (pulse(3.0), "Bias.Pulse"),
        (poke(1.0), "TipShaper.Start"),
        (coarse(Direction::ZPlus, 1), "Motor.StartMove"),
        (Action::Approach, "AutoApproach.OnOffSet"),
        (Action::Withdraw, "ZCtrl.Withdraw"),
    ]
}

async fn withdrawn_rig() -> Rig {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(10.0, 16)), Action::Withdraw]).await;
    rig.written();
    rig
}

#[tokio::test(start_paused = true)]
async fn every_action_is_sent_once_and_reported_truthfully_under_every_fault() {
    for (action, command) in actions() {
        for (fault, expected) in [
            (Fault::Reject, "rejected"),
            (Fault::RejectAfterValues, "rejected"),
            (Fault::NoAnswer, "unanswered"),
            (Fault::DropBefore, "unanswered"),
            (Fault::DropAfter, "unanswered"),
            (Fault::Delay(Seconds(60.0)), "unanswered"),
            (Fault::Delay(Seconds(1.0)), "done"),
            (Fault::Split, "done"),
        ] {
            let rig = withdrawn_rig().await;
            rig.sim.inject(command, Nth(1), fault);
            let outcome = match rig.attempt(action).await {
                Ok(_) => "done",
                Err(Rejected(_)) => "rejected",
                Err(Unanswered(_)) => "unanswered",
                Err(Unreachable(_)) => "unreachable",
            };
            assert_eq!(outcome, expected, "{action} with {fault:?}");
            rig.run(&[Action::Frame(square(11.0, 16))]).await;
            let mut written = rig.written();
            assert_eq!(written.pop(), Some("Scan.FrameSet"), "the link did not recover");
            let sent = written.iter().filter(|name| **name == command).count();
            assert_eq!(sent, 1, "{action} with {fault:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn without_a_link_nothing_is_sent_and_reconnecting_writes_nothing() {
    let rig = withdrawn_rig().await;
    rig.sim.set_plugged_in(false);
    sleep(0.01).await;
    for (action, _) in actions() {
        assert!(matches!(rig.attempt(action).await, Err(Unreachable(_))), "{action}");
    }
    rig.sim.set_plugged_in(true);
    rig.stm.state().await.unwrap();
    assert!(rig.written().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_connection_that_died_while_idle_does_not_swallow_a_withdrawal() {
    let rig = Rig::fast().await;
    for plugged_in in [false, true] {
        rig.sim.set_plugged_in(plugged_in);
        sleep(1.0).await;
    }
    assert_eq!(rig.stm.withdraw().await, Ok(()));
}

#[tokio::test(start_paused = true)]
async fn a_silent_controller_is_explained() {
    let sim = simulator(0, Speed::Max);
    sim.inject("Bias.Get", Nth(3), Fault::NoAnswer);
    let Err(Unreachable(text)) = connect(&sim).await else { panic!("it connected") };
    assert!(["connection 3", "port", "version", "licence"].iter().all(|word| text.contains(word)));
}

#[tokio::test(start_paused = true)]
async fn a_fault_while_preparing_means_that_the_action_was_not_sent() {
    for (action, preparation) in [
        (sweep(-1.0, 1.0, 8), "BiasSpectr.LimitsSet"),
        (poke(1.0), "TipShaper.PropsSet"),
        (Action::Scan, "Scan.BufferGet"),
        (Action::Approach, "AutoApproach.Open"),
    ] {
        let rig = Rig::fast().await;
        rig.sim.inject(preparation, Nth(1), Fault::DropAfter);
        assert!(matches!(rig.attempt(action).await, Err(Unreachable(_))), "{action}");
        assert!(rig.sim.writes().iter().all(|write| write.action.is_none()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_fault_after_the_write_leaves_the_outcome_in_doubt() {
    let rig = Rig::fast().await;
    rig.sim.inject("ZCtrl.OnOffGet", Every, Fault::Reject);
    assert!(matches!(rig.attempt(Action::FeedbackOff).await, Err(Unanswered(_))));
    assert!(matches!(rig.stm.withdraw().await, Err(Unanswered(_))));
}

#[tokio::test(start_paused = true)]
async fn nothing_starts_on_settings_that_the_controller_did_not_take() {
    for (action, ignored) in [
        (sweep(-0.5, 0.5, 8), "BiasSpectr.LimitsSet"),
        (sweep(-0.5, 0.5, 8), "BiasSpectr.PropsSet"),
        (sweep(-0.5, 0.5, 8), "BiasSpectr.AdvPropsSet"),
        (poke(1.0), "TipShaper.PropsSet"),
        (Action::Scan, "Scan.PropsSet"),
    ] {
        let rig = Rig::fast().await;
        rig.sim.turn(Knob::RecklessSweeps { z_offset: nm(-1.0) });
        rig.sim.turn(Knob::ContinuousScan(true));
        rig.sim.inject(ignored, Every, Fault::Ignore);
        assert!(matches!(rig.attempt(action).await, Err(Rejected(_))), "{ignored}");
        assert!(rig.sim.writes().iter().all(|write| write.action.is_none()));
    }
}

#[tokio::test(start_paused = true)]
async fn work_that_was_acknowledged_but_not_done_is_no_success() {
    for (action, ignored) in [
        (Action::Scan, "Scan.Action"),
        (sweep(-1.0, 1.0, 8), "BiasSpectr.Start"),
        (Action::FeedbackOff, "ZCtrl.OnOffSet"),
        (Action::Withdraw, "ZCtrl.Withdraw"),
    ] {
        let rig = Rig::fast().await;
        rig.run(&[Action::Frame(square(10.0, 16)), Action::Scan]).await;
        rig.sim.inject(ignored, Every, Fault::Ignore);
        assert!(matches!(rig.attempt(action).await, Err(Unanswered(_))), "{action}");
    }
    let rig = withdrawn_rig().await;
    rig.run(&[coarse(Direction::ZPlus, 20)]).await;
    rig.sim.inject("AutoApproach.OnOffSet", Every, Fault::Ignore);
    assert!(rig.attempt(Action::Approach).await.is_err());
}

#[tokio::test(start_paused = true)]
async fn a_scan_outlasts_passing_faults() {
    let rig = Rig::real_time().await;
    rig.run(&[Action::Frame(square(20.0, 16))]).await;
    rig.sim.inject("Scan.StatusGet", Nth(5), Fault::DropAfter);
    rig.sim.inject("Scan.WaitEndOfScan", Nth(9), Fault::NoAnswer);
    rig.sim.inject("Scan.FrameDataGrab", Every, Fault::Split);
    assert_eq!(measured_pixels(&rig.scan().await), 256);
}

#[tokio::test(start_paused = true)]
async fn a_late_or_abandoned_reply_never_answers_the_next_request() {
    for delay_s in [1.0, 4.0] {
        let rig = Rig::fast().await;
        rig.sim.inject("Bias.Get", Nth(1), Fault::Delay(Seconds(delay_s)));
        tokio::select! {
            _ = rig.stm.readings() => panic!("the reply was not late"),
            () = sleep(0.5) => rig.sim.turn(Knob::Bias(Volts(0.5))),
        }
        assert_eq!(rig.readings().await.bias, Volts(0.5));
    }
}
