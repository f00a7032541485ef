//! What each action sends, and what it leaves behind.

use drivers::nanonis::protocol::Request;
use sim::{Fault, Knob, Occurrence, Speed};
use spm::*;

use crate::rig::*;

#[tokio::test(start_paused = true)]
async fn connecting_and_reading_find_the_start_state_and_write_nothing() {
    let rig = Rig::fast().await;
    let State { readings, scan, busy, .. } = rig.stm.state().await.unwrap();
    assert!(readings.bias.about(Volts(1.0)) && readings.setpoint.about(Amps(100e-12)));
    assert!((readings.current / readings.setpoint - 1.0).abs() < 0.05);
    assert_eq!((readings.feedback, readings.tip, busy), (Feedback::On, Point::default(), false));
    assert!(scan.about(&square(50.0, 256)));
    assert!(rig.stm.identity().simulated);
    assert!(rig.stm.identity().capabilities.scan_range.about(nm(1000.0)));
    assert!(rig.written().is_empty());
}

#[tokio::test(start_paused = true)]
async fn any_other_name_or_none_is_live() {
    let sim = simulator(0, Speed::Max);
    for fault in [Fault::Reject, Fault::Ignore, Fault::NoAnswer, Fault::DropBefore] {
        sim.inject("Util.VersionGet", Occurrence::Nth(1), fault);
        assert!(!connect(&sim).await.unwrap().identity().simulated, "{fault:?}");
    }
    sim.rename("Nanonis SPM Control Software");
    assert!(!connect(&sim).await.unwrap().identity().simulated);
}

#[tokio::test(start_paused = true)]
async fn settings_are_one_write_each() {
    let rig = Rig::fast().await;
    rig.run(&[bias(0.3), setpoint(20e-12), Action::Move(point(5.0, -10.0))]).await;
    assert_eq!(rig.written(), ["Bias.Set", "ZCtrl.SetpntSet", "FolMe.XYPosSet"]);
    let readings = rig.readings().await;
    assert!(readings.bias.about(Volts(0.3)) && readings.setpoint.about(Amps(20e-12)));
    assert!(readings.tip.distance_to(point(5.0, -10.0)) < nm(1e-6));
}

#[tokio::test(start_paused = true)]
async fn a_force_controller_is_never_given_a_current() {
    let rig = Rig::fast().await;
    rig.sim.turn(Knob::RegulateFrequency);
    let refusal = rig.attempt(setpoint(20e-12)).await;
    assert!(matches!(refusal, Err(InstrumentError::Rejected(text)) if text.contains("Frequency")));
    assert!(rig.written().is_empty());
    let reconnected = connect(&rig.sim).await.unwrap();
    assert!(!reconnected.identity().capabilities.actions.contains(&ActionKind::Setpoint));
}

#[tokio::test(start_paused = true)]
async fn the_loop_is_followed_through_its_three_states() {
    let rig = Rig::real_time().await;
    rig.sim.turn(Knob::SwitchOffDelay(Seconds(1.5)));
    assert!(matches!(rig.attempt(Action::Z(nm(9.0))).await, Err(InstrumentError::Rejected(_))));
    rig.run(&[Action::FeedbackOff]).await;
    assert_eq!(rig.readings().await.feedback, Feedback::Off);
    rig.run(&[Action::Z(nm(9.0))]).await;
    assert!(rig.readings().await.z.about(nm(9.0)));
    rig.run(&[Action::Withdraw]).await;
    assert_eq!(rig.readings().await.feedback, Feedback::Withdrawn);
    rig.run(&[setpoint(1e-12), Action::FeedbackOn]).await;
    sleep(0.1).await;
    let readings = rig.readings().await;
    assert_eq!(readings.feedback, Feedback::On);
    assert!((readings.current / readings.setpoint - 1.0).abs() < 0.1, "not settled: {readings:?}");
}

#[tokio::test(start_paused = true)]
async fn a_frame_sends_only_what_differs() {
    let rig = Rig::fast().await;
    let faster = ScanSettings { speed: MetersPerSecond(300e-9), ..square(20.0, 64) };
    for (settings, expected) in [
        (square(50.0, 256), &[][..]),
        (square(20.0, 256), &["Scan.FrameSet"]),
        (square(20.0, 64), &["Scan.BufferSet"]),
        (faster, &["Scan.SpeedSet"]),
    ] {
        rig.run(&[Action::Frame(settings)]).await;
        assert_eq!(rig.written(), expected);
        assert!(rig.stm.state().await.unwrap().scan.about(&settings));
    }
}

#[tokio::test(start_paused = true)]
async fn a_larger_frame_is_not_scanned_faster_to_keep_the_line_time() {
    let rig = Rig::fast().await;
    rig.sim.turn(Knob::KeepLineTime);
    rig.run(&[Action::Frame(square(500.0, 256))]).await;
    assert!(rig.stm.state().await.unwrap().scan.about(&square(500.0, 256)));
}

