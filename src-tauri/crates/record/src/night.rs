//! What routines and unattended work keep: bounds, permissions, procedures and spoiled ground.

use std::fmt;

use serde::{Deserialize, Serialize};
use spm::{ActionKind, Amps, Meters, Point, Timestamp, Volts};

use crate::named;

/// The limits within which a routine may choose its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// Withdrawing is always allowed.
    pub actions: Vec<ActionKind>,
    /// The lowest and highest bias to set, work at or sweep to.
    pub bias: (Volts, Volts),
    pub most_setpoint: Amps,
    pub area: Area,
    pub most_pulse: Volts,
    pub most_poke: Meters,
    /// Pulses and pokes together.
    pub attempts: u32,
}

/// A rectangle in the scanner's coordinates.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub low: Point,
    pub high: Point,
}

/// What the operator allows while nobody is there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Permission {
    /// Its attempts are those that are left.
    pub bounds: Bounds,
    pub expires: Timestamp,
    pub parking: Parking,
    /// One that was granted for a simulator never covers a microscope.
    pub simulated: bool,
}

/// How unattended work leaves the tip.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parking {
    Withdrawn,
    Tunnelling { bias: Volts, setpoint: Amps },
}

/// Ground that a pulse or a poke has covered in debris.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spoiled {
    pub center: Point,
    pub radius: Meters,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Procedure {
    pub name: String,
    /// With `$name` where a parameter stands.
    pub script: String,
    /// With their default values.
    pub parameters: Vec<Parameter>,
    pub saved: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// A quantity or a whole number.
    pub value: String,
}

named! {
    pub enum FindingKind {
        /// What a routine was asked to find out.
        Result,
        /// Where the landmark was. Its files are no requested data, nor are a tip check's.
        Reference,
        Tip,
        Suspect,
        Skipped,
        Alert,
        Parking,
    }
}

impl Area {
    /// The square that reaches this far from `center`.
    pub fn around(center: Point, reach: Meters) -> Self {
        Self { low: center, high: center }.widened(reach)
    }

    pub fn widened(self, by: Meters) -> Self {
        let by = Point { x: by, y: by };
        Self { low: self.low - by, high: self.high + by }
    }

    pub fn including(self, Point { x, y }: Point) -> Self {
        let Self { low, high } = self;
        Self {
            low: Point { x: low.x.min(x), y: low.y.min(y) },
            high: Point { x: high.x.max(x), y: high.y.max(y) },
        }
    }

    /// To within what a controller's rounding moves a point by.
    pub fn contains(self, point: Point) -> bool {
        let area = self.widened(Meters(1e-12));
        area.including(point) == area
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { low, high } = self;
        write!(f, "x {:.4} to {:.4}, y {:.4} to {:.4}", low.x, high.x, low.y, high.y)
    }
}

impl Bounds {
    /// A line for each limit.
    pub fn lines(&self) -> Vec<String> {
        let actions: Vec<String> = self.actions.iter().map(ToString::to_string).collect();
        let mut lines = vec![
            format!("actions: {}", actions.join(", ")),
            format!("bias: {} to {}", self.bias.0, self.bias.1),
            format!("setpoint: up to {}", self.most_setpoint),
            format!("area: {}", self.area),
        ];
        let strengths = [
            (ActionKind::Pulse, format!("pulses up to {}", self.most_pulse)),
            (ActionKind::Poke, format!("pokes up to {}", self.most_poke)),
        ];
        let allowed = strengths.into_iter().filter(|(kind, _)| self.actions.contains(kind));
        let allowed: Vec<String> = allowed.map(|(_, words)| words).collect();
        if !allowed.is_empty() {
            lines.push(format!("{}: {} in all", allowed.join(" and "), self.attempts));
        }
        lines
    }
}

impl fmt::Display for Parking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Withdrawn => f.write_str("withdrawn"),
            Self::Tunnelling { bias, setpoint } => write!(f, "tunnelling at {bias}, {setpoint}"),
        }
    }
}
