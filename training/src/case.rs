//! A message with the answer that it should get.

use std::path::Path;

use anyhow::{Context, Result, bail};
use models::embedded::teaching::{BLANKS, Head, Line, with_examples};
use models::{Earlier, Facts};
use script::prose::{self, Mention};
use script::{FrameChange, Rule, Script, Step};

pub struct Case {
    pub earlier: Option<Earlier>,
    /// The request cannot be understood on its own.
    pub looks_back: bool,
    pub request: String,
    /// The one to teach, and any others that are as good.
    pub answers: Vec<Vec<Line>>,
    /// What each look finds, in a case that tests one way through a plan.
    pub facts: Vec<Facts>,
}

impl Case {
    /// `text` is a request, perhaps after `CONTEXT >> `. `label` is lines joined by ` && `, with
    /// ` || ` before each other answer. A test of one way through a plan has `found tip = double` at
    /// each look, and only the steps that should then be taken.
    pub fn new(text: &str, label: &str) -> Result<Self> {
        let (context, request) = text.split_once(" >> ").unwrap_or(("", text));
        let (verb, before) = context.split_once(' ').unwrap_or((context, ""));
        let said = Earlier { request: before.to_owned(), ..Earlier::default() };
        let earlier = match verb {
            "" | "none" => None,
            "did" => Some(Earlier { script: Some(tidy_script(before)?.to_string()), ..said }),
            "asked" => Some(Earlier { question: Some("Which?".into()), ..said }),
            "said" => Some(said),
            _ => bail!("`{verb}` is no kind of context"),
        };
        let mut facts = Vec::new();
        let answers =
            label.split(" || ").map(|it| answer(it, &mut facts)).collect::<Result<_>>()?;
        let (looks_back, request) = (!verb.is_empty(), request.to_owned());
        Ok(Self { earlier, looks_back, request, answers, facts })
    }

    /// Each `REQUEST => ANSWER` line of a file, with its case.
    pub fn read(path: &Path) -> Result<Vec<(String, Self)>> {
        let source = std::fs::read_to_string(path).with_context(|| path.display().to_string())?;
        let case = |line: &str| {
            let (text, label) = line.split_once(" => ").context("no label")?;
            Self::new(text.trim_start_matches("~ "), label)
        };
        let lines = source.lines().filter(|line| !line.is_empty() && !line.starts_with(['#', '@']));
        lines.map(|line| Ok((line.to_owned(), case(line).context(line.to_owned())?))).collect()
    }
}

fn answer(label: &str, facts: &mut Vec<Facts>) -> Result<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    facts.clear();
    for line in label.split(" && ") {
        let (head, text) = line.split_once(' ').unwrap_or((line, ""));
        if head == "found" {
            let (topic, fact) = text.split_once(" = ").context("the look finds nothing")?;
            facts.push([(topic.parse().context("no such topic")?, fact.to_owned())].into());
            continue;
        }
        let head = head.parse().with_context(|| format!("`{head}` starts no line"))?;
        let text = match head {
            Head::Act => {
                let script = tidy_script(&with_examples(text))?.to_string();
                let used = BLANKS.iter().filter(|(blank, _)| text.contains(blank));
                used.fold(script, |script, (blank, example)| script.replace(example, blank))
            }
            Head::Rule => text.parse::<Rule>()?.to_string(),
            Head::If | Head::Unless => {
                let threshold = |it: &Mention| Some((it.span.start, it.quantities().next()?));
                match prose::mentions(text).iter().find_map(threshold) {
                    Some((start, threshold)) => format!("{}{threshold}", &text[..start]),
                    None => text.to_owned(),
                }
            }
            _ => text.to_owned(),
        };
        lines.push(Line { head, text });
    }
    Ok(lines)
}

/// Joins the frame changes that only other settings separate, where they touch different parts.
pub fn tidy_script(text: &str) -> Result<Script> {
    let mut steps: Vec<Step> = Vec::new();
    for step in text.parse::<Script>()?.0 {
        let before = steps.iter_mut().rev().find(|step| !matches!(step, Step::Set(..)));
        if let (Some(Step::Frame(first)), Step::Frame(second)) = (before, &step)
            && let Some(both) = joined(first, second)
        {
            *first = both;
        } else {
            steps.push(step);
        }
    }
    Ok(Script(steps))
}

fn joined(a: &FrameChange, b: &FrameChange) -> Option<FrameChange> {
    fn one_of<T>(a: Option<T>, b: Option<T>) -> Option<Option<T>> {
        (a.is_none() || b.is_none()).then(|| a.or(b))
    }
    Some(FrameChange {
        size: one_of(a.size, b.size)?,
        center: one_of(a.center, b.center)?,
        angle: one_of(a.angle, b.angle)?,
        pixels: one_of(a.pixels, b.pixels)?,
        speed: one_of(a.speed, b.speed)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::score;

    #[test]
    fn every_set_can_be_read_and_scored() {
        for (name, least) in [("test", 300), ("observations", 60), ("development", 300)] {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name).with_extension("txt");
            let cases = Case::read(&path).unwrap();
            assert!(cases.len() >= least, "{name}");
            for (line, case) in cases {
                assert!(case.answers.iter().all(|it| score(it, &[], false).is_ok()), "{line}");
            }
        }
    }
}
