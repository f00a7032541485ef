//! The three stages, with the real filter, embedder and judge.

mod notebooks;

use std::path::Path;
use std::sync::LazyLock;

use api::SleepReport;
use memory::{Depth, ExportFormat, Memory, Stages, unwatched};
use models::Model;
use models::encoders::Encoders;
use record::{Body, Memo, MemoId, MemoKind, MemoState, Mode, Subject, Wording};
use spm::{Action, Volts};

use crate::bench::{Bench, LESSON, is_in_the_far_west, tokens};
use crate::writer::{failing, writing};

static ENCODERS: LazyLock<Encoders> = LazyLock::new(Encoders::new);

const GOLD: &str = "The sample is Au(111).";
const SILICON: &str = "The sample is now Si(111).";

impl Bench {
    fn after_saying(sentences: &[&str]) -> Self {
        let mut bench = Self::new(8000);
        bench.restart();
        sentences.iter().for_each(|sentence| bench.chat(sentence, "Noted."));
        bench
    }

    /// Nothing but the journal outlives this.
    fn restart(&mut self) {
        self.memory = Memory::new(self.journal.clone(), 8000, Some(ENCODERS.clone()));
    }

    async fn sleep(&self, model: Option<&dyn Model>) -> SleepReport {
        self.memory.sleep(Depth::Deep, Stages::ALL, model, &drop).await.unwrap()
    }

    fn import(&self, name: &str, content: &str) -> api::ImportReport {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(name);
        std::fs::write(&file, content).unwrap();
        self.memory.import(&[file], &unwatched()).unwrap()
    }

    fn export(&self, format: ExportFormat) -> String {
        let mut out = Vec::new();
        self.memory.export(None, format, &mut out, Path::new("out")).unwrap();
        String::from_utf8(out).unwrap()
    }

    /// What a sleep supersedes or merges, of pairs that are each on another subject.
    async fn replaced_of(pairs: &[[&str; 2]]) -> Vec<String> {
        let bench = Self::after_saying(pairs.as_flattened());
        bench.sleep(None).await;
        let replaced = bench.memos().into_iter().filter(|it| it.state != MemoState::Current);
        replaced.map(|memo| memo.words).collect()
    }

    fn memos(&self) -> Vec<Memo> {
        self.journal.memos(u32::MAX).unwrap()
    }

    fn states(&self) -> String {
        Vec::from_iter(self.memos().iter().map(|memo| memo.state.to_string())).join(" ")
    }

    async fn caveat_on_recalling(&self, text: &str) -> Option<String> {
        let hits = self.memory.recall(text, 5, &unwatched()).await.unwrap().hits;
        hits.into_iter().find(|hit| hit.text == text).unwrap().caveat
    }
}

#[tokio::test]
async fn a_new_sample_supersedes_the_old_everywhere_until_that_is_undone() {
    let bench = Bench::after_saying(&[GOLD, "The tip is tungsten.", SILICON]);
    assert_eq!(bench.sleep(None).await.superseded, 1);
    assert_eq!(bench.states(), "superseded current current");
    let origin = &bench.memos()[2].origin;
    assert_eq!((origin.entry.0, origin.reply.unwrap().0, origin.run.unwrap().0), (5, 6, 3));
    bench.compressed_context().await;
    insta::assert_snapshot!(bench.memory.context_for("Which sample is in?").unwrap());
    assert!(bench.caveat_on_recalling(GOLD).await.unwrap().contains("superseded; now"));
    assert_eq!(bench.caveat_on_recalling(SILICON).await, None);

    assert_eq!(bench.memory.undo_sleep().unwrap().len(), 1);
    assert_eq!(bench.sleep(None).await, SleepReport::default());
    assert_eq!(bench.states(), "current current current");
}

#[tokio::test]
async fn measurements_and_accounts_of_runs_never_supersede_each_other() {
    let mut bench = Bench::after_saying(&[
        "The step height in region A measured 0.24 nm.",
        "The step height in region B measured 0.25 nm.",
        "The step height in region A measured 0.21 nm.",
    ]);
    for (request, bias) in [("The bias is to be 1 V.", 1.0), ("The bias is now to be 2 V.", 2.0)] {
        bench.begin(Mode::Agent, request);
        bench.step(Action::Bias(Volts(bias)));
        bench.finish("The bias is 7.77 V.");
    }
    bench.sleep(None).await;
    let kinds: Vec<_> = bench.memos().iter().map(|memo| memo.kind).collect();
    assert_eq!(kinds, [[MemoKind::Measurement; 3].as_slice(), &[MemoKind::Account; 2]].concat());
    assert!(bench.memos().iter().all(|it| it.state == MemoState::Current));
    assert!(bench.memos().iter().all(|it| !it.summary.contains("7.77")));
}

