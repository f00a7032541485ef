//! Saved settings: when they bind, and when they must not.

use std::fs;

use api::{
    Connection, Error, Event, Request, Response, SettingsView, SetupRequest, SetupResponse,
    Snapshot, setting,
};
use scenarios::{Rig, get, serve};
use service::{Access, Choices, Config, ModelSpec, Service};
use tempfile::TempDir;

fn save(values: &[(&str, &str)]) -> Request {
    SetupRequest::Save(values.iter().map(|&(key, value)| (key.into(), value.into())).collect())
        .into()
}

fn folder_with(text: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("settings.toml"), text).unwrap();
    folder
}

fn window(folder: &TempDir) -> Service {
    let named = Choices { instrument: None, model: Some(ModelSpec::None) };
    Service::open_as_saved(folder.path(), named).unwrap()
}

async fn snapshot(service: &Service) -> Box<Snapshot> {
    get!(Snapshot, service.handle(Request::Snapshot).await.unwrap())
}

async fn settings(service: &Service) -> Result<SettingsView, Error> {
    match service.handle(SetupRequest::Settings.into()).await? {
        Response::Setup(SetupResponse::Settings(view)) => Ok(view),
        other => panic!("{other:?}"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_is_refused_whole_or_during_a_run_and_otherwise_keeps_the_file_and_the_bench() {
    let rig = Rig::new();
    let path = rig.folder.path().join("settings.toml");
    let written = "\u{feff}# Gain 10^9\r\npreamp_range = \"10 nA\" # the switch\r\n";
    fs::write(&path, written).unwrap();
    for wrong in [
        (setting::PREAMP_RANGE, "10"),
        (setting::BUDGET_TOKENS, "-1"),
        (setting::INSTRUMENT, "nanonis://"),
        (setting::MODEL, "compatible:m@http://me:secret@host.invalid"),
        (setting::APPROACH_STEPS, "1"),
        ("colour", "red"),
    ] {
        let error = rig.service.handle(save(&[(setting::BUDGET_TOKENS, "900"), wrong])).await;
        assert!(error.unwrap_err().message.starts_with("Nothing was saved"), "{wrong:?}");
    }
    let run = rig.begin("bias 0.5 V; wait 60 s");
    rig.seen(|event| matches!(event, Event::Closed(_)).then_some(())).await;
    let change = save(&[(setting::PREAMP_RANGE, "1 nA")]);
    assert!(rig.service.handle(change.clone()).await.unwrap_err().message.contains("in progress"));
    run.await.unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), written);

    rig.ask(change).await;
    assert_eq!(fs::read_to_string(&path).unwrap(), written.replace("10 nA", "1 nA"));
    assert_eq!(rig.run("setpoint 2 nA").await.status, api::Status::Refused);
    assert_eq!(rig.written(), ["bias 500 mV"], "changing over writes nothing");
    assert!(rig.run("read").await.reply.contains("500 mV"));
}

#[tokio::test]
async fn only_the_window_follows_a_saved_instrument_and_never_falls_back() {
    let rig = Rig::new();
    let (_server, port) = serve(&rig.sim).await;
    let (folder, address) = (folder_with(""), format!("nanonis://127.0.0.1:{port}"));
    let service = window(&folder);
    service.handle(save(&[(setting::INSTRUMENT, &address)])).await.unwrap();
    service.handle(Request::Connect).await.unwrap();
    // The locks on its ports must pass from one core to the next.
    service.handle(save(&[(setting::BUDGET_TOKENS, "900")])).await.unwrap();
    service.handle(Request::Connect).await.unwrap();
    let now = snapshot(&service).await;
    assert_eq!((&now.instrument, now.model.as_str()), (&address, "none"));

    let (data, instrument, model) = (folder.path().into(), Default::default(), ModelSpec::None);
    let command = Service::open(Config { data, instrument, model, access: Access::Read }).unwrap();
    assert_eq!(snapshot(&command).await.instrument, "sim");

    // The first window holds the instrument, so a second cannot reach it.
    let other = folder_with(fs::read(folder.path().join("settings.toml")).unwrap());
    let second = window(&other);
    second.handle(Request::Connect).await.unwrap_err();
    let now = snapshot(&second).await;
    assert!(matches!(now.connection, Connection::Lost(_)) && now.instrument == address);
}

#[tokio::test(start_paused = true)]
async fn damaged_settings_open_a_window_that_connects_to_nothing_until_they_are_mended() {
    for damaged in [&b"[window]\ninstrument = \"nanonis\""[..], b"\xff\xfep\0", b"preamp = 1"] {
        let folder = folder_with(damaged);
        let service = window(&folder);
        assert!(settings(&service).await.unwrap().damage.unwrap().cause.contains("settings.toml"));
        service.handle(Request::Connect).await.unwrap_err();
        assert_eq!(snapshot(&service).await.instrument, "none");

        service.handle(SetupRequest::Mend("still = wrong".into()).into()).await.unwrap_err();
        service.handle(SetupRequest::Mend(String::new()).into()).await.unwrap();
        service.handle(Request::Connect).await.unwrap();
        assert_eq!(settings(&service).await.unwrap().damage, None);
        assert_eq!(fs::read(folder.path().join("settings.toml.before-1")).unwrap(), damaged);
    }
}
