//! Follows an answer through its conditions, as far as the facts at hand allow.

use serde::{Deserialize, Serialize};

use super::look::{self, Look};
use super::protocol::{Head, Line};
use crate::{Facts, Topic, Turn};

/// What is left of an answer. A turn with calls keeps it for the next.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Course {
    lines: Vec<Line>,
    /// If so, an `else` belongs to that, and not to a `see` which finds nothing.
    has_condition: bool,
    pub confidence: f32,
}

impl Course {
    pub fn new(lines: &[Line], confidence: f32) -> Self {
        let is_step = |line: &&Line| !matches!(line.head, Head::Earlier | Head::Aside);
        let has_condition = lines.iter().any(|line| line.head.is_condition());
        Self { lines: lines.iter().filter(is_step).cloned().collect(), has_condition, confidence }
    }

    /// With no number, a comparison is of all the scans of their run.
    pub(super) fn compare_only_two(&mut self) {
        for line in &mut self.lines {
            if Look::read(line).is_some_and(|look| look.compares_scans())
                && !line.text.contains(' ')
            {
                line.text += " 2";
            }
        }
    }

    /// Whether an `else` could belong to either of two conditions with a step between them, or a
    /// refusal be that of either of two steps that `anyway` joins.
    pub(super) fn is_tangled(&self) -> bool {
        let mut ways = self.lines.split_inclusive(|line| line.head.opens_way());
        let has_two_owners = ways.any(|way| {
            let from_first = way.iter().skip_while(|line| !line.head.is_condition());
            let mut from_step = from_first.skip_while(|line| line.head.looks());
            way.last().is_some_and(|line| line.head == Head::Else)
                && from_step.any(|line| line.head.is_condition())
        });
        let joined = self.lines.iter().skip_while(|line| line.head != Head::Anyway);
        has_two_owners || joined.filter_map(Look::read).any(|look| look.topic == Topic::Outcome)
    }

    pub fn of(turn: &Turn) -> Option<Self> {
        Self::deserialize(turn.native.as_ref()?).ok()
    }

    /// The look on which the rest depends.
    pub(super) fn awaited(&self) -> Option<Look<'_>> {
        Look::read(self.lines.first()?)
    }

    pub fn is_over(&self) -> bool {
        self.lines.is_empty()
    }

    /// Takes the way that `facts` show at the awaited look, and at those straight after it that
    /// look at the same thing. Says what was found, or `None` if that leaves the way open.
    pub(super) fn decide(&mut self, facts: &Facts) -> Option<String> {
        let subject = self.awaited()?.subject();
        let mut findings = Vec::new();
        while let Some(look) = self.awaited().filter(|look| look.subject() == subject) {
            let (topic, fact) = (<&str>::from(look.topic), facts.get(&look.topic)?);
            let passes = look.passes(fact)?;
            findings.push(format!("I looked at `{topic}`, and found: {fact}."));
            let owns_else = self.lines.remove(0).head.is_condition() || !self.has_condition;
            for line in self.lines.iter_mut().take_while(|line| !line.head.looks()) {
                line.text = look::filled(&line.text, fact);
            }
            if !passes {
                self.skip_past(if owns_else {
                    &[Head::Else, Head::Anyway]
                } else {
                    &[Head::Anyway]
                });
            }
        }
        findings.dedup();
        Some(findings.join(" "))
    }

    /// Takes the lines that are due before the next look.
    pub(super) fn advance(&mut self) -> Vec<Line> {
        let mut due = Vec::new();
        while !self.is_over() && self.awaited().is_none() {
            match self.lines.remove(0) {
                Line { head: Head::Else, .. } => self.skip_past(&[Head::Anyway]),
                Line { head: Head::Anyway, .. } => {}
                line => due.push(line),
            }
        }
        due
    }

    fn skip_past(&mut self, heads: &[Head]) {
        let mark = self.lines.iter().position(|line| heads.contains(&line.head));
        self.lines.drain(..mark.map_or(self.lines.len(), |mark| mark + 1));
    }

    /// As the operator reads it: "if tip double, `pulse 4 V`, otherwise `scan`".
    pub(super) fn in_words(&self) -> String {
        let phrase = |Line { head, text }: &Line| match head {
            Head::Act | Head::Rule => format!("`{}`,", text.replace('#', "")),
            Head::See => format!("look for `{text}`,"),
            Head::Else => "otherwise".to_owned(),
            Head::Anyway => "and either way".to_owned(),
            _ => format!("{head} {text},"),
        };
        Vec::from_iter(self.lines.iter().map(phrase)).join(" ").trim_end_matches(',').to_owned()
    }
}
