//! A message with the answer that it should get.

use anyhow::{Context, Result, bail};
use models::Earlier;
use models::embedded::teaching::{Head, Line};
use script::{FrameChange, Rule, Script, Step};

pub struct Case {
    pub earlier: Option<Earlier>,
    /// The request cannot be understood on its own.
    pub looks_back: bool,
    pub request: String,
    pub answer: Vec<Line>,
}

impl Case {
    /// `text` is a request, perhaps after `CONTEXT >> `; `label` is lines joined by ` && `.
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
        let answer = label.split(" && ").map(line).collect::<Result<_>>()?;
        Ok(Self { earlier, looks_back: !verb.is_empty(), request: request.to_owned(), answer })
    }
}

fn line(label: &str) -> Result<Line> {
    let (head, text) = label.split_once(' ').unwrap_or((label, ""));
    let head = head.parse().with_context(|| format!("`{head}` starts no line"))?;
    let text = match head {
        Head::Act => tidy_script(text)?.to_string(),
        Head::Rule => text.parse::<Rule>()?.to_string(),
        _ => text.to_owned(),
    };
    Ok(Line { head, text })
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
