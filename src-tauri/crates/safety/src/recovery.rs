//! What a run that ended badly left behind, worked out from the journal alone.

use api::Recovery;
use journal::Journal;
use record::{Body, Entry, Outcome, Status};
use spm::{Action, Settings};

struct Leftover {
    offer: Recovery,
    /// The operator stopped it, and was told then what it left.
    stopped: bool,
    loop_open: bool,
}

pub fn recovery(journal: &Journal, instrument: &str) -> Result<Option<Recovery>, journal::Error> {
    Ok(leftover(journal, instrument)?.map(|leftover| leftover.offer))
}

/// The restoring script that other plans wait for, after a run that was cut off.
pub(crate) fn awaited(
    journal: &Journal,
    instrument: &str,
) -> Result<Option<String>, journal::Error> {
    Ok(leftover(journal, instrument)?.filter(|it| !it.stopped).and_then(|it| it.offer.script))
}

/// Whether an earlier run left the loop open. A stop asks this, so it cannot fail.
pub(crate) fn left_open(journal: &Journal, instrument: &str) -> bool {
    matches!(leftover(journal, instrument), Ok(Some(Leftover { loop_open: true, .. })))
}

/// Only the last write to an instrument matters: a later one means that the operator moved on.
fn leftover(journal: &Journal, instrument: &str) -> Result<Option<Leftover>, journal::Error> {
    let Some(Entry { id, run: Some(run), body: Body::Intent { action, mut undo, .. }, .. }) =
        journal.last_entry("intent", instrument)?
    else {
        return Ok(None);
    };
    let status = journal.run(run)?.map_or(Status::Done, |run| run.status);
    let dismissed = journal.value(&dismissal(instrument))? == Some(id.to_string());
    if dismissed || matches!(status, Status::Done | Status::Running) {
        return Ok(None);
    }
    let mut last_outcome = None;
    for entry in journal.entries(run)?.into_iter().filter(|entry| entry.id > id) {
        if let Body::Outcome { action: done, outcome, read_back, .. } = entry.body {
            last_outcome = last_outcome.or((done == action).then_some(outcome));
            if outcome == Outcome::Confirmed {
                taken_back(&mut undo, done);
                // A wrap's last write ends the `with` around it too.
                if read_back.is_some_and(|now| undo.iter().all(|&step| is_in_force(step, &now))) {
                    undo.clear();
                }
            }
        }
    }
    let loop_open = undo.contains(&Action::FeedbackOn);
    if loop_open {
        // Z has drifted unwatched and the gap is unknown, so the loop comes in from afar.
        undo.insert(0, Action::Withdraw);
    }
    let outcome = last_outcome.unwrap_or(Outcome::Unconfirmed);
    let unsettled = status == Status::Interrupted || outcome == Outcome::Unconfirmed;
    let offer = Recovery { run, step: format!("{action}: {outcome}"), script: script(&undo) };
    let stopped = status == Status::Stopped;
    Ok((unsettled || offer.script.is_some()).then_some(Leftover { offer, stopped, loop_open }))
}

fn is_in_force(step: Action, now: &Settings) -> bool {
    match step {
        Action::Bias(bias) => now.bias.about(bias),
        Action::Setpoint(setpoint) => now.setpoint.about(setpoint),
        _ => false,
    }
}

pub fn dismiss_recovery(journal: &Journal, instrument: &str) -> Result<(), journal::Error> {
    match journal.last_entry("intent", instrument)? {
        Some(intent) => journal.set_value(&dismissal(instrument), &intent.id.to_string()),
        None => Ok(()),
    }
}

fn dismissal(instrument: &str) -> String {
    format!("recovery_dismissed {instrument}")
}

/// Drops from `undo` what a confirmed write has made needless.
pub(crate) fn taken_back(undo: &mut Vec<Action>, done: Action) {
    let needless = match done {
        // The order in which it and the others are taken back does not matter.
        Action::LockIn(_) => {
            if let Some(place) = undo.iter().position(|&step| step == done) {
                undo.remove(place);
            }
            0
        }
        // After a withdrawal, closing the loop would bring the tip back in unasked.
        Action::FeedbackOn | Action::Withdraw => {
            undo.iter().position(|&step| step == Action::FeedbackOn).map_or(0, |last| last + 1)
        }
        _ => usize::from(undo.first() == Some(&done) && !undo.contains(&Action::FeedbackOn)),
    };
    undo.drain(..needless);
}

pub(crate) fn script(undo: &[Action]) -> Option<String> {
    let steps: Vec<String> = undo.iter().map(ToString::to_string).collect();
    (!steps.is_empty()).then(|| steps.join("; "))
}
