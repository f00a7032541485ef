//! The gate: it expands a script into the writes that the rules and the physics call for, and
//! checks every one of them. No I/O.

mod devices;
mod expand;
mod measuring;
mod obey;
mod physics;
mod plan;

use std::collections::HashMap;
use std::fmt;

use record::RuleId;
use script::{Bound, Need, Pace, Response, Rule, Script, Signal};
use spm::device::Surroundings;
use spm::{Action, ActionKind, Amps, Capabilities, Feedback, Readings};

pub use self::devices::Sight;
pub use self::measuring::guard;
pub use self::physics::{built_in_rules, built_in_words};
pub use self::plan::{Op, Plan, Step};
use crate::bench::Bench;

#[derive(Clone, Debug)]
pub struct Gate {
    rules: Vec<InForce>,
    /// A stored rule that no longer parses. It might forbid anything, so it forbids everything.
    unreadable: Option<RuleId>,
    capabilities: Capabilities,
    preamp_range: Amps,
    /// What the operator has yet to confirm in person, before anything but a withdrawal is written.
    unconfirmed: Option<String>,
    surroundings: Surroundings,
    /// Of the microscope.
    simulated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct InForce {
    /// `None` for built-in protection.
    pub id: Option<RuleId>,
    pub rule: Rule,
}

impl InForce {
    fn refusal(&self, step: impl fmt::Display, fact: &str) -> Refusal {
        Refusal { rule: self.id, ..Refusal::of(step, format!("{fact} ({self})")) }
    }
}

impl fmt::Display for InForce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id {
            Some(id) => write!(f, "rule {id}: {}", self.rule),
            None => write!(f, "protection: {}", self.rule),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Refusal {
    pub reason: String,
    /// The operator's rule behind it, if one is.
    pub rule: Option<RuleId>,
}

impl Refusal {
    pub fn because(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), rule: None }
    }

    pub(crate) fn of(step: impl fmt::Display, fact: impl fmt::Display) -> Self {
        Self::because(format!("`{step}` is refused: {fact}."))
    }
}

/// How often each kind of write has been sent in this run.
pub type Spent = HashMap<ActionKind, u32>;

impl Gate {
    /// A gate with built-in protection alone.
    pub fn new(capabilities: Capabilities, preamp_range: Amps) -> Self {
        Self {
            rules: built_in_rules(preamp_range),
            unreadable: None,
            surroundings: Surroundings::default(),
            simulated: false,
            unconfirmed: None,
            capabilities,
            preamp_range,
        }
    }

    pub fn with_unconfirmed(self, unconfirmed: Option<String>) -> Self {
        Self { unconfirmed, ..self }
    }

    pub fn with_rule(mut self, id: RuleId, text: &str) -> Self {
        match text.parse() {
            // The operator's rules go first, so that a refusal names theirs when both apply.
            Ok(rule) => {
                let place = self.rules.partition_point(|earlier| earlier.id.is_some());
                self.rules.insert(place, InForce { id: Some(id), rule });
            }
            Err(_) => self.unreadable = Some(id),
        }
        self
    }

    /// The only way to a [`Plan`].
    pub fn plan(&self, script: &Script, start: Bench, spent: &Spent) -> Result<Plan, Refusal> {
        expand::Expansion::new(self, start, spent.clone()).of_script(script)
    }

    /// The plan that makes these writes in this order, on the way back from an open loop.
    /// `temporaries` are the values that remain to be taken back afterwards.
    pub fn plan_return(
        &self,
        writes: &[Action],
        start: Bench,
        temporaries: Vec<Action>,
    ) -> Result<Plan, Refusal> {
        expand::Expansion::new(self, start, Spent::new()).of_return(writes, temporaries)
    }

