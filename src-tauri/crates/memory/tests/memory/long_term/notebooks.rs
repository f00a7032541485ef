//! What imported and exported notes become in long-term memory.

use super::*;

#[tokio::test]
async fn a_note_without_a_date_supersedes_nothing_even_by_way_of_an_export() {
    let bench = Bench::after_saying(&[]);
    bench.import("dated.md", &format!("# 2020-01-02\n\n{GOLD}"));
    bench.import("loose.md", SILICON);
    let elsewhere = Bench::after_saying(&[]);
    elsewhere.import("all.jsonl", &bench.export(ExportFormat::JsonLines));
    for bench in [bench, elsewhere] {
        bench.sleep(None).await;
        assert_eq!(bench.states(), "current current");
    }
}

#[tokio::test]
async fn captions_and_the_words_of_machines_are_found_but_make_no_memos() {
    let bench = Bench::after_saying(&[]);
    bench.import("book.md", &format!("# Magnet at 3 T\n\n2020-01-02 14:30\n{GOLD}\n\n3 Jan\n"));
    for role in ["Assistant", "system", "tool", "observation"] {
        let turn = serde_json::json!({ "role": role, "content": "The flux is 35 nA." });
        bench.import("chat.jsonl", &turn.to_string());
    }
    bench.sleep(None).await;
    assert_eq!(Vec::from_iter(bench.memos().into_iter().map(|memo| memo.words)), [GOLD]);
    assert_eq!(bench.caveat_on_recalling("The flux is 35 nA.").await, None);
}

#[tokio::test]
async fn an_export_says_what_was_put_right_and_brings_nothing_back() {
    let bench = Bench::after_saying(&[GOLD, "The tip is tungsten."]);
    bench.sleep(None).await;
    bench.memory.correct(MemoId(1), "The sample is Au(100).").unwrap();
    bench.memory.retract(MemoId(2)).unwrap();
    let (lines, page) =
        (bench.export(ExportFormat::JsonLines), bench.export(ExportFormat::Markdown));
    let caveats = lines.lines().map(|line| {
        let line: serde_json::Value = serde_json::from_str(line).unwrap();
        line["caveat"].as_str().map(String::from)
    });
    let [Some(corrected), None, Some(retracted), None] = &Vec::from_iter(caveats)[..] else {
        panic!("{lines}")
    };
    assert!(corrected.contains("Au(100)") && retracted.contains("retracted"));
    assert!(page.contains(&format!("{GOLD}\n```\n\n> Since then: {corrected}\n")), "{page}");
    assert!(page.contains(retracted), "{page}");

    let annotated = format!("{page}A remark of my own.\n");
    for (name, text, added) in [("a.jsonl", &lines, 0), ("a.md", &page, 0), ("b.md", &annotated, 1)]
    {
        let report = bench.import(name, text);
        assert_eq!((report.added, report.known), (added, 4), "{name}");
    }
}

#[tokio::test]
async fn what_was_put_right_does_not_come_back_as_a_fact_in_another_folder() {
    let bench = Bench::after_saying(&[GOLD, "The tip is tungsten."]);
    bench.sleep(None).await;
    bench.memory.correct(MemoId(1), "The sample is Au(100).").unwrap();
    for (name, format) in [("a.jsonl", ExportFormat::JsonLines), ("a.md", ExportFormat::Markdown)] {
        let elsewhere = Bench::after_saying(&[]);
        elsewhere.import(name, &bench.export(format));
        elsewhere.sleep(None).await;
        let said = Vec::from_iter(elsewhere.memos().into_iter().map(|memo| memo.words)).join(" ");
        assert!(said.contains("tungsten") && !said.contains("Au(111)"), "{name}: {said}");
        let hits = elsewhere.memory.recall("Au(111)", 1, &unwatched()).await.unwrap().hits;
        assert!(hits[0].caveat.as_ref().unwrap().contains("Au(100)"), "{name}: {hits:?}");
    }
}

#[tokio::test]
async fn a_memo_bears_the_day_of_this_time_zone() {
    if is_in_the_far_west(Path::new("unused")) {
        let bench = Bench::after_saying(&[GOLD, SILICON]);
        bench.sleep(None).await;
        let context = bench.memory.context().unwrap();
        assert!(context.contains("Memo 2 (2026-02-28"), "{context}");
        assert!(context.contains("(memo 2, 2026-02-28)"), "{context}");
    }
}

#[tokio::test]
async fn a_wrapped_note_keeps_its_negation_however_long_its_paragraph() {
    let bench = Bench::after_saying(&[]);
    let filler = "The bakeout went well and the pressure came down overnight. ".repeat(11);
    bench.import("2026-01-05.md", &format!("{filler}It is never\nsafe to heat it past 900 K."));
    bench.sleep(None).await;
    assert_eq!(bench.memos().last().unwrap().words, "It is never safe to heat it past 900 K.");
}

#[tokio::test]
async fn a_heading_that_comes_back_keeps_its_place_in_the_day() {
    let bench = Bench::after_saying(&[]);
    let day = format!("# Setup\nThe tip is tungsten.\n# Transfer\n{GOLD}\n# Setup\n{SILICON}");
    bench.import("2026-01-05.md", &day);
    bench.sleep(None).await;
    assert_eq!(bench.states(), "current superseded current");
}

