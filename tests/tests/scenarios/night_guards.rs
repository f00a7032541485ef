//! What unattended work must not do, or keep quiet about.

use std::sync::Arc;

use api::{
    Answer, Body, Event, NightRequest, NightResponse, ProcedureSource, Request, Secret, Status,
    Terms, Work,
};
use scenarios::nights::terms;
use scenarios::{Move, Rig};
use sim::{Conditions, Config, Speed, TipState};
use spm::{Feedback, Meters, MetersPerSecond, Point};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::routines::{is_attempt, places_of, quick};
use crate::unattended::{assert_ended, count, feedback, minutes, night, permitted};

fn nm(x: f64, y: f64) -> Point {
    Point { x: Meters(x * 1e-9), y: Meters(y * 1e-9) }
}

/// The spare ground that is nearest to a frame at the origin.
const CORNERS_NM: [(f64, f64); 4] = [(-80.0, -80.0), (80.0, -80.0), (-80.0, 80.0), (80.0, 80.0)];

fn scans_of_the_corners() -> String {
    CORNERS_NM.map(|(x, y)| format!("frame center {x} nm, {y} nm; scan")).join("; ")
}

#[track_caller]
fn assert_repaired_clear_of_the_corners(rig: &Rig) {
    let attempts = places_of(rig, is_attempt);
    assert!(!attempts.is_empty());
    for place in attempts {
        assert!(CORNERS_NM.iter().all(|&(x, y)| nm(x, y).distance_to(place) > Meters(60e-9)));
    }
}

#[tokio::test(start_paused = true)]
async fn repair_keeps_clear_of_all_that_the_script_measures() {
    let rig = quick(Config { tip: TipState::Blunt, ..Config::default() }).await;
    rig.permit(terms(true)).await;
    let scans = scans_of_the_corners();
    rig.leave(&format!("frame pixels 32; track: {{ {scans} }}")).await.unwrap();
    assert_repaired_clear_of_the_corners(&rig);
}

#[tokio::test(start_paused = true)]
async fn repair_after_a_restart_keeps_clear_of_what_the_earlier_run_measured() {
    let config = Config { tip: TipState::Blunt, speed: Speed::Max, ..Config::default() };
    let (rig, scans) = (Rig::overnight(config, true).await, scans_of_the_corners());
    let run = rig.begin(&format!(
        "frame pixels 32; {scans}; frame center 0 nm, 0 nm; wait 5 min; condition tip"
    ));
    rig.until_step("wait").await;
    let rig = rig.restart().await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    let resume = NightRequest::Start { work: Work::Rest(None), unattended: false };
    assert_ended(&rig.launch(Request::Night(resume)).await.unwrap(), Status::Done, "repaired");
    assert_repaired_clear_of_the_corners(&rig);
}

#[tokio::test(start_paused = true)]
async fn a_program_that_cannot_write_the_journal_revokes_the_permission() {
    let rig = Rig::overnight(Config::default(), true).await;
    rig.permit(terms(false)).await;
    let run = rig.leave("frame pixels 32; repeat 9 times every 5 min: scan");
    minutes(2).await;
    let clock = Arc::new(drivers::TokioClock::new());
    let reader = journal::Journal::open_read_only(rig.folder.path(), clock).unwrap();
    safety::permission::revoke(&reader, "bench").unwrap();
    assert_ended(&run.await.unwrap(), Status::Refused, "revoked");
    assert_eq!((count(&rig, "scan"), feedback(&rig)), (1, Feedback::Withdrawn));
    rig.permit(terms(false)).await;
    assert_ended(&rig.leave("wait 1 s").await.unwrap(), Status::Done, "Parked");
}

#[tokio::test(start_paused = true)]
async fn a_shutdown_with_nobody_there_parks_and_flags_what_is_unverified() {
    for (is_deserted, left) in [(true, Feedback::Withdrawn), (false, Feedback::On)] {
        let rig = permitted(terms(false)).await;
        let run = rig.leave("frame pixels 32; track 2 times every 30 min: scan");
        minutes(15).await;
        if is_deserted {
            rig.ask(Request::Night(NightRequest::ParkOnShutdown)).await;
        }
        rig.ask(Request::Shutdown).await;
        assert_ended(&run.await.unwrap(), Status::Stopped, "1 more flagged");
        assert_eq!(feedback(&rig), left);
    }
}

#[tokio::test(start_paused = true)]
async fn an_image_that_missed_its_place_is_flagged() {
    let rig = permitted(terms(false)).await;
    let run = rig.leave("frame pixels 32; track: { wait 5 min; scan }");
    minutes(8).await;
    rig.sim.jolt(nm(2.5, 0.0));
    assert_ended(&run.await.unwrap(), Status::Done, "0 images and 0 spectra; 1 more flagged");
}

#[tokio::test(start_paused = true)]
async fn a_far_match_with_a_bad_tip_moves_no_mark() {
    let rig = permitted(terms(false)).await;
    rig.run("move to 200 nm, 0 nm; pulse 1 V; move to 0 nm, 0 nm").await;
    rig.sim.set_tip(TipState::Sharp);
    let run = rig.leave("frame pixels 32; track 2 times every 20 min: scan");
    minutes(15).await;
    rig.sim.set_tip(TipState::Double);
    rig.sim.jolt(nm(12.0, 0.0));
    run.await.unwrap();
    let NightResponse::Spoiled(marks) = night(&rig, NightRequest::Spoiled).await else { panic!() };
    assert!(marks[0].center.distance_to(nm(200.0, 0.0)) < Meters(3e-9), "{marks:?}");
}

