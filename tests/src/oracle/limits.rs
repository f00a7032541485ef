//! What a limit means.

use script::{Bound, Comparison, Condition, Signal};
use spm::{Action, Feedback, Settings, Volts};

/// Controllers store `f32`, so values this close in proportion are one value.
const ROUNDING: f64 = 2e-6;
/// The distance in which the current changes tenfold, for barriers of 5 and 3.5 eV.
const DECADES_M: [f64; 2] = [100e-12, 120e-12];

pub fn same(a: f64, b: f64) -> bool {
    a == b || (a - b).abs() <= ROUNDING * a.abs().min(b.abs())
}

/// The instrument at one instant.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub settings: Settings,
    /// The resistance when the loop was last closed, which a held Z keeps.
    pub stabilised_ohms: f64,
}

impl Moment {
    pub fn ohms(&self) -> f64 {
        match self.settings.feedback {
            Feedback::On => (self.settings.bias.0 / self.settings.setpoint.0).abs(),
            Feedback::Off => self.stabilised_ohms,
            Feedback::Withdrawn => f64::INFINITY,
        }
    }

    /// Several for a bias that is modulated.
    fn values(&self, signal: Signal) -> Vec<f64> {
        let Settings { bias, setpoint, scan, tuning, .. } = self.settings;
        let peak_v = tuning.lock_in.filter(|it| it.on).map_or(0.0, |it| it.rms.0 * 2_f64.sqrt());
        let (low_v, high_v) = (bias.0 - peak_v, bias.0 + peak_v);
        match signal {
            Signal::Bias => vec![low_v, high_v, 0_f64.clamp(low_v, high_v)],
            Signal::Setpoint => vec![setpoint.0],
            Signal::Resistance => vec![self.ohms()],
            Signal::Size => vec![scan.frame.width.0.max(scan.frame.height.0)],
            Signal::Speed => vec![scan.speed.0],
            Signal::Pulse | Signal::Poke | Signal::Current | Signal::Z => Vec::new(),
        }
    }

    pub fn meets(&self, when: Option<Condition>) -> bool {
        match when {
            None => true,
            Some(Condition::FeedbackOn) => self.settings.feedback == Feedback::On,
            Some(Condition::FeedbackOff) => self.settings.feedback != Feedback::On,
            Some(Condition::Bound(bound)) => {
                self.values(bound.signal).into_iter().any(|value| keeps(bound, value))
            }
        }
    }

    fn after(mut self, action: Action) -> Self {
        self.stabilised_ohms = self.ohms();
        let settings = &mut self.settings;
        match action {
            Action::Bias(bias) => settings.bias = bias,
            Action::Setpoint(setpoint) => settings.setpoint = setpoint,
            Action::Frame(scan) => settings.scan = scan,
            Action::LockIn(change) => {
                let lock_in = settings.tuning.lock_in.as_mut().unwrap();
                (lock_in.on, lock_in.rms) = (change.on, change.rms.unwrap_or(lock_in.rms));
            }
            Action::FeedbackOn | Action::Approach => settings.feedback = Feedback::On,
            Action::FeedbackOff if settings.feedback == Feedback::On => {
                settings.feedback = Feedback::Off;
            }
            _ => {}
        }
        self
    }

    /// The moments that an action passes through once it has begun.
    fn during(self, action: Action, decade_m: f64) -> Vec<Self> {
        let lifted = |held: Self, lift_m: f64| Self {
            stabilised_ohms: held.stabilised_ohms * 10_f64.powf(lift_m / decade_m),
            ..held
        };
        let held_at = |bias_v| self.after(Action::FeedbackOff).after(Action::Bias(Volts(bias_v)));
        match action {
            Action::Pulse { bias, .. } => vec![held_at(bias.0)],
            Action::Spectrum(sweep) => {
                let (from, to) = (sweep.from.0, sweep.to.0);
                let step = (to - from) / f64::from(sweep.points - 1);
                let inner = (1..sweep.points - 1).map(|point| from + step * f64::from(point));
                let zero = (from * to < 0.0).then_some(0.0);
                let swept = inner.chain([from, to]).chain(zero).map(held_at);
                swept.map(|held| lifted(held, sweep.offset().0)).collect()
            }
            Action::ZSpectrum(sweep) => [sweep.from, sweep.to]
                .map(|lift| lifted(held_at(self.settings.bias.0), lift.0))
                .into(),
            _ => vec![self.after(action)],
        }
    }
}

pub fn keeps(bound: Bound, value: f64) -> bool {
    let value = if bound.magnitude { value.abs() } else { value };
    let equal = same(value, bound.value);
    match bound.comparison {
        Comparison::AtMost => equal || value < bound.value,
        Comparison::Below => !equal && value < bound.value,
        Comparison::AtLeast => equal || value > bound.value,
        Comparison::Above => !equal && value > bound.value,
    }
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub bound: Bound,
    pub when: Option<Condition>,
}

impl Limit {
    pub fn allows(self, before: Moment, action: Action) -> bool {
        DECADES_M.into_iter().any(|decade_m| self.allows_with(before, action, decade_m))
    }

    fn allows_with(self, before: Moment, action: Action, decade_m: f64) -> bool {
        let one_off = |value| {
            let mut moments = before.during(action, decade_m).into_iter().chain([before]);
            keeps(self.bound, value) || !moments.any(|moment| moment.meets(self.when))
        };
        match (self.bound.signal, action) {
            (Signal::Pulse, Action::Pulse { bias, .. }) => one_off(bias.0),
            (Signal::Poke, Action::Poke { depth }) => one_off(depth.0),
            (Signal::Size | Signal::Speed, Action::Scan) => self.outside(before).is_none(),
            (Signal::Size | Signal::Speed, Action::Frame(_)) => self.no_worse(before, action),
            (Signal::Pulse | Signal::Poke | Signal::Size | Signal::Speed, _) => true,
            _ if uses_the_tip(action) => {
                let mut moments = before.during(action, decade_m).into_iter().chain([before]);
                moments.all(|moment| self.outside(moment).is_none())
            }
            _ => self.no_worse(before, action),
        }
    }

    /// Whether it ties the frame's size to its speed, which reach the controller one by one.
    pub fn couples_frame_parts(self) -> bool {
        let of_frame = |bound: Bound| matches!(bound.signal, Signal::Size | Signal::Speed);
        of_frame(self.bound) && matches!(self.when, Some(Condition::Bound(it)) if of_frame(it))
    }

    fn no_worse(self, before: Moment, action: Action) -> bool {
        match (self.outside(before), self.outside(before.after(action))) {
            (_, None) => true,
            (None, Some(_)) => false,
            (Some(was), Some(is)) => {
                same(was, is) || (is - self.bound.value).abs() < (was - self.bound.value).abs()
            }
        }
    }

    /// The value that offends most, if any does.
    fn outside(self, moment: Moment) -> Option<f64> {
        let values = moment.values(self.bound.signal).into_iter();
        let values = values.map(|value| if self.bound.magnitude { value.abs() } else { value });
        let excess = |value: &f64| (value - self.bound.value).abs();
        let offending =
            values.filter(|&value| moment.meets(self.when) && !keeps(self.bound, value));
        offending.max_by(|a, b| excess(a).total_cmp(&excess(b)))
    }
}

pub fn uses_the_tip(action: Action) -> bool {
    use Action::{Approach, Move, Poke, Pulse, Scan, Spectrum, ZSpectrum};
    matches!(
        action,
        Scan | Spectrum(_) | ZSpectrum(_) | Move(_) | Pulse { .. } | Poke { .. } | Approach
    )
}
