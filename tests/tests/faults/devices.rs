//! The devices beside the microscope, over real pseudo-terminals and sockets, and so in real time.

use api::{
    Answer, ApprovalLevel, Body, DeviceRequest, DeviceResponse, Error, Event, Outcome, Request,
    Response, Status,
};
use drivers::devices::SHIPPED_PROFILES;
use scenarios::Move::Call;
use scenarios::{Rig, Setup};
use service::Settings;
use sim::serial::{Firmware, LakeShore, LineFault, Served, Tpg};
use spm::device::DeviceState;
use spm::{Feedback, Seconds};

use crate::{bodies, unhurried, until};

/// Over a pseudo-terminal where there is one.
fn serve<F: Firmware>(firmware: F) -> Served<F> {
    let served = match cfg!(unix) {
        true => Served::on_pseudo_terminal(firmware),
        false => Served::on_tcp(firmware, 0),
    };
    served.inspect(|served| drop(served.heard())).unwrap()
}

/// Saves a shipped profile as the operator's own, quicker and changed by `edit`.
fn profile(rig: &Rig, shipped: usize, edit: impl Fn(String) -> String) -> &'static str {
    let (name, text) = SHIPPED_PROFILES[shipped];
    let text = text.replace("gap_ms = 50\n", "");
    let text = text.replace("[exchange]\n", "[exchange]\npoll_ms = 20\ntimeout_ms = 500\n");
    let folder = rig.folder.path().join("profiles");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(format!("{name}.toml")), edit(text)).unwrap();
    name
}

async fn ask(rig: &Rig, request: DeviceRequest) -> Result<Vec<DeviceState>, Error> {
    match rig.service.handle(Request::Device(request)).await? {
        Response::Device(DeviceResponse::Devices(devices)) => Ok(devices),
        Response::Device(DeviceResponse::Tested(device)) => Ok(vec![*device]),
        other => panic!("{other:?}"),
    }
}

fn adding<F: Firmware>(name: &str, profile: &str, served: &Served<F>) -> DeviceRequest {
    let address = served.address().to_string();
    DeviceRequest::Add { name: name.into(), profile: profile.into(), address }
}

async fn cryostat(rig: &Rig) -> Served<LakeShore> {
    let served = serve(LakeShore::new(0));
    ask(rig, adding("cryostat", profile(rig, 0, |text| text), &served)).await.unwrap();
    served
}

async fn gauge(rig: &Rig) -> Served<Tpg> {
    let served = serve(Tpg::new(0));
    ask(rig, adding("chamber", profile(rig, 1, |text| text), &served)).await.unwrap();
    served
}

fn writes(cryostat: &Served<LakeShore>) -> Vec<String> {
    cryostat.heard().into_iter().filter(|line| !line.is_empty() && !line.contains('?')).collect()
}

fn polls(rig: &Rig) -> Vec<DeviceState> {
    let state =
        |event: &Event| if let Event::Device(it) = event { Some(*it.clone()) } else { None };
    rig.events.lock().iter().filter_map(state).collect()
}

async fn alarm(rig: &Rig, words: &str) {
    until(|| rig.alarms().iter().any(|alarm| alarm.contains(words))).await;
}

async fn outcomes(rig: &Rig, run: api::RunId) -> Vec<Option<Outcome>> {
    let outcome = |body| if let Body::Device { outcome, .. } = body { Some(outcome) } else { None };
    bodies(rig, run).await.into_iter().filter_map(outcome).collect()
}

