//! Searching the archive.

use record::{Body, Mode, RunId};
use spm::{Action, Amps, Volts};

use crate::bench::Bench;

fn texts(bench: &Bench, query: &str, limit: u32) -> Vec<String> {
    bench.memory.recall(query, limit).unwrap().into_iter().map(|hit| hit.text).collect()
}

#[tokio::test]
async fn a_question_finds_its_run_in_the_archive() {
    let bench = Bench::after_six_runs();
    bench.compressed_context().await;
    for (query, run) in [
        ("the 20 nm frame", 4),
        ("20nm", 4),
        ("When did we go to 0.3 V?", 6),
        ("Didn't I say something about parking?", 6),
        ("scan_001.sxm", 1),
        ("what about the terrace", 2),
    ] {
        let hit = bench.memory.recall(query, 1).unwrap().remove(0);
        assert_eq!(
            (hit.run, hit.archived, hit.simulated),
            (Some(RunId(run)), true, true),
            "{query}"
        );
    }
}

#[test]
fn any_text_is_a_query() {
    let bench = Bench::after_six_runs();
    for nothing in ["", " ", "\"", "*", "(", "\0", "text:", "NEAR(", "'; DROP TABLE x; --", "雪 🙂"]
    {
        assert_eq!(texts(&bench, nothing, 3), [""; 0], "{nothing}");
    }
    for query in ["terraces\"", "NOT terraces", "-terraces*", &"terraces x\"y ".repeat(100_000)] {
        assert_eq!(texts(&bench, query, 3), ["Both show flat terraces."]);
    }
}

#[tokio::test]
async fn fifty_planted_quantities_are_each_found() {
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Agent, "A series.");
    let biases = || (0..50).map(|step| Volts(1.01 + f64::from(step) * 0.07));
    biases().for_each(|bias| bench.step(Action::Bias(bias)));
    bench.finish("Done.");
    bench.compressed_context().await;
    for bias in biases() {
        assert_eq!(texts(&bench, &bias.to_string(), 1), [format!("bias {bias}: confirmed")]);
    }
}

#[test]
fn repeats_and_echoes_do_not_crowd_out_the_source() {
    let source = "Keep to 10 pA near the island, which has a fragile rim on its eastern side.";
    let mut bench = Bench::new(8000);
    bench.chat(source, "Noted.");
    bench.begin(Mode::Agent, "Again and again.");
    (0..100).for_each(|_| bench.step(Action::Setpoint(Amps(10e-12))));
    bench.finish("Done.");
    for number in 0..30 {
        let query = format!("The island, take {number}?");
        let asking = bench.begin(Mode::Chat, &query);
        bench.append(Body::Call { tool: "recall".into(), argument: "island".into() });
        let text = bench.memory.recall_for("island", asking).unwrap().unwrap();
        assert!(text.lines().nth(1).unwrap().ends_with(source), "{text}");
        assert!(
            !text.contains(&query) && !text.contains("On record, best match first:\n    "),
            "{text}"
        );
        bench.append(Body::Observation { tool: "recall".into(), text: text.clone() });
        bench.finish(&text);
    }
    assert_eq!(texts(&bench, "island", 1), [source]);
    assert!(texts(&bench, "10 pA", 3).contains(&source.into()));
}

#[test]
fn the_tool_cites_the_place_and_quotes_the_telling_part() {
    let mut bench = Bench::new(8000);
    bench.chat(&format!("{}The wire is PtIr.", "Nothing much here. ".repeat(99)), "Noted.");
    let asking = bench.begin(Mode::Chat, "Which wire was it, and which cryostat?");
    assert_eq!(bench.memory.recall_for("cryostat", asking).unwrap(), None);
    assert_eq!(
        bench.memory.recall_for("which wire", asking).unwrap().unwrap(),
        "On record, best match first:\n\
         Run 1, entry 1 (your words, 2026-03-01 09:00 UTC, simulated): … The wire is PtIr."
    );
}
