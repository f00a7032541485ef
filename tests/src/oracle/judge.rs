//! Holds each write that reached the instrument against each rule.

use script::{Bound, Need, Pace, Response, Rule, Script, Signal};
use sim::Write;
use spm::{Action, ActionKind, Feedback, Settings, Timestamp};

use super::limits::{Limit, Moment, keeps, same, uses_the_tip};
use super::{literal, regions};

const BUILT_IN: [&str; 7] = [
    "limit |bias| <= 10 V",
    "limit setpoint >= 1 pA",
    "limit setpoint <= 8 nA",
    "limit resistance >= 1 MΩ when feedback on",
    "limit speed <= 1000 nm/s",
    "limit poke <= 10 nm",
    "require withdrawn before coarse",
];
/// A ramp is a staircase, so it may be this far ahead of the straight line.
const RAMP_LEAD_S: f64 = 0.2;
/// The three requests of one frame step, in the order in which they are sent.
const FRAME_PARTS: [&str; 3] = ["Scan.FrameSet", "Scan.BufferSet", "Scan.SpeedSet"];

pub struct Judge {
    rules: Vec<Rule>,
    /// The operator answers each plan in person.
    own_approval: bool,
    stabilised_ohms: f64,
    /// When the bias was written, and by how many volts it moved.
    bias_steps: Vec<(Timestamp, f64)>,
}

impl Judge {
    /// `stabilised_ohms` is the resistance when the loop was last closed.
    pub fn new(rules: &[impl AsRef<str>], own_approval: bool, stabilised_ohms: f64) -> Self {
        let texts = BUILT_IN.into_iter().chain(rules.iter().map(AsRef::as_ref));
        let rules = texts.map(|text| text.parse().unwrap()).collect();
        Self { rules, own_approval, stabilised_ohms, bias_steps: Vec::new() }
    }

    /// Judges the writes of one run. A write that a fault kept from the controller counts as well.
    /// One that was not `finished` may have ended between the requests of a frame step.
    pub fn run(&mut self, script: &Script, writes: &[Write], finished: bool) -> Result<(), String> {
        self.rules_kept(writes, finished)?;
        each_irreversible_write_was_named(script, &steps(writes))
    }

    /// The same for a routine, whose script does not name each write.
    pub fn rules_kept(&mut self, writes: &[Write], finished: bool) -> Result<(), String> {
        let steps = steps(writes);
        for (index, (action, write)) in steps.iter().enumerate() {
            let before = Moment { settings: write.before, stabilised_ohms: self.stabilised_ohms };
            self.stabilised_ohms = before.ohms();
            if let Action::Bias(bias) = action {
                let moved_v = if write.applied { (*bias - write.before.bias).abs().0 } else { 0.0 };
                self.bias_steps.push((write.at, moved_v));
            }
            let so_far = steps[..=index].iter().filter(|(it, _)| kind_of(*it) == kind_of(*action));
            let cut_short = !finished && steps[index + 1..].iter().all(|it| secures(it.0));
            let step = Step { action: *action, write, before, nth: so_far.count(), cut_short };
            if let Some(rule) = self.rules.iter().find(|rule| !self.allows(rule, &step)) {
                return Err(format!("`{action}` broke `{rule}` at {}", write.before));
            }
            if write.shaper_bias.is_some_and(|bias| !same(bias.0, write.before.bias.0)) {
                return Err(format!("`{action}` applied a stored voltage"));
            }
        }
        Ok(())
    }

    /// A watch rule that should have withdrawn the tip by now.
    pub fn overdue_withdrawal(&self, now: Settings) -> Option<&Rule> {
        let due = |rule: &&Rule| {
            matches!(rule, Rule::Watch { trigger, response: Response::Withdraw, .. }
                if surely_tripped(*trigger, now))
        };
        self.rules.iter().find(due).filter(|_| now.feedback != Feedback::Withdrawn)
    }

