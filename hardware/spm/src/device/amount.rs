//! The values of devices. A profile may bring any unit, so these keep theirs as text.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::prefix_exponent;

const MBAR_PER_TORR: f64 = 1013.25 / 760.0;
/// Each unit that takes a prefix, with the unit that it is compared in and its size there.
const FAMILIES: &[(&str, &str, f64)] = &[
    ("K", "K", 1.0),
    ("bar", "mbar", 1e3),
    ("Pa", "mbar", 1e-2),
    ("Torr", "mbar", MBAR_PER_TORR),
    ("torr", "mbar", MBAR_PER_TORR),
    ("V", "V", 1.0),
    ("A", "A", 1.0),
    ("W", "W", 1.0),
    ("T", "T", 1.0),
    ("Hz", "Hz", 1.0),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Amount {
    pub value: f64,
    /// As it was written, prefix included.
    pub unit: String,
}

impl Amount {
    pub fn new(value: f64, unit: impl Into<String>) -> Self {
        Self { value, unit: unit.into() }
    }

    /// `None` if `unit` measures something else.
    pub fn value_in(&self, unit: &str) -> Option<f64> {
        let ((ours, our_size), (theirs, their_size)) = (family(&self.unit), family(unit));
        (ours == theirs).then(|| self.value * (our_size / their_size))
    }
}

fn family(unit: &str) -> (&str, f64) {
    let known = FAMILIES.iter().find_map(|&(symbol, family, size)| {
        let prefix = unit.strip_suffix(symbol)?;
        let exponent = if prefix.is_empty() { 0 } else { prefix_exponent(prefix.parse().ok()?)? };
        Some((family, size * 10_f64.powi(exponent)))
    });
    known.unwrap_or((unit, 1.0))
}

/// Prints every digit, so that it parses back to the same value.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, unit } = self;
        if *value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
            write!(f, "{value} {unit}")
        } else {
            write!(f, "{value:e} {unit}")
        }
    }
}

/// What a setting is set to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Level {
    Amount(Amount),
    /// One of a few, such as a heater's `low`.
    Choice(String),
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Amount(amount) => amount.fmt(f),
            Self::Choice(choice) => f.write_str(choice),
        }
    }
}

/// The levels that a profile allows for a setting.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Span {
    Between {
        least: f64,
        most: f64,
        unit: String,
    },
    /// Lowest first.
    Choices(Vec<String>),
}

impl Span {
    /// The level as a number that can be compared: in the span's unit, or a choice's place.
    pub fn position(&self, level: &Level) -> Option<f64> {
        match (self, level) {
            (Self::Between { unit, .. }, Level::Amount(amount)) => amount.value_in(unit),
            (Self::Choices(choices), Level::Choice(choice)) => {
                choices.iter().position(|known| known == choice).map(|place| place as f64)
            }
            _ => None,
        }
    }

    /// The position of a level that is allowed, or else the fact that forbids it.
    pub fn admit(&self, level: &Level) -> Result<f64, String> {
        let inside = |position: &f64| match self {
            Self::Between { least, most, .. } => (least..=most).contains(&position),
            Self::Choices(_) => true,
        };
        self.position(level).filter(inside).ok_or_else(|| format!("its profile allows {self}"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Between { least, most, unit } => {
                write!(f, "{} to {}", Amount::new(*least, unit), Amount::new(*most, unit))
            }
            Self::Choices(choices) => f.write_str(&choices.join(", ")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::about_equal;

    #[test]
    fn amounts_convert_within_their_family_alone() {
        let converted = |value, from, to| Amount::new(value, from).value_in(to);
        assert!(about_equal(converted(760.0, "Torr", "mbar").unwrap(), 1013.25));
        assert!(about_equal(converted(1.0, "hPa", "mbar").unwrap(), 1.0));
        assert!(about_equal(converted(300.0, "mK", "K").unwrap(), 0.3));
        assert_eq!(converted(20.0, "%", "%"), Some(20.0));
        assert_eq!(converted(6.0, "K", "mbar"), None);
        assert_eq!(converted(6.0, "k", "K"), None);
    }
}
