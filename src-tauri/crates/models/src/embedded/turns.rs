//! Makes turns of the model's answer, and of what the tools then found.

use script::{Rule, Script};

use super::decoder::Answer;
use super::protocol::{Head, Line};
use super::reading::Reading;
use super::taught;
use super::wording::{Ask, Reply};
use crate::{Call, Prompt, Tool, Turn, Verdict};

/// Below this probability a script or rule is offered as a guess, and not acted on.
const SURE: f32 = 0.7;

pub fn first(answer: Option<&Answer>, reading: &Reading, prompt: &Prompt<'_>) -> Turn {
    let unclear = || question(Ask::Vague.question());
    let Some(Answer { draft, confidence }) = answer else { return unclear() };
    let mut calls: Vec<(Tool, String)> = Vec::new();
    for Line { head, text } in &draft.lines {
        let call = match head {
            Head::Earlier | Head::Aside => continue,
            Head::Ask => {
                return text.parse().map_or_else(|_| unclear(), |a: Ask| question(a.question()));
            }
            Head::Reply => {
                return text.parse().map_or_else(|_| unclear(), |r: Reply| reply(r.text()));
            }
            Head::Act => text.parse().map(|script: Script| (Tool::Act, script.to_string())),
            Head::Rule => text.parse().map(|rule: Rule| (Tool::ProposeRule, rule.to_string())),
            Head::Inspect => Ok((Tool::Inspect, text.clone())),
            Head::History => Ok((Tool::History, text.clone())),
            Head::Recall => Ok((Tool::Recall, prompt.request.to_owned())),
        };
        match call {
            Ok(call) if calls.contains(&call) => {}
            Ok(call) => calls.push(call),
            Err(_) => return unclear(),
        }
    }
    if calls.iter().any(|(tool, _)| !prompt.tools.contains(tool)) {
        return reply("Chat mode cannot work the instrument. Send that again in agent mode.");
    }
    if calls.iter().any(|(tool, _)| *tool == Tool::Act)
        && let Some(example) = taught::example_of_untaught(prompt.request)
    {
        return question(&format!(
            "The embedded model has not learned that kind of work, so I have done nothing. Type \
             it as a script, such as `{example}`, or choose a larger model."
        ));
    }
    let changes = calls.iter().filter(|(tool, _)| matches!(tool, Tool::Act | Tool::ProposeRule));
    let changes: Vec<_> = changes.map(|(_, text)| format!("`{text}`")).collect();
    if changes.is_empty() {
        return calling(calls, 0);
    }
    if let Some(value) = draft.unaccounted(reading).first() {
        return question(&format!(
            "I could not tell what the {value} is for, so I have done nothing. Could you say \
             that another way?"
        ));
    }
    if *confidence < SURE {
        return question(&format!(
            "I am not sure that I understood, so I have done nothing. My best guess is {}. \
             Could you say it another way?",
            changes.join(" and ")
        ));
    }
    calling(calls, 0)
}

/// Tries the archive if there was nothing to inspect, and otherwise reports what was observed.
pub fn later(prompt: &Prompt<'_>) -> Turn {
    let observations = || prompt.rounds.last().into_iter().flat_map(|round| &round.observations);
    let calls = || prompt.rounds.iter().flat_map(|round| &round.turn.calls);
    let is_inspect = |call: &Call| call.tool.parse() == Ok(Tool::Inspect);
    let nothing_found = observations().all(|seen| seen.verdict == Verdict::Empty);
    if nothing_found && calls().all(is_inspect) && prompt.tools.contains(&Tool::Recall) {
        return calling(vec![(Tool::Recall, prompt.request.to_owned())], calls().count());
    }
    let texts: Vec<_> = observations().map(|seen| seen.text.as_str()).collect();
    let needs_input = observations().any(|seen| seen.verdict == Verdict::NeedsInput);
    Turn { text: texts.join("\n"), needs_input, ..Turn::default() }
}

pub fn question(text: &str) -> Turn {
    Turn { needs_input: true, ..reply(text) }
}

fn reply(text: &str) -> Turn {
    Turn { text: text.to_owned(), ..Turn::default() }
}

fn calling(calls: Vec<(Tool, String)>, made_before: usize) -> Turn {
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
