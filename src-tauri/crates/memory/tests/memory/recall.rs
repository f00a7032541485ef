//! Searching the archive.

use api::Recalled;
use models::encoders::Embedder;
use models::sketch::{self, Sketch};
use rand::{Rng, SeedableRng};
use record::{Body, EntryId, Mode, RunId};
use spm::{Action, Amps, Volts};

use crate::bench::Bench;

pub async fn recall(bench: &Bench, query: &str, limit: u32) -> Recalled {
    bench.memory.recall(query, limit, &memory::unwatched()).await.unwrap()
}

pub async fn texts(bench: &Bench, query: &str, limit: u32) -> Vec<String> {
    recall(bench, query, limit).await.hits.into_iter().map(|hit| hit.text).collect()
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
        let hit = recall(&bench, query, 1).await.hits.remove(0);
        assert_eq!(
            (hit.run, hit.archived, hit.simulated),
            (Some(RunId(run)), true, true),
            "{query}"
        );
    }
}

#[tokio::test]
async fn any_text_is_a_query() {
    let bench = Bench::after_six_runs();
    for nothing in ["", " ", "\"", "*", "(", "\0", "text:", "NEAR(", "'; DROP TABLE x; --", "雪 🙂"]
    {
        assert_eq!(texts(&bench, nothing, 3).await, [""; 0], "{nothing}");
    }
    for query in ["terraces\"", "NOT terraces", "-terraces*", &"terraces x\"y ".repeat(100_000)] {
        assert_eq!(texts(&bench, query, 3).await, ["Both show flat terraces."]);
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
        assert_eq!(texts(&bench, &bias.to_string(), 1).await, [format!("bias {bias}: confirmed")]);
    }
}

#[tokio::test]
async fn repeats_and_echoes_do_not_crowd_out_the_source() {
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
        let text = bench.memory.recall_for("island", asking).await.unwrap().unwrap();
        assert!(text.lines().nth(1).unwrap().ends_with(source), "{text}");
        assert!(
            !text.contains(&query) && !text.contains("On record, best match first:\n    "),
            "{text}"
        );
        bench.append(Body::Observation { tool: "recall".into(), text: text.clone() });
        bench.finish(&text);
    }
    assert_eq!(texts(&bench, "island", 1).await, [source]);
    assert!(texts(&bench, "10 pA", 3).await.contains(&source.into()));
}

#[tokio::test]
async fn the_tool_cites_the_place_and_quotes_the_telling_part() {
    let mut bench = Bench::new(8000);
    bench.chat(&format!("{}The wire is PtIr.", "Nothing much here. ".repeat(99)), "Noted.");
    let asking = bench.begin(Mode::Chat, "Which wire was it, and which cryostat?");
    assert_eq!(bench.memory.recall_for("cryostat", asking).await.unwrap(), None);
    assert_eq!(
        bench.memory.recall_for("which wire", asking).await.unwrap().unwrap(),
        format!(
            "On record, best match first:\n\
             Run 1, entry 1 (your words, {}, simulated): … The wire is PtIr.",
            journal::dates::minute_of(bench.journal.now())
        )
    );
    let off_subject = bench.memory.recall_for("which cryostat in run 1", asking).await.unwrap();
    assert!(off_subject.unwrap().starts_with("From the day or run that you name, but not"));
}

#[tokio::test]
async fn a_temperature_or_a_field_is_found_under_any_prefix() {
    let mut bench = Bench::new(8000);
    let notes = ["The stage reached 300mK.", "The field was 500 mT.", "The pulse was 0.5 V."];
    notes.iter().for_each(|note| bench.chat(note, "Noted."));
    assert_eq!(texts(&bench, "0.3 K", 1).await, [notes[0]]);
    assert_eq!(texts(&bench, "anything at 0.5 T?", 1).await, [notes[1]]);
}

#[tokio::test]
async fn a_quantity_is_found_however_it_is_written() {
    let mut bench = Bench::new(8000);
    let [millivolts, other] = ["The gap closes at 500 mV.", "The gap opens at 5 V and 0.5 nA."];
    bench.chat(millivolts, "Noted.");
    bench.chat(other, "Noted.");
    for query in ["0.5 V", "half a volt", "500mV"] {
        assert_eq!(texts(&bench, query, 5).await, [millivolts], "{query}");
    }
    assert_eq!(texts(&bench, "the gap at 500 pA", 1).await, [other]);
}

