//! What a limit means.

use script::{Bound, Comparison, Condition, Signal};
use spm::{Action, Feedback, Settings, Volts};

/// Controllers store `f32`, so values this close in proportion are one value.
const ROUNDING: f64 = 2e-6;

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

    fn value(&self, signal: Signal) -> Option<f64> {
        let Settings { bias, setpoint, scan, .. } = self.settings;
        match signal {
            Signal::Bias => Some(bias.0),
            Signal::Setpoint => Some(setpoint.0),
            Signal::Resistance => Some(self.ohms()),
            Signal::Size => Some(scan.frame.width.0.max(scan.frame.height.0)),
            Signal::Speed => Some(scan.speed.0),
            Signal::Pulse | Signal::Poke | Signal::Current | Signal::Z => None,
        }
    }

    pub fn meets(&self, when: Option<Condition>) -> bool {
        match when {
            None => true,
            Some(Condition::FeedbackOn) => self.settings.feedback == Feedback::On,
            Some(Condition::FeedbackOff) => self.settings.feedback != Feedback::On,
            Some(Condition::Bound(bound)) => {
                self.value(bound.signal).is_some_and(|value| keeps(bound, value))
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
            Action::FeedbackOn | Action::Approach => settings.feedback = Feedback::On,
            Action::FeedbackOff if settings.feedback == Feedback::On => {
                settings.feedback = Feedback::Off;
            }
            _ => {}
        }
        self
    }

    /// The moments that an action passes through once it has begun.
    fn during(self, action: Action) -> Vec<Self> {
        let held_at = |bias_v| self.after(Action::FeedbackOff).after(Action::Bias(Volts(bias_v)));
        match action {
            Action::Pulse { bias, .. } => vec![held_at(bias.0)],
            Action::Spectrum(sweep) => {
                let (from, to) = (sweep.from.0, sweep.to.0);
                let step = (to - from) / f64::from(sweep.points - 1);
                let inner = (1..sweep.points - 1).map(|point| from + step * f64::from(point));
                let zero = (from * to < 0.0).then_some(0.0);
                inner.chain([from, to]).chain(zero).map(held_at).collect()
            }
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
        let one_off = |value| {
            let mut moments = before.during(action).into_iter().chain([before]);
            keeps(self.bound, value) || !moments.any(|moment| moment.meets(self.when))
        };
        match (self.bound.signal, action) {
            (Signal::Pulse, Action::Pulse { bias, .. }) => one_off(bias.0),
            (Signal::Poke, Action::Poke { depth }) => one_off(depth.0),
            (Signal::Size | Signal::Speed, Action::Scan) => self.outside(before).is_none(),
            (Signal::Size | Signal::Speed, Action::Frame(_)) => self.no_worse(before, action),
            (Signal::Pulse | Signal::Poke | Signal::Size | Signal::Speed, _) => true,
            _ if uses_the_tip(action) => {
                let mut moments = before.during(action).into_iter().chain([before]);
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

    /// The offending value, if there is one.
    fn outside(self, moment: Moment) -> Option<f64> {
        let value = moment.value(self.bound.signal)?;
        let value = if self.bound.magnitude { value.abs() } else { value };
        (moment.meets(self.when) && !keeps(self.bound, value)).then_some(value)
    }
}

pub fn uses_the_tip(action: Action) -> bool {
    use Action::{Approach, Move, Poke, Pulse, Scan, Spectrum};
    matches!(action, Scan | Spectrum(_) | Move(_) | Pulse { .. } | Poke { .. } | Approach)
}
