//! Importing, watching a folder and exporting.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use api::ImportReport;
use journal::dates::day_of;
use memory::{ExportFormat, Onlooker, Watcher, unwatched};
use record::RunId;
use serde_json::json;
use tempfile::TempDir;

use crate::bench::Bench;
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