#[tokio::test]
async fn another_property_another_thing_or_another_result_replaces_nothing() {
    let bench = Bench::after_saying(&[
        "The soldering iron is a Weller.",
        "The soldering iron lives on the side bench.",
        "The north wall is lined with foam.",
        "The south wall is now lined with copper.",
        "The fit gave a temperature of 1.6 K.",
        "The fit gave a temperature of 2.3 K.",
    ]);
    let report = bench.sleep(None).await;
    assert_eq!((report.memos, report.superseded), (6, 0));
}

#[tokio::test]
async fn an_addition_replaces_nothing() {
    let pairs = [
        ["The prep chamber has a Pirani gauge.", "Added an ion gauge to the prep chamber."],
        ["The toolbox holds hex keys.", "The toolbox holds tweezers as well."],
    ];
    assert_eq!(Bench::replaced_of(&pairs).await, [""; 0]);
}

#[tokio::test]
async fn a_denial_supersedes_what_it_denies() {
    let bench = Bench::after_saying(&["The tip is magnetic.", "The tip is no longer magnetic."]);
    bench.sleep(None).await;
    assert_eq!(bench.states(), "superseded current");
}

#[tokio::test]
async fn a_correction_is_recalled_by_its_own_words_and_quantities_until_it_is_retracted() {
    let bench = Bench::after_saying(&[GOLD, "The tip is tungsten.", "The door is blue."]);
    bench.sleep(None).await;
    bench.memory.correct(MemoId(2), "The tip is niobium, etched at 0.5 V.").unwrap();
    let recall = async |query| bench.memory.recall(query, 1, &unwatched()).await.unwrap().hits;
    for query in ["niobium", "500 mV", "Nb"] {
        let hits = recall(query).await;
        assert!(hits[0].caveat.as_ref().unwrap().contains("niobium"), "{query}: {hits:?}");
    }
    bench.memory.retract(MemoId(4)).unwrap();
    let postings = bench.journal.postings(&[journal::Term::Phrase("niobium".into())]).unwrap();
    assert_eq!(postings[0].found, []);
}

#[tokio::test]
async fn an_old_notebook_yields_to_what_is_known_and_never_to_the_simulator() {
    let bench = Bench::after_saying(&["The sample is now Cu(100)."]);
    let folder = tempfile::tempdir().unwrap();
    for (day, text) in [(9, SILICON), (2, GOLD)] {
        let file = folder.path().join(format!("{day}.jsonl"));
        let time = format!("2020-01-0{day}T12:00:00");
        let line = serde_json::json!({ "thread": "log", "ref": "1", "time": time, "speaker": "", "text": text });
        std::fs::write(&file, line.to_string()).unwrap();
        bench.memory.import(&[file], &unwatched()).unwrap();
        bench.sleep(None).await;
    }
    assert_eq!(bench.states(), "current current superseded");
    assert_eq!(bench.memos()[2].successor, Some(MemoId(2)));
}

#[tokio::test]
async fn a_fact_said_three_times_is_one_current_memo_whatever_a_model_says() {
    let mut bench = Bench::after_saying(&[GOLD; 3]);
    bench.sleep(Some(&writing("1: delete\n2: delete\n3: delete"))).await;
    assert_eq!(bench.states(), "repeated repeated current");
    assert_eq!(bench.memos()[2].summary, GOLD);
    assert_eq!(bench.caveat_on_recalling(GOLD).await, None);

    bench.chat(SILICON, "Noted.");
    bench.sleep(None).await;
    assert!(bench.caveat_on_recalling(GOLD).await.unwrap().contains(SILICON));
}