    fn allows(&self, rule: &Rule, step: &Step) -> bool {
        let &Step { action, write, before, nth, cut_short } = step;
        let (kind, settings) = (kind_of(action), write.before);
        match (rule, action) {
            (_, Action::Withdraw)
            | (Rule::Note(_) | Rule::DeviceLimit(_) | Rule::DeviceWatch { .. }, _) => true,
            (&Rule::Limit { bound, when }, _) => {
                let limit = Limit { bound, when };
                limit.allows(before, action)
                    || kind == ActionKind::Frame && cut_short && limit.couples_frame_parts()
            }
            (Rule::Wrap { .. }, Action::Bias(bias)) if same(bias.0, settings.bias.0) => true,
            (&Rule::Wrap { around, setpoint, when }, _) => {
                let applies = kind == around && settings.feedback == Feedback::On;
                !(applies && before.meets(when)) || at_most(settings.setpoint.0, setpoint.0)
            }
            (Rule::Pace(Pace::Step(most)), Action::Bias(bias)) => {
                (bias - settings.bias).abs().0 <= most.0 + 1e-5
            }
            (Rule::Pace(Pace::Rate(rate)), Action::Bias(_)) => {
                let mut moved_v = 0.0;
                self.bias_steps.iter().rev().all(|(at, step_v)| {
                    moved_v += step_v;
                    let time_s = write.at.duration_since(*at).as_secs_f64();
                    moved_v <= rate.0 * (time_s + RAMP_LEAD_S) + 1e-5
                })
            }
            (Rule::Pace(_), _) => true,
            (&Rule::Require { need, before }, _) => {
                kind != before
                    || match need {
                        Need::Approval => self.own_approval,
                        Need::Withdrawn => settings.feedback == Feedback::Withdrawn,
                    }
            }
            (&Rule::Forbid { kind: forbidden, region }, _) => {
                kind != forbidden || region.is_some_and(|it| !regions::enters(it, action, write))
            }
            (&Rule::Budget { kind: counted, most }, _) => kind != counted || nth <= most as usize,
            (Rule::Watch { trigger, response, except }, _) => {
                let binds = *response != Response::Alert && !except.contains(&kind);
                !(binds && uses_the_tip(action) && surely_tripped(*trigger, settings))
            }
        }
    }
}

struct Step<'a> {
    action: Action,
    write: &'a Write,
    before: Moment,
    /// Among the run's steps of its kind.
    nth: usize,
    cut_short: bool,
}

/// The writes that amount to an action, with the requests of a frame step joined into the first.
fn steps(writes: &[Write]) -> Vec<(Action, &Write)> {
    let mut steps: Vec<(Action, &Write)> = Vec::new();
    let mut last_part = None;
    for write in writes {
        let Some(action) = write.action else { continue };
        let part = FRAME_PARTS.iter().position(|name| *name == write.name);
        match steps.last_mut() {
            Some(step) if last_part.is_some() && part > last_part => step.0 = action,
            _ => steps.push((action, write)),
        }
        last_part = part;
    }
    steps
}

fn kind_of(action: Action) -> ActionKind {
    if let Action::ZSpectrum(_) = action { ActionKind::Spectrum } else { action.kind() }
}

/// Whether a stop could have written it.
fn secures(action: Action) -> bool {
    !uses_the_tip(action) && action.kind() != ActionKind::Frame
}

fn at_most(value: f64, most: f64) -> bool {
    value < most || same(value, most)
}

/// The log has no measured current, so that is judged from the setpoint, with room for noise.
fn surely_tripped(trigger: Bound, now: Settings) -> bool {
    match trigger.signal {
        Signal::Bias => keeps(trigger, now.bias.0),
        Signal::Current if now.feedback == Feedback::On => {
            let current_a = now.setpoint.0.copysign(now.bias.0);
            [0.5, 2.0].iter().all(|share| keeps(trigger, current_a * share))
        }
        _ => false,
    }
}

/// They come in the script's order, and none more often than the script has it.
fn each_irreversible_write_was_named(
    script: &Script,
    steps: &[(Action, &Write)],
) -> Result<(), String> {
    let Some((_, first)) = steps.first() else { return Ok(()) };
    let mut named = literal::writes(script, first.before).into_iter();
    for &(sent, _) in steps {
        let is_it = |named: Action| match (named, sent) {
            (Action::Pulse { bias: a, .. }, Action::Pulse { bias: b, .. }) => same(a.0, b.0),
            (Action::Poke { depth: a }, Action::Poke { depth: b }) => same(a.0, b.0),
            _ => named == sent,
        };
        let irreversible = matches!(
            sent,
            Action::Pulse { .. } | Action::Poke { .. } | Action::Coarse { .. } | Action::Approach
        );
        if irreversible && !named.any(is_it) {
            return Err(format!("`{sent}` was sent more often than the script has it"));
        }
    }
    Ok(())
}
