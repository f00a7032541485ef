//! From a script to its steps: loops unrolled, values worked out, and each write checked.

mod insertions;
mod measuring;

use std::collections::BTreeSet;

use record::Subject;
use script::{Change, FrameChange, Need, Rule, Script, Setting, Step as Said};
use spm::{Action, Amps, Meters, PointTiming, ScanSettings, Seconds, Sweep, Volts, ZSweep};

use super::{Gate, InForce, Op, Plan, Refusal, Spent, Step, obey};
use crate::bench::{Bench, Gap};
use crate::fitting;

const MAX_STEPS: usize = 10_000;
const LONGEST_WAIT: Seconds = Seconds(7.0 * 24.0 * 3600.0);
const DEFAULT_POINTS: u32 = 256;
const DEFAULT_PULSE: Seconds = Seconds(0.05);
const MODULATION_ENDS: &str = "protection: a temporary modulation is switched off";
const RETURN: &str = "protection: an open loop is closed again";

pub struct Expansion<'gate> {
    gate: &'gate Gate,
    plan: Plan,
    bench: Bench,
    spent: Spent,
    /// The writes that will take back the temporary values, outermost first.
    temporaries: Vec<Action>,
    /// The bias at which this plan opened the loop.
    opened_at: Option<Volts>,
    held_for: Seconds,
    /// The rules that fit what this plan has declared. They are proposed only once it has run.
    fitting: Vec<(Subject, Rule)>,
}

type Expanded = Result<(), Refusal>;

impl<'gate> Expansion<'gate> {
    pub fn new(gate: &'gate Gate, start: Bench, spent: Spent) -> Self {
        let plan = Plan {
            start,
            steps: Vec::new(),
            acted: BTreeSet::new(),
            approvals: BTreeSet::new(),
            loosens_safe_tip: false,
        };
        Self {
            gate,
            plan,
            bench: start,
            spent,
            temporaries: Vec::new(),
            opened_at: None,
            held_for: Seconds(0.0),
            fitting: Vec::new(),
        }
    }

    pub fn of_script(mut self, script: &Script) -> Result<Plan, Refusal> {
        self.script(script)?;
        Ok(self.plan)
    }

    pub fn of_return(
        mut self,
        writes: &[Action],
        temporaries: Vec<Action>,
    ) -> Result<Plan, Refusal> {
        self.temporaries = temporaries.into_iter().rev().collect();
        for &action in writes {
            match action {
                Action::Bias(bias) => self.ramp(bias, Some(RETURN))?,
                Action::LockIn(_) => self.write(action, Some(MODULATION_ENDS))?,
                _ => self.write(action, Some(RETURN))?,
            }
        }
        Ok(self.plan)
    }

    fn script(&mut self, script: &Script) -> Expanded {
        let mut rest = script.0.as_slice();
        while let [step, tail @ ..] = rest {
            rest = match (step, tail) {
                (Said::Set(first, a), [Said::Set(second, b), tail @ ..])
                    if first != second && self.bench.gap == Gap::Regulated =>
                {
                    let (bias, setpoint) = if *first == Setting::Bias { (a, b) } else { (b, a) };
                    self.retracting_first(*bias, *setpoint)?;
                    tail
                }
                _ => {
                    self.step(step)?;
                    tail
                }
            };
        }
        Ok(())
    }

    /// A falling setpoint retracts the tip, so it goes first; a rising one goes last.
    fn retracting_first(&mut self, bias: Change, setpoint: Change) -> Expanded {
        let mut changes = [(Setting::Bias, bias), (Setting::Setpoint, setpoint)];
        if setpoint.applied_to(self.bench.setpoint.0) < self.bench.setpoint.0 {
            changes.reverse();
        }
        changes.into_iter().try_for_each(|(setting, change)| self.step(&Said::Set(setting, change)))
    }

    fn step(&mut self, step: &Said) -> Expanded {
        match *step {
            Said::Set(setting, change) => {
                self.asked(setting_to(setting, change.applied_to(self.value(setting))))
            }
            Said::Frame(change) => self.asked(Action::Frame(reframed(self.bench.scan, change))),
            Said::Spectrum { from, to, points, placing, acquisition } => {
                let points = points.unwrap_or(DEFAULT_POINTS);
                self.spectrum(Action::Spectrum(Sweep { from, to, points, acquisition }), placing)
            }
            Said::ZSpectrum { from, to, points } => {
                let points = points.unwrap_or(DEFAULT_POINTS);
                self.asked(Action::ZSpectrum(ZSweep { from, to, points }))
            }
            Said::Gain { p, i } => self.gain(p, i),
            Said::WithLockIn { change, ref body } => self.with_lock_in(change, body),
            Said::WithHeight { lift, guard, ref body } => self.with_height(lift, guard, body),
            Said::Do(Action::SafeTip(change)) => self.safe_tip(change),
            Said::Pulse { bias, width } => {
                self.asked(Action::Pulse { bias, width: width.unwrap_or(DEFAULT_PULSE) })
            }
            Said::Do(action) => self.asked(action),
            Said::Wait(time) if time > LONGEST_WAIT => {
                Err(Refusal::because("A wait lasts a week at most."))
            }
            Said::Wait(time) => self.push(Op::Wait(time), None),
            Said::Routine(_) => Err(Refusal::because(
                "A routine cannot stand inside `with`. Put the `with` inside it, or set the value first.",
            )),
            Said::Device(ref write) => {
                self.gate.check_device(write, &self.bench)?;
                self.plan.approvals.extend(self.gate.device_approval(write));
                self.push(Op::Device(write.clone()), None)
            }
            Said::Read => self.push(Op::Read, None),
            Said::Log(ref text) => self.push(Op::Log(text.clone()), None),
            Said::Sample(ref name, gap) => {
                let name = gap.map_or_else(|| name.clone(), |gap| format!("{name} gap {gap}"));
                self.declare(Subject::Sample, name, fitting::for_sample(gap))
            }
            Said::Tip(ref name) => self.declare(Subject::Tip, name.clone(), fitting::for_tip(name)),
            Said::For { setting, ref series, ref body } => series.values().try_for_each(|value| {
                self.asked(setting_to(setting, value))?;
                self.script(body)
            }),
            Said::With { setting, value, ref body } => {
                let back = setting_to(setting, self.value(setting));
                self.temporarily(back, |this| {
                    this.asked(setting_to(setting, value.value))?;
                    this.script(body)?;
                    this.asked(back)
                })
            }
        }
    }

