//! Makes turns of the model's answer, and of what the tools then found.

use script::{Rule, Script};
use serde::{Deserialize, Serialize};

use super::decoder::Answer;
use super::look::Look;
use super::protocol::{Draft, Head, Line};
use super::reading::Reading;
use super::wording::{Ask, Reply};
use crate::{Call, Prompt, Tool, Turn, Verdict};

const UNSETTLED: &str = "I cannot tell from that what should follow, so I have done no more. I act \
                         only on a clear result that was taken on this bench as it is now.";

/// What a turn with calls keeps of the answer behind it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Margin {
    /// The answer goes on once the calls have been made.
    pub awaits_fact: bool,
    pub confidence: f32,
}

impl Margin {
    pub fn of(turn: &Turn) -> Option<Self> {
        Self::deserialize(turn.native.as_ref()?).ok()
    }
}

/// The part of the answer that follows the last look. Below a confidence of `sure`, a script or a
/// rule is offered as a guess, and not acted on.
pub fn next(answer: Option<&Answer>, reading: &Reading, prompt: &Prompt<'_>, sure: f32) -> Turn {
    let Some(answer @ Answer { draft, confidence }) = answer else { return unclear(prompt) };
    if draft.sights.len() < reading.facts.len() {
        return ending(prompt, UNSETTLED, true);
    }
    let mut parts = draft.lines.split_inclusive(|line| line.head == Head::See);
    let calls = match parts.nth(draft.sights.len()).map(|lines| calls(lines, prompt)) {
        Some(Ok(calls)) if !calls.is_empty() => calls,
        Some(Err(ending)) => return *ending,
        None if *confidence >= sure => {
            return ending(prompt, &format!("{} So there is no more to do.", seen(draft)), false);
        }
        _ => return unclear(prompt),
    };
    if calls.iter().any(|(tool, _)| !prompt.tools.contains(tool)) {
        return reply("Chat mode cannot work the instrument. Send that again in agent mode.");
    }
    if let Some(doubt) = doubt(answer, &calls, reading, sure) {
        return ending(prompt, &doubt, true);
    }
    let margin = Margin { awaits_fact: draft.awaited().is_some(), confidence: *confidence };
    let turn = calling(calls, prompt);
    let text = format!("{} {}", seen(draft), turn.text).trim_start().to_owned();
    Turn { text, native: serde_json::to_value(margin).ok(), ..turn }
}