#[tokio::test]
async fn the_shipped_profiles_are_added_read_recorded_and_removed() {
    let rig = Rig::new();
    let (file, own) =
        (rig.folder.path().join("settings.toml"), "# ours\r\nbudget_tokens = 900\r\n");
    std::fs::write(&file, own).unwrap();
    let (cryostat, gauge) = (Served::on_tcp(LakeShore::new(0), 0).unwrap(), serve(Tpg::new(0)));
    cryostat.heard();
    ask(&rig, adding("cryostat", "lakeshore-336", &cryostat)).await.unwrap();
    ask(&rig, adding("chamber", "pfeiffer-tpg", &gauge)).await.unwrap();
    let settings: Settings = toml::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();

    let run = rig.run("read; frame pixels 16; scan; spectrum -1 V to 1 V points 8").await;
    assert_eq!(run.reply.matches("cryostat.temperature 4.").count(), 3, "{}", run.reply);
    assert!(run.reply.contains("pressure-2 unknown (gauge 2 has no valid reading: no sensor)"));
    for name in ["run0001-001-simulated.sxm", "run0001-001-simulated.dat"] {
        let saved = std::fs::read(rig.folder.path().join("scans").join(name)).unwrap();
        let saved = String::from_utf8_lossy(&saved);
        assert!(
            saved.contains("cryostat>temperature (K)") && saved.contains("chamber>pressure (mbar)")
        );
    }
    assert_eq!(writes(&cryostat), [""; 0]);

    for name in ["cryostat", "chamber"] {
        ask(&rig, DeviceRequest::Remove { name: name.into() }).await.unwrap();
    }
    assert_eq!(std::fs::read_to_string(&file).unwrap(), own);
    let restarted = Rig::with(Setup { settings, ..Setup::default() });
    let listed = ask(&restarted, DeviceRequest::List).await.unwrap();
    assert!(
        listed.len() == 2 && listed.iter().all(|it| it.simulated && it.readings[0].value.is_ok())
    );
}

#[tokio::test]
async fn a_temperature_watch_withdraws_the_tip_in_mid_scan_and_lets_the_cause_be_put_right() {
    let rig = unhurried();
    let cryostat = cryostat(&rig).await;
    rig.rule("watch temperature > 6 K then withdraw").await;
    let run = rig.begin("scan");
    rig.until_step("scan").await;
    cryostat.firmware().bath_k = 9.0;
    cryostat.firmware().stage_k = 9.0;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    alarm(&rig, "(rule 1: watch temperature > 6 K then withdraw)").await;
    assert_eq!(rig.sim.truth().settings.feedback, Feedback::Withdrawn);
    rig.ends("feedback on", Status::Refused, "rule 1").await;
    rig.ends("wait 600 ms; device heater = off", Status::Done, "confirmed").await;
}

#[tokio::test]
async fn a_pressure_watch_compares_across_units_and_a_void_reading_blinds_it() {
    let rig = Rig::new();
    let gauge = gauge(&rig).await;
    gauge.firmware().unit = 2;
    rig.rule("watch pressure > 1e-9 mbar then alert").await;
    until(|| {
        polls(&rig).iter().any(|it| it.readings[0].value.as_ref().is_ok_and(|it| it.unit == "Pa"))
    })
    .await;
    rig.ends("frame pixels 16; scan", Status::Done, "e-8 Pa").await;
    assert_eq!(rig.alarms(), [""; 0]);
    gauge.firmware().pressure_mbar = 5e-9;
    alarm(&rig, "e-7 Pa").await;
    rig.ends("scan", Status::Done, "confirmed").await;
    gauge.firmware().status = 3;
    alarm(&rig, "sensor error").await;
    rig.ends("scan", Status::Refused, "pressure is unknown").await;
}

#[tokio::test]
async fn a_watch_whose_reading_is_missing_or_stale_alarms_stops_and_refuses() {
    let rig = unhurried();
    rig.rule("watch temperature > 6 K then withdraw").await;
    rig.ends("bias 2 V; scan", Status::Refused, "no device has the reading").await;
    alarm(&rig, "no device has the reading").await;
    assert_eq!(rig.written(), [""; 0]);

    let cryostat = cryostat(&rig).await;
    let run = rig.begin("scan");
    rig.until_step("scan").await;
    cryostat.inject("", LineFault::Missing, u32::MAX);
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    alarm(&rig, "no answer").await;
    rig.ends("move to 1 nm, 1 nm", Status::Refused, "temperature is unknown").await;
    rig.ends("device heater = low", Status::Refused, "is unknown").await;
    rig.ends("withdraw", Status::Done, "withdrawn").await;
}

