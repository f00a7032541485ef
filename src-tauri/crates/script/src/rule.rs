//! Rules: their forms, and how they print.

use std::fmt;

use spm::{ActionKind, Amps, Meters, Point, Quantity, Unit, Volts, VoltsPerSecond, about_equal};

use crate::DeviceBound;
use crate::step::{joined, optional};

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    Limit {
        bound: Bound,
        when: Option<Condition>,
    },
    /// Only a setpoint is inserted and no rule wraps a setpoint, so wraps cannot feed each other.
    Wrap {
        around: ActionKind,
        setpoint: Amps,
        when: Option<Condition>,
    },
    Pace(Pace),
    Require {
        need: Need,
        before: ActionKind,
    },
    Forbid {
        kind: ActionKind,
        region: Option<Region>,
    },
    Budget {
        kind: ActionKind,
        most: u32,
    },
    Watch {
        trigger: Bound,
        response: Response,
        except: Vec<ActionKind>,
    },
    DeviceLimit(DeviceBound),
    DeviceWatch {
        trigger: DeviceBound,
        response: Response,
    },
    Note(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub signal: Signal,
    /// Written between bars: the sign is ignored.
    pub magnitude: bool,
    pub comparison: Comparison,
    /// In the signal's unit without a prefix.
    pub value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    Bias,
    Setpoint,
    Resistance,
    Size,
    Speed,
    /// A pulse's voltage.
    Pulse,
    /// A poke's depth.
    Poke,
    Current,
    Z,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Comparison {
    #[strum(to_string = "<=")]
    AtMost,
    #[strum(to_string = "<")]
    Below,
    #[strum(to_string = ">=")]
    AtLeast,
    #[strum(to_string = ">")]
    Above,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    FeedbackOn,
    /// Held or withdrawn.
    FeedbackOff,
    Bound(Bound),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Step(Volts),
    Rate(VoltsPerSecond),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Need {
    Approval,
    Withdrawn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub radius: Meters,
    pub center: Point,
}

/// Mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Response {
    Alert,
    Stop,
    Withdraw,
}

impl Signal {
    pub fn unit(self) -> Unit {
        match self {
            Self::Bias | Self::Pulse => Unit::Volts,
            Self::Setpoint | Self::Current => Unit::Amps,
            Self::Resistance => Unit::Ohms,
            Self::Size | Self::Poke | Self::Z => Unit::Meters,
            Self::Speed => Unit::MetersPerSecond,
        }
    }

    pub fn can_be_negative(self) -> bool {
        matches!(self, Self::Bias | Self::Pulse | Self::Current | Self::Z)
    }
}

impl Comparison {
    pub fn is_ceiling(self) -> bool {
        matches!(self, Self::AtMost | Self::Below)
    }

    pub(crate) fn holds(self, measure: f64, value: f64) -> bool {
        if about_equal(measure, value) {
            matches!(self, Self::AtMost | Self::AtLeast)
        } else if self.is_ceiling() {
            measure < value
        } else {
            measure > value
        }
    }
}

impl Bound {
    pub fn quantity(&self) -> Quantity {
        Quantity { value: self.value, unit: self.signal.unit() }
    }

    /// The reading as this bound compares it.
    pub fn measure(&self, reading: f64) -> f64 {
        if self.magnitude { reading.abs() } else { reading }
    }

    /// A reading within `f32` rounding of the value counts as equal to it. NaN never holds.
    pub fn holds(&self, reading: f64) -> bool {
        self.comparison.holds(self.measure(reading), self.value)
    }
}

impl Rule {
    /// Every quantity that the rule states. A note's text is not searched.
    pub fn quantities(&self) -> Vec<Quantity> {
        let (own, when) = match *self {
            Self::Limit { bound, when } => (vec![bound.quantity()], when),
            Self::Wrap { setpoint, when, .. } => (vec![setpoint.into()], when),
            Self::Pace(Pace::Step(step)) => (vec![step.into()], None),
            Self::Pace(Pace::Rate(rate)) => (vec![rate.into()], None),
            Self::Forbid { region: Some(Region { radius, center }), .. } => {
                (vec![radius.into(), center.x.into(), center.y.into()], None)
            }
            Self::Watch { trigger, .. } => (vec![trigger.quantity()], None),
            _ => (Vec::new(), None),
        };
        match when {
            Some(Condition::Bound(bound)) => [own, vec![bound.quantity()]].concat(),
            _ => own,
        }
    }

    pub fn is_enforced(&self) -> bool {
        !matches!(self, Self::Note(_))
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit { bound, when } => {
                write!(f, "limit {bound}")?;
                optional(f, "when", when)
            }
            Self::Wrap { around, setpoint, when } => {
                write!(f, "wrap {around} with setpoint {setpoint}")?;
                optional(f, "when", when)
            }
            Self::Pace(Pace::Step(step)) => write!(f, "pace bias <= {step} per step"),
            Self::Pace(Pace::Rate(rate)) => write!(f, "pace bias <= {rate}"),
            Self::Require { need, before } => write!(f, "require {need} before {before}"),
            Self::Forbid { kind, region } => {
                write!(f, "forbid {kind}")?;
                optional(f, "within", region)
            }
            Self::Budget { kind, most } => write!(f, "budget {kind} <= {most} per run"),
            Self::Watch { trigger, response, except } => {
                write!(f, "watch {trigger} then {response}")?;
                optional(f, "except during", &(!except.is_empty()).then(|| joined(except, ", ")))
            }
            Self::DeviceLimit(bound) => write!(f, "limit {bound}"),
            Self::DeviceWatch { trigger, response } => write!(f, "watch {trigger} then {response}"),
            Self::Note(text) => write!(f, "note {text}"),
        }
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bar = if self.magnitude { "|" } else { "" };
        write!(f, "{bar}{}{bar} {} {}", self.signal, self.comparison, self.quantity())
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FeedbackOn => f.write_str("feedback on"),
            Self::FeedbackOff => f.write_str("feedback off"),
            Self::Bound(bound) => write!(f, "{bound}"),
        }
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", self.radius, self.center)
    }
}
