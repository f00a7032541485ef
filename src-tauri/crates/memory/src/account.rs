//! The account of a run: what was asked, what was done and how the instrument was left.
//!
//! It serves as the run's summary and as its history. It is made of the operator's words and of
//! what code recorded, never of a thought, a reply or an observation.

use record::{Body, Entry, FindingKind, Outcome, Run};

use crate::steps::{Step, key_steps, steps};
use crate::text::{counted, distinct, hang, list, one_line, tally, times};

/// How much an account says. However long the run, only `log` texts can make it longer.
#[derive(Clone, Copy)]
struct Length {
    /// Of any one text that is quoted.
    most_bytes: usize,
    most_steps: usize,
    /// In each of the other lists.
    most_items: usize,
    lists_inserted_steps: bool,
}

const BRIEF: Length =
    Length { most_bytes: 200, most_steps: 8, most_items: 3, lists_inserted_steps: true };
const SUMMARY: Length = Length { lists_inserted_steps: false, ..BRIEF };
const FULL: Length = Length { most_bytes: 600, most_steps: 24, most_items: 8, ..BRIEF };

pub struct Account<'a> {
    run: &'a Run,
    entries: &'a [Entry],
    steps: Vec<Step<'a>>,
}

/// Such as `Run 4 (agent, done, simulated)`.
pub fn heading(run: &Run) -> String {
    let status = run.status.to_string().replace('_', " ");
    let simulated = if run.simulated { ", simulated" } else { "" };
    format!("Run {} ({}, {status}{simulated})", run.id, run.mode)
}

impl<'a> Account<'a> {
    pub fn new(run: &'a Run, entries: &'a [Entry]) -> Self {
        Self { run, entries, steps: steps(entries) }
    }

    /// For a context, where the rules that it names stand in full above it.
    pub fn summary(&self) -> String {
        self.sentences(SUMMARY).join(" ")
    }

    /// One paragraph.
    pub fn brief(&self) -> String {
        self.sentences(BRIEF).join(" ")
    }