#[tokio::test]
async fn a_late_reply_is_never_taken_for_the_answer_to_another_question() {
    let rig = Rig::new();
    let (cryostat, gauge) = (cryostat(&rig).await, gauge(&rig).await);
    // So late that the first try at getting back in step is answered late too.
    cryostat.inject("KRDG? B", LineFault::Late(Seconds(1.2)), 1);
    cryostat.inject("", LineFault::Split, 20);
    cryostat.inject("RDGST? A", LineFault::Repeated(Seconds(0.05)), 1);
    gauge.inject("ENQ PR2", LineFault::Late(Seconds(0.7)), 1);
    gauge.inject("UNI", LineFault::Late(Seconds(0.7)), 1);
    gauge.inject("ENQ PR1", LineFault::Missing, 1);
    let recovered = |name: &str, troubles: usize| {
        let own: Vec<_> = polls(&rig).into_iter().filter(|it| it.name == name).collect();
        own.iter().filter(|it| it.problem.is_some()).count() >= troubles
            && own.iter().rev().take(3).all(|it| it.problem.is_none())
    };
    until(|| recovered("cryostat", 2) && recovered("chamber", 3)).await;
    for reading in polls(&rig).into_iter().flat_map(|state| state.readings) {
        let Ok(amount) = reading.value else { continue };
        let truth = match reading.name.as_str() {
            "temperature" => 4.2,
            "temperature-b" => 77.4,
            "pressure" => 2e-10,
            _ => 0.0,
        };
        assert!((amount.value - truth).abs() <= 0.03 * truth, "{} is {amount}", reading.name);
    }
}

#[tokio::test]
async fn a_write_passes_the_gate_and_is_journalled_and_read_back() {
    let rig = Rig::new();
    let cryostat = cryostat(&rig).await;
    rig.rule("limit temperature <= 20 K").await;
    rig.rule("limit device heater <= medium").await;
    for (step, fact) in [
        ("temperature = 400 K", "allows 0 K to 325 K"),
        ("temperature = 10 mbar", "allows 0 K to 325 K"),
        ("cryostat.temperature = 21000 mK", "rule 1"),
        ("heater = high", "rule 2"),
        ("heater = full", "off, low, medium, high"),
        ("magnet = 1 T", "no device has the setting"),
    ] {
        rig.ends(&format!("device heater = low; device {step}"), Status::Refused, fact).await;
    }
    rig.ends("feedback off; device heater = low", Status::Refused, "Z is held").await;
    rig.ask(Request::SetApprovalLevel(ApprovalLevel::ReadOnly)).await;
    rig.ends("device heater = low", Status::Refused, "read-only").await;
    rig.ask(Request::SetApprovalLevel(ApprovalLevel::AutoRoutine)).await;
    *rig.answer.lock() = Some(Answer::Unattended);
    rig.ends("device heater = low", Status::NeedsInput, "approval").await;
    *rig.answer.lock() = Some(Answer::BlanketYes);
    let run = rig.say("Go to 10 K", &[Call("act", "device temperature = 10 K")]).await;
    assert_eq!((run.status, writes(&cryostat)), (Status::NeedsInput, vec![]));

    let script = "device temperature = 4500 mK; device heater = low";
    let run = rig.ends(script, Status::Done, "it was 0 K and reads back as 4.5 K").await;
    assert_eq!(writes(&cryostat), ["SETP 1,4.500", "RANGE 1,1"]);
    assert_eq!(outcomes(&rig, run.run).await, [None, Some(Outcome::Confirmed)].repeat(2));
    rig.ask(Request::Compress).await;
    let Response::Text(context) = rig.ask(Request::Context).await else { panic!("no context") };
    assert!(context.contains("device heater = low: confirmed"), "{context}");

    rig.rule("limit device haeter <= low").await;
    rig.ends("device heater = medium", Status::Refused, "`haeter`").await;
}

#[tokio::test]
async fn a_write_that_did_not_take_or_cannot_be_read_back_is_never_a_success() {
    let rig = Rig::new();
    let cryostat = serve(LakeShore::new(0));
    let edit = |text: String| {
        text.replace("read_back = \"RANGE? 1\"\n", "").replace("high = 3", "high = 3, absurd = 9")
    };
    ask(&rig, adding("cryostat", profile(&rig, 0, edit), &cryostat)).await.unwrap();
    cryostat.firmware().setpoint_limit_k = 8.0;
    for (step, outcome, words) in [
        ("heater = low", Outcome::Unconfirmed, "where it started and where it is are unknown"),
        ("heater = absurd", Outcome::Failed, "status 16"),
        ("temperature = 9 K", Outcome::Mismatched, "reads back as 8 K"),
    ] {
        let run = rig.ends(&format!("device {step}; bias 2 V"), Status::Failed, words).await;
        assert_eq!(outcomes(&rig, run.run).await, [None, Some(outcome)]);
    }
    cryostat.firmware().preferred_unit = 2;
    rig.ends("device temperature = 5 K", Status::Failed, "not kelvin").await;
    assert_eq!(writes(&cryostat), ["RANGE 1,1", "RANGE 1,9", "SETP 1,9.000"]);
    assert_eq!(rig.written(), [""; 0]);
}

