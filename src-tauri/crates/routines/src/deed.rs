//! Reading what became of a plan from its entries.

use record::{Body, Entry, IncidentKind, Outcome};
use spm::{Action, ActionKind, Timestamp};

fn bodies(entries: &[Entry]) -> impl Iterator<Item = &Body> {
    entries.iter().map(|entry| &entry.body)
}

pub fn files(entries: &[Entry]) -> Vec<String> {
    let file = |body: &Body| match body {
        Body::Outcome { file, .. } => file.clone(),
        _ => None,
    };
    bodies(entries).filter_map(file).collect()
}

/// Whether or not it was answered.
pub fn sent_something_irreversible(entries: &[Entry]) -> bool {
    bodies(entries)
        .any(|it| matches!(it, Body::Intent { action, .. } if action.kind().is_irreversible()))
}

/// The executor withdraws when it cannot tell what the instrument is doing.
pub fn withdrew(entries: &[Entry]) -> bool {
    bodies(entries).any(|it| matches!(it, Body::Outcome { action: Action::Withdraw, .. }))
}

/// Of a plan that failed: whether it was more than the link, so that trying again would not help.
pub fn shows_harm(entries: &[Entry]) -> bool {
    bodies(entries).any(|body| match body {
        Body::Incident { incident, .. } => *incident != IncidentKind::TipChange,
        Body::Outcome { outcome: Outcome::Mismatched, .. } => true,
        Body::Outcome { action, outcome: Outcome::Confirmed, file: None, .. } => {
            matches!(action.kind(), ActionKind::Scan | ActionKind::Spectrum | ActionKind::ZSpectrum)
        }
        _ => false,
    })
}

/// From the intent of the last scan to its outcome.
pub fn time_of_scan(entries: &[Entry]) -> Option<(Timestamp, Timestamp)> {
    let is_start = |entry: &Entry| matches!(entry.body, Body::Intent { action: Action::Scan, .. });
    let mut rest = entries[entries.iter().rposition(is_start)?..].iter();
    let began = rest.next()?.at;
    Some((began, rest.find(|entry| matches!(entry.body, Body::Outcome { .. }))?.at))
}