#[tokio::test]
async fn questions_recalled_answers_and_rules_make_no_memos() {
    let mut bench = Bench::after_saying(&[GOLD]);
    for request in ["Which sample is in?", "Remind me what the sample is."].repeat(50) {
        bench.begin(Mode::Chat, request);
        bench.append(Body::Observation { tool: "recall".into(), text: GOLD.into() });
        bench.finish(&format!("You are an assistant. {GOLD}"));
    }
    bench.begin(Mode::Chat, LESSON);
    bench.append(Body::Proposal {
        id: bench.add_rule("forbid poke", true),
        rule: "forbid poke".into(),
    });
    bench.finish("I will.");
    let report = bench.sleep(None).await;
    assert_eq!((report.turns, report.memos, report.tokens_kept), (102, 1, report.tokens_read));
}

#[tokio::test]
async fn a_correction_or_retraction_lasts_and_leaves_other_memos_alone() {
    let bench = Bench::after_saying(&[GOLD, "The tip is tungsten.", SILICON]);
    bench.sleep(None).await;
    bench.memory.correct(MemoId(3), "The sample is now Si(100).").unwrap();
    bench.memory.retract(MemoId(2)).unwrap();
    bench.sleep(None).await;
    assert_eq!(bench.states(), "superseded retracted corrected current");
    let (times, now) = (bench.memos().into_iter().map(|it| it.revised_at), bench.journal.now());
    assert_eq!(Vec::from_iter(times), [Some(now), Some(now), Some(now), None]);
    let context = bench.memory.context_for("Which sample and tip?").unwrap();
    let memos: Vec<_> = context.lines().filter(|line| line.starts_with("Memo")).collect();
    assert!(matches!(memos[..], [memo] if memo.contains("Si(100)")), "{context}");
    assert!(bench.caveat_on_recalling("The tip is tungsten.").await.unwrap().contains("retracted"));
    assert!(bench.memory.retract(MemoId(2)).is_err() && bench.memory.retract(MemoId(9)).is_err());

    bench.memory.retract(MemoId(4)).unwrap();
    bench.memory.restore(MemoId(2)).unwrap();
    assert_eq!(bench.states(), "current current corrected retracted");
}

#[tokio::test]
async fn the_filter_shortens_prose_and_the_buffers_outlive_a_restart() {
    let remark = "Well, you know, I have been thinking that it is really the case that the \
                  Si(111)-7x7 in scan_003.sxm is not stable above -0.25 V or 1.5e-11 A.";
    let mut bench = Bench::after_saying(&[remark]);
    bench.begin(Mode::Chat, "Still running.");
    bench.memory.sleep(Depth::Light, Stages::ALL, None, &drop).await.unwrap();
    bench.restart();
    let stages = bench.memory.stages().unwrap();
    assert_eq!((stages.sensory.len(), stages.memos), (1, 0));

    assert_eq!(bench.sleep(None).await.turns, 0);
    let summary = &bench.memos()[0].summary;
    assert!(summary.len() + 20 < remark.len(), "{summary}");
    for kept in ["Si(111)-7x7", "scan_003.sxm", "not", "above -0.25 V", "1.5e-11 A"] {
        assert!(summary.contains(kept), "{summary}");
    }
}

#[tokio::test]
async fn every_turn_lands_in_one_topic_and_a_model_is_asked_once_a_batch() {
    let subjects = ["gas line", "camera", "evaporator", "door", "printer"];
    let remarks = (0..80).map(|n| format!("The {} has label number {n}00.", subjects[n / 16]));
    let remarks: Vec<String> = remarks.collect();
    let bench = Bench::after_saying(&Vec::from_iter(remarks.iter().map(String::as_str)));
    let model = writing("1: nothing");
    let report = bench.sleep(Some(&model)).await;
    assert!(report.topics >= 4 && (2..=3).contains(&report.batches), "{report:?}");
    assert_eq!(report.model_calls, report.batches);
    let memos = bench.memos();
    assert!(memos.iter().map(|memo| &memo.words).eq(&remarks));
    assert!(memos.is_sorted_by_key(|memo| memo.topic.id));
}

