//! Measures the three stages of memory with the real models. See `docs/benchmarks.md`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};
use std::time::Instant;

use api::SleepReport;
use journal::{Journal, NewRun};
use memory::topics::{self, Gap};
use memory::{Depth, Memory, Stages, unwatched};
use models::encoders::Encoders;
use models::{Loading, Model, ModelError, Prompt, Turn};
use record::{MemoState, Mode, Status};
use spm::{Clock, Seconds, Timestamp};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "usage: stages facts FILE [--each] | batches FILE.jsonl | topics DEV.json TEST.json";
const BUDGET_TOKENS: u32 = 8000;
const VARIANTS: [(&str, Stages); 3] = [
    ("all stages", Stages::ALL),
    ("no filter, no topics", Stages { filter: false, topics: false, ..Stages::ALL }),
    ("no update", Stages { update: false, topics: false, ..Stages::ALL }),
];

#[tokio::main]
async fn main() -> Result {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        ["facts", file] => facts(&std::fs::read_to_string(file)?, &VARIANTS[..1]).await,
        ["facts", file, "--each"] => facts(&std::fs::read_to_string(file)?, &VARIANTS).await,
        ["batches", file] => batches(Path::new(file)).await,
        ["topics", dev, test] => boundaries(dev, test).await,
        _ => Err(USAGE.into()),
    }
}

/// Ten minutes pass whenever it is read.
#[derive(Default)]
struct Ticking(AtomicI64);

#[async_trait::async_trait]
impl Clock for Ticking {
    fn now(&self) -> Timestamp {
        Timestamp::constant(1_800_000_000 + self.0.fetch_add(600, Ordering::Relaxed), 0)
    }

    async fn sleep(&self, _: Seconds) {}
}

fn open(encoders: &Encoders) -> Result<(Journal, Memory)> {
    let journal = Journal::in_memory(Path::new("unused"), Arc::new(Ticking::default()))?;
    Ok((journal.clone(), Memory::new(journal, BUDGET_TOKENS, Some(encoders.clone()))))
}

fn tokens(text: &str) -> usize {
    tiktoken_rs::cl100k_base_singleton().count_ordinary(text)
}

/// All the first statements, a sleep, all the second ones, a sleep, and then each question.
async fn facts(file: &str, variants: &[(&str, Stages)]) -> Result {
    let rows = file.lines().filter(|line| !line.starts_with('#'));
    let rows: Vec<Vec<&str>> = rows.map(|line| line.split(" | ").collect()).collect();
    let plain = |text: &str| text.replace(['{', '}'], "");
    let encoders = Encoders::new();
    for &(name, stages) in variants {
        let (journal, memory) = open(&encoders)?;
        for column in [1, 2] {
            for row in &rows {
                let request = &plain(row[column]);
                let new = NewRun { request, mode: Mode::Chat, instrument: "sim", simulated: true };
                journal.finish_run(journal.begin_run(new)?.id, Status::Done, "Noted.")?;
            }
            memory.sleep(Depth::Deep, stages, None, &drop).await?;
        }
        memory.compress(None).await?;
        println!("{name}");

        let mut wrong = BTreeMap::from([("change", 0), ("keep", 0), ("measure", 0)]);
        for memo in journal.memos(u32::MAX)?.iter().filter(|it| it.state == MemoState::Superseded) {
            let successor = journal.memo(memo.successor.ok_or("no successor")?)?.words;
            let row =
                rows.iter().find(|row| row[1..3].iter().any(|it| plain(it).contains(&memo.words)));
            let row = row.ok_or("a memo from nowhere")?;
            if row[0] != "change" || !plain(row[2]).contains(&successor) {
                *wrong.entry(row[0]).or_default() += 1;
                eprintln!("  wrongly superseded: {} | {successor}", memo.words);
            }
        }
        println!("  wrongly superseded, by kind of row: {wrong:?}");

        let cold = Memory::new(journal, BUDGET_TOKENS, None);
        for (name, memory) in [("words and meaning", &memory), ("words alone", &cold)] {
            let (mut asked, mut current, mut marked, mut most_tokens) = (0, 0, 0, 0);
            for row in rows.iter().filter(|row| row[0] == "change") {
                let context = memory.context_for(row[3])?;
                let [old, new] =
                    [row[1], row[2]].map(|text| text.split(['{', '}']).nth(1).unwrap_or(text));
                let lines: Vec<&str> = context.lines().collect();
                let says = |line: &str, start, value| {
                    line.starts_with(start)
                        && line.split_once("): ").is_some_and(|it| it.1.contains(value))
                };
                let is_marked =
                    |it: &[&str]| says(it[0], "Memo", new) && says(it[1], "  Superseded", old);
                asked += 1;
                current += usize::from(
                    lines.iter().any(|line| says(line, "Memo", new) || says(line, "Run", new)),
                );
                let is_marked = lines.windows(2).any(is_marked);
                marked += usize::from(is_marked);
                if !is_marked && stages.update && stages.filter && name == "words alone" {
                    eprintln!("  missed: {} | {}", row[1], row[2]);
                }
                most_tokens = most_tokens.max(tokens(&context));
            }
            println!(
                "  by {name}: of {asked} contexts, {current} give the current value and {marked} \
                 also mark the old one; at most {most_tokens} tokens"
            );
        }
    }
    Ok(())
}

