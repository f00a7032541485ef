//! Settings, stretches of work, and the commands that look into active memory.

use crate::Desk;

#[test]
fn what_is_saved_for_the_window_never_reaches_a_command() {
    let desk = Desk::new();
    let instrument = "window.instrument=serial://no-such-port";
    desk.json(&[
        "settings",
        instrument,
        "window.model=compatible:m@http://host.invalid",
        "budget_tokens=900",
    ]);
    assert_eq!(
        desk.json(&["settings"])[0]["settings"]["window.instrument"],
        "serial://no-such-port"
    );
    assert_eq!(desk.json(&["do", "bias 0.5 V"])[0]["simulated"], true);
    assert_eq!(desk.json(&["memory", "stats"])[0]["budget_tokens"], 900);
    assert_eq!(desk.run(&["settings", "budget_tokens=many"]).code, 2);
}

#[test]
fn stretches_label_runs_under_the_same_rules() {
    let desk = Desk::new();
    desk.json(&["rules", "add", "limit |bias| <= 3 V", "--scope", "tip"]);
    desk.json(&["stretch", "start", " Gold,  day 1 "]);
    desk.json(&["do", "log herringbone is clean"]);
    desk.json(&["stretch", "start", "Copper's; --"]);
    assert_eq!(desk.json(&["rules", "edit", "1", "limit |bias| <= 2 V"])[0]["scope"], "tip");
    assert_eq!(desk.run(&["do", "log herringbone is gone; bias 2.5 V", "--yes"]).code, 3);
    for wrong in [["start", "gold, DAY 1"], ["resume", "Silver"], ["start", " "]] {
        assert_eq!(desk.run(&["stretch", wrong[0], wrong[1]]).code, 2, "{wrong:?}");
    }
    assert_eq!(desk.json(&["stretch"])[0]["is_current"], true, "a refusal ends none");
    desk.json(&["stretch", "resume", "gold, day 1"]);
    desk.json(&["do", "read"]);

    let runs = desk.json(&["find", "--stretch", "Gold, day 1"]);
    assert_eq!(runs.iter().map(|run| &run["run"]).collect::<Vec<_>>(), [3, 1]);
    let found =
        desk.json(&["recall", "herringbone", "--stretch", "copper's; --", "--from", "operator"]);
    let hits = found[0]["hits"].as_array().unwrap();
    assert!(!hits.is_empty() && hits.iter().all(|hit| hit["run"] == 2), "{hits:?}");
}

#[test]
fn a_preview_foretells_the_compression_and_only_so_much_is_brought_back() {
    let desk = Desk::new();
    desk.json(&["do", "bias 0.5 V; setpoint 20 pA; log tip looks double"]);
    let foretold = desk.json(&["memory", "preview"])[0]["estimated_tokens"].as_u64().unwrap();
    let after = desk.json(&["memory", "compress"])[0]["after"]["active_tokens"].as_u64().unwrap();
    assert!(foretold.abs_diff(after) <= 2, "{foretold} {after}");
    assert_eq!(desk.json(&["memory", "trend"]).last().unwrap()["tokens"], after);
    assert_eq!(desk.run(&["memory", "bring-back"]).stdout.trim(), "No entry is brought back.");

    let codes = ["1", "2", "3", "4", "5", "6", "999"]
        .map(|it| desk.run(&["memory", "bring-back", it]).code);
    assert_eq!(codes, [0, 0, 0, 0, 0, 2, 2]);
    assert_eq!(desk.json(&["memory", "put-away", "1"])[0]["hits"].as_array().unwrap().len(), 4);
}

#[test]
fn a_compression_says_what_it_archived_and_what_that_saved() {
    let desk = Desk::new();
    desk.json(&["do", "bias 0.5 V; setpoint 20 pA"]);
    let tokens = || desk.json(&["memory", "stats"])[0]["active_tokens"].clone();
    let (before, said) = (tokens(), desk.run(&["memory", "compress"]).stdout);
    let figures = format!("Compressed run 1. Tokens: {before} -> {}.", tokens());
    assert!(said.starts_with(&figures) && said.contains("Archived entries: "), "{said}");
}
