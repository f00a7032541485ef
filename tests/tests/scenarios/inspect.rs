//! What a model sees when it inspects a saved scan or spectrum.

use scenarios::Move::{Call, Reply};
use scenarios::{Rig, get};

async fn inspect(rig: &Rig, what: &'static str) -> String {
    let run = rig.say("What do you see?", &[Call("inspect", what), Reply("That.")]).await.run;
    let entries = get!(Run, rig.ask(api::Request::Run(run)).await).entries;
    entries.iter().find(|entry| entry.body.kind() == "observation").unwrap().body.to_string()
}

#[tokio::test(start_paused = true)]
async fn any_scan_or_spectrum_is_measured_whole_or_in_part() {
    let rig = Rig::new();
    rig.run("frame pixels 128; scan; spectrum -1 V to 1 V").await;
    rig.run("frame size 5 nm pixels 32; scan; scan").await;
    for (what, facts) in [
        ("scan", &["From run 2, 2 of 2", "Number 2. Measured on Z (simulated)", "Roughness"][..]),
        ("Scan 1 of run 2, channel Current", &["Number 1. Measured on Current"]),
        ("scan run 1", &["Step heights  23", "Tip           sharp ("]),
        ("the left of the bottom of the scan in run 1", &["bottom-left region", "heights  none"]),
        ("spectrum", &["From run 1", "Onset         -4"]),
        ("scan 3", &["There is no number 3 among those 2."]),
        ("scan channel phase", &["no channel \"phase\", only Z, Current"]),
        ("spectrum run 2", &["I found nothing"]),
    ] {
        let seen = inspect(&rig, what).await;
        assert!(facts.iter().all(|fact| seen.contains(fact)), "{what}: {seen}");
    }
    std::fs::remove_dir_all(rig.folder.path().join("scans")).unwrap();
    let seen = inspect(&rig, "scan").await;
    assert!(seen.contains("rms roughness") && seen.contains("Cannot measure scans/"), "{seen}");
}
