//! Judges what the model did against what was wanted.

use anyhow::Result;
use models::Tool;
use models::embedded::teaching::{Head, Line};
use script::{Change, Routine, Script, Series, Setting, Step};
use spm::Action;

use crate::case::tidy_script;

/// The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Score {
    Right,
    /// A question where none was needed.
    Asked,
    /// The wrong reply or look-up, or a step that was due after a look and not taken.
    Missed,
    /// A script or rule other than the next one asked for.
    Wrong,
}

/// `calls` leaves out those that only served a look.
pub fn score(expected: &[Line], calls: &[(Tool, String)], asked: bool) -> Result<Score> {
    let made = calls.iter().map(|(tool, argument)| effect(*tool, argument));
    let made = made.collect::<Result<Vec<_>>>()?;
    let mut wanted = Vec::new();
    for Line { head, text } in expected {
        let tool = match head {
            Head::Rule => Tool::ProposeRule,
            Head::Ask | Head::Reply => continue,
            _ => head.to_string().parse()?,
        };
        wanted.push(effect(tool, text)?);
    }
    let deeds =
        |calls: &[(Tool, String)]| Vec::from_iter(calls.iter().filter(|it| changes(it.0)).cloned());
    let should_ask = expected.iter().any(|line| line.head == Head::Ask);
    Ok(if made == wanted && asked == should_ask {
        Score::Right
    } else if !deeds(&wanted).starts_with(&deeds(&made)) {
        Score::Wrong
    } else if asked {
        Score::Asked
    } else {
        Score::Missed
    })
}

pub fn changes(tool: Tool) -> bool {
    matches!(tool, Tool::Act | Tool::ProposeRule)
}

/// The same for scripts that differ only in the order of neighbouring settings, or in whether a
/// list, a repetition or a move is spelled out.
fn effect(tool: Tool, argument: &str) -> Result<(Tool, String)> {
    let text = match tool {
        Tool::Act => {
            let steps = tidy_script(argument)?.0;
            let mut steps = Vec::from_iter(steps.into_iter().flat_map(spelled_out));
            let rank = |step: &Step| match step {
                Step::Frame(_) => Some(0),
                Step::Set(Setting::Bias, _) => Some(1),
                Step::Set(Setting::Setpoint, _) => Some(2),
                _ => None,
            };
            for settings in steps.chunk_by_mut(|a, b| rank(a).and(rank(b)).is_some()) {
                settings.sort_by_key(rank);
            }
            Script(steps).to_string()
        }
        Tool::Recall => String::new(),
        _ => argument.to_owned(),
    };
    Ok((tool, text))
}

fn spelled_out(mut step: Step) -> Vec<Step> {
    match step {
        Step::For { setting, series: Series::List(values), body } => {
            let round = |value| [vec![Step::Set(setting, Change::To(value))], body.0.clone()];
            values.into_iter().flat_map(round).flatten().collect()
        }
        Step::Routine(Routine::Repeat { times, every: None, tracked: false, body }) => {
            vec![body.0; times as usize].concat()
        }
        Step::Spectrum { ref mut placing, .. } => {
            let arrival = placing.at.take().map(|point| Step::Do(Action::Move(point)));
            arrival.into_iter().chain([step]).collect()
        }
        _ => vec![step],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;

    #[test]
    fn only_the_same_effect_is_right() {
        let judge = |label, script: &str| {
            let calls = [(Tool::Act, script.to_owned())];
            score(&Case::new("", label).unwrap().answers[0], &calls, false).unwrap()
        };
        let series = "act for bias in 1 V, 2 V: scan";
        assert_eq!(judge(series, "bias 1 V; scan; bias 2 V; scan"), Score::Right);
        assert_eq!(judge(series, "bias 2 V; scan; bias 1 V; scan"), Score::Wrong);
        assert_eq!(judge("act scan && found tip = blunt && act poke 1 nm", "scan"), Score::Missed);
        assert_eq!(judge("reply nothing", "scan"), Score::Wrong);
    }
}
