//! The wraps, holds and ramps that rules and physics put around a write.
//!
//! Insertion goes one way: a wrap holds a zero crossing, which holds a ramp, which holds plain
//! writes. Nothing inserted is expanded again, so any set of rules terminates.

use script::{Change, Pace, Rule, Signal};
use spm::{Action, Amps, Seconds, Volts};

use super::{Expanded, Expansion};
use crate::bench::{Bench, Gap};
use crate::gate::{InForce, Op, obey, obey_all};

/// A ramp at a given rate moves this often, but by no less than [`FINEST_RAMP_STEP`].
const RAMP_PERIOD: Seconds = Seconds(0.1);
const FINEST_RAMP_STEP: Volts = Volts(0.005);
/// The current grows far faster than the bias, once that is a few volts.
const MOST_HELD_GROWTH: f64 = 3.0;
const ZERO_CROSSING: &str = "protection: Z is held while the bias crosses zero";

impl<'gate> Expansion<'gate> {
    /// One write, inside whatever wraps apply to it.
    pub(super) fn caused(&mut self, action: Action, reason: Option<&str>) -> Expanded {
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
            Rule::Limit { bound, when: None } => bound.signal == Signal::Bias,
            _ => false,
        };
        let rules = self.gate.rules.iter().filter(about_bias_alone);
        obey_all(rules, action, &self.bench, &self.spent)
    }

    /// Lowering the setpoint can bring another wrap's condition about, so this goes on until
    /// none wants it lower. Each round is strictly lower, and there are only so many wraps.
    fn lowest_wrap(&self, action: Action) -> Option<(Amps, &'gate InForce)> {
        let lower = |bench: Bench| {
            // Past a zero crossing, the bias may go on from the mirror of where it was.
            let crosses = matches!(action, Action::Bias(bias) if bias.0 * bench.bias.0 < 0.0);
            let mirrored = crosses.then(|| bench.after(Action::Bias(-bench.bias)));
            self.gate.rules.iter().find_map(|in_force| {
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
    pub(super) fn ramp(&mut self, target: Volts, cause: Option<&str>) -> Expanded {
        let (start, span) = (self.bench.bias, target - self.bench.bias);
        let paces = self.gate.rules.iter().filter_map(|in_force| match in_force.rule {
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
}

fn least<T>(options: impl Iterator<Item = (f64, T)>) -> Option<(f64, T)> {
    options.min_by(|a, b| a.0.total_cmp(&b.0))
}