#[tokio::test]
async fn an_edited_paragraph_brings_back_nothing_that_was_put_right_or_superseded() {
    let bench = Bench::after_saying(&[]);
    let paragraph = format!("The anneal limit is 900 K. The pump is a HiPace 80. {GOLD}");
    bench.import("2026-01-05.md", &format!("{paragraph}\n\n{SILICON}"));
    bench.sleep(None).await;
    let correction = format!("{} the anneal limit is 700 K.", "As the maker says, ".repeat(14));
    bench.memory.correct(MemoId(1), &correction).unwrap();
    bench.memory.retract(MemoId(2)).unwrap();
    bench.import("2026-01-05.md", &format!("{paragraph} The tip is tungsten.\n\n{SILICON}"));
    bench.sleep(None).await;
    let current = bench.memos().into_iter().filter(|memo| memo.state == MemoState::Current);
    let current = Vec::from_iter(current.map(|memo| memo.words));
    assert_eq!(current, [SILICON, &correction.replace("  ", " "), "The tip is tungsten."]);
    assert_eq!(bench.export(ExportFormat::Markdown).matches("limit is 700 K").count(), 2);
}

/// One file, which is saved, imported and slept on again and again.
struct Notebook(Bench, tempfile::TempDir);

impl Notebook {
    fn new() -> Self {
        Self(Bench::after_saying(&[]), tempfile::tempdir().unwrap())
    }

    /// Returns the current memos that hold the word.
    async fn save(&self, paragraphs: &[&str], word: &str) -> Vec<String> {
        let file = self.1.path().join("2026-01-05.md");
        std::fs::write(&file, paragraphs.join("\n\n")).unwrap();
        self.0.memory.import(&[file], &unwatched()).unwrap();
        self.0.sleep(None).await;
        let current = self.0.memos().into_iter().filter(|memo| memo.state == MemoState::Current);
        current.map(|memo| memo.words).filter(|words| words.contains(word)).collect()
    }
}

#[tokio::test]
async fn a_day_keeps_the_order_of_its_file_however_that_is_edited() {
    let (silver, copper) = ("The sample is now Ag(100).", "The sample is now Cu(111).");
    let (tip, typo, end) = ("The tip is tungsten.", "The tip is tungstn.", "The door is blue.");
    let edited = format!("Hello. {GOLD} Thanks.");
    let histories: [&[(&[&str], &str)]; 5] = [
        &[(&[GOLD, SILICON, GOLD], GOLD), (&[silver, SILICON, GOLD], GOLD)],
        &[
            (&[GOLD, SILICON], SILICON),
            (&[&edited, SILICON], SILICON),
            (&[&edited, copper], copper),
        ],
        &[(&[SILICON, end], SILICON), (&[silver, SILICON, end], SILICON)],
        &[(&[GOLD, typo, end], GOLD), (&[silver, tip, end], silver), (&[copper, tip, end], copper)],
        &[(&[tip, GOLD, "Lunch was late.", end], GOLD), (&[tip, GOLD, SILICON, end], SILICON)],
    ];
    for history in histories {
        let notebook = Notebook::new();
        for (paragraphs, holds) in history {
            assert_eq!(notebook.save(paragraphs, "sample").await, [*holds], "{paragraphs:?}");
        }
    }
}

#[tokio::test]
async fn mending_a_typo_neither_revives_a_fact_nor_undoes_its_restoring() {
    let notebook = Notebook::new();
    let later = "# 2026-01-06\nSwitched to neon for sputtering.\n\nSwitched from neon to krypton.";
    let save = async |remark| {
        notebook.save(&[&format!("The sputter gas is argon. {remark}"), later], "argon").await.len()
    };
    assert_eq!([save("Nice wethr.").await, save("Nice wether.").await], [0, 0]);
    notebook.0.memory.restore(MemoId(1)).unwrap();
    assert_eq!([save("Nice weathr.").await, save("Nice weather.").await], [1, 1]);
}

#[tokio::test]
async fn two_notebooks_that_share_a_line_are_not_one() {
    let (notebook, line) = (Notebook::new(), "Filled the cryostat.");
    notebook.save(&[line, &format!("{GOLD} We chekced it.")], "").await;
    let other = notebook.1.path().join("2026-01-05-evening.md");
    std::fs::write(&other, format!("{line}\n\n{SILICON}")).unwrap();
    notebook.0.memory.import(&[other], &unwatched()).unwrap();
    assert_eq!(
        notebook.save(&[line, &format!("{GOLD} We checked it.")], "sample").await,
        [SILICON]
    );
}

#[tokio::test]
async fn a_later_item_of_a_growing_list_supersedes_an_earlier_one() {
    let (notebook, mut list) = (Notebook::new(), String::new());
    for fact in [GOLD, SILICON, GOLD, "The sample is now Cu(111)."] {
        list += &format!("- {fact}\n");
        assert_eq!(notebook.save(&[&list], "sample").await, [format!("- {fact}")], "{list}");
    }
}

#[tokio::test]
async fn of_the_facts_that_a_retraction_revives_the_newest_holds() {
    let bench = Bench::after_saying(&[]);
    let copper = "The sample is now Cu(111).";
    for (name, note) in
        [("2026-01-05.md", GOLD), ("2026-03-05.md", copper), ("2026-02-05.md", SILICON)]
    {
        bench.import(name, note);
        bench.sleep(None).await;
    }
    bench.memory.retract(MemoId(2)).unwrap();
    bench.sleep(None).await;
    assert_eq!(bench.states(), "superseded retracted current");
}
