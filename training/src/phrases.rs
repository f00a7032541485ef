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

#[derive(Clone)]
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
        let mut slots: Vec<(String, Phrase)> = Vec::new();
        let (mut clashes, mut has_asides) = (false, chosen.contains('~'));
        let mut slot = |name: &str| {
            if let Some((_, known)) = slots.iter().find(|(known, _)| known == name) {
                return anyhow::Ok(known.clone());
            }
            let inner = self.draw(section_of(name), rng)?;
            let twin = |(known, other): &(String, Phrase)| {
                section_of(known) == section_of(name) && other.label == inner.label
            };
            clashes |= inner.clashes || slots.iter().any(twin);
            has_asides |= inner.has_asides;
            slots.push((name.to_owned(), inner.clone()));
            Ok(inner)
        };
        let text = fill(&chosen.replace("~ ", "").replace('~', ""), |name| {
            match name.strip_prefix('=') {
                Some(name) => Ok(slot(name)?.label),
                None => Ok(slot(name)?.text),
            }
        })?;
        let label = match &template.label {
            Some(label) => fill(label, |name| Ok(slot(name)?.label))?,
            None => text.clone(),
        };
        Ok(Phrase { text, label, has_asides, clashes })
    }
}

fn section_of(slot: &str) -> &str {
    slot.trim_end_matches(|c: char| c.is_ascii_digit())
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
        // With a space after it, the brace is a script's.
        if part.starts_with(' ') {
            text += &format!("{{{part}");
            continue;
        }
        let (name, rest) = part.split_once('}').with_context(|| format!("`{{{part}` is open"))?;
        text += &slot(name)?;
        text += rest;
    }
    Ok(text)
}
