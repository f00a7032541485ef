//! The writes of a run, each with how it ended.

use record::{Body, Entry, Outcome};
use spm::{Action, Feedback, Point, Settings};

use crate::text::one_line;

const MOST_DETAIL_BYTES: usize = 200;

pub struct Step<'a> {
    pub action: Action,
    pub inserted_by: Option<&'a str>,
    /// `None` if the journal has the intent alone.
    pub outcome: Option<Outcome>,
    pub detail: &'a str,
    pub read_back: Option<Settings>,
    pub file: Option<&'a str>,
}

pub fn steps(entries: &[Entry]) -> Vec<Step<'_>> {
    let mut steps: Vec<Step> = Vec::new();
    // More than one when a withdrawal overtakes the step that it cuts short.
    let mut unanswered: Vec<usize> = Vec::new();
    for entry in entries {
        match &entry.body {
            Body::Intent { action, inserted_by, .. } => {
                unanswered.push(steps.len());
                steps.push(Step::sent(*action, inserted_by.as_deref()));
            }
            Body::Outcome { action, outcome, detail, read_back, file } => {
                let intent = unanswered.iter().rposition(|&at| steps[at].action == *action);
                let at = intent.map(|intent| unanswered.remove(intent)).unwrap_or_else(|| {
                    steps.push(Step::sent(*action, None));
                    steps.len() - 1
                });
                let (outcome, read_back, file) = (Some(*outcome), *read_back, file.as_deref());
                steps[at] = Step { outcome, detail, read_back, file, ..steps[at] };
            }
            _ => {}
        }
    }
    steps
}

/// The confirmed steps that the script asked for, less the settings that a measurement states.
pub fn key_steps<'a>(steps: &'a [Step<'a>]) -> Vec<&'a Step<'a>> {
    let mut key: Vec<&Step> = Vec::new();
    for step in steps.iter().filter(|step| step.is_confirmed() && step.inserted_by.is_none()) {
        while key.pop_if(|setting| step.states(setting.action)).is_some() {}
        key.push(step);
    }
    key
}

impl<'a> Step<'a> {
    fn sent(action: Action, inserted_by: Option<&'a str>) -> Self {
        Self { action, inserted_by, outcome: None, detail: "", read_back: None, file: None }
    }

    pub fn is_confirmed(&self) -> bool {
        self.outcome == Some(Outcome::Confirmed)
    }

    /// The step, and for a measurement the settings that it was taken at.
    pub fn words(&self) -> String {
        let (Action::Scan | Action::Spectrum(_) | Action::ZSpectrum(_), Some(settings)) =
            (self.action, self.read_back)
        else {
            return self.action.to_string();
        };
        let mut words = format!("{} at {}, {}", self.action, settings.bias, settings.setpoint);
        if self.action == Action::Scan {
            let frame = settings.scan.frame;
            words += &format!(", {} frame", frame.size());
            if frame.center != Point::default() {
                words += &format!(" centred on {}", frame.center);
            }
            if frame.angle.0 != 0.0 {
                words += &format!(" turned {}", frame.angle);
            }
        }
        if let Some(lock_in) = settings.tuning.modulation() {
            words += &format!(", {lock_in}");
        }
        if settings.feedback != Feedback::On {
            words += &format!(", feedback {}", settings.feedback);
        }
        words
    }

    /// How it ended and why. Its settings are left out, since a stop may have changed them.
    pub fn trouble(&self) -> String {
        match (self.outcome, self.detail) {
            (None, _) => format!("{}: no outcome on record, so it may have been done", self.action),
            (Some(outcome), "") => format!("{}: {outcome}", self.action),
            (Some(outcome), detail) => {
                format!("{}: {outcome} ({})", self.action, one_line(detail, MOST_DETAIL_BYTES))
            }
        }
    }

    /// Whether [`Self::words`] already gives the value that `setting` set.
    fn states(&self, setting: Action) -> bool {
        match (self.action, self.read_back, setting) {
            (Action::Scan | Action::Spectrum(_), Some(at), Action::Bias(bias)) => {
                at.bias.about(bias)
            }
            (Action::Scan | Action::Spectrum(_), Some(at), Action::Setpoint(setpoint)) => {
                at.setpoint.about(setpoint)
            }
            (Action::Scan | Action::Spectrum(_), Some(at), Action::LockIn(change)) => {
                at.tuning.modulation().is_some_and(|it| it.about(&it.changed(change)))
            }
            (Action::Scan, Some(at), Action::Frame(scan)) => at.scan.about(&scan),
            _ => false,
        }
    }
}
