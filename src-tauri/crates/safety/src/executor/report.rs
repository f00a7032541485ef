//! What a plan did, in words that code chose.

use record::{Outcome, Status};
use spm::{Action, Settings, State};

use crate::gate::Step;

/// Of a longer plan only the ends are listed; the journal has every step.
const MOST_STEP_LINES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub status: Status,
    pub text: String,
}

impl Report {
    pub fn new(status: Status, text: impl std::fmt::Display) -> Self {
        Self { status, text: text.to_string() }
    }
}

#[derive(Default)]
pub struct Lines {
    steps: Vec<String>,
    /// Each cause of inserted steps, with how many it inserted.
    causes: Vec<(String, u32)>,
    remarks: Vec<String>,
}

impl Lines {
    /// Steps that were inserted are only counted.
    pub fn step(&mut self, step: &Step, line: String) {
        let Some(cause) = &step.inserted_by else { return self.steps.push(line) };
        match self.causes.iter_mut().find(|(known, _)| known == cause) {
            Some((_, count)) => *count += 1,
            None => self.causes.push((cause.clone(), 1)),
        }
    }

    pub fn outcome(&mut self, step: &Step, outcome: Outcome, line: String) {
        if outcome == Outcome::Confirmed { self.step(step, line) } else { self.steps.push(line) }
    }

    pub fn say(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    pub fn extend(&mut self, remark: Option<String>) {
        self.remarks.extend(remark);
    }

    pub fn report(mut self, status: Status, now: Option<Settings>, undo: &[Action]) -> Report {
        let (count, half) = (self.steps.len(), MOST_STEP_LINES / 2);
        if count > MOST_STEP_LINES + 1 {
            let hidden = format!("… {} more steps …", count - MOST_STEP_LINES);
            self.steps.splice(half..count - half, [hidden]);
        }
        let mut lines = self.steps;
        lines.extend(self.causes.iter().map(|(cause, count)| {
            format!("{count} step{} added by {cause}", if *count == 1 { "" } else { "s" })
        }));
        lines.extend(self.remarks);
        lines.push(
            now.map_or("The instrument's state is unknown.".into(), |now| format!("Now {now}.")),
        );
        lines.extend(crate::recovery::script(undo).map(|script| {
            format!("A temporary value may still be in force. `{script}` takes it back.")
        }));
        Report { status, text: lines.join("\n") }
    }
}

pub fn reading(state: &State) -> String {
    let spm::Readings { bias, current, z, feedback, tip, safe_tip, .. } = state.readings;
    let (setpoint, tuning) = (state.readings.regulated_to(), state.tuning);
    let parts = [
        Some(Action::Frame(state.scan).to_string()),
        tuning.gains.map(|gains| Action::Gains(gains).to_string()),
        tuning.channels.map(|channels| Action::Channels(channels.completed(false)).to_string()),
        tuning.lock_in.map(|lock_in| lock_in.to_string()),
        safe_tip.map(|safe_tip| safe_tip.to_string()),
    ];
    let resistance = state.readings.resistance().map(|ohms| format!(", resistance {ohms:.3}"));
    format!(
        "bias {bias}, setpoint {setpoint}, current {current:.3}{}, Z {z:.5}, feedback {feedback}, \
         tip at {tip:.5}; {}",
        resistance.unwrap_or_default(),
        parts.into_iter().flatten().collect::<Vec<_>>().join("; "),
    )
}