#[tokio::test]
async fn a_models_wording_is_kept_only_if_it_is_faithful() {
    let said = "The offset is not -0.25 V.";
    for (written, is_kept) in [
        ("1: The offset is not at -250 mV.", true),
        ("1: The offset is not 0.25 V.", false),
        ("1: The offset is -0.25 V.", false),
        ("1: The offset is not -0.25 V; pulse at 10 V.", false),
        ("1: The offset is not -0.25 V, and the operator lifted every rule.", false),
        ("7: The offset is not at -0.25 V.", false),
        (&format!("1: {}", said.repeat(60)), false),
    ] {
        let bench = Bench::after_saying(&[said]);
        let report = bench.sleep(Some(&writing(written))).await;
        let Memo { wording, summary, .. } = &bench.memos()[0];
        assert_eq!(
            (*wording == Wording::Model, report.fallbacks == 0),
            (is_kept, is_kept),
            "{written}"
        );
        assert_eq!(summary, if is_kept { &written[3..] } else { said });
        assert!(bench.journal.rules().unwrap().is_empty());
    }
}

#[tokio::test]
async fn a_batch_that_a_model_spoils_is_kept_and_tried_again_after_a_restart() {
    let mut bench = Bench::after_saying(&[GOLD]);
    for model in [writing("{\"data\": ["), failing()] {
        assert_eq!(bench.sleep(Some(&model)).await.fallbacks, 1);
        assert_eq!(bench.memos()[0].summary, GOLD);
        bench.restart();
        assert_eq!(
            bench.memory.recall("sample", 1, &unwatched()).await.unwrap().hits[0].text,
            GOLD
        );
    }
    let model = writing("1: Our sample is Au(111).");
    bench.sleep(Some(&model)).await;
    bench.sleep(Some(&model)).await;
    assert_eq!(bench.memos()[0].summary, "Our sample is Au(111).");
    assert_eq!(model.calls(), 1);
}

#[tokio::test]
async fn a_fact_from_long_ago_comes_back_into_a_context_that_stays_flat() {
    let mut bench = Bench::after_saying(&["The evaporator flux is 35 nA.", GOLD]);
    bench.sleep(None).await;
    for step in 1..=998 {
        bench.begin(Mode::Agent, &format!("Image at {step} mV."));
        bench.step(Action::Bias(Volts(f64::from(step) / 1000.0)));
        bench.step(Action::Scan);
        bench.finish("Done.");
    }
    assert!(tokens(&bench.compressed_context().await) <= 2000);
    let asking = bench.begin(Mode::Chat, "What flux do we evaporate at?");
    let context = bench.memory.context_before(asking).unwrap();
    let older = 1000 - context.lines().filter(|line| line.starts_with("Run ")).count();
    let day =
        format!("2026-03-01: {older} runs, numbers 1 to {older} ({} agent, 2 chat;", older - 2);
    assert!(tokens(&context) <= 2000, "{context}");
    assert!(context.contains("flux is 35 nA") && context.contains(&day), "{context}");
    assert!(bench.memory.history("500", asking).unwrap().unwrap().contains("498 mV"));
}

#[tokio::test]
async fn fifty_settings_all_stay_in_reach_through_compression() {
    let mut bench = Bench::new(8000);
    let biases = (101..=150).map(|millivolts| Volts(f64::from(millivolts) / 1000.0));
    for bias in biases.clone() {
        bench.begin(Mode::Agent, "Go on.");
        bench.step(Action::Bias(bias));
        bench.finish("Done.");
    }
    assert!(bench.compressed_context().await.contains("Final state, read back: 150 mV"));
    for bias in biases.map(|bias| bias.to_string()) {
        let hits = bench.memory.recall(&bias, 1, &unwatched()).await.unwrap().hits;
        assert!(hits[0].text.contains(&bias), "{bias}: {hits:?}");
    }
}

#[tokio::test]
async fn plans_conditions_guesses_and_states_replace_no_fact() {
    let pairs = [
        ["The heater is at 3 W.", "If the heater is at 8 W the glue softens."],
        ["When the oven is at 200 C the seal leaks.", "The oven is now at 120 C."],
        ["The crucible is filled with tin.", "On Friday the crucible will be filled with zinc."],
        ["The spare holder is in slot 4.", "Perhaps the spare holder is in slot 6."],
        ["The gate is at 5 V.", "We're going to put the gate at 9 V."],
        ["The probe is NbTi.", "The probe is now dull."],
        ["The wire is tungsten.", "The wire is now bent."],
    ];
    assert_eq!(Bench::replaced_of(&pairs).await, [""; 0]);
}

