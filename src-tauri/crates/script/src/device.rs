//! Rules about the devices beside the microscope.
//!
//! Their units are not among those that [`crate::spelling`] knows, so prose such as "5 k" reads as
//! no quantity.

use std::fmt;

use spm::device::{Amount, Level, Span};

use crate::Comparison;

/// A name that begins with one of these needs no `device` before it in a rule. Any other does, so
/// that "limit voltage < 2 V" stays a sentence about the bias.
const PLAIN_NAMES: [&str; 2] = ["temperature", "pressure"];

#[derive(Clone, Debug, PartialEq)]
pub struct DeviceBound {
    /// Of a reading in a watch, and of a setting in a limit.
    pub name: String,
    /// Written between bars: the sign is ignored.
    pub magnitude: bool,
    pub comparison: Comparison,
    pub level: Level,
}

impl DeviceBound {
    /// `None` if the two cannot be compared.
    pub fn holds_for_reading(&self, reading: &Amount) -> Option<bool> {
        let Level::Amount(threshold) = &self.level else { return None };
        Some(self.holds(reading.value_in(&threshold.unit)?, threshold.value))
    }

    /// `None` if the bound or the level does not fit the setting.
    pub fn holds_for_setting(&self, level: &Level, span: &Span) -> Option<bool> {
        Some(self.holds(span.position(level)?, span.position(&self.level)?))
    }

    fn holds(&self, value: f64, threshold: f64) -> bool {
        self.comparison.holds(if self.magnitude { value.abs() } else { value }, threshold)
    }

    pub(crate) fn words(&self, verb: &str) -> String {
        let sign = if self.magnitude { " in magnitude" } else { "" };
        format!("`{}` {verb}{} {}{sign}", self.name, self.comparison.words(), self.level)
    }
}

pub(crate) fn is_plain(name: &str) -> bool {
    let own = name.rsplit('.').next().unwrap_or(name);
    PLAIN_NAMES.iter().any(|plain| own.starts_with(plain))
}

impl fmt::Display for DeviceBound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, magnitude, comparison, level } = self;
        let keyword = if is_plain(name) && !magnitude { "" } else { "device " };
        let bar = if *magnitude { "|" } else { "" };
        write!(f, "{keyword}{bar}{name}{bar} {comparison} {level}")
    }
}

#[cfg(test)]
mod tests {
    use crate::{Problem, Rule, Script, prose};

    #[test]
    fn rules_and_steps_about_devices_print_as_they_parse() {
        for rule in [
            "watch temperature > 6 K then withdraw",
            "watch chamber.pressure-2 >= 1e-9 mbar then alert",
            "watch device helium < 20 % then stop",
            "watch device |field| > 0.5 T then withdraw",
            "limit temperature <= 300 mK",
            "limit device cryostat.heater <= medium",
        ] {
            assert_eq!(rule.parse::<Rule>().unwrap().to_string(), rule);
        }
        let typed: Script = "Device Temperature=4,5K; device heater = low".parse().unwrap();
        assert_eq!(typed.to_string(), "device temperature = 4.5 K; device heater = low");
    }

    #[test]
    fn a_number_without_a_unit_is_a_question() {
        let rule = "watch temperature > 6 then withdraw".parse::<Rule>().unwrap_err();
        let step = "device temperature = 6".parse::<Script>().unwrap_err();
        assert_eq!((rule.problem, step.problem), (Problem::BareNumber, Problem::BareNumber));
    }

    #[test]
    fn sentences_stay_sentences() {
        for text in ["limit voltage < 2 V", "watch curent > 5 nA then stop", "device is broken"] {
            assert!(text.parse::<Rule>().is_err() && text.parse::<Script>().is_err(), "{text}");
        }
        assert!("watch temperature > high then stop".parse::<Rule>().is_err());
        assert!("device heater = low,RANGE 2,3".parse::<Script>().is_err());
        assert_eq!(prose::quantities("5 k points at 4 K and 1e-9 mbar"), []);
    }
}
