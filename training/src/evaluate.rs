//! Runs cases through the embedded model as the agent would, and scores its first turn.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use models::embedded::Embedded;
use models::embedded::teaching::{Head, Line};
use models::{Model, Prompt, Tool, Turn};
use script::{Setting, Step};

use crate::case::{Case, tidy_script};

const TOOLS: &[Tool] = &[Tool::Act, Tool::ProposeRule, Tool::Inspect, Tool::History, Tool::Recall];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Score {
    Right,
    /// A question where none was needed.
    Asked,
    /// The wrong reply or look-up; nothing would have changed.
    Missed,
    /// A script or rule other than the one asked for.
    Wrong,
}

pub async fn run(cases: &Path) -> Result<()> {
    let source = std::fs::read_to_string(cases).with_context(|| cases.display().to_string())?;
    let model = Embedded::new();
    let started = Instant::now();
    model.load(&|_| {}).await?;
    println!("loaded in {:.2?}", started.elapsed());
    let (mut scores, mut times) = (BTreeMap::new(), Vec::new());
    for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (text, label) = line.split_once(" => ").with_context(|| format!("no label: {line}"))?;
        let case = Case::new(text, label).with_context(|| line.to_owned())?;
        let (request, earlier) = (&case.request, case.earlier.as_ref());
        let prompt = Prompt {
            instructions: "",
            memory: "",
            bench: "",
            earlier,
            request,
            tools: TOOLS,
            rounds: &[],
        };
        let started = Instant::now();
        let turn = model.turn(&prompt, &|_| {}).await?;
        times.push(started.elapsed());
        let score = score(&case.answer, &turn)?;
        if score != Score::Right {
            let calls: Vec<_> =
                turn.calls.iter().map(|call| (&call.tool, &call.argument)).collect();
            println!("{score:?}: {line}\n    {} {calls:?}", turn.text);
        }
        *scores.entry(score).or_insert(0) += 1;
    }
    let first = *times.first().context("there are no cases")?;
    times.sort();
    let (median, slow) = (times[times.len() / 2], times[times.len() * 95 / 100]);
    println!("{} cases: {scores:?}", times.len());
    println!("first {first:.2?}, median {median:.2?}, 95th percentile {slow:.2?}");
    Ok(())
}

fn score(expected: &[Line], turn: &Turn) -> Result<Score> {
    let mut made = Vec::new();
    for call in &turn.calls {
        made.push(effect(call.tool.parse()?, call.argument.as_deref().unwrap_or_default())?);
    }
    let mut wanted = Vec::new();
    for Line { head, text } in expected {
        let tool = match head {
            Head::Rule => Tool::ProposeRule,
            Head::Ask | Head::Reply => continue,
            _ => head.to_string().parse()?,
        };
        wanted.push(effect(tool, text)?);
    }
    let unasked = |call: &(Tool, String)| {
        matches!(call.0, Tool::Act | Tool::ProposeRule) && !wanted.contains(call)
    };
    let should_ask = expected.iter().any(|line| line.head == Head::Ask);
    Ok(if made == wanted && turn.needs_input == should_ask {
        Score::Right
    } else if made.iter().any(unasked) {
        Score::Wrong
    } else if turn.needs_input {
        Score::Asked
    } else {
        Score::Missed
    })
}

/// The same for calls that differ only in the order of neighbouring settings.
fn effect(tool: Tool, argument: &str) -> Result<(Tool, String)> {
    let text = match tool {
        Tool::Act => {
            let mut script = tidy_script(argument)?;
            let rank = |step: &Step| match step {
                Step::Frame(_) => Some(0),
                Step::Set(Setting::Bias, _) => Some(1),
                Step::Set(Setting::Setpoint, _) => Some(2),
                _ => None,
            };
            for settings in script.0.chunk_by_mut(|a, b| rank(a).and(rank(b)).is_some()) {
                settings.sort_by_key(rank);
            }
            script.to_string()
        }
        Tool::Recall => String::new(),
        _ => argument.to_owned(),
    };
    Ok((tool, text))
}