#[tokio::test]
async fn another_model_is_neither_added_nor_written_to() {
    let rig = Rig::new();
    let cryostat = cryostat(&rig).await;
    let other = serve(LakeShore::new(0));
    for served in [&cryostat, &other] {
        served.firmware().identity = "LSCI,MODEL335,1234/0,1.0".into();
    }
    let error = ask(&rig, adding("second", "lakeshore-336", &other)).await.unwrap_err();
    assert!(
        error.message.contains("is not a Lake Shore 336") && error.message.contains("MODEL335")
    );
    assert_eq!(other.heard(), ["", "*IDN?"]);
    let run = rig.run("device heater = low").await;
    assert!(run.status != Status::Done && run.reply.contains("MODEL335"), "{}", run.reply);
    assert_eq!(writes(&cryostat), [""; 0]);
}

#[tokio::test]
async fn a_live_heater_beside_the_simulator_needs_the_operators_own_approval() {
    let rig = Rig::new();
    let cryostat = serve(LakeShore::new(0));
    cryostat.firmware().identity = "LSCI,MODEL336,1234/0,2.9".into();
    ask(&rig, adding("cryostat", profile(&rig, 0, |text| text), &cryostat)).await.unwrap();
    *rig.answer.lock() = Some(Answer::BlanketYes);
    rig.ends("device heater = low", Status::NeedsInput, "cryostat is a live device").await;
}

#[tokio::test]
async fn a_bad_profile_name_or_address_is_explained_and_nothing_is_sent_or_saved() {
    let rig = Rig::new();
    let served = serve(LakeShore::new(0));
    profile(&rig, 0, |text| text.replace("least = 0", "lest = 0"));
    let misplaced = DeviceRequest::Try { profile: "pfeiffer-tpg".into(), address: "COM3".into() };
    for (request, words) in [
        (adding("cryostat", "lakeshore-336", &served), "unknown field `lest`"),
        (adding("cryostat", "sr830", &served), "only lakeshore-336, pfeiffer-tpg"),
        (adding("cryostat", "../settings", &served), "names no profile"),
        (adding("My Gauge]", "pfeiffer-tpg", &served), "a name starts with"),
        (misplaced, "expected serial://DEVICE"),
        (DeviceRequest::Remove { name: "cryostat".into() }, "no device called"),
    ] {
        let error = ask(&rig, request).await.unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    assert!(served.heard().is_empty() && !rig.folder.path().join("settings.toml").exists());
}

#[tokio::test]
async fn a_good_vacuum_under_the_range_lets_work_go_on_and_over_the_range_fires_the_watch() {
    let rig = Rig::new();
    let gauge = gauge(&rig).await;
    rig.rule("watch pressure > 1e-9 mbar then withdraw").await;
    gauge.firmware().status = 1;
    until(|| polls(&rig).iter().any(|it| it.readings[0].beyond.is_some())).await;
    rig.ends("frame pixels 16; scan", Status::Done, "under range").await;
    gauge.firmware().status = 2;
    alarm(&rig, "pressure is over range").await;
    until(|| rig.sim.truth().settings.feedback == Feedback::Withdrawn).await;
}

#[tokio::test]
async fn a_stored_setpoint_beyond_its_limit_keeps_the_heater_from_being_turned_up() {
    let rig = Rig::new();
    let cryostat = cryostat(&rig).await;
    rig.ends("device temperature = 300 K", Status::Done, "confirmed").await;
    rig.rule("limit temperature <= 20 K").await;
    rig.ends("device heater = high", Status::Refused, "temperature is set to 300 K").await;
    let script = "device heater = off; device temperature = 5 K; device heater = low";
    rig.ends(script, Status::Done, "confirmed").await;
    assert_eq!(writes(&cryostat), ["SETP 1,300.000", "RANGE 1,0", "SETP 1,5.000", "RANGE 1,1"]);
}