    /// A sentence a line, with longer lists and what was measured.
    pub fn full(&self) -> String {
        let mut lines = self.sentences(FULL);
        let measured = self.steps.iter().filter_map(|step| {
            let saved = format!("saved as {}", step.file?);
            let what = match step.outcome? {
                Outcome::Confirmed => step.words(),
                outcome => format!("{} ({outcome})", step.action),
            };
            let parts = [what, one_line(step.detail, FULL.most_bytes), saved];
            Some(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; "))
        });
        lines.extend(sentences_of("Measured", measured, FULL));
        lines.join("\n")
    }

    /// The rules and protection that inserted steps.
    pub fn causes(&self) -> Vec<String> {
        let causes = self.steps.iter().filter_map(|step| step.inserted_by.map(str::to_owned));
        distinct(causes)
    }

    fn sentences(&self, length: Length) -> Vec<String> {
        let request = one_line(&self.run.request, length.most_bytes);
        let mut sentences = vec![format!("{}: \"{request}\"", heading(self.run))];
        sentences.extend(self.done(length));
        sentences.extend(self.inserted(length));
        sentences.extend(self.trouble(length));
        sentences.extend(self.events(length));
        sentences.extend(self.final_state());
        sentences.extend(self.logs());
        sentences
    }

    fn done(&self, length: Length) -> Option<String> {
        let key = key_steps(&self.steps);
        let words: Vec<String> = key.iter().map(|step| step.words()).collect();
        let repeats = words.chunk_by(PartialEq::eq);
        let items: Vec<_> = repeats.map(|same| times((same[0].clone(), same.len()))).collect();
        if items.len() <= length.most_steps {
            return (!items.is_empty()).then(|| format!("Did: {}.", items.join("; ")));
        }
        // The counts keep a pulse or a poke in sight when the list leaves it out.
        let kinds = tally(key.iter().map(|step| step.action.kind().to_string()));
        let kinds: Vec<_> = kinds.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        let (steps, kinds) = (counted(key.len(), "step"), kinds.join(", "));
        Some(format!("Did {steps} ({kinds}): {}.", list(items, length.most_steps / 2)))
    }

    fn inserted(&self, length: Length) -> Vec<String> {
        if !length.lists_inserted_steps {
            let name = |cause: String| cause.split(':').next().map(|it| it.trim().to_owned());
            let names = distinct(self.causes().into_iter().filter_map(name));
            let names = (!names.is_empty()).then(|| list(names, length.most_items));
            return sentences_of("Steps inserted by", names.into_iter(), length);
        }
        let causes = self.causes().into_iter().map(|cause| {
            let steps = self.steps.iter().filter(|step| step.inserted_by == Some(&cause));
            let steps = steps.filter(|step| step.is_confirmed()).map(Step::words);
            let steps: Vec<_> = tally(steps).into_iter().map(times).collect();
            let cause = one_line(&cause, length.most_bytes);
            (!steps.is_empty()).then(|| format!("{} [{cause}]", list(steps, length.most_items)))
        });
        sentences_of("Inserted", causes.flatten(), length)
    }

    fn trouble(&self, length: Length) -> Vec<String> {
        let steps = self.steps.iter().filter(|step| !step.is_confirmed());
        sentences_of("Not confirmed", steps.map(Step::trouble), length)
    }

    fn events(&self, length: Length) -> Vec<String> {
        let short = |text: &str| one_line(text, length.most_bytes);
        let is_learned = |proposed| {
            self.bodies().any(|body| matches!(body, Body::Learned { id, .. } if id == proposed))
        };
        let mut last_plan = "";
        let events: Vec<(&str, String)> = self
            .bodies()
            .filter_map(|body| match body {
                Body::Plan { script, .. } => {
                    last_plan = script;
                    None
                }
                Body::Approval { granted: false, .. } => Some(("Not approved", short(last_plan))),
                Body::Refusal { script, reason } => {
                    Some(("Refused", format!("`{}`: {}", short(script), short(reason))))
                }
                Body::Learned { id, rule } => {
                    Some(("Learned", format!("rule {id}, {}", short(rule))))
                }
                Body::Proposal { id, rule } if !is_learned(id) => {
                    Some(("Proposed, not confirmed then", format!("rule {id}, {}", short(rule))))
                }
                Body::Incident { .. } => Some(("Incident", short(&body.to_string()))),
                Body::Declaration { .. } => Some(("Declared", short(&body.to_string()))),
                Body::Device { .. } if !self.is_answered(body) => {
                    Some(("Device", short(&body.to_string())))
                }
                Body::Notice { text } => Some(("Notice", short(text))),
                Body::Finding { about: FindingKind::Reference, .. } => None,
                Body::Finding { about: FindingKind::Suspect, text, .. } => {
                    Some(("Suspect", short(text)))
                }
                Body::Finding { text, .. } => Some(("Found", short(text))),
                _ => None,
            })
            .collect();
        let labels = distinct(events.iter().map(|(label, _)| label.to_string()));
        let by_label = labels.iter().flat_map(|label| {
            let events = events.iter().filter(|(other, _)| other == label);
            sentences_of(label, events.map(|(_, text)| text.clone()), length)
        });
        by_label.collect()
    }

    /// Whether this announces a write to a device whose outcome is on record too.
    fn is_answered(&self, write: &Body) -> bool {
        let mut later = self.bodies().skip_while(|body| !std::ptr::eq(*body, write)).skip(1);
        let next = later.find(|body| matches!(body, Body::Device { .. }));
        matches!(
            (write, next),
            (Body::Device { outcome: None, .. }, Some(Body::Device { outcome: Some(_), .. }))
        )
    }

    /// The last settings read back count as final only if nothing was sent after them.
    fn final_state(&self) -> Option<String> {
        let (mut last_read, mut sent_since) = (None, false);
        for body in self.bodies() {
            match body {
                Body::Outcome { read_back: Some(settings), .. }
                | Body::Reading { settings, .. } => {
                    (last_read, sent_since) = (Some(settings), false);
                }
                Body::Outcome { outcome: Outcome::Refused, .. } => {}
                Body::Intent { .. } | Body::Outcome { .. } => sent_since = true,
                _ => {}
            }
        }
        match (last_read, sent_since) {
            (Some(settings), false) => Some(format!("Final state, read back: {settings}.")),
            (Some(settings), true) => Some(format!("Final state unknown; last read: {settings}.")),
            (None, true) => Some("Final state unknown.".into()),
            (None, false) => None,
        }
    }

    fn logs(&self) -> Vec<String> {
        let logs = self.bodies().filter_map(|body| match body {
            Body::Log { text } => Some(format!("Log: \"{}\"", hang(text))),
            _ => None,
        });
        tally(logs).into_iter().map(times).collect()
    }

    fn bodies(&self) -> impl Iterator<Item = &'a Body> + use<'a> {
        self.entries.iter().map(|entry| &entry.body)
    }
}

/// A labelled sentence for each distinct text. Past the limit, the first and the newest stay.
fn sentences_of(label: &str, texts: impl Iterator<Item = String>, length: Length) -> Vec<String> {
    let mut texts: Vec<String> = tally(texts).into_iter().map(times).collect();
    let left_out = texts.len().saturating_sub(length.most_items);
    if left_out > 0 {
        texts.splice(1..=left_out, [format!("{left_out} more")]);
    }
    texts.iter().map(|text| format!("{label}: {}.", text.trim_end_matches('.'))).collect()
}
