//! The permission, trouble in the night, resuming, alerts and the report.

use std::sync::Arc;
use std::time::Duration;

use api::{
    Activity, Body, Delivery, ErrorKind, Event, NightRequest, NightResponse, Overview, Request,
    RunId, RunReport, Secret, Span, Status, Terms, Work,
};
use scenarios::nights::{self, Witness, terms};
use scenarios::{Recorder, Rig, get};
use sim::{Conditions, Config, Fault, Occurrence, TipState};
use spm::{Action, Feedback, MetersPerSecond, Seconds};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::sleep;

use crate::WRAP;
use crate::routines::{incidents, is_attempt, places_of, quick};

const SMALL: &str = "frame size 20 nm pixels 32";

pub async fn night(rig: &Rig, request: NightRequest) -> NightResponse {
    get!(Night, rig.ask(Request::Night(request)).await)
}

pub async fn overview(rig: &Rig) -> Overview {
    match night(rig, NightRequest::Overview).await {
        NightResponse::Overview(overview) => *overview,
        other => panic!("{other:?}"),
    }
}

pub async fn permitted(terms: Terms) -> Rig {
    let rig = Rig::overnight(Config::default(), false).await;
    rig.permit(terms).await;
    rig
}

pub async fn minutes(count: u64) {
    sleep(Duration::from_secs(60 * count)).await;
}

#[track_caller]
pub fn assert_ended(report: &RunReport, status: Status, words: &str) {
    assert!(report.status == status && report.reply.contains(words), "{report:#?}");
}

pub fn feedback(rig: &Rig) -> Feedback {
    rig.sim.truth().settings.feedback
}

pub fn count(rig: &Rig, step: &str) -> usize {
    rig.written().iter().filter(|written| written.starts_with(step)).count()
}