/// The calls that the lines stand for, or the turn that ends the run in their place.
fn calls(lines: &[Line], prompt: &Prompt<'_>) -> Result<Vec<(Tool, String)>, Box<Turn>> {
    let mut calls = Vec::new();
    for Line { head, text } in lines {
        let call = match head {
            Head::Earlier | Head::Aside => continue,
            Head::Ask | Head::Reply => {
                let turn = match head {
                    Head::Ask => text.parse().map(|ask: Ask| ending(prompt, ask.question(), true)),
                    _ => text.parse().map(|kind: Reply| reply(kind.text())),
                };
                return Err(turn.unwrap_or_else(|_| unclear(prompt)).into());
            }
            Head::Act => text.parse().map(|script: Script| (Tool::Act, script.to_string())),
            Head::Rule => text.parse().map(|rule: Rule| (Tool::ProposeRule, rule.to_string())),
            Head::See => match Look::read(text).and_then(|look| look.subject()) {
                Some(subject) => Ok((Tool::Inspect, subject)),
                None => continue,
            },
            Head::Inspect => Ok((Tool::Inspect, text.clone())),
            Head::History => Ok((Tool::History, text.clone())),
            Head::Recall => Ok((Tool::Recall, prompt.request.to_owned())),
        };
        let call = call.map_err(|_| unclear(prompt))?;
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    Ok(calls)
}

/// The question to ask in place of these calls, if a value was forgotten or the model is unsure.
fn doubt(
    answer: &Answer,
    calls: &[(Tool, String)],
    reading: &Reading,
    sure: f32,
) -> Option<String> {
    let Answer { draft, confidence } = answer;
    let changes = calls.iter().filter(|(tool, _)| matches!(tool, Tool::Act | Tool::ProposeRule));
    let changes = Vec::from_iter(changes.map(|(_, text)| format!("`{text}`"))).join(" and ");
    let is_first = draft.sights.is_empty();
    let may_change = !changes.is_empty() || draft.awaited().is_some();
    let doubt = match draft.unaccounted(reading).first() {
        Some(value) if is_first && may_change => {
            format!("I could not tell what the {value} is for")
        }
        _ if *confidence < sure && !changes.is_empty() => "I am not sure that I understood".into(),
        _ => return None,
    };
    let done = if is_first { "nothing" } else { "no more" };
    let guess = if changes.is_empty() { changes } else { format!(" My best guess is {changes}.") };
    Some(format!("{doubt}, so I have done {done}.{guess} Could you say it another way?"))
}

fn unclear(prompt: &Prompt<'_>) -> Turn {
    ending(prompt, if prompt.rounds.is_empty() { Ask::Vague.question() } else { UNSETTLED }, true)
}

/// Tries the archive if there was nothing to inspect, and otherwise reports what was observed.
pub fn last(prompt: &Prompt<'_>) -> Turn {
    let observations = || prompt.rounds.last().into_iter().flat_map(|round| &round.observations);
    let mut made = prompt.rounds.iter().flat_map(|round| &round.turn.calls);
    let is_inspect = |call: &Call| call.tool.parse() == Ok(Tool::Inspect);
    let nothing_found = observations().all(|seen| seen.verdict == Verdict::Empty);
    if nothing_found && made.all(is_inspect) && prompt.tools.contains(&Tool::Recall) {
        return calling(vec![(Tool::Recall, prompt.request.to_owned())], prompt);
    }
    ending(prompt, "", observations().any(|seen| seen.verdict == Verdict::NeedsInput))
}

/// All that was observed, in order, and a last word.
fn ending(prompt: &Prompt<'_>, last_word: &str, needs_input: bool) -> Turn {
    let mut observations = Vec::from_iter(prompt.rounds.iter().flat_map(|it| &it.observations));
    if observations.last().is_some_and(|seen| seen.verdict != Verdict::Empty) {
        observations.retain(|seen| seen.verdict != Verdict::Empty);
    }
    let mut texts = Vec::from_iter(observations.iter().map(|seen| seen.text.as_str()));
    texts.dedup();
    texts.push(last_word);
    Turn { needs_input, ..reply(texts.join("\n").trim_end()) }
}

/// What the last look found, as the reason for what follows.
fn seen(draft: &Draft) -> String {
    let last = draft.looks().zip(&draft.sights).last();
    last.map(|(look, fact)| look.in_words(fact)).unwrap_or_default()
}

pub fn question(text: &str) -> Turn {
    Turn { needs_input: true, ..reply(text) }
}

fn reply(text: &str) -> Turn {
    Turn { text: text.to_owned(), ..Turn::default() }
}

fn calling(calls: Vec<(Tool, String)>, prompt: &Prompt<'_>) -> Turn {
    let made_before: usize = prompt.rounds.iter().map(|round| round.turn.calls.len()).sum();
    let mut thoughts: Vec<_> = calls.iter().map(|&(tool, _)| thought(tool)).collect();
    thoughts.dedup();
    let calls = calls.into_iter().zip(made_before + 1..).map(|((tool, argument), number)| Call {
        id: format!("call_{number}"),
        tool: tool.to_string(),
        argument: Ok(argument),
    });
    Turn { text: thoughts.join(" "), calls: calls.collect(), ..Turn::default() }
}

fn thought(tool: Tool) -> &'static str {
    match tool {
        Tool::Act => "This asks for work on the instrument.",
        Tool::ProposeRule => "This should hold from now on, so it is a rule.",
        Tool::Inspect => "I will look, without changing anything.",
        Tool::History => "The journal has the answer.",
        Tool::Recall => "I will search the archive.",
    }
}
