//! Backup, export and the watched folder, through the api.

use std::fs;
use std::sync::Arc;

use api::{ArchiveRequest, ErrorKind, Event, Request};
use journal::Journal;
use scenarios::{Rig, Setup, get};

#[tokio::test(start_paused = true)]
async fn a_backup_is_a_data_folder_and_nothing_is_overwritten() {
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    let run = rig.run("frame size 10 nm pixels 16; scan").await.run;
    let files = [
        ("profiles/gauge.toml", true),
        ("reports/night.html", true),
        ("red-panda-COM3.toml", true),
        ("revoked-sim", true),
        ("webhook.secret", false),
    ];
    for (name, _) in files {
        let file = rig.folder.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "").unwrap();
    }
    let place = tempfile::tempdir().unwrap();
    let (folder, file) = (place.path().join("backup"), place.path().join("run.md"));
    for request in
        [ArchiveRequest::Backup(folder.clone()), ArchiveRequest::Export { run: Some(run), file }]
    {
        rig.ask(Request::Archive(request.clone())).await;
        let again = rig.service.handle(Request::Archive(request)).await;
        assert_eq!(again.unwrap_err().kind, ErrorKind::Usage);
    }
    let copy = Journal::open(&folder, Arc::new(drivers::TokioClock::new())).unwrap();
    assert_eq!(copy.entries(run).unwrap(), rig.journal.entries(run).unwrap());
    assert_eq!(fs::read_dir(folder.join("scans")).unwrap().count(), 1);
    assert_eq!(files.map(|(name, _)| (name, folder.join(name).exists())), files);
}

#[tokio::test(start_paused = true)]
async fn a_note_that_appears_in_the_watched_folder_can_be_recalled() {
    let (rig, folder) = (Rig::new(), tempfile::tempdir().unwrap());
    rig.ask(Request::Archive(ArchiveRequest::Watch(Some(folder.path().into())))).await;
    let service = rig.service.clone();
    let keeping_up =
        tokio::spawn(async move { service.handle(Request::Archive(ArchiveRequest::KeepUp)).await });
    fs::write(folder.path().join("2023-05-07.txt"), "Refilled the cryostat.").unwrap();
    rig.seen(|event| matches!(event, Event::Imported(report) if report.added == 1).then_some(()))
        .await;
    let found = get!(
        Hits,
        rig.ask(Request::Recall { query: "cryostat".into(), filter: Default::default(), limit: 5 })
            .await
    );
    assert_eq!(found.hits[0].text, "Refilled the cryostat.");
    rig.ask(Request::Shutdown).await;
    keeping_up.await.unwrap().unwrap();
}
