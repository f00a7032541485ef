//! Halting, withdrawing, cancelling and pausing.

use sim::Occurrence::{Every, Nth};
use sim::{Fault, Knob};
use spm::*;
use tokio::join;
use tokio::time::Instant;

use crate::rig::*;

/// Actions that take far longer than two seconds, once the tip is far from the sample.
fn long_actions() -> [Action; 5] {
    [
        Action::Scan,
        sweep(-1.0, 1.0, 1000),
        Action::Move(point(490.0, 490.0)),
        coarse(Direction::ZPlus, 60_000),
        Action::Approach,
    ]
}

async fn distant_rig() -> Rig {
    let rig = Rig::real_time().await;
    rig.run(&[Action::Frame(square(50.0, 32)), Action::Withdraw]).await;
    rig.run(&[coarse(Direction::ZPlus, 200)]).await;
    rig.written();
    rig
}

#[tokio::test(start_paused = true)]
async fn a_halt_or_a_cancellation_ends_every_long_action() {
    for action in long_actions() {
        for by_halt in [true, false] {
            let rig = distant_rig().await;
            let since = Instant::now();
            let (outcome, ()) = join!(rig.attempt(action), async {
                sleep(2.0).await;
                assert!(rig.sim.truth().busy, "{action}");
                if by_halt { rig.stm.halt().await.unwrap() } else { rig.watcher.cancel() }
            });
            assert!(since.elapsed().as_secs_f64() < 2.2, "{action}");
            assert_eq!(outcome.is_err(), action == Action::Approach, "{action}");
            let truth = rig.sim.truth();
            assert!(!truth.busy && truth.settings.feedback == Feedback::Withdrawn, "{action}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_once_cancelled() {
    let rig = Rig::fast().await;
    rig.watcher.cancel();
    for action in long_actions().into_iter().chain([bias(0.5), pulse(3.0), poke(1.0)]) {
        assert_eq!(rig.attempt(action).await, Ok(None));
    }
    assert!(rig.written().is_empty());
    rig.run(&[Action::Withdraw]).await;
    assert_eq!(rig.written(), ["ZCtrl.Withdraw"]);
}

#[tokio::test(start_paused = true)]
async fn a_halt_during_the_preparation_prevents_the_start() {
    let rig = Rig::real_time().await;
    rig.sim.inject("TipShaper.PropsGet", Nth(1), Fault::Delay(Seconds(1.0)));
    let (outcome, ()) = join!(rig.attempt(poke(1.0)), async {
        sleep(0.5).await;
        rig.stm.halt().await.unwrap();
    });
    assert_eq!(outcome, Ok(None));
    assert!(!rig.written().contains(&"TipShaper.Start"));
}

#[tokio::test(start_paused = true)]
async fn stopped_measurements_keep_what_they_had() {
    let rig = Rig::real_time().await;
    rig.run(&[Action::Frame(square(50.0, 32))]).await;
    let halt_soon = || async {
        sleep(2.0).await;
        rig.stm.halt().await.unwrap();
    };
    let (image, ()) = join!(rig.scan(), halt_soon());
    assert_eq!(measured_pixels(&image), 2 * 32);
    let (spectrum, ()) = join!(rig.spectrum(-1.0, 1.0, 1000), halt_soon());
    assert!((95..=100).contains(&spectrum.bias_v.len()));
    assert_eq!(spectrum.traces[0].values.len(), spectrum.bias_v.len());
    let readings = rig.readings().await;
    assert_eq!((readings.bias, readings.feedback), (Volts(1.0), Feedback::On));
}

#[tokio::test(start_paused = true)]
async fn halting_and_withdrawing_wait_behind_nothing() {
    let rig = Rig::real_time().await;
    rig.sim.inject("Current.Get", Nth(2), Fault::NoAnswer);
    let (_, (), ()) = join!(
        rig.spectrum(-1.0, 1.0, 1000),
        async {
            sleep(0.5).await;
            rig.stm.readings().await.unwrap_err();
        },
        async {
            sleep(1.0).await;
            rig.written();
            let since = Instant::now();
            rig.stm.halt().await.unwrap();
            rig.stm.withdraw().await.unwrap();
            assert!(since.elapsed().is_zero());
            assert_eq!(rig.written()[0], "Scan.Action");
        }
    );
    assert_eq!(rig.readings().await.feedback, Feedback::Withdrawn);
}

#[tokio::test(start_paused = true)]
async fn a_withdrawal_outlasts_the_sweep_that_it_interrupts() {
    let rig = Rig::real_time().await;
    join!(rig.spectrum(-1.0, 1.0, 1000), async {
        sleep(1.0).await;
        rig.stm.withdraw().await.unwrap();
    });
    assert_eq!(rig.readings().await.feedback, Feedback::Withdrawn);
}

#[tokio::test(start_paused = true)]
async fn a_failed_stop_is_reported_and_the_others_still_go_out() {
    let rig = Rig::fast().await;
    rig.sim.inject("Scan.Action", Every, Fault::Reject);
    assert!(matches!(rig.stm.halt().await, Err(InstrumentError::Rejected(_))));
    assert_eq!(rig.written().len(), 6);
}

#[tokio::test(start_paused = true)]
async fn a_paused_scan_stands_still_and_then_finishes() {
    let rig = Rig::real_time().await;
    rig.run(&[Action::Frame(square(50.0, 16))]).await;
    assert!(rig.stm.pause_scan(true).await.is_err(), "there is no scan yet");
    let (image, ()) = join!(rig.scan(), async {
        sleep(3.0).await;
        rig.sim.inject("Scan.Action", Nth(1), Fault::DropAfter);
        rig.stm.pause_scan(true).await.unwrap();
        let tip = rig.readings().await.tip;
        sleep(60.0).await;
        let state = rig.stm.state().await.unwrap();
        assert_eq!((state.readings.tip, state.busy), (tip, true));
        rig.stm.pause_scan(false).await.unwrap();
    });
    assert_eq!(measured_pixels(&image), 256);
}

#[tokio::test(start_paused = true)]
async fn a_pause_that_did_not_take_is_an_error_and_a_paused_scan_can_be_halted() {
    let rig = Rig::real_time().await;
    rig.run(&[Action::Frame(square(50.0, 16))]).await;
    let (image, ()) = join!(rig.scan(), async {
        sleep(1.0).await;
        rig.sim.inject("Scan.Action", Nth(1), Fault::Ignore);
        assert!(matches!(rig.stm.pause_scan(true).await, Err(InstrumentError::Unanswered(_))));
        rig.stm.pause_scan(true).await.unwrap();
        rig.stm.halt().await.unwrap();
    });
    assert!((16..256).contains(&measured_pixels(&image)));
    assert!(!rig.stm.state().await.unwrap().busy);
}

#[tokio::test(start_paused = true)]
async fn a_scan_from_the_panel_shows_as_busy() {
    let rig = Rig::real_time().await;
    for scanning in [true, false] {
        rig.sim.turn(Knob::Scanning(scanning));
        assert_eq!(rig.stm.state().await.unwrap().busy, scanning);
    }
}
