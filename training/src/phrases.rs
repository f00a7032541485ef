//! The phrase files: templates that yield a message and its label together.
//!
//! ```text
//! @set_bias => bias {V}          a section, with the label of lines that have none
//! 3* [set|put] {bias} to {V}     a weight, choices, and slots that name sections
//! flip it => bias *= -1          a label of its own
//! ~ use {V}, not {V2}            `~`: the label may leave values out. `{V2}` is another `{V}`
//! ```
//!
//! A slot stands for its section's text on the left, and for its label on the right or as
//! `{=name}`. Without any label, a line is its own.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use rand::Rng;
use rand::seq::IndexedRandom;

struct Template {
    weight: u32,
    text: String,
    label: Option<String>,
}

#[derive(Clone, Default)]
pub struct Phrase {
    pub text: String,
    pub label: String,
    /// Some values in the text are only background.
    pub has_asides: bool,
    /// Two slots that should differ came out the same.
    pub clashes: bool,
}

pub struct Phrases(HashMap<String, Vec<Template>>);

impl Phrases {
    pub fn load() -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("phrases");
        let mut paths = Vec::new();
        for entry in folder.read_dir()? {
            paths.push(entry?.path());
        }
        paths.sort();
        let mut sections: HashMap<String, Vec<Template>> = HashMap::new();
        for path in paths {
            let source = std::fs::read_to_string(path)?;
            let (mut section, mut usual_label) = ("", None);
            for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let (text, label) =
                    line.split_once(" => ").map_or((line, None), |(a, b)| (a, Some(b)));
                if let Some(name) = text.strip_prefix('@') {
                    (section, usual_label) = (name, label);
                    continue;
                }
                let weighted =
                    text.split_once("* ").and_then(|(n, text)| Some((n.parse().ok()?, text)));
                let (weight, text) = weighted.unwrap_or((1, text));
                let label = label.or(usual_label).map(str::to_owned);
                let template = Template { weight, text: text.to_owned(), label };
                sections.entry(section.to_owned()).or_default().push(template);
            }
        }
        Ok(Self(sections))
    }

    pub fn draw(&self, section: &str, rng: &mut impl Rng) -> Result<Phrase> {
        let templates = self.0.get(section).with_context(|| format!("no section `{section}`"))?;
        let template = templates.choose_weighted(rng, |template| template.weight)?;
        let chosen = choose(&template.text, rng);
        let mut phrase = Phrase { has_asides: chosen.contains('~'), ..Phrase::default() };
        let mut slots: Vec<(String, Phrase)> = Vec::new();
        phrase.text = fill(&chosen.replace("~ ", "").replace('~', ""), |slot| {
            let name = slot.trim_start_matches('=');
            if !slots.iter().any(|(known, _)| known == name) {
                let inner = self.draw(section_of(name), rng)?;
                let twin = |(known, other): &(String, Phrase)| {
                    section_of(known) == section_of(name) && other.label == inner.label
                };
                phrase.clashes |= inner.clashes || slots.iter().any(twin);
                phrase.has_asides |= inner.has_asides;
                slots.push((name.to_owned(), inner));
            }
            let inner = look_up(&slots, name)?;
            Ok(if slot == name { inner.text.clone() } else { inner.label.clone() })
        })?;
        phrase.label = match &template.label {
            Some(label) => fill(label, |name| Ok(look_up(&slots, name)?.label.clone()))
                .with_context(|| format!("in `{}`", template.text))?,
            None => phrase.text.clone(),
        };
        Ok(phrase)
    }
}

fn section_of(slot: &str) -> &str {
    slot.trim_end_matches(|c: char| c.is_ascii_digit())
}

fn look_up<'a>(slots: &'a [(String, Phrase)], name: &str) -> Result<&'a Phrase> {
    let slot = slots.iter().find(|(known, _)| known == name);
    slot.map(|(_, phrase)| phrase).with_context(|| format!("the text has no `{{{name}}}`"))
}

/// Settles every `[a|b]`, innermost first.
fn choose(template: &str, rng: &mut impl Rng) -> String {
    let mut text = template.to_owned();
    while let Some(open) = text.rfind('[') {
        let close = text[open..].find(']').map_or(text.len() - 1, |length| open + length);
        let options: Vec<_> = text[open + 1..close].split('|').collect();
        let option = options[rng.random_range(0..options.len())].to_owned();
        text.replace_range(open..=close, &option);
    }
    text
}

fn fill(template: &str, mut slot: impl FnMut(&str) -> Result<String>) -> Result<String> {
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_once('}').with_context(|| format!("`{{{part}` is open"))?;
        text += &slot(name)?;
        text += rest;
    }
    Ok(text)
}
