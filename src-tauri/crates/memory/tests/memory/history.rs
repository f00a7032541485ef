//! The `history` tool.

use record::{Mode, RunId};

use crate::bench::Bench;

#[tokio::test]
async fn history_is_the_same_before_and_after_compression() {
    let mut bench = Bench::after_six_runs();
    let asking = bench.begin(Mode::Chat, "Tell me.");
    let answers = || {
        let selections = ["count", "last 2", "4", "rules"];
        selections.map(|selection| bench.memory.history(selection, asking).unwrap().unwrap())
    };
    let before = answers();
    bench.compressed_context().await;
    assert_eq!(answers(), before);
    let started = journal::dates::minute_of(bench.journal.now());
    insta::assert_snapshot!(before.join("\n\n").replace(&started, "[local time]"));
}

#[test]
fn history_covers_only_the_runs_before_the_one_that_asks() {
    let bench = Bench::after_six_runs();
    let history = |selection, asking| bench.memory.history(selection, RunId(asking)).unwrap();
    assert_eq!([history("4", 4), history("99999999999", 7), history("all", 1)], [None, None, None]);
    assert!(history("count", 4).unwrap().contains("3 runs"));
    assert!(history("last", 4).unwrap().starts_with("Run 3 (chat"));
}

#[test]
fn a_long_history_is_cut_to_the_newest_and_says_so() {
    let mut bench = Bench::new(8000);
    (0..300).for_each(|_| bench.chat(&"Well? ".repeat(100), "Yes."));
    let all = bench.memory.history("1-4000000000", RunId(301)).unwrap().unwrap();
    assert!(
        all.len() < 8500 && all.contains("newest 20 of 300") && all.contains("Run 300 "),
        "{all}"
    );
}
