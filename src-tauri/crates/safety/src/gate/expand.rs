//! From a script to its steps: loops unrolled, values worked out, wraps, holds and ramps inserted.
//!
//! Insertion goes one way: a wrap holds a zero crossing, which holds a ramp, which holds plain
//! writes. Nothing inserted is expanded again, so any set of rules terminates.

mod measuring;

use std::collections::BTreeSet;

use record::Subject;
use script::{Change, FrameChange, Need, Pace, Rule, Script, Setting, Step as Said};
use spm::{Action, Amps, Meters, PointTiming, ScanSettings, Seconds, Sweep, Volts, ZSweep};

use super::{Gate, InForce, Op, Plan, Refusal, Spent, Step, obey};
use crate::bench::{Bench, Gap};
use crate::fitting;

const MAX_STEPS: usize = 10_000;
const LONGEST_WAIT: Seconds = Seconds(7.0 * 24.0 * 3600.0);
const DEFAULT_POINTS: u32 = 256;
const DEFAULT_PULSE: Seconds = Seconds(0.05);
/// A ramp at a given rate moves this often, but by no less than [`FINEST_RAMP_STEP`].
const RAMP_PERIOD: Seconds = Seconds(0.1);
const FINEST_RAMP_STEP: Volts = Volts(0.005);
/// The current grows far faster than the bias, once that is a few volts.
const MOST_HELD_GROWTH: f64 = 3.0;
const ZERO_CROSSING: &str = "protection: Z is held while the bias crosses zero";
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

    /// One write, inside whatever wraps apply to it.
    fn caused(&mut self, action: Action, reason: Option<&str>) -> Expanded {
        // Tried first, so that a refusal names the step that was asked for and not its ramp.
        self.refuse_by_destination(action)?;
        let Some((low, wrap)) = self.lowest_wrap(action) else {
            return self.unwrapped(action, reason);
        };
        let (back, cause) = (Action::Setpoint(self.bench.setpoint), self.credit(wrap));
        self.temporarily(back, |this| {
            this.write(Action::Setpoint(low), Some(&cause))?;
            this.unwrapped(action, reason)?;
            this.write(back, Some(&cause))
        })
    }

    fn refuse_by_destination(&self, action: Action) -> Expanded {
        let Action::Bias(_) = action else { return Ok(()) };
        let about_bias_alone = |in_force: &&InForce| match in_force.rule {
            Rule::Limit { bound, when: None } => bound.signal == script::Signal::Bias,
            _ => false,
        };
        let rules = self.gate.rules().iter().filter(about_bias_alone);
        super::obey_all(rules, action, &self.bench, &self.spent)
    }

    /// Lowering the setpoint can bring another wrap's condition about, so this goes on until
    /// none wants it lower. Each round is strictly lower, and there are only so many wraps.
    fn lowest_wrap(&self, action: Action) -> Option<(Amps, &'gate InForce)> {
        let lower = |bench: Bench| {
            // Past a zero crossing, the bias may go on from the mirror of where it was.
            let crosses = matches!(action, Action::Bias(bias) if bias.0 * bench.bias.0 < 0.0);
            let mirrored = crosses.then(|| bench.after(Action::Bias(-bench.bias)));
            self.gate.rules().iter().find_map(|in_force| {
                let wants = |bench: Bench| obey::wrap_setpoint(&in_force.rule, action, &bench);
                Some((wants(bench).or_else(|| wants(mirrored?))?, in_force))
            })
        };
        let lower_still = |&(low, _): &(Amps, _)| lower(self.bench.after(Action::Setpoint(low)));
        std::iter::successors(lower(self.bench), lower_still).last()
    }

    fn unwrapped(&mut self, action: Action, reason: Option<&str>) -> Expanded {
        let Action::Bias(bias) = action else { return self.write(action, reason) };
        if self.bench.gap != Gap::Regulated || bias.0 * self.bench.bias.0 >= 0.0 {
            return self.ramp(bias, None);
        }
        // A much larger bias would overload a held junction: cross to the mirror of the present
        // one, and let the loop retract from there.
        let growth = (bias / self.bench.bias).abs();
        let has_room = self.bench.held_at(bias).current() <= self.gate.preamp_range * 0.1;
        let direct = growth <= 1.0 || growth <= MOST_HELD_GROWTH && has_room;
        self.write(Action::FeedbackOff, Some(ZERO_CROSSING))?;
        if direct {
            self.ramp(bias, None)?;
        } else {
            self.ramp(-self.bench.bias, Some(ZERO_CROSSING))?;
        }
        self.write(Action::FeedbackOn, Some(ZERO_CROSSING))?;
        if direct { Ok(()) } else { self.ramp(bias, None) }
    }

    /// Goes to `target` in equal steps that satisfy every pace rule.
    fn ramp(&mut self, target: Volts, cause: Option<&str>) -> Expanded {
        let (start, span) = (self.bench.bias, target - self.bench.bias);
        let paces = self.gate.rules().iter().filter_map(|in_force| match in_force.rule {
            Rule::Pace(pace) if !target.about(start) => Some((pace, in_force)),
            _ => None,
        });
        let stride = |pace| match pace {
            Pace::Step(step) => step,
            Pace::Rate(rate) => Volts(rate.0 * RAMP_PERIOD.0).max(FINEST_RAMP_STEP),
        };
        let finest = least(paces.clone().map(|(pace, rule)| (stride(pace).0, rule)));
        let slowest = least(paces.filter_map(|(pace, rule)| match pace {
            Pace::Rate(rate) => Some((rate.0, rule)),
            Pace::Step(_) => None,
        }));
        let rounding = (start.abs() + target.abs()) * 5e-7;
        let count =
            finest.map_or(1.0, |(stride_v, _)| ((span.abs() - rounding).0 / stride_v).ceil());
        for n in 1..=count.max(1.0) as u64 {
            if let Some((rate_v_per_s, rule)) = slowest {
                let cause = self.credit(rule);
                self.push(Op::Wait(Seconds(span.abs().0 / count / rate_v_per_s)), Some(&cause))?;
            }
            match finest.filter(|_| (n as f64) < count) {
                Some((_, rule)) => {
                    let so_far = Change::Up((span * (n as f64 / count)).into());
                    let cause = self.credit(rule);
                    self.write(Action::Bias(Volts(so_far.applied_to(start.0))), Some(&cause))?;
                }
                None => self.write(Action::Bias(target), cause)?,
            }
        }
        Ok(())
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
        for in_force in self.gate.rules().iter().filter(|each| each.rule == wants_approval) {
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
        let (undo, duration) = (undo.collect(), duration(&op, &self.bench));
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

fn least<T>(options: impl Iterator<Item = (f64, T)>) -> Option<(f64, T)> {
    options.min_by(|a, b| a.0.total_cmp(&b.0))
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

/// Exact for scans and waits. Sweeps go by the timing of their points, and the rest is typical.
fn duration(op: &Op, before: &Bench) -> Seconds {
    match *op {
        Op::Wait(time) | Op::Write(Action::Pulse { width: time, .. }) => time,
        Op::Write(Action::Scan) => before.scan.duration(),
        Op::Write(Action::Move(target)) => before.tip.travel_to(target) / before.scan.speed,
        Op::Write(Action::Spectrum(sweep)) => {
            let stored = before.stored.spectrum.unwrap_or(PointTiming::TYPICAL);
            let points = f64::from(sweep.points) * f64::from(sweep.sweeps());
            stored.changed(sweep.acquisition).time_for(points)
        }
        Op::Write(Action::ZSpectrum(sweep)) => {
            before.stored.z_spectrum.unwrap_or(PointTiming::TYPICAL).time_for(sweep.points.into())
        }
        Op::Write(Action::Approach) => Seconds(60.0),
        Op::Write(_) => Seconds(0.1),
        Op::Device(_) => Seconds(0.5),
        Op::Read | Op::Log(_) | Op::Declare(..) => Seconds(0.0),
    }
}
