use api::{GalleryRequest, GalleryResponse, Mode, Request, RunFilter, Status};
use egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use scenarios::{Move, Setup, get};

use crate::window::Window;

fn history() -> Window {
    let mut window = Window::after(Setup::default(), async |rig| {
        rig.run("frame size 20 nm pixels 16; scan; log Herringbone at 100% contrast").await;
        rig.run("bias 20 V").await;
        rig.say("Is it \"cold\"?", &[Move::Reply("Yes.")]).await;
        rig.run("spectrum -1 V to 1 V").await;
        rig.ask(Request::Compress).await;
        rig
    });
    window.go_to("Runs");
    window
}

fn listed(window: &Window) -> Vec<u32> {
    let number = |text: &String| text.strip_prefix("Run ")?.split_once(" · ")?.0.parse().ok();
    window.texts().iter().filter_map(number).collect()
}

#[test]
fn a_search_takes_its_words_as_text_and_reaches_the_archive() {
    let window = history();
    let find = |words: &str, mode, status, measured| {
        let filter = RunFilter { words: words.into(), mode, status, measured, stretch: None };
        match get!(Gallery, window.ask(Request::Gallery(GalleryRequest::Find { filter, limit: 9 })))
        {
            GalleryResponse::Runs(found) => found.iter().map(|it| it.run.id.0).collect::<Vec<_>>(),
            other => panic!("{other:?}"),
        }
    };
    for (words, runs) in [
        ("", &[4, 3, 2, 1][..]),
        ("contrast herringBONE", &[1]),
        ("100%", &[1]),
        ("\"cold\"", &[3]),
        ("−1 .dat", &[4]),
        ("' OR 1=1 --", &[]),
        ("inserted_by", &[]),
    ] {
        assert_eq!(find(words, None, None, false), runs, "{words}");
    }
    assert_eq!(find("", Some(Mode::Chat), None, false), [3]);
    assert_eq!(find("", None, Some(Status::Refused), false), [2]);
    assert_eq!(find("", None, None, true), [4, 1]);
}

#[test]
fn a_run_is_found_opened_beside_its_summary_exported_and_run_again() {
    let mut window = history();
    window.until("listed", |window| listed(window) == [4, 3, 2, 1]);
    window.click("Only runs with measurements");
    window.until("filtered", |window| listed(window) == [4, 1]);
    window.harness.get_by_role(Role::TextInput).click();
    window.frames(2);
    window.write("herring");
    window.until("searched", |window| listed(window) == [1]);
    window.click("Run 1 · ");
    window.see("SUMMARY, AS THE MODEL SEES IT");
    window.see("VERBATIM, FROM THE ARCHIVE");
    window.see("scans/run0001-001-simulated.sxm");

    let exported = window.rig.folder.path().join("run.md");
    window.dialog = Some(exported.clone());
    window.click("Export");
    window.see("run.md");
    assert!(std::fs::read_to_string(exported).unwrap().contains("Herringbone"));

    window.click("Run again");
    window.see("Run this plan");
    window.frames(3);
    window.press(Modifiers::COMMAND, Key::Enter);
    window.see("Run 5");
    assert_eq!(window.rig.written().iter().filter(|it| *it == "scan").count(), 2);
}

#[test]
fn any_measurement_file_opens_and_exports_and_any_other_says_why_not() {
    let mut window = history();
    let folder = window.rig.folder.path().to_owned();
    let open = |window: &mut Window, name: &str, bytes: &[u8], shown: &str| {
        std::fs::write(folder.join(name), bytes).unwrap();
        window.go_to("Runs");
        window.dialog = Some(folder.join(name));
        window.click("Open file");
        window.see(shown);
    };
    let scan = std::fs::read(folder.join("scans/run0001-001-simulated.sxm")).unwrap();
    let sweep = std::fs::read(folder.join("scans/run0004-001-simulated.dat")).unwrap();
    open(&mut window, "theirs.dat", &sweep, "pA against V");
    open(&mut window, "theirs.sxm", &scan[..scan.len() - 9], "Cannot read");
    open(&mut window, "theirs.sxm", &scan, "16 × 16 pixels");
    assert!(window.shows("Line profile") && !window.shows("Take a spectrum"));

    for told in ["Wrote", "Cannot write"] {
        window.dialog = Some(folder.join("picture.png"));
        window.click("Export");
        window.see(told);
    }
    assert!(std::fs::read(folder.join("picture.png")).unwrap().starts_with(b"\x89PNG"));
}
