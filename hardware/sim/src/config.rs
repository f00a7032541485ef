//! What a simulator is made from.

use std::fmt;
use std::str::FromStr;

use spm::{Degrees, MetersPerSecond, Seconds};
use strum::VariantNames;

use crate::{Surface, TipState};

const NM_PER_MINUTE: f64 = 1e-9 / 60.0;
const HOUR_S: f64 = 3600.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Config {
    /// Decides the landscape, the noise, the drift's direction and all luck.
    pub seed: u64,
    pub speed: Speed,
    pub surface: Surface,
    /// At the start.
    pub tip: TipState,
    pub conditions: Conditions,
}

/// What happens with nobody's doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditions {
    /// Steady and sideways. Z drifts by a tenth of it.
    pub drift: MetersPerSecond,
    /// What the coarse motor adds to that, and so an approach. It dies away within the hour.
    pub disturbed_drift: MetersPerSecond,
    /// As after a refill.
    pub starts_disturbed: bool,
    /// The way that the sample drifts, anticlockwise from +x, in place of the seed's choice.
    pub heading: Option<Degrees>,
    /// The share of a move that the scanner adds in each decade of time after it.
    pub creep: f64,
    /// The mean time near the sample until the tip changes by itself.
    pub tip_life: Option<Seconds>,
    /// The mean time between spells of trouble on the link.
    pub link_life: Option<Seconds>,
}

impl Conditions {
    /// No instrument is so kind.
    pub const STILL: Self = Self {
        drift: MetersPerSecond(0.0),
        disturbed_drift: MetersPerSecond(0.0),
        starts_disturbed: false,
        heading: None,
        creep: 0.0,
        tip_life: None,
        link_life: None,
    };
    /// A microscope that has been at 4 K for days.
    pub const SETTLED: Self = Self {
        drift: MetersPerSecond(0.1 * NM_PER_MINUTE / 60.0),
        disturbed_drift: MetersPerSecond(0.1 * NM_PER_MINUTE),
        creep: 0.001,
        ..Self::STILL
    };
    /// A hard night that begins just after a refill.
    pub const NIGHT: Self = Self {
        drift: MetersPerSecond(0.1 * NM_PER_MINUTE),
        disturbed_drift: MetersPerSecond(NM_PER_MINUTE),
        starts_disturbed: true,
        heading: None,
        creep: 0.005,
        tip_life: Some(Seconds(6.0 * HOUR_S)),
        link_life: Some(Seconds(6.0 * HOUR_S)),
    };
    pub const NAMES: &[&str] = &["still", "settled", "night"];
    const NAMED: [Self; 3] = [Self::STILL, Self::SETTLED, Self::NIGHT];
}

impl Default for Conditions {
    fn default() -> Self {
        Self::SETTLED
    }
}

impl FromStr for Conditions {
    type Err = strum::ParseError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let index = Self::NAMES.iter().position(|known| *known == name);
        index.map(|index| Self::NAMED[index]).ok_or(strum::ParseError::VariantNotFound)
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let index = Self::NAMED.iter().position(|named| named == self);
        f.write_str(index.map_or("custom", |index| Self::NAMES[index]))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is no option of the simulator: give a speed above zero or max, a surface ({surfaces}), \
     conditions ({conditions}), a tip ({tips}) or seed=N",
    surfaces = Surface::VARIANTS.join(", "),
    conditions = Conditions::NAMES.join(", "),
    tips = TipState::VARIANTS.join(", ")
)]
pub struct ParseOptionError(String);

impl Config {
    /// Changed by a list such as `max,cu111,night,blunt,seed=3`, in any order.
    pub fn with_options(self, options: &str) -> Result<Self, ParseOptionError> {
        options.split(',').map(str::trim).try_fold(self, |config, option| {
            let seed = option.strip_prefix("seed=").and_then(|seed| seed.parse().ok());
            (seed.map(|seed| Self { seed, ..config }))
                .or_else(|| Some(Self { speed: option.parse().ok()?, ..config }))
                .or_else(|| Some(Self { surface: option.parse().ok()?, ..config }))
                .or_else(|| Some(Self { conditions: option.parse().ok()?, ..config }))
                .or_else(|| Some(Self { tip: option.parse().ok()?, ..config }))
                .ok_or_else(|| ParseOptionError(option.to_owned()))
        })
    }

    /// The list that makes this of `base`; empty if they are the same.
    pub fn options_beyond(&self, base: &Self) -> String {
        let options = |Self { seed, speed, surface, tip, conditions }: &Self| {
            let seed = format!("seed={seed}");
            [speed.to_string(), surface.to_string(), conditions.to_string(), tip.to_string(), seed]
        };
        let changed =
            options(self).into_iter().zip(options(base)).filter(|(own, base)| own != base);
        changed.map(|(own, _)| own).collect::<Vec<_>>().join(",")
    }
}

/// How much faster than the clock scans, sweeps, moves and approaches run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Speed {
    /// A positive factor.
    Times(f64),
    /// As fast as they compute.
    Max,
}

impl Speed {
    pub const REAL_TIME: Self = Self::Times(1.0);

    pub(crate) fn factor(self) -> f64 {
        match self {
            Self::Times(factor) => factor,
            Self::Max => f64::INFINITY,
        }
    }
}

impl Default for Speed {
    fn default() -> Self {
        Self::REAL_TIME
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a speed: give a number above zero, or `max`")]
pub struct ParseSpeedError(String);

impl FromStr for Speed {
    type Err = ParseSpeedError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.parse::<f64>()) {
            ("max", _) => Ok(Self::Max),
            (_, Ok(factor)) if factor > 0.0 && factor.is_finite() => Ok(Self::Times(factor)),
            _ => Err(ParseSpeedError(text.to_owned())),
        }
    }
}

impl fmt::Display for Speed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Times(factor) => factor.fmt(f),
            Self::Max => f.write_str("max"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_in_any_order_and_print_back() {
        let base = Config::default();
        let config = base.with_options("seed=3, blunt,night,si111,max").unwrap();
        assert_eq!((config.surface, config.conditions), (Surface::Silicon, Conditions::NIGHT));
        assert_eq!(config.options_beyond(&base), "max,si111,night,blunt,seed=3");
        assert_eq!(base.options_beyond(&base), "");
        for bad in ["", "gold", "max,", "seed=-1", "0"] {
            assert!(base.with_options(bad).unwrap_err().to_string().contains("au111"), "{bad}");
        }
    }

    #[test]
    fn a_speed_is_a_positive_number_or_max() {
        assert_eq!("max".parse(), Ok(Speed::Max));
        assert_eq!("2.5".parse(), Ok(Speed::Times(2.5)));
        for bad in ["0", "-1", "inf", "NaN", "fast", ""] {
            assert!(bad.parse::<Speed>().is_err(), "{bad}");
        }
    }
}