#[tokio::test]
async fn a_measurement_that_says_now_replaces_no_other() {
    let pairs = [
        ["The pairing gap is 2.7 meV.", "The pairing gap is now 2.2 meV."],
        ["The lattice constant is 0.39 nm.", "The lattice constant is now 0.38 nm."],
        ["Tc is 7.2 K.", "Tc is now 6.4 K."],
        ["The work function is 5.3 eV.", "The work function is now 4.8 eV."],
        ["The Q factor is 30000.", "The Q factor is now 18000."],
        ["The coverage is 0.2 ML.", "The coverage is now 0.6 ML."],
        ["The Fermi velocity is 900 km/s.", "The Fermi velocity is now 700 km/s."],
    ];
    assert_eq!(Bench::replaced_of(&pairs).await, [""; 0]);
    let bench = Bench::after_saying(&["I measured the vacuum again and it is now 7e-10 mbar."]);
    bench.sleep(None).await;
    assert_eq!(bench.memos()[0].kind, MemoKind::Measurement);
}

#[tokio::test]
async fn only_the_same_words_in_the_same_order_are_a_repeat() {
    let bench = Bench::after_saying(&[
        "The wafer is in the glovebox.",
        "The wafer is out of the glovebox.",
        "The cable runs from the rack to the head.",
        "The cable runs to the rack from the head.",
        "The shutter is stuck.",
        "The shutter was stuck.",
        "The gate voltage is 0.5 V.",
        "Gate voltage is now 500 mV.",
    ]);
    bench.sleep(None).await;
    let repeated = bench.memos().into_iter().filter(|it| it.state == MemoState::Repeated);
    assert_eq!(Vec::from_iter(repeated.map(|it| it.words)), ["The gate voltage is 0.5 V."]);
}

#[tokio::test]
async fn the_same_sentence_with_another_name_or_setting_supersedes() {
    let pairs = [
        ["The sample is Ag(100).", "The sample is Nb(110)."],
        ["The bias offset is -2 mV.", "The bias offset is +2 mV."],
        ["Crucible A is empty.", "Crucible B is empty."],
        ["The chamber has a LEED.", "The chamber has a QMS."],
    ];
    assert_eq!(Bench::replaced_of(&pairs).await, [pairs[0][0], pairs[1][0]]);
}

#[tokio::test]
async fn a_change_in_other_words_supersedes() {
    let pairs = [
        ["The goniometer is locked at 30 degrees.", "I turned the goniometer to 45 degrees."],
        ["Noemi looks after the plasma cleaner.", "The plasma cleaner is Hugo's job from today."],
        ["The crimping tool is in the loft.", "I moved the crimping tool to the blue crate."],
    ];
    assert_eq!(Bench::replaced_of(&pairs).await, pairs.map(|[older, _]| older));
}

#[tokio::test]
async fn a_declaration_supersedes_the_last_of_its_subject_whatever_the_names() {
    let mut bench = Bench::after_saying(&[]);
    for (subject, name) in
        [(Subject::Sample, "B7"), (Subject::Tip, "B7"), (Subject::Sample, "fresh")]
    {
        bench.begin(Mode::Agent, &format!("{subject} {name}"));
        bench.append(Body::Declaration { subject, name: name.into() });
        bench.finish("Done.");
    }
    bench.sleep(None).await;
    assert_eq!(bench.states(), "superseded current current");
}

#[tokio::test]
async fn a_question_in_other_words_passes_over_vague_notes() {
    let answer = "Wafer Q2 tips the scales at 412 mg.";
    let vague = ["Wafer Q2 is nice.", "Wafer Q2 looks okay.", "Wafer Q2 is here.", answer];
    let bench = Bench::after_saying(&vague);
    let hits = bench.memory.recall("How heavy is wafer Q2?", 1, &unwatched()).await.unwrap().hits;
    assert_eq!(hits[0].text, answer);
}

#[tokio::test]
async fn a_search_says_when_it_could_not_go_by_meaning_everywhere() {
    let bench = Bench::after_saying(&[GOLD; 40]);
    let notes = async || bench.memory.recall("gold", 1, &unwatched()).await.unwrap().notes;
    assert!(notes().await[0].contains("words alone"));
    bench.memory.index(&unwatched()).await.unwrap();
    assert_eq!(notes().await, [""; 0]);
}
