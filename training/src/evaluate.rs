//! Runs cases through the embedded model as the agent would, with their own facts as observations.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use models::embedded::Embedded;
use models::embedded::teaching::{Course, Variant};
use models::{Call, Facts, Model, Observation, Prompt, Round, Tool, Topic, Verdict};
use strum::VariantArray;

use crate::case::Case;
use crate::score::{Score, changes, score};

const THRESHOLDS: [f32; 10] = [0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98];
/// What a look finds if the case does not say, so that looking at the wrong thing can do harm.
const USUAL_FACTS: [(Topic, &str); 15] = [
    (Topic::Outcome, "done"),
    (Topic::Tip, "sharp"),
    (Topic::Steps, "233 pm"),
    (Topic::Lattice, "none"),
    (Topic::Roughness, "61 pm"),
    (Topic::Flat, "16 nm at 84 nm, 33 nm"),
    (Topic::Flattest, "center 71 nm, 29 nm, bias 1.3 V, setpoint 130 pA"),
    (Topic::Roughest, "center -58 nm, 47 nm, bias 1.7 V, setpoint 170 pA"),
    (Topic::Onset, "-482 mV"),
    (Topic::Bias, "1.3 V"),
    (Topic::Setpoint, "130 pA"),
    (Topic::Current, "130 pA"),
    (Topic::Z, "12 nm"),
    (Topic::Size, "37 nm"),
    (Topic::Feedback, "on"),
];

pub struct Attempt {
    pub score: Score,
    calls: Vec<(Tool, String)>,
    reply: String,
    /// Behind its scripts and rules, or 1 if it has none.
    confidence: f32,
    pub first_turn: Duration,
}

/// Lines with the same request are one task, which is right only if it is so for each observation.
pub async fn report(cases: &Path, variant: Variant) -> Result<()> {
    let attempts = attempt_all(cases, variant).await?;
    let mut tasks = BTreeMap::new();
    for (line, Attempt { score, .. }) in &attempts {
        let worst = tasks.entry(line.split(" => ").next()).or_insert(*score);
        *worst = (*worst).max(*score);
    }
    println!("{} requests: {:?}", tasks.len(), tally(tasks.values().copied()));
    let mut times = Vec::from_iter(attempts.iter().map(|(_, attempt)| attempt.first_turn));
    times.sort();
    let median = times.get(times.len() / 2).context("there are no cases")?;
    println!("median {median:.2?}, 95th percentile {:.2?}", times[times.len() * 95 / 100]);
    Ok(())
}

/// What the scores would be if the model asked below each threshold.
pub async fn calibrate(cases: &Path) -> Result<()> {
    let attempts = attempt_all(cases, Variant { sure: 0.0, ..Variant::default() }).await?;
    for sure in THRESHOLDS {
        let score = |(line, attempt): &(String, Attempt)| match attempt.confidence < sure {
            true if line.contains(" => ask ") => Score::Right,
            true => Score::Asked,
            false => attempt.score,
        };
        println!("{sure:.2}: {:?}", tally(attempts.iter().map(score)));
    }
    Ok(())
}

fn tally(scores: impl Iterator<Item = Score>) -> BTreeMap<Score, usize> {
    scores.fold(BTreeMap::new(), |mut counts, score| {
        *counts.entry(score).or_default() += 1;
        counts
    })
}

/// Prints those that are not right.
async fn attempt_all(cases: &Path, variant: Variant) -> Result<Vec<(String, Attempt)>> {
    let (cases, model) = (Case::read(cases)?, Embedded::varied(variant));
    let started = Instant::now();
    model.load(&|_| {}).await?;
    println!("loaded in {:.2?}", started.elapsed());
    let mut attempts = Vec::new();
    for (line, case) in cases {
        let attempt = attempt(&model, &case).await?;
        let Attempt { score, calls, reply, confidence, .. } = &attempt;
        if *score != Score::Right {
            println!("{score:?} at {confidence:.2}: {line}\n    {calls:?} {reply}");
        }
        attempts.push((line, attempt));
    }
    Ok(attempts)
}

pub async fn attempt(model: &Embedded, case: &Case) -> Result<Attempt> {
    let (mut rounds, mut calls) = (Vec::new(), Vec::new());
    let (started, mut first_turn, mut confidence) = (Instant::now(), None, 1.0);
    let last = loop {
        let prompt = Prompt {
            instructions: "",
            memory: "",
            bench: "",
            earlier: case.earlier.as_ref(),
            request: &case.request,
            tools: Tool::VARIANTS,
            rounds: &rounds,
        };
        let turn = model.turn(&prompt, &|_| {}).await?;
        first_turn.get_or_insert_with(|| started.elapsed());
        let Some(course) = Course::of(&turn) else { break turn };
        for Call { tool, argument, .. } in &turn.calls {
            let tool = tool.parse()?;
            if changes(tool) || !course.is_over() {
                confidence = course.confidence;
            }
            if tool != Tool::Inspect || course.is_over() {
                calls.push((tool, argument.clone().unwrap_or_default()));
            }
        }
        if course.is_over() {
            break turn;
        }
        let mut facts = Facts::from(USUAL_FACTS.map(|(topic, fact)| (topic, fact.to_owned())));
        facts.extend(case.facts.get(rounds.len()).cloned().unwrap_or_default());
        let is_refused = facts[&Topic::Outcome] == "refused";
        facts.retain(|&topic, _| topic == Topic::Outcome || !is_refused);
        let verdict = if is_refused { Verdict::Refused } else { Verdict::Done };
        let observations =
            vec![Observation { facts, ..Observation::new(verdict, "") }; turn.calls.len()];
        rounds.push(Round { turn, observations, messages: Vec::new() });
    };
    let mut best = Score::Wrong;
    for answer in &case.answers {
        best = best.min(score(answer, &calls, last.needs_input)?);
    }
    let first_turn = first_turn.unwrap_or_default();
    Ok(Attempt { score: best, calls, reply: last.text, confidence, first_turn })
}
