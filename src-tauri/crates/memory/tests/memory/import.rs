//! Importing, watching a folder and exporting.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use api::ImportReport;
use journal::dates::day_of;
use journal::{Journal, NewImport, Source};
use memory::{ExportFormat, Memory, Onlooker, Watcher, unwatched};
use record::{Body, EntryId, RunId};
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::bench::{Bench, SHARED_FOLDER, StoppedClock, is_in_the_far_west};
use crate::recall::{recall, texts};

const NOTEBOOK: &str = "# Sunday, 7 May 2023\n\nYesterday the tip crashed on the step.\n\n\
                        1. May be the anneal.\n\n## 9 May\n\nThe herringbone is back.\n";
const SPECTRUM: &str = "Experiment\tbias spectroscopy\t\nSaved Date\t07.05.2023 10:00:00\t\n\
                        Bias>Bias (V)\t5E-1\t\n\n[DATA]\nBias (V)\tCurrent (A)\n0\t0\n1\t1E-10\n";

struct Files(TempDir);

impl Files {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::write(&path, content).unwrap();
        path
    }

    fn import(&self, bench: &Bench, name: &str, content: impl AsRef<[u8]>) -> ImportReport {
        bench.memory.import(&[self.write(name, content)], &unwatched()).unwrap()
    }
}

fn turns(turns: &[(&str, &str, &str)]) -> String {
    let line = |(place, (thread, speaker, text)): (usize, &(&str, &str, &str))| {
        let turn = json!({"thread": thread, "ref": place, "time": "2023-05-07T10:00", "speaker": speaker, "text": text});
        format!("{turn}\n")
    };
    turns.iter().enumerate().map(line).collect()
}

#[tokio::test]
async fn a_relative_date_is_counted_from_the_day_of_its_note() {
    let (bench, files) = (Bench::new(8000), Files::new());
    assert_eq!(files.import(&bench, "book.md", NOTEBOOK).added, 3);
    let found = recall(&bench, "What happened on 6 May 2023?", 5).await;
    let [hit] = &found.hits[..] else { panic!("{found:?}") };
    assert_eq!(
        (day_of(hit.at).to_string(), hit.reference.as_str()),
        ("2023-05-07".into(), "line 1")
    );
    assert_eq!(hit.dates, ["Yesterday = 2023-05-06"]);
    assert!(hit.archived && hit.file.as_ref().unwrap().ends_with("book.md"));
    assert_eq!(texts(&bench, "2023-05-09", 5).await, ["## 9 May\n\nThe herringbone is back."]);
    assert_eq!(texts(&bench, "in May", 5).await.len(), 3);
    assert_eq!(recall(&bench, "yesterday", 5).await.hits, []);
}

#[test]
fn a_file_that_is_moved_or_added_to_brings_only_what_is_new() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let context = bench.memory.context().unwrap();
    files.import(&bench, "book.md", NOTEBOOK);
    let windows = format!("\u{feff}{}", NOTEBOOK.replace('\n', "\r\n"));
    assert_eq!(files.import(&bench, "copy.txt", windows).added, 0);
    let longer = files.import(&bench, "book.md", format!("{NOTEBOOK}\nAgain.\n\nAgain.\n"));
    assert_eq!((longer.added, longer.known), (2, 3));
    let stats = bench.memory.stats().unwrap();
    assert_eq!((stats.active_entries, stats.archived_entries), (0, 5));
    assert_eq!(bench.memory.context().unwrap(), context);
}

#[test]
fn a_bad_file_adds_nothing_and_names_the_cause() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let good = turns(&[("a", "Ada", "Fine.")]);
    for (name, content, cause) in [
        ("a.jsonl", format!("{good}{{\"text\": \"cut").into_bytes(), "line 2: it is not one whole"),
        ("b.jsonl", format!("{good}{{\"note\": 1}}").into(), "line 2: it has no `text`"),
        ("c.jsonl", good.replace("2023-05-07", "05/07/23").into(), "line 1: `05/07/23T10:00`"),
        ("d.md", "Fine.\n\n# 01/02/2024\n".into(), "line 3: `01/02/2024` is no clear date"),
        ("h.md", "# 11.06.26\n".into(), "line 1: `11.06.26` is no clear date"),
        ("i.md", "## 6/12/26 Cooldown\n".into(), "line 1: `6/12/26` is no clear date"),
        ("j.md", "# 20261340\n".into(), "line 1: `20261340` is no clear date"),
        ("e.txt", b"5 \xb5m".into(), "Save it as UTF-8"),
        ("f.sxm", ":NANONIS_VERSION:\n2\n".into(), "ends inside its header"),
        ("g.pdf", "%PDF".into(), "does not end in"),
    ] {
        let report = files.import(&bench, name, content);
        assert!(report.problems[0].contains(cause), "{report}");
    }
    let huge = files.write("huge.txt", "");
    fs::File::options().write(true).open(&huge).unwrap().set_len(65 << 20).unwrap();
    let report = bench.memory.import(&[huge], &unwatched()).unwrap();
    assert!(report.problems[0].contains("larger than 64 MB"), "{report}");
    assert_eq!(bench.memory.stats().unwrap().archived_entries, 0);
}

