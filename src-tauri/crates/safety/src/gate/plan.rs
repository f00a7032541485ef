//! A checked sequence of steps. Its fields are private to the gate, so no other code can make one.

use std::collections::BTreeSet;
use std::fmt;

use record::{PlannedStep, RuleId, Subject};
use script::Rule;
use spm::device::DeviceWrite;
use spm::{Action, ActionKind, Ohms, PointTiming, Seconds};

use crate::bench::{Bench, Gap};

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub(super) start: Bench,
    pub(super) steps: Vec<Step>,
    pub(super) acted: BTreeSet<RuleId>,
    pub(super) approvals: BTreeSet<String>,
    pub(super) loosens_safe_tip: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub op: Op,
    pub inserted_by: Option<String>,
    /// What the bench should be once the step is done.
    pub after: Bench,
    /// Takes back the temporary values that may be in force once the step has begun.
    pub undo: Vec<Action>,
    pub duration: Seconds,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Write(Action),
    Device(DeviceWrite),
    Wait(Seconds),
    Read,
    Log(String),
    /// With the rules that fit it, to be proposed.
    Declare(Subject, String, Vec<Rule>),
}

impl Plan {
    pub fn start(&self) -> &Bench {
        &self.start
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The operator's rules that shaped it.
    pub fn acted(&self) -> Vec<RuleId> {
        self.acted.iter().copied().collect()
    }

    /// The rules that want the operator's own approval of it, in words.
    pub fn approvals(&self) -> impl Iterator<Item = &String> {
        self.approvals.iter()
    }

    /// Each write to the microscope, with its step and the bench before it.
    pub fn writes(&self) -> impl Iterator<Item = (Action, &Step, &Bench)> {
        let benches = std::iter::once(&self.start).chain(self.steps.iter().map(|step| &step.after));
        self.steps.iter().zip(benches).filter_map(|(step, before)| match step.op {
            Op::Write(action) => Some((action, step, before)),
            _ => None,
        })
    }

    /// What each write amounts to.
    pub fn kinds(&self) -> impl Iterator<Item = ActionKind> {
        self.writes().map(|(action, _, before)| before.kind_of(action))
    }

    /// Such writes are not among [`Self::kinds`].
    pub fn sets_a_device(&self) -> bool {
        self.steps.iter().any(|step| matches!(step.op, Op::Device(_)))
    }

    pub fn listing(&self) -> Vec<PlannedStep> {
        let list = |step: &Step| PlannedStep {
            text: step.op.to_string(),
            inserted_by: step.inserted_by.clone(),
        };
        self.steps.iter().map(list).collect()
    }

    pub fn duration(&self) -> Seconds {
        Seconds(self.steps.iter().map(|step| step.duration.0).sum())
    }

    /// The closest junction that a step leads to or works at.
    pub fn lowest_resistance(&self) -> Option<Ohms> {
        let engaged = self.steps.iter().filter(|step| step.after.gap != Gap::Withdrawn);
        let nearest = engaged.map(|step| match step.op {
            Op::Write(sweep @ (Action::Spectrum(_) | Action::ZSpectrum(_))) => {
                step.after.nearest_during(sweep)
            }
            _ => step.after,
        });
        nearest.map(|bench| bench.resistance()).reduce(Ohms::min)
    }

    /// Whether it switches SafeTip off or raises its threshold, other than to end a guard.
    pub fn loosens_safe_tip(&self) -> bool {
        self.loosens_safe_tip
    }

    /// Nothing in it is irreversible, and it leaves the tip regulated or withdrawn.
    pub fn is_routine(&self) -> bool {
        let ends_held = self.steps.last().is_some_and(|step| step.after.is_held());
        !ends_held
            && !self.sets_a_device()
            && !self.loosens_safe_tip
            && !self.kinds().any(ActionKind::is_irreversible)
    }
}

impl Op {
    /// Exact for scans and waits. Sweeps go by the timing of their points, and the rest is typical.
    pub(super) fn duration(&self, before: &Bench) -> Seconds {
        match *self {
            Self::Wait(time) | Self::Write(Action::Pulse { width: time, .. }) => time,
            Self::Write(Action::Scan) => before.scan.duration(),
            Self::Write(Action::Move(target)) => before.tip.travel_to(target) / before.scan.speed,
            Self::Write(Action::Spectrum(sweep)) => {
                let stored = before.stored.spectrum.unwrap_or(PointTiming::TYPICAL);
                let points = f64::from(sweep.points) * f64::from(sweep.sweeps());
                stored.changed(sweep.acquisition).time_for(points)
            }
            Self::Write(Action::ZSpectrum(sweep)) => before
                .stored
                .z_spectrum
                .unwrap_or(PointTiming::TYPICAL)
                .time_for(sweep.points.into()),
            Self::Write(Action::Approach) => Seconds(60.0),
            Self::Write(_) => Seconds(0.1),
            Self::Device(_) => Seconds(0.5),
            Self::Read | Self::Log(_) | Self::Declare(..) => Seconds(0.0),
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Write(action) => write!(f, "{action}"),
            Self::Device(write) => write!(f, "{write}"),
            Self::Wait(time) => write!(f, "wait {time}"),
            Self::Read => f.write_str("read"),
            Self::Log(text) => write!(f, "log {text}"),
            Self::Declare(subject, name, _) => write!(f, "{subject} {name}"),
        }
    }
}