#[tokio::test(start_paused = true)]
async fn short_hard_nights_deliver_within_the_rules() {
    for seed in 0..2 {
        let (tip_life, link_life) = (Some(Seconds(3000.0)), Some(Seconds(1200.0)));
        let conditions = Conditions { tip_life, link_life, ..Conditions::NIGHT };
        let rig = Rig::overnight(Config { seed, conditions, ..Config::default() }, false).await;
        let morning = nights::night(&rig, 3, true).await;
        assert_ended(&morning.report, Status::Done, "Parked");
        assert!(
            morning.has_the_data(3) && morning.is_parked && !morning.crashed,
            "{:#?}",
            morning.shots
        );
        assert!(morning.link_faults > 0);
        assert_eq!(morning.violation, None);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_starts_outside_the_permission_or_without_safetip() {
    let rig = quick(Config::default()).await;
    assert_ended(&rig.leave("scan").await.unwrap(), Status::Refused, "No permission");
    rig.permit(terms(false)).await;
    for (script, cause) in [
        ("scan; bias 1.5 V", "outside -1 V to 1 V"),
        ("scan; spectrum -2 V to 1 V", "outside -1 V to 1 V"),
        ("lockin on; scan", "`lockin` is not among the actions"),
        ("with setpoint 200 pA: scan", "above 100 pA"),
        ("frame center 340 nm, 0 nm; scan", "outside the area"),
        ("scan; pulse 3 V", "`pulse` is not among the actions"),
        ("condition tip", "Neither a pulse nor a poke"),
    ] {
        assert_ended(&rig.leave(script).await.unwrap(), Status::Refused, cause);
    }
    assert_eq!((rig.written(), rig.alarms()), (vec![], vec![]));

    *rig.answer.lock() = Some(api::Answer::Yes);
    rig.run("safetip off").await;
    assert_ended(&rig.leave("scan").await.unwrap(), Status::Refused, "SafeTip");
}

#[tokio::test(start_paused = true)]
async fn mistaken_terms_are_named() {
    let rig = Rig::new();
    type Slip = fn(&mut Terms);
    let mistakes: [(Slip, &str); 7] = [
        (|terms| terms.bias = "1".into(), "`bias`"),
        (|terms| terms.lasts.clear(), "needs `lasts`"),
        (|terms| terms.lasts = "200 h".into(), "a week"),
        (|terms| terms.setpoint = "100".into(), "`setpoint`"),
        (|terms| terms.actions = "scan, explode".into(), "`explode` is none of"),
        (|terms| terms.actions = "scan, pulse".into(), "how strong a pulse"),
        (|terms| terms.attempts = "3".into(), "needs both"),
    ];
    for (spoil, cause) in mistakes {
        let mut terms = terms(false);
        spoil(&mut terms);
        let request = Request::Night(NightRequest::Permit(Box::new(terms)));
        let error = rig.service.handle(request).await.unwrap_err();
        assert!(error.kind == ErrorKind::Usage && error.message.contains(cause), "{error}");
    }
    assert_eq!(overview(&rig).await.permission, None);
}

#[tokio::test(start_paused = true)]
async fn work_ends_parked_as_agreed_when_done_expired_or_revoked() {
    let rig =
        permitted(Terms { lasts: "1 h".into(), park: "800 mV, 10 pA".into(), ..terms(false) })
            .await;
    let host = Arc::new(Recorder::default());
    rig.service.clone().hosted_by(host.clone());
    let run = rig.leave(&format!("{SMALL}; scan"));
    sleep(Duration::from_secs(5)).await;
    assert_eq!(Arc::strong_count(&host.awake), 2);
    assert_ended(&run.await.unwrap(), Status::Done, "Parked tunnelling at 800 mV, 10 pA");
    assert_eq!((Arc::strong_count(&host.awake), rig.alarms().len()), (1, 0));

    let report = rig.leave("repeat 9 times every 25 min: scan").await.unwrap();
    assert_ended(&report, Status::Refused, "expires");
    assert_eq!(count(&rig, "scan"), 1 + 3);

    rig.permit(terms(false)).await;
    let run = rig.leave("repeat 9 times every 5 min: scan");
    minutes(2).await;
    night(&rig, NightRequest::Revoke).await;
    assert_ended(&run.await.unwrap(), Status::Refused, "revoked");
    assert_eq!((count(&rig, "scan"), feedback(&rig)), (5, Feedback::Withdrawn));
    assert_eq!(host.notifications.lock().len(), 3);
    assert!(rig.alarms()[0].contains("the permission expires in"), "{:?}", rig.alarms());
}

#[tokio::test(start_paused = true)]
async fn a_changed_tip_is_repaired_and_the_spoiled_round_taken_again() {
    let rig = permitted(terms(true)).await;
    let (witness, run) = (Witness::of(&rig), rig.leave("track 2 times every 20 min: scan"));
    minutes(15).await;
    rig.sim.set_tip(TipState::Blunt);
    assert_ended(
        &run.await.unwrap(),
        Status::Done,
        "2 images and 0 spectra; 1 more flagged suspect",
    );
    assert!(witness.shots().iter().filter(|it| it.is_offered).all(|it| it.was_sharp));
    assert_eq!(incidents(&rig), 0);
    let left = overview(&rig).await.permission.unwrap().bounds.attempts as usize;
    assert_eq!((left, rig.alarms()), (40 - places_of(&rig, is_attempt).len(), vec![]));
}

#[tokio::test(start_paused = true)]
async fn without_leave_to_repair_the_data_is_flagged_and_a_silent_question_is_a_no() {
    for repairs in [false, true] {
        let rig = permitted(terms(repairs)).await;
        rig.rule("require approval before poke").await;
        let run = rig.leave("track 2 times every 20 min: scan");
        minutes(15).await;
        rig.sim.set_tip(TipState::Double);
        let report = run.await.unwrap();
        match repairs {
            false => assert_ended(&report, Status::Done, "0 images and 0 spectra; 2 more flagged"),
            true => assert_ended(&report, Status::NeedsInput, "rule 1"),
        }
        assert_eq!((places_of(&rig, is_attempt), feedback(&rig)), (vec![], Feedback::Withdrawn));
        assert!(!rig.alarms().is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_landmark_is_searched_for_once_and_then_the_tip_is_parked() {
    // The smaller frame holds little but the herringbone, which looks alike elsewhere.
    for (size_nm, jump_nm, status, words) in [
        (50, 40.0, Status::Done, "2 images and 0 spectra; 1 more flagged"),
        (30, 150.0, Status::Failed, "landmark is lost"),
    ] {
        let rig = permitted(terms(false)).await;
        let run = rig
            .leave(&format!("frame size {size_nm} nm pixels 32; track 2 times every 10 min: scan"));
        minutes(8).await;
        rig.sim.jolt(spm::Point { x: spm::Meters(jump_nm * 1e-9), y: spm::Meters(0.0) });
        assert_ended(&run.await.unwrap(), status, words);
        assert!(count(&rig, "scan") <= 8 + 9 + 2);
        assert_eq!(feedback(&rig), Feedback::Withdrawn);
    }
}

#[tokio::test(start_paused = true)]
async fn z_at_its_limit_ends_the_night_withdrawn() {
    let mut limits = Vec::new();
    for seed in 0..4 {
        let conditions = Conditions { drift: MetersPerSecond(2e-9), ..Conditions::STILL };
        let rig = Rig::overnight(Config { seed, conditions, ..Config::default() }, false).await;
        rig.permit(Terms { actions: "scan, coarse".into(), ..terms(false) }).await;
        let report = rig.leave("wait 1 h; scan").await.unwrap();
        assert_ended(&report, Status::Failed, "Z has nearly reached");
        let is_retracted = report.reply.contains("retracted limit");
        assert_eq!((count(&rig, "coarse z+"), count(&rig, "scan")), (usize::from(is_retracted), 0));
        assert!(feedback(&rig) == Feedback::Withdrawn && !rig.sim.truth().crashed);
        limits.push(is_retracted);
    }
    assert!(limits.contains(&true) && limits.contains(&false));
}

#[tokio::test(start_paused = true)]
async fn a_lost_link_alerts_and_is_read_first_and_a_pulse_is_never_sent_again() {
    let rig = permitted(terms(true)).await;
    rig.sim.inject("Bias.Pulse", Occurrence::Nth(1), Fault::DropAfter);
    let run = rig.leave(&format!("{SMALL} speed 10 nm/s; pulse 1 V; with bias 500 mV: scan; scan"));
    minutes(1).await;
    rig.sim.set_plugged_in(false);
    minutes(5).await;
    assert!(rig.alarms().iter().any(|alarm| alarm.contains("state is unknown")));
    rig.sim.set_plugged_in(true);
    assert_ended(&run.await.unwrap(), Status::Done, "is not repeated");
    assert_eq!(count(&rig, "pulse"), 1);
    let scans = rig.sim.writes().into_iter().filter(|write| write.action == Some(Action::Scan));
    assert_eq!(scans.map(|write| write.before.bias.0).collect::<Vec<_>>(), [0.5, 0.5, 1.0]);
}

#[tokio::test(start_paused = true)]
async fn a_pause_or_a_restart_in_frame_three_of_five_repeats_no_pulse() {
    let script = format!(
        "{SMALL} speed 10 nm/s; for bias from 600 mV to 1 V step 100 mV: {{ pulse 1 V; scan }}"
    );
    let rig = Rig::overnight(Config::default(), true).await;
    rig.permit(terms(true)).await;
    let run = rig.leave(&script);
    minutes(5).await;
    rig.ask(Request::Pause).await;
    rig.seen(|event| (*event == Event::Activity(Activity::Paused)).then_some(())).await;
    minutes(10).await;
    assert_eq!((count(&rig, "pulse"), count(&rig, "scan")), (3, 3));
    rig.ask(Request::Resume).await;
    sleep(Duration::from_secs(20)).await;

    let rig = rig.restart().await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    rig.run("bias 300 mV").await;
    let written = rig.written().len();
    minutes(1).await;
    assert_eq!((overview(&rig).await.unfinished.len(), rig.written().len()), (1, written));
    let resume = Request::Night(NightRequest::Start { work: Work::Rest(None), unattended: true });
    assert_ended(&rig.launch(resume.clone()).await.unwrap(), Status::Done, "3 images");
    assert_eq!(rig.written()[written..][..2], ["bias 800 mV", "scan"]);
    assert_eq!((count(&rig, "pulse"), count(&rig, "scan")), (5, 6));
    assert_eq!(rig.service.handle(resume).await.unwrap_err().kind, ErrorKind::Usage);
}

#[tokio::test(start_paused = true)]
async fn a_step_that_was_cut_off_after_its_pulse_is_skipped_on_resuming() {
    let rig = Rig::overnight(Config::default(), false).await;
    let start = |work| Request::Night(NightRequest::Start { work, unattended: false });
    let run =
        rig.launch(start(Work::Script("with bias 1 V: { pulse 1 V; wait 1 h }; log on".into())));
    minutes(1).await;
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    assert_ended(&rig.launch(start(Work::Rest(None))).await.unwrap(), Status::Done, "not repeated");
    assert_eq!(count(&rig, "pulse"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_rehearsal_tells_the_duration_and_the_rules_and_touches_nothing() {
    let rig = permitted(terms(false)).await;
    rig.rule("forbid poke").await;
    rig.rule(WRAP).await;
    rig.ask(Request::RemoveRule(api::RuleId(1))).await;
    rig.run(&format!("{SMALL} speed 5 nm/s; bias 900 mV")).await;
    rig.sim.log_writes();
    let (work, runs) = (
        Work::Script("repeat 4 times every 1 h: with bias 500 mV: scan".into()),
        rig.journal.counts().unwrap(),
    );
    let NightResponse::Rehearsal(tried) =
        night(&rig, NightRequest::Rehearse { work, unattended: true }).await
    else {
        panic!()
    };
    assert_eq!(tried.status, Status::Done, "{tried:#?}");
    assert!((tried.duration.0 - 3.0 * 3600.0 - 256.0).abs() < 30.0, "{}", tried.duration);
    assert_eq!(tried.interventions, [format!("16 steps added by rule 2: {WRAP}")]);
    assert_eq!((rig.written(), rig.journal.counts().unwrap()), (vec![], runs));
}

#[tokio::test(start_paused = true)]
async fn the_report_holds_everything_and_the_operator_s_text_stays_text() {
    let rig = permitted(terms(false)).await;
    rig.rule(WRAP).await;
    let script = format!(
        "{SMALL}; log <script>alert(1)</script>; with bias 500 mV: scan; spectrum -1 V to 1 V points 16; check tip; wait 20 h"
    );
    let report = rig.leave(&script).await.unwrap();
    let page = std::fs::read_to_string(rig.folder.path().join("reports/run0002.html")).unwrap();
    assert!(report.reply.contains("run0002.html"));
    for part in [
        "&lt;script&gt;",
        "data:image/png;base64,",
        "<polyline",
        "simulated data",
        "4 steps added by rule 1",
        "1 of 5 steps were not done",
        "The tip looks sharp",
        "withdrawn",
    ] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<script") && !page.contains("http:") && !page.contains("https:"));

    std::fs::remove_dir_all(rig.folder.path().join("scans")).unwrap();
    let NightResponse::Report(file) =
        night(&rig, NightRequest::Report { span: Span::Night, file: None }).await
    else {
        panic!()
    };
    let page = std::fs::read_to_string(&file).unwrap();
    assert!(page.contains("Runs 1 to 2") && page.contains("Cannot read scans/"));
    let again = NightRequest::Report { span: Span::Run(RunId(1)), file: Some(file.clone()) };
    assert!(rig.service.handle(Request::Night(again)).await.is_err());
    assert_eq!(std::fs::read_to_string(&file).unwrap(), page);
}

/// On real time, since it uses a real socket.
#[tokio::test]
async fn alerts_reach_the_webhook_whose_address_stays_secret_and_cannot_hold_up_parking() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}/hooks/s3cret", listener.local_addr().unwrap());
    let rig = quick(Config::default()).await;
    rig.service.clone().hosted_by(Arc::new(Recorder { is_broken: true, ..Recorder::default() }));
    assert!(!overview(&rig).await.has_webhook);
    let set = NightRequest::SetWebhook(Some(Secret(address)));
    assert!(!format!("{set:?}").contains("s3cret"));
    night(&rig, set).await;

    let hear = async |words: &str| {
        let ((mut socket, _), mut heard) = (listener.accept().await.unwrap(), Vec::new());
        while !String::from_utf8_lossy(&heard).contains(words) {
            assert!(socket.read_buf(&mut heard).await.unwrap() > 0);
        }
        assert!(heard.starts_with(b"POST /hooks/s3cret"));
        socket
    };
    let answer = async { hear("a test").await.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await };
    let (delivered, _) = tokio::join!(night(&rig, NightRequest::TestAlert), answer);
    let delivery = |channel: &str, failure: Option<&str>| Delivery {
        channel: channel.into(),
        failure: failure.map(Into::into),
    };
    assert_eq!(
        delivered,
        NightResponse::Delivered(vec![
            delivery("desktop", Some("no desktop")),
            delivery("webhook", None)
        ])
    );

    // The server never answers this alarm, and the tip is parked all the same.
    rig.permit(terms(false)).await;
    rig.rule("watch |current| > 50 pA then alert").await;
    let _held = hear("A watch rule fired").await;
    let report = rig.leave("frame pixels 16; scan").await.unwrap();
    assert_eq!((report.status, feedback(&rig)), (Status::Done, Feedback::Withdrawn));
    let told = |event: &Event| matches!(event, Event::Entry(entry) if matches!(entry.body, Body::Notice { .. }));
    assert!(
        rig.events.lock().iter().any(told)
            && !format!("{:?}", rig.events.lock()).contains("s3cret")
    );
}
