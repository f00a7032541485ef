//! Makes turns of the model's answer, and of what the tools then found.

use script::{Rule, Script};

use super::course::Course;
use super::decoder::Answer;
use super::protocol::{Draft, Head, Line};
use super::reading::{Reading, Value};
use super::support::unsupported;
use super::wording::{Ask, Reply};
use crate::{Call, Facts, Prompt, Tool, Turn, Verdict};

/// The least confidence at which the model acts. `training calibrate` shows what others would do.
pub const SURE: f32 = 0.8;
/// The least at which it takes a step that no word known to the guard speaks for.
const CERTAIN: f32 = 0.98;
const UNSETTLED: &str = "I cannot tell from that what should follow, so I have done no more. I act \
                         only on a clear result that was taken on this bench as it is now.";

/// Every way through the answer is checked before any begins, so no question waits for a result.
pub fn first(answer: Option<&Answer>, reading: &Reading, prompt: &Prompt<'_>, sure: f32) -> Turn {
    let Some(Answer { draft, confidence }) = answer else {
        return question(Ask::Vague.question());
    };
    let said = draft.lines.last().and_then(|Line { head, text }| match head {
        Head::Ask => text.parse().ok().map(Ask::question).map(question),
        Head::Reply => text.parse().ok().map(Reply::text).map(reply),
        _ => None,
    });
    if let Some(turn) = said {
        return turn;
    }
    let has = |head| draft.lines.iter().any(|line| line.head == head);
    if has(Head::Act) && !prompt.tools.contains(&Tool::Act) {
        return reply("Chat mode cannot work the instrument. Send that again in agent mode.");
    }
    let mut course = Course::new(&draft.lines, *confidence);
    if draft.unused(reading).contains(&Value { number: 2.0, unit: None }) {
        course.compare_only_two();
    }
    match doubt(draft, &course, reading, sure).filter(|_| has(Head::Act) || has(Head::Rule)) {
        Some(doubt) => question(&format!(
            "{doubt}, so I have done nothing. My best guess is {}. Could you say it another way?",
            course.in_words()
        )),
        None => go_on(course, "", prompt),
    }
}

pub fn after_look(mut course: Course, facts: &Facts, prompt: &Prompt<'_>) -> Turn {
    match course.decide(facts) {
        Some(findings) => go_on(course, &findings, prompt),
        None => unsettled(&course, prompt),
    }
}

fn go_on(mut course: Course, findings: &str, prompt: &Prompt<'_>) -> Turn {
    let whole = course.clone();
    let Ok(mut calls) = calls(&course.advance(), prompt.request) else {
        return unsettled(&whole, prompt);
    };
    calls.extend(course.awaited().and_then(|look| look.subject()).map(|it| (Tool::Inspect, it)));
    if calls.is_empty() {
        return ending(prompt, &format!("{findings} So there is no more to do."), false);
    }
    let turn = calling(calls, prompt);
    let outlook = (!course.is_over()).then(|| format!("Then {}.", course.in_words()));
    let text = [findings, &turn.text, &outlook.unwrap_or_default()].join(" ").trim().to_owned();
    Turn { text, native: serde_json::to_value(course).ok(), ..turn }
}

/// Neighbouring scripts become one, so that the gate and the operator judge them together.
fn calls(lines: &[Line], request: &str) -> Result<Vec<(Tool, String)>, script::Error> {
    let mut calls = Vec::new();
    for lines in lines.chunk_by(|a, b| (a.head, b.head) == (Head::Act, Head::Act)) {
        let Line { head, text } = &lines[0];
        let call = match head {
            Head::Act => {
                let scripts = lines.iter().map(|line| line.text.parse().map(|it: Script| it.0));
                (Tool::Act, Script(scripts.collect::<Result<Vec<_>, _>>()?.concat()).to_string())
            }
            Head::Rule => (Tool::ProposeRule, text.parse::<Rule>()?.to_string()),
            Head::Inspect => (Tool::Inspect, text.clone()),
            Head::History => (Tool::History, text.clone()),
            Head::Recall => (Tool::Recall, request.to_owned()),
            _ => continue,
        };
        if !calls.contains(&call) {
            calls.push(call);
        }
    }
    Ok(calls)
}

/// Why the answer should be offered as a guess, and not acted on.
fn doubt(draft: &Draft, course: &Course, reading: &Reading, sure: f32) -> Option<String> {
    if let Some(value) = draft.unaccounted(reading).first() {
        return Some(format!("I could not tell what the {value} is for"));
    }
    if let Some(kind) = unsupported(draft, reading).filter(|_| course.confidence < CERTAIN) {
        return Some(format!("I am not sure that you asked for `{kind}`"));
    }
    if course.is_tangled() {
        return Some("I could not tell which steps depend on which".into());
    }
    (course.confidence < sure).then(|| "I am not sure that I understood".into())
}

fn unsettled(course: &Course, prompt: &Prompt<'_>) -> Turn {
    ending(prompt, &format!("{UNSETTLED} Not done: {}.", course.in_words()), true)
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