#[tokio::test]
async fn the_glossary_finds_a_note_in_other_words_but_prefers_those_asked() {
    let mut bench = Bench::new(8000);
    let [moire, superlattice] = ["We saw a moiré there.", "We saw a superlattice."];
    [moire, superlattice, "We saw nothing."].iter().for_each(|said| bench.chat(said, "Noted."));
    assert_eq!(texts(&bench, "superlattices", 5).await, [superlattice, moire]);
}

#[tokio::test]
async fn a_run_is_found_by_its_number() {
    let bench = Bench::after_six_runs();
    let hits = recall(&bench, "What did we do in run 4?", 50).await.hits;
    assert!(!hits.is_empty() && hits.iter().all(|hit| hit.run == Some(RunId(4))), "{hits:?}");
    let scan = recall(&bench, "the scan of run #4", 1).await.hits.remove(0);
    assert!(scan.run == Some(RunId(4)) && scan.file.is_some(), "{scan:?}");
    assert_eq!(recall(&bench, "runs 4 and 40", 1).await.notes, ["There is no run 40."]);
}

#[tokio::test]
async fn a_day_with_nothing_says_so_however_often_it_is_asked_about() {
    let mut bench = Bench::after_six_runs();
    for _ in 0..2 {
        let question = "What did we do on 10 February 2026?";
        let asking = bench.begin(Mode::Chat, question);
        let text = bench.memory.recall_for(question, asking).await.unwrap().unwrap();
        assert_eq!(text, "Nothing is on record for 2026-02-10.");
        bench.append(Body::Observation { tool: "recall".into(), text: text.clone() });
        bench.finish(&text);
    }
    let other_days = recall(&bench, "terraces last Tuesday", 5).await;
    assert_eq!((other_days.notes.len(), other_days.hits.len()), (1, 1));
    let today = recall(&bench, "What happened today?", 5).await;
    assert_eq!((today.notes.len(), today.hits.len()), (0, 5));
}

#[test]
fn a_common_word_is_read_only_so_far_yet_counts_beside_a_rare_one() {
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Chat, "The sapphire holder is loose.");
    (0..1100).for_each(|n| bench.append(Body::Log { text: format!("holder check {n}") }));
    let terms = ["holder", "sapphire"].map(|word| journal::Term::Phrase(word.into()));
    let found = bench.journal.postings(&terms).unwrap().remove(0).found;
    assert_eq!((found.len(), found[0].entry), (1001, EntryId(1)));
}

#[test]
fn the_sketches_keep_the_nearest_of_crowded_vectors() {
    let mut random = rand_pcg::Pcg64::seed_from_u64(1);
    let mut crowded = || {
        let vector =
            (0..Embedder::DIMENSIONS).map(|i| (i as f32).sin() + random.random_range(-0.6..0.6));
        let vector: Vec<f32> = vector.collect();
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        Vec::from_iter(vector.iter().map(|value| value / length))
    };
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Chat, "Many.");
    (1..1100).for_each(|_| bench.append(Body::Log { text: "one".into() }));
    let vectors = Vec::from_iter((1..=1100).map(|id| (EntryId(id), sketch::to_stored(&crowded()))));
    let sketch = |group: &[journal::Blob]| {
        Sketch::new(group.iter().map(|(entry, vector)| (entry.0, &vector[..]))).to_bytes()
    };
    // In two parts, so that the second search must read sketches that the first did not see.
    for (start, end) in [(0, 300), (300, 1100)] {
        bench.journal.add_vectors(&vectors[start..end], 256, sketch).unwrap();
        for query in std::iter::repeat_with(&mut crowded).take(10) {
            let exact = vectors[..end].iter().map(|(id, it)| (*id, sketch::cosine(&query, it)));
            let mut exact = Vec::from_iter(exact);
            exact.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_eq!(bench.memory.nearest(&query, 10).unwrap(), exact[..10]);
        }
    }
}