    /// Whether one write may be made from `before`. Nothing can refuse a withdrawal.
    pub fn check(&self, action: Action, before: &Bench, spent: &Spent) -> Result<(), Refusal> {
        if action == Action::Withdraw {
            return Ok(());
        }
        self.check_readable()?;
        self.check_surroundings(action, before.kind_of(action))?;
        let refusal = |fact| Refusal::of(action, fact);
        measuring::check_controller(action.kind(), before).map_err(refusal)?;
        obey_all(&self.rules, action, before, spent)?;
        physics::check(action, before, &self.capabilities, self.preamp_range).map_err(refusal)?;
        measuring::check(action, before, self.preamp_range).map_err(refusal)
    }

    fn check_readable(&self) -> Result<(), Refusal> {
        self.unreadable.map_or(Ok(()), |id| {
            let reason = format!("Rule {id} cannot be read. Remove it and state it again.");
            Err(Refusal { reason, rule: Some(id) })
        })
    }

    /// Approval and a rate are no properties of one write, so [`Self::check`] cannot hold a plan
    /// to a rule of those kinds that came after it.
    pub fn check_new_rules(&self, planned_by: &Self, kind: ActionKind) -> Result<(), Refusal> {
        let shapes = |in_force: &&InForce| match in_force.rule {
            Rule::Require { need: Need::Approval, before } => before == kind,
            Rule::Pace(Pace::Rate(_)) => kind == ActionKind::Bias,
            _ => false,
        };
        match self.rules.iter().filter(shapes).find(|it| !planned_by.rules.contains(it)) {
            Some(new) => {
                Err(Refusal { reason: format!("The plan is older than {new}."), rule: new.id })
            }
            None => Ok(()),
        }
    }

    /// The watch rules whose condition the readings meet, unless excused by what is being done.
    pub fn tripped(&self, readings: &Readings, doing: &[ActionKind]) -> Vec<Trip> {
        let is_away = readings.feedback == Feedback::Withdrawn
            || doing.iter().any(|kind| matches!(kind, ActionKind::Approach | ActionKind::Withdraw));
        let trip = |in_force: &InForce| {
            let Rule::Watch { trigger, response, except } = &in_force.rule else { return None };
            let value = match trigger.signal {
                Signal::Current => readings.current.0,
                Signal::Z => readings.z.0,
                _ => readings.bias.0,
            };
            let excused = doing.iter().any(|kind| except.contains(kind))
                || is_away && says_tip_is_far(trigger, value);
            (trigger.holds(value) && !excused).then(|| {
                let seen = spm::Quantity { value, unit: trigger.signal.unit() };
                let fact = format!("{} is {seen:.3} ({in_force})", trigger.signal);
                Trip { rule: in_force.id, response: *response, fact }
            })
        };
        self.rules.iter().filter_map(trip).collect()
    }
}

/// A high Z or a faint current, which is no news of a tip that is withdrawn or on its way.
fn says_tip_is_far(trigger: &Bound, value: f64) -> bool {
    match trigger.signal {
        Signal::Z => !trigger.comparison.is_ceiling() && trigger.measure(value) == value,
        Signal::Current => trigger.holds(0.0),
        _ => false,
    }
}

fn obey_all<'a>(
    rules: impl IntoIterator<Item = &'a InForce>,
    action: Action,
    before: &Bench,
    spent: &Spent,
) -> Result<(), Refusal> {
    rules.into_iter().try_for_each(|in_force| {
        obey::check(&in_force.rule, action, before, spent)
            .map_err(|fact| in_force.refusal(action, &fact))
    })
}

pub struct Trip {
    pub rule: Option<RuleId>,
    pub response: Response,
    pub fact: String,
}

impl Trip {
    pub fn refusal(&self, action: Action) -> Refusal {
        Refusal { rule: self.rule, ..Refusal::of(action, &self.fact) }
    }
}

/// Whether the action puts the tip to work, where others only change a setting.
pub fn uses_the_tip(kind: ActionKind) -> bool {
    use ActionKind::{Approach, Height, Move, Poke, Pulse, Scan, Spectrum, ZSpectrum};
    matches!(kind, Scan | Spectrum | ZSpectrum | Height | Move | Pulse | Poke | Approach)
}