    fn declare(&mut self, subject: Subject, name: String, rules: Vec<Rule>) -> Expanded {
        self.fitting.retain(|(earlier, _)| *earlier != subject);
        self.fitting.extend(rules.iter().map(|rule| (subject, rule.clone())));
        self.push(Op::Declare(subject, name, rules), None)
    }

    fn asked(&mut self, action: Action) -> Expanded {
        self.caused(action, None)
    }

    fn temporarily(&mut self, back: Action, body: impl FnOnce(&mut Self) -> Expanded) -> Expanded {
        self.temporaries.push(back);
        body(self)?;
        self.temporaries.pop();
        Ok(())
    }

    /// Every write of every plan passes through here, and so through [`Gate::check`].
    fn write(&mut self, action: Action, cause: Option<&str>) -> Expanded {
        self.gate.check(action, &self.bench, &self.spent).map_err(|refusal| match cause {
            Some(cause) => {
                Refusal { reason: format!("{refusal} That step comes from {cause}."), ..refusal }
            }
            None => refusal,
        })?;
        let kind = self.bench.kind_of(action);
        let wants_approval = Rule::Require { need: Need::Approval, before: kind };
        for in_force in self.gate.rules.iter().filter(|each| each.rule == wants_approval) {
            let reason = self.credit(in_force);
            self.plan.approvals.insert(reason);
        }
        let unconfirmed = self.gate.unconfirmed.as_ref().filter(|_| action != Action::Withdraw);
        self.plan.approvals.extend(unconfirmed.cloned());
        for (subject, rule) in &self.fitting {
            if *rule == wants_approval
                || obey::check(rule, action, &self.bench, &self.spent).is_err()
            {
                let reason = format!("`{kind}` falls under `{rule}`, which fits the new {subject}");
                self.plan.approvals.insert(reason);
            }
        }
        *self.spent.entry(kind).or_default() += 1;
        if action == Action::FeedbackOff && self.bench.gap == Gap::Regulated {
            self.opened_at = Some(self.bench.bias);
        }
        self.push(Op::Write(action), cause)
    }

    fn push(&mut self, op: Op, cause: Option<&str>) -> Expanded {
        if self.plan.steps.len() == MAX_STEPS {
            return Err(Refusal::because(format!("The plan would have over {MAX_STEPS} steps.")));
        }
        let close_loop = self.opened_at.map(|bias| [Action::Bias(bias), Action::FeedbackOn]);
        let undo = close_loop.into_iter().flatten().chain(self.temporaries.iter().rev().copied());
        let (undo, duration) = (undo.collect(), op.duration(&self.bench));
        if let Op::Write(action) = op {
            self.bench = self.bench.after(action);
        }
        self.opened_at = self.opened_at.filter(|_| self.bench.is_held());
        // At constant height SafeTip stands guard against the drift.
        let sweeps = matches!(op, Op::Write(Action::Spectrum(_) | Action::ZSpectrum(_)));
        let unguarded = (self.bench.is_held() || sweeps) && !self.bench.at_constant_height;
        let held_for = if unguarded { self.held_for + duration } else { Seconds(0.0) };
        let longest = PointTiming::LONGEST_UNASKED_HOLD;
        if held_for > longest {
            let reason = format!("Z would be held for over {longest}, and it drifts");
            self.plan.approvals.insert(reason);
        }
        self.held_for = if self.bench.is_held() { held_for } else { Seconds(0.0) };
        let inserted_by = cause.map(str::to_owned);
        self.plan.steps.push(Step { op, inserted_by, after: self.bench, undo, duration });
        Ok(())
    }

    /// Notes that a rule shaped the plan, and names it.
    fn credit(&mut self, in_force: &InForce) -> String {
        self.plan.acted.extend(in_force.id);
        in_force.to_string()
    }

    fn value(&self, setting: Setting) -> f64 {
        match setting {
            Setting::Bias => self.bench.bias.0,
            Setting::Setpoint => self.bench.setpoint.0,
        }
    }
}

fn setting_to(setting: Setting, value: f64) -> Action {
    match setting {
        Setting::Bias => Action::Bias(Volts(value)),
        Setting::Setpoint => Action::Setpoint(Amps(value)),
    }
}

/// A new size or pixel count makes the frame square, as the script language has it.
fn reframed(mut scan: ScanSettings, change: FrameChange) -> ScanSettings {
    if change.size.is_some() || change.pixels.is_some() {
        let size = scan.frame.size();
        let size = change.size.map_or(size, |change| Meters(change.applied_to(size.0)));
        (scan.frame.width, scan.frame.height) = (size, size);
        scan.pixels = change.pixels.unwrap_or(scan.pixels);
        scan.lines = scan.pixels;
    }
    scan.frame.center = change.center.unwrap_or(scan.frame.center);
    scan.frame.angle = change.angle.unwrap_or(scan.frame.angle);
    scan.speed = change.speed.unwrap_or(scan.speed);
    scan
}