#[tokio::test]
async fn an_import_that_is_broken_off_leaves_nothing() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let paths = [files.write("long.jsonl", turns(&[("a", "Ada", "Once more."); 300]))];
    let impatient: Onlooker = Arc::new(|_| ControlFlow::Break(()));
    assert!(matches!(bench.memory.import(&paths, &impatient), Err(memory::Error::GaveWay)));
    assert_eq!(texts(&bench, "once", 1).await, [""; 0]);
    assert_eq!(bench.memory.import(&paths, &unwatched()).unwrap().added, 300);
}

#[tokio::test]
async fn an_answer_is_found_by_its_question_and_a_turn_by_its_speaker() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let chat = [
        ("a", "Ada", "Which etchant?"),
        ("b", "Ben", "The pump is noisy."),
        ("a", "Ben", "Sodium hydroxide."),
        ("c", "Ada", "The pump is quiet."),
    ];
    files.import(&bench, "chat.jsonl", turns(&chat));
    assert_eq!(texts(&bench, "etchant", 5).await, [chat[0].2, chat[2].2]);
    for (query, reference) in [("What did Ada say of the pump?", "3"), ("Ben's pump", "1")] {
        assert_eq!(recall(&bench, query, 1).await.hits[0].reference, reference);
    }
}

#[tokio::test]
async fn a_watched_file_is_imported_once_it_has_stopped_growing() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let look = |watcher: &mut Watcher| {
        let report = watcher.look(&bench.memory, files.0.path(), &unwatched()).unwrap();
        (report.files, report.problems.len())
    };
    let watcher = &mut Watcher::default();
    files.write("other.png", "");
    files.write("sts_001.dat", &SPECTRUM[..40]);
    assert_eq!([look(watcher), look(watcher), look(watcher)], [(0, 0), (0, 1), (0, 0)]);
    files.write("sts_001.dat", SPECTRUM);
    assert_eq!([look(watcher), look(watcher), look(watcher)], [(0, 0), (1, 0), (0, 0)]);
    let restarted = &mut Watcher::default();
    assert_eq!([look(restarted), look(restarted)], [(0, 0); 2]);
    let hit = recall(&bench, "0.5 V on 7 May 2023", 1).await.hits.remove(0);
    assert!(hit.text.starts_with("sts_001.dat: "), "{hit:?}");
}

#[tokio::test]
async fn an_export_is_whole_and_stays_marked_as_simulated() {
    let bench = Bench::after_six_runs();
    bench.compressed_context().await;
    let export = |run, format| {
        let mut out = Vec::new();
        bench.memory.export(run, format, &mut out, Path::new("out")).unwrap();
        String::from_utf8(out).unwrap()
    };
    let markdown = export(Some(RunId(4)), ExportFormat::Markdown);
    assert!(markdown.starts_with("# Run 4\n") && markdown.contains("**Simulated"), "{markdown}");
    for entry in bench.journal.entries(RunId(4)).unwrap() {
        assert!(markdown.contains(&format!("\n{}\n", entry.body)), "{entry:?}");
    }
    let (elsewhere, lines) = (Bench::new(8000), export(None, ExportFormat::JsonLines));
    let report = Files::new().import(&elsewhere, "all.jsonl", &lines);
    assert_eq!(report.added, bench.journal.last_and_last_embedded().unwrap().0.0);
    assert!(recall(&elsewhere, "terraces", 1).await.hits[0].simulated);
}

