//! What runs came to, sorted from their entries. Replies, rehearsals and reports are made of this.

use std::collections::{BTreeMap, HashSet};

use record::{Body, Entry, FindingKind, IncidentKind, Outcome, RunId};
use spm::{Action, Settings, Timestamp};

const MOST_RESULTS_IN_A_REPLY: usize = 8;

#[derive(Default)]
pub struct Digest {
    /// The measurements that were asked for, oldest first.
    pub data: Vec<Datum>,
    /// The images that routines took for themselves.
    pub references: Vec<Datum>,
    pub results: Vec<Remark>,
    pub skipped: Vec<Remark>,
    /// Alerts, incidents, and writes that were not confirmed.
    pub trouble: Vec<Remark>,
    pub logs: Vec<Remark>,
    /// The last verdict on the tip, unless the tip may have changed since.
    pub tip: Option<Remark>,
    pub parking: Option<Remark>,
    /// The last settings that were read back, unless a write has gone unanswered since.
    pub settings: Option<(Timestamp, Settings)>,
    /// Pulses and pokes.
    pub attempts: u32,
    insertions: BTreeMap<String, usize>,
    refusals: Vec<String>,
}

pub struct Datum {
    pub run: Option<RunId>,
    pub at: Timestamp,
    pub action: Action,
    pub settings: Option<Settings>,
    pub file: String,
    pub suspicion: Option<String>,
}

#[derive(Clone)]
pub struct Remark {
    pub at: Timestamp,
    pub text: String,
}

impl Digest {
    pub fn of(entries: impl IntoIterator<Item = Entry>) -> Self {
        let (mut digest, mut own_files) = (Self::default(), HashSet::new());
        for entry in entries {
            if let Body::Finding {
                about: FindingKind::Reference | FindingKind::Tip, files, ..
            } = &entry.body
            {
                own_files.extend(files.iter().cloned());
            }
            digest.take(entry);
        }
        (digest.references, digest.data) =
            digest.data.into_iter().partition(|datum| own_files.contains(&datum.file));
        digest
    }

    fn take(&mut self, Entry { run, at, body, .. }: Entry) {
        let remark = Remark { at, text: body.to_string() };
        match body {
            Body::Intent { action, inserted_by, .. } => {
                self.settings = None;
                if let Some(cause) = inserted_by {
                    *self.insertions.entry(cause).or_default() += 1;
                }
                if action.kind().reshapes_the_tip() {
                    (self.attempts, self.tip) = (self.attempts + 1, None);
                }
            }
            Body::Outcome { outcome: Outcome::Refused, detail: reason, .. }
            | Body::Refusal { reason, .. } => self.refusals.push(reason),
            Body::Outcome { action, outcome, read_back: settings, file, .. } => {
                self.settings = settings.map(|settings| (at, settings));
                let suspicion =
                    (outcome != Outcome::Confirmed).then(|| format!("It is {outcome}."));
                self.trouble.extend(suspicion.is_some().then_some(remark));
                self.data.extend(file.map(|file| Datum {
                    run,
                    at,
                    action,
                    settings,
                    file,
                    suspicion,
                }));
            }
            Body::Reading { settings, .. } => self.settings = Some((at, settings)),
            Body::Incident { incident, step, .. } => {
                let meant = ["pulse", "poke"].iter().any(|name| step.starts_with(name));
                self.tip.take_if(|_| incident != IncidentKind::Overload);
                if !(meant && incident == IncidentKind::TipChange) {
                    self.trouble.push(remark);
                }
            }
            Body::Notice { text } if text.starts_with(safety::WATCH_FIRED) => {
                self.refusals.push(text);
            }
            Body::Notice { .. } => self.trouble.push(remark),
            Body::Log { .. } | Body::Declaration { .. } => self.logs.push(remark),
            Body::Finding { about, text, files } => match about {
                FindingKind::Result => self.results.push(remark),
                FindingKind::Reference => {}
                FindingKind::Tip => self.tip = Some(remark),
                FindingKind::Suspect => self.suspect(&files, &text),
                FindingKind::Skipped => self.skipped.push(remark),
                FindingKind::Alert => self.trouble.push(remark),
                FindingKind::Parking => self.parking = Some(remark),
            },
            _ => {}
        }
    }

    /// The files are among the newest.
    fn suspect(&mut self, files: &[String], why: &str) {
        for file in files {
            if let Some(datum) = self.data.iter_mut().rfind(|datum| datum.file == *file) {
                datum.suspicion = Some(why.to_owned());
            }
        }
    }

    /// What rules and protection added, refused or set off.
    pub fn interventions(&self) -> Vec<String> {
        self.additions().chain(self.refusals.iter().cloned()).collect()
    }

    fn additions(&self) -> impl Iterator<Item = String> {
        let added = |(cause, count): (&String, &usize)| {
            format!("{} added by {cause}", counted(*count, "step", "steps"))
        };
        self.insertions.iter().map(added)
    }

    pub fn suspects(&self) -> impl Iterator<Item = &Datum> {
        self.data.iter().filter(|datum| datum.suspicion.is_some())
    }

    /// `3 images and 1 spectrum`, of those that are not suspect.
    fn harvest(&self) -> String {
        let sound = self.data.iter().filter(|datum| datum.suspicion.is_none());
        let (images, spectra): (Vec<&Datum>, Vec<&Datum>) =
            sound.partition(|it| it.action == Action::Scan);
        let images = counted(images.len(), "image", "images");
        format!("{images} and {}", counted(spectra.len(), "spectrum", "spectra"))
    }

    /// The lines of a run's reply. They do not grow with the run.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if !self.data.is_empty() {
            lines.push(match self.suspects().count() {
                0 => format!("Saved {}.", self.harvest()),
                suspects => format!("Saved {}; {suspects} more flagged suspect.", self.harvest()),
            });
        }
        let newest = |remarks: &[Remark]| {
            let shown = &remarks[remarks.len().saturating_sub(MOST_RESULTS_IN_A_REPLY)..];
            shown.iter().map(|remark| remark.text.clone()).collect::<Vec<_>>()
        };
        lines.extend(newest(&self.results));
        lines.extend(self.tip.iter().map(|tip| tip.text.clone()));
        lines.extend(self.additions());
        lines.extend(newest(&self.skipped));
        lines
    }
}

pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
