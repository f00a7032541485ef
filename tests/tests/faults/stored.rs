//! Settings that somebody left in the controller, and that no script names.

use api::{Answer, Ask, Event, Question, Request, Status};
use scenarios::Rig;
use scenarios::nights::terms;
use sim::Knob;
use spm::{Amps, Feedback, Meters, Seconds};

use crate::measuring::{assert_near, measured, number};
use crate::{bodies, pass, truth, unhurried};

fn has_swept(rig: &Rig) -> bool {
    rig.written().iter().any(|step| step.contains("spectrum"))
}

#[tokio::test(start_paused = true)]
async fn a_long_sweep_is_a_long_hold() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::BlanketYes);
    for script in [
        "spectrum -5 mV to 5 mV points 1024 stabilize 5 mV, 500 pA integrate 2 s",
        "spectrum -1 V to 1 V sweeps 20",
        "zspectrum 0 pm to 100 pm points 4096",
        "spectrum -1 V to 1 V points 2 integrate 2 s; spectrum -1 V to 1 V",
    ] {
        rig.ends(script, Status::NeedsInput, "Z would be held").await;
    }
    assert!(rig.sim.writes().is_empty());
    // The loop closes between them.
    rig.done(&["spectrum -1 V to 1 V points 1024"; 4].join("; ")).await;
}

#[tokio::test(start_paused = true)]
async fn a_stored_timing_counts_even_if_its_module_was_closed() {
    for script in ["spectrum -1 V to 1 V", "zspectrum 0 pm to 100 pm"] {
        let rig = Rig::new();
        *rig.answer.lock() = Some(Answer::BlanketYes);
        rig.sim.turn(Knob::Integration(Seconds(2.0)));
        rig.ends(script, Status::Failed, "ask again").await;
        rig.ends(script, Status::NeedsInput, "Z would be held").await;
        assert!(!has_swept(&rig));
    }
}

#[tokio::test(start_paused = true)]
async fn segments_and_an_alternate_setpoint_keep_a_sweep_from_starting() {
    for (knob, why) in
        [(Knob::MultiSegment, "multi-segment"), (Knob::SweepSetpoint(Amps(5e-9)), "setpoint of 5")]
    {
        let rig = Rig::new();
        rig.sim.turn(knob);
        rig.ends("spectrum -1 V to 1 V", Status::Failed, why).await;
        assert!(!has_swept(&rig));
    }
}

#[tokio::test(start_paused = true)]
async fn a_tip_lift_is_not_added_to_a_height_unseen() {
    let rig = Rig::new();
    rig.sim.turn(Knob::TipLift(Meters(-200e-12)));
    rig.ends("with height +50 pm guard 1 nA: scan", Status::Refused, "TipLift").await;
    assert!(rig.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_controller_is_judged_by_what_it_regulates() {
    let rig = Rig::new();
    rig.sim.turn(Knob::ControllerName("log I + df SafeTip"));
    rig.done("setpoint 50 pA").await;
    for name in ["df + Current SafeTip", "Amplitude"] {
        rig.sim.turn(Knob::ControllerName(name));
        for script in ["setpoint 60 pA", "feedback off"] {
            rig.ends(script, Status::Refused, "force microscope").await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn auto_recovery_does_not_bring_the_tip_back_after_a_trip_in_a_run() {
    for (in_run, feedback) in [(false, Feedback::On), (true, Feedback::Withdrawn)] {
        let rig = Rig::new();
        rig.sim.turn(Knob::SafeTipRecovery);
        rig.sim.turn(Knob::SafeTip(Some(Amps(1e-9))));
        let run = in_run.then(|| rig.begin("wait 1 h"));
        pass(2.0).await;
        rig.sim.turn(Knob::Setpoint(Amps(2e-9)));
        rig.sim.turn(Knob::Setpoint(Amps(100e-12)));
        if let Some(run) = run {
            assert_eq!(run.await.unwrap().status, Status::Failed);
        }
        pass(10.0).await;
        assert_eq!(rig.sim.truth().settings.feedback, feedback, "{}", truth(&rig));
    }
}

#[tokio::test(start_paused = true)]
async fn a_trip_on_the_way_to_the_first_pixel_is_called_a_trip() {
    let rig = Rig::new();
    let report = rig.run("frame size 600 nm pixels 16; with height 0 pm guard 200 pA: scan").await;
    assert!(report.reply.contains("SafeTip tripped"), "{}", report.reply);
    assert!(!report.reply.contains("recorded nothing"), "{}", report.reply);
    assert!(rig.written().contains(&"withdraw".to_owned()));
}

#[tokio::test(start_paused = true)]
async fn a_saved_sweep_says_where_it_began_and_names_no_file_that_was_not_saved() {
    let rig = Rig::new();
    let curve = measured(&rig, "zspectrum -100 pm to 100 pm points 8").await;
    assert_near(number(&curve, "Z offset (m)"), -100e-12, 1e-5);
    assert!(curve.header.get("Tipwright>Vendor file").unwrap().ends_with("if autosave was on"));
    let spectrum = measured(&rig, "spectrum 0 V to 1 V points 8").await;
    assert_eq!(spectrum.header.get("Tipwright>Vendor file"), Some("none reported"));
}

#[tokio::test(start_paused = true)]
async fn a_stopped_scan_records_the_time_that_it_took() {
    let rig = unhurried();
    let run = rig.begin("frame size 10 nm pixels 32 speed 10 nm/s; scan");
    rig.until_step("scan").await;
    pass(20.0).await;
    rig.ask(Request::Stop).await;
    let saved = |body| if let api::Body::Outcome { file, .. } = body { file } else { None };
    let file = bodies(&rig, run.await.unwrap().run).await.into_iter().find_map(saved).unwrap();
    let image = data::read(&std::fs::read(rig.folder.path().join(file)).unwrap()).unwrap();
    assert_near(number(&image, "ACQ_TIME"), 20.0, 0.2);
}

/// Unattended work, in the pause between its two scans.
async fn between_two_scans() -> (Rig, tokio::task::JoinHandle<api::RunReport>) {
    let rig = Rig::overnight(sim::Config::default(), false).await;
    rig.permit(terms(false)).await;
    let run = rig.leave("frame size 20 nm pixels 32; repeat 2 times every 20 min: scan");
    rig.until_step("wait").await;
    (rig, run)
}

#[tokio::test(start_paused = true)]
async fn unattended_work_ends_when_safetip_is_switched_off() {
    let (rig, run) = between_two_scans().await;
    rig.sim.turn(Knob::SafeTip(None));
    let report = run.await.unwrap();
    assert!(report.reply.contains("SafeTip is not armed"), "{report:#?}");
    assert_eq!(rig.written().iter().filter(|step| *step == "scan").count(), 1);
    assert_eq!(rig.sim.truth().settings.feedback, Feedback::Withdrawn);
}

#[tokio::test(start_paused = true)]
async fn a_question_in_mid_routine_shows_what_is_inherited() {
    let (rig, run) = between_two_scans().await;
    rig.rule("require approval before scan").await;
    *rig.answer.lock() = Some(Answer::Yes);
    run.await.unwrap();
    let shown = |event: &Event| match event {
        Event::Asked(Question { ask: Ask::Plan(view), .. }) => Some(view.clone()),
        _ => None,
    };
    let view = rig.events.lock().iter().rev().find_map(shown).unwrap();
    assert!(view.needs_own_approval[0].contains("require approval"), "{view:#?}");
    assert!(view.inherited.iter().any(|it| it.starts_with("SafeTip armed")), "{view:#?}");
}