#[tokio::test(start_paused = true)]
async fn resuming_does_not_bring_a_withdrawn_tip_back_in() {
    let rig = Rig::overnight(Config::default(), false).await;
    let start = |work| Request::Night(NightRequest::Start { work, unattended: false });
    let run = rig.launch(start(Work::Script("wait 5 min; feedback on".into())));
    minutes(1).await;
    rig.ask(Request::Withdraw).await;
    run.await.unwrap();
    let resume = async || rig.launch(start(Work::Rest(None))).await.unwrap();
    assert_ended(&resume().await, Status::Refused, "Approach first");
    assert_eq!(feedback(&rig), Feedback::Withdrawn);
    rig.run("approach").await;
    assert_eq!(resume().await.status, Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_stop_during_the_withdrawal_at_z_s_limit_keeps_the_motor_still() {
    let mut has_retracted = false;
    for seed in 0..4 {
        let conditions = Conditions { drift: MetersPerSecond(2e-9), ..Conditions::STILL };
        let rig = Rig::overnight(Config { seed, conditions, ..Config::default() }, false).await;
        rig.permit(Terms { actions: "scan, coarse".into(), ..terms(false) }).await;
        // Pressed as the sentry's withdrawal is recorded.
        let (service, runtime) = (rig.service.clone(), tokio::runtime::Handle::current());
        rig.journal.on_change(move |change| {
            if let journal::Change::Entry(entry) = change
                && matches!(entry.body, Body::Outcome { action: spm::Action::Withdraw, .. })
            {
                let service = service.clone();
                runtime.spawn(async move { service.handle(Request::Stop).await });
            }
        });
        let report = rig.leave("wait 1 h; scan").await.unwrap();
        has_retracted |= report.reply.contains("retracted limit");
        assert_eq!((count(&rig, "coarse"), feedback(&rig)), (0, Feedback::Withdrawn));
    }
    assert!(has_retracted);
}

#[tokio::test(start_paused = true)]
async fn no_permission_covers_a_long_pulse_or_a_deep_offset() {
    let rig = permitted(terms(true)).await;
    for (script, cause) in [
        ("pulse 2 V for 5 s", "last 100 ms at most"),
        ("setpoint 2 pA; zspectrum 0 pm to -230 pm", "200 pm inwards at most"),
    ] {
        assert_ended(&rig.leave(script).await.unwrap(), Status::Refused, cause);
    }
    assert_eq!(rig.written(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_plan_that_was_declined_is_saved_in_no_procedure() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::No);
    let run = rig.say("Go to 2 V", &[Move::Call("act", "bias 2 V")]).await.run;
    let undo = Vec::new();
    let intent = Body::Intent { action: spm::Action::Withdraw, inserted_by: None, undo };
    rig.journal.append(Some(run), intent).unwrap();
    let (source, parameters) = (ProcedureSource::Run(run), Vec::new());
    let save = NightRequest::Save { name: "no".into(), source, parameters, replace: false };
    let error = rig.service.handle(Request::Night(save)).await.unwrap_err();
    assert!(error.message.contains("ran no script"), "{error}");
}

/// On real time, since it uses a real socket.
#[tokio::test]
async fn an_alert_that_is_not_delivered_is_journalled_and_sent_again() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/hooks/s3cret", listener.local_addr().unwrap());
    let rig = quick(Config::default()).await;
    night(&rig, NightRequest::SetWebhook(Some(Secret(address)))).await;
    rig.rule("watch |current| > 50 pA then alert").await;
    for status in ["503 Busy", "503 Busy", "503 Busy", "204 No Content"] {
        let ((mut socket, _), mut heard) = (listener.accept().await.unwrap(), Vec::new());
        while !heard.ends_with(b"}") {
            assert!(socket.read_buf(&mut heard).await.unwrap() > 0);
        }
        let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n\r\n");
        socket.write_all(reply.as_bytes()).await.unwrap();
    }
    let is_noted = |event: &Event| matches!(event, Event::Entry(entry) if entry.body.to_string().contains("did not reach the webhook"));
    let events = rig.events.lock();
    assert!(events.iter().any(is_noted) && !format!("{events:?}").contains("s3cret"));
}

#[tokio::test(start_paused = true)]
async fn a_repair_needs_its_own_yes_and_a_permission_that_outlasts_the_question() {
    let rig = permitted(terms(true)).await;
    rig.rule("require approval before poke").await;
    let question = async |after| {
        rig.seen(|event| match event {
            Event::Asked(asked) if Some(asked.id) != after => {
                let api::Ask::Plan(plan) = &asked.ask else { return None };
                plan.script.contains("poke").then_some(asked.id)
            }
            _ => None,
        })
        .await
    };
    let yes = |question| Request::Answer { question, answer: Answer::Yes };
    rig.sim.set_tip(TipState::Blunt);
    let run = rig.leave("frame pixels 32; track: scan; poke 1 nm");
    let outline = question(None).await;
    rig.ask(yes(outline)).await;
    minutes(5).await;
    let repair = question(Some(outline)).await;
    night(&rig, NightRequest::Revoke).await;
    rig.ask(yes(repair)).await;
    assert_ended(&run.await.unwrap(), Status::Refused, "revoked");
    assert_eq!(places_of(&rig, is_attempt), []);
}