/// Counts what a summariser would be sent, and hands it back.
#[derive(Default)]
struct Meter(AtomicUsize);

#[async_trait::async_trait]
impl Model for Meter {
    async fn load(
        &self,
        _: &(dyn Fn(Loading) + Send + Sync),
    ) -> std::result::Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        _: &Prompt<'_>,
        _: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> std::result::Result<Turn, models::TurnError> {
        Err(ModelError("a meter takes no turn".into()).into())
    }

    async fn explain(&self, _: &str) -> std::result::Result<Option<String>, ModelError> {
        Ok(None)
    }

    async fn summarise(&self, notes: &str) -> std::result::Result<Option<String>, ModelError> {
        self.0.fetch_add(tokens(notes), Ordering::Relaxed);
        Ok(Some(notes.into()))
    }
}

async fn batches(file: &Path) -> Result {
    let (encoders, base) = (Encoders::new(), Stages { update: false, ..Stages::ALL });
    for (name, stages) in [
        ("all stages", Stages::ALL),
        ("no filter", Stages { filter: false, ..base }),
        ("no topics", Stages { topics: false, ..base }),
        ("no batching", Stages { batching: false, ..base }),
        ("none of them", Stages { filter: false, topics: false, batching: false, ..base }),
    ] {
        let ((_, memory), meter) = (open(&encoders)?, Meter::default());
        memory.import(&[file.into()], &unwatched())?;
        let start = Instant::now();
        let SleepReport { turns, tokens_read, topics, memos, superseded, model_calls, .. } =
            memory.sleep(Depth::Deep, stages, Some(&meter), &drop).await?;
        println!(
            "{name}: {turns} turns of {tokens_read} tokens, {topics} topics, {memos} memos, \
             {superseded} superseded; {model_calls} calls with {} tokens; {:.1?}",
            meter.0.into_inner(),
            start.elapsed()
        );
    }
    Ok(())
}

type Odds = fn(&Gap) -> f32;

struct Dialogue {
    truth: Vec<usize>,
    gaps: Vec<Gap>,
    turns: usize,
}

async fn boundaries(dev: &str, test: &str) -> Result {
    let encoders = Encoders::new();
    let (filter, embedder) = (encoders.filter(&drop).await?, encoders.embedder(&drop).await?);
    let read = |file: &str| -> Result<Vec<Dialogue>> {
        let dialogues: BTreeMap<String, Vec<(String, String)>> =
            serde_json::from_slice(&std::fs::read(file)?)?;
        let dialogues = dialogues.values().map(|turns| {
            let texts: Vec<&str> = turns.iter().map(|(text, _)| text.as_str()).collect();
            Ok(Dialogue {
                truth: (0..turns.len()).filter(|&turn| turns[turn].1 == "1").collect(),
                gaps: Gap::all(&filter, &embedder, &texts)?,
                turns: turns.len(),
            })
        });
        dialogues.collect()
    };
    let (dev, test) = (read(dev)?, read(test)?);
    let variants: [(&str, Odds); 5] = [
        ("whole", Gap::odds),
        ("no attention", |gap| Gap { attention: 0.0, ..*gap }.odds()),
        ("no similarity", |gap| Gap { similarity: 0.0, ..*gap }.odds()),
        ("no questions", |gap| Gap { asks: false, answers: false, ..*gap }.odds()),
        ("similarity alone", |gap| {
            Gap { attention: 0.0, asks: false, answers: false, ..*gap }.odds()
        }),
    ];
    for (name, odds) in variants {
        let pk = |set: &[Dialogue], shift: f32| {
            mean_pk(set, |it| topics::cuts(it.gaps.iter().map(|gap| (odds(gap) + shift, gap.turn))))
        };
        // The product stays as it is. Each of its rivals gets the threshold that suits dev best.
        let shifts = (-20..=20).filter(|&tenths| tenths == 0 || name != "whole");
        let shifts = shifts.map(|tenths| tenths as f32 / 10.0);
        let shift = shifts.min_by(|&a, &b| pk(&dev, a).total_cmp(&pk(&dev, b))).unwrap_or(0.0);
        println!("{name}: Pk {:.3} on dev, {:.3} on test", pk(&dev, shift), pk(&test, shift));
    }
    let uncut = |set: &[Dialogue]| mean_pk(set, |_| Vec::new());
    println!("no cuts: Pk {:.3} on dev, {:.3} on test", uncut(&dev), uncut(&test));
    Ok(())
}

/// How often truth and guess disagree on whether turns half a mean segment apart share a topic.
fn mean_pk(dialogues: &[Dialogue], guess: impl Fn(&Dialogue) -> Vec<usize>) -> f64 {
    let pk = |dialogue: &Dialogue| {
        let (turns, guess) = (dialogue.turns, guess(dialogue));
        let k = (turns as f64 / (dialogue.truth.len() + 1) as f64 / 2.0).round_ties_even().max(2.0)
            as usize;
        let is_cut = |cuts: &[usize], turn: usize| {
            cuts.iter().any(|cut| (turn + 1..=turn + k).contains(cut))
        };
        let errors =
            (0..turns - k).filter(|&turn| is_cut(&dialogue.truth, turn) != is_cut(&guess, turn));
        errors.count() as f64 / (turns - k) as f64
    };
    dialogues.iter().map(pk).sum::<f64>() / dialogues.len() as f64
}