/// The day of each entry, or `None` where it is guessed.
fn days(bench: &Bench) -> Vec<Option<String>> {
    let entries = bench.journal.page(None, EntryId(0), 99).unwrap().into_iter().map(|it| it.entry);
    let is_guessed =
        |body: &Body| matches!(body, Body::Imported { is_time_guessed: Some(true), .. });
    entries.map(|it| (!is_guessed(&it.body)).then(|| day_of(it.at).to_string())).collect()
}

#[test]
fn a_note_is_dated_by_its_section_and_not_by_a_day_that_it_speaks_of() {
    let notes = [
        ("# 2025-04-02\nCooled down.", Some("2025-04-02")),
        ("## Against the maps of 9 June 2021\nAlike.", Some("2025-04-02")),
        ("2025-10-01 is when the grant ends.", Some("2025-04-02")),
        ("Sharper than those from\n9 June 2021, by far.", Some("2025-04-02")),
        ("## Notes for 3 April\nApproached.", Some("2025-04-03")),
        ("### 2.1.10 Drift\nLittle.", Some("2025-04-03")),
        ("## Summary\nGood.", Some("2025-04-02")),
        ("5 April\nSputtered.", Some("2025-04-05")),
        ("April 6: annealed.", Some("2025-04-06")),
        ("2025-04-07 refilled", Some("2025-04-07")),
        ("# 20250411\nWarmed up.", Some("2025-04-11")),
        ("# Suppliers\nNone yet.", None),
    ];
    let bench = Bench::new(8000);
    let report = Files::new().import(&bench, "book.md", notes.map(|it| it.0).join("\n\n"));
    assert_eq!(days(&bench), notes.map(|it| it.1.map(String::from)));
    assert!(report.notes[0].contains("no date"), "{report}");
}

#[test]
fn json_lines_take_the_dates_that_notebooks_take() {
    let (bench, files) = (Bench::new(8000), Files::new());
    let import = |time| {
        files.import(&bench, "a.jsonl", json!({"time": time, "text": time}).to_string()).added
    };
    let times = ["2 April 2025", "02.04.2025 14:30", "April 2, 2025, 2:30 pm", "20250402"];
    assert_eq!(times.map(import), [1; 4]);
    assert_eq!(days(&bench), vec![Some("2025-04-02".to_owned()); 4]);
    assert_eq!(["2 April", "2 April 2025 14:30 CEST"].map(import), [0; 2]);
}

#[test]
fn another_time_zone_imports_nothing_twice() {
    let files = Files::new();
    let paths = [
        files.write("book.md", NOTEBOOK),
        files.write("chat.jsonl", turns(&[("a", "Ada", "Fine.")])),
        files.write("sts_001.dat", SPECTRUM),
    ];
    let import = |folder: &Path| {
        let journal = Journal::open(folder, Arc::new(StoppedClock)).unwrap();
        let report = Memory::new(journal, 8000, None).import(&paths, &unwatched()).unwrap();
        (report.added, report.known)
    };
    if is_in_the_far_west(files.0.path()) {
        assert_eq!(import(Path::new(&std::env::var_os(SHARED_FOLDER).unwrap())), (5, 0));
    } else {
        assert_eq!(import(files.0.path()), (0, 5));
    }
}

#[test]
fn what_the_first_release_imported_is_known_if_moved_or_in_another_time_zone() {
    let here =
        "2023-05-07T10:00".parse().and_then(|it| jiff::tz::TimeZone::system().to_timestamp(it));
    let here = here.unwrap();
    for (name, at) in
        [("moved.jsonl", here), ("a.jsonl", here + jiff::SignedDuration::from_hours(7))]
    {
        let (bench, files) = (Bench::new(8000), Files::new());
        let path = files.0.path().join("a.jsonl").display().to_string();
        let identity = Sha256::digest(json!([at, "a", "0", "Ada", "Fine."]).to_string());
        let digest = Sha256::new_with_prefix(identity).chain_update([0u8; 4]).finalize();
        let body = json!({"kind": "imported", "thread": "a", "reference": "0", "speaker": "Ada",
                          "text": "Fine.", "source": path, "simulated": false});
        let early = NewImport {
            fingerprint: std::array::from_fn(|place| digest[place]),
            early_fingerprint: None,
            at,
            body: serde_json::from_value(body).unwrap(),
        };
        let source = Source { path: &path, stamp: "" };
        bench.journal.import(source, &[early], |_| ControlFlow::Continue(())).unwrap();
        let report = files.import(&bench, name, turns(&[("a", "Ada", "Fine."); 2]));
        assert_eq!((report.added, report.known), (1, 1), "{name}");
    }
}
