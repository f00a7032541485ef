//! Spectroscopy: sweeps of the bias and of Z.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Meters, Seconds, Volts};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    pub from: Volts,
    pub to: Volts,
    pub points: u32,
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub acquisition: Acquisition,
}

/// A time that is not named is the controller's. There is one sweep and no offset unless named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Acquisition {
    /// Before each point.
    pub settle: Option<Seconds>,
    pub integrate: Option<Seconds>,
    /// How many are averaged.
    pub sweeps: Option<u32>,
    /// Applied once Z is held. Positive retracts.
    pub offset: Option<Meters>,
}

/// Distances are from where the tip is held. Positive retracts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZSweep {
    pub from: Meters,
    pub to: Meters,
    pub points: u32,
}

impl Sweep {
    pub fn new(from: Volts, to: Volts, points: u32) -> Self {
        Self { from, to, points, acquisition: Acquisition::default() }
    }

    pub fn sweeps(&self) -> u32 {
        self.acquisition.sweeps.unwrap_or(1)
    }

    pub fn offset(&self) -> Meters {
        self.acquisition.offset.unwrap_or_default()
    }
}

/// Each clause that is named, with a space before it.
impl fmt::Display for Acquisition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settle.iter().try_for_each(|time| write!(f, " settle {time}"))?;
        self.integrate.iter().try_for_each(|time| write!(f, " integrate {time}"))?;
        self.sweeps.iter().try_for_each(|count| write!(f, " sweeps {count}"))?;
        self.offset.iter().try_for_each(|offset| write!(f, " offset {offset}"))
    }
}