#[tokio::test(start_paused = true)]
async fn a_scan_takes_its_time_and_reports_every_row_once() {
    let rig = Rig::real_time().await;
    let settings = ScanSettings { lines: 12, ..square(50.0, 32) };
    rig.run(&[Action::Frame(settings)]).await;
    rig.written();
    let since = tokio::time::Instant::now();
    let image = rig.scan().await;
    assert!((since.elapsed().as_secs_f64() / settings.duration().0 - 1.0).abs() < 0.1);
    assert_eq!(rig.written(), ["Scan.Action"]);

    let names: Vec<_> = image.planes.iter().map(|plane| plane.channel.name.as_str()).collect();
    assert_eq!(names, ["Z", "Z", "Current", "Current"]);
    assert!(image.simulated && image.planes.iter().all(|plane| plane.values.len() == 32 * 12));
    let mut reported = Vec::new();
    for rows in rig.watcher.rows.lock().iter() {
        assert_eq!(rows.first as usize * 32, reported.len());
        reported.extend_from_slice(&rows.heights_m);
    }
    assert_eq!(reported, image.planes[0].values);
    assert!(rig.watcher.rows.lock().len() >= 6, "the image did not grow row by row");
}

#[tokio::test(start_paused = true)]
async fn every_pixel_is_where_the_frame_says() {
    let rig = Rig::with("still").await;
    let frame = Frame {
        center: point(20.0, 9.0),
        width: nm(160.0),
        height: nm(80.0),
        angle: Degrees(30.0),
    };
    rig.run(&[Action::Frame(ScanSettings { frame, lines: 8, ..square(0.0, 16) })]).await;
    let image = rig.scan().await;
    for (column, row) in [(0, 0), (15, 0), (0, 7), (15, 7), (4, 2)] {
        let at = frame.point_at((column as f64 + 0.5) / 16.0 - 0.5, 0.5 - (row as f64 + 0.5) / 8.0);
        rig.run(&[Action::Move(at)]).await;
        let z = rig.readings().await.z;
        for plane in &image.planes[..2] {
            assert!((Meters(plane.values[row * 16 + column].into()) - z).abs() < nm(0.01));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_scan_puts_the_buffer_and_continuous_mode_right_once() {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(10.0, 16))]).await;
    rig.sim.turn(Knob::ScanChannels(vec![24]));
    rig.sim.turn(Knob::ContinuousScan(true));
    rig.written();
    rig.scan().await;
    let Request::ScanBufferSet(set) = &rig.sim.writes()[0].request else { panic!("no buffer") };
    assert_eq!(set.buffer.channels, [24, 30, 0]);
    assert_eq!(rig.written(), ["Scan.BufferSet", "Scan.PropsSet", "Scan.Action"]);
    rig.scan().await;
    assert_eq!(rig.written(), ["Scan.Action"]);
}

#[tokio::test(start_paused = true)]
async fn a_spectrum_owes_nothing_to_stored_settings() {
    let rig = Rig::real_time().await;
    rig.sim.turn(Knob::RecklessSweeps { z_offset: nm(-2.0) });
    let spectrum = rig.spectrum(0.5, -0.5, 11).await;
    assert_eq!((spectrum.bias_v.len(), spectrum.bias_v[0], spectrum.bias_v[10]), (11, 0.5, -0.5));
    assert_eq!(spectrum.traces[0].channel.name, "Current");
    assert!(spectrum.traces[0].values[0] > 0.0 && spectrum.traces[0].values[10] < 0.0);
    let truth = rig.sim.truth();
    assert_eq!((truth.settings.bias, truth.settings.feedback), (Volts(1.0), Feedback::On));
    assert!(!truth.crashed);
}

#[tokio::test(start_paused = true)]
async fn a_poke_never_applies_a_stored_voltage() {
    let rig = Rig::real_time().await;
    rig.sim.turn(Knob::ShaperBias(Volts(8.0)));
    rig.run(&[bias(0.25), poke(1.0)]).await;
    let start = rig.sim.writes().pop().unwrap();
    assert_eq!(start.shaper_bias, Some(Volts(0.25)));
    assert!(matches!(start.action, Some(Action::Poke { depth }) if depth.about(nm(1.0))));
    assert_eq!(rig.readings().await.feedback, Feedback::On);
}

#[tokio::test(start_paused = true)]
async fn a_pulse_is_absolute_and_leaves_the_settings() {
    let rig = Rig::real_time().await;
    let before = rig.sim.truth().settings;
    rig.run(&[pulse(-3.0)]).await;
    let action = rig.sim.writes()[0].action;
    assert!(matches!(action, Some(Action::Pulse { bias: Volts(-3.0), .. })));
    assert_eq!((rig.sim.truth().settings, rig.sim.truth().crashed), (before, false));
}

#[tokio::test(start_paused = true)]
async fn an_approach_finds_the_surface_after_backing_off() {
    let rig = Rig::real_time().await;
    let away = [Action::Withdraw, coarse(Direction::ZPlus, 20), coarse(Direction::XMinus, 50)];
    rig.run(&away).await;
    assert!(rig.sim.truth().gap > nm(900.0));
    rig.run(&[Action::Approach]).await;
    let truth = rig.sim.truth();
    assert!(truth.settings.feedback == Feedback::On && truth.gap < nm(1.0) && !truth.crashed);
}

#[tokio::test(start_paused = true)]
async fn the_same_seed_gives_the_same_image_at_any_speed() {
    let mut images = Vec::new();
    for options in ["still,seed=1", "still,seed=1,7", "still,seed=2"] {
        let rig = Rig::with(options).await;
        rig.run(&[Action::Frame(square(30.0, 16))]).await;
        images.push(rig.scan().await.planes.swap_remove(0).values);
    }
    let same = |a: &[f32], b: &[f32]| a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-15);
    assert!(same(&images[0], &images[1]) && !same(&images[0], &images[2]));
}
