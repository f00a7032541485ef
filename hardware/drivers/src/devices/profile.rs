//! A device's description, as read from TOML. Nothing but a profile's own text and a number
//! within its bounds is ever sent to a device.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::str::FromStr;

use serde::Deserialize;
use spm::device::{NAME_ADVICE, Span, is_name, is_unit_char};

use crate::serial::LineSettings;

/// Each with its name.
pub const SHIPPED_PROFILES: &[(&str, &str)] = &[
    ("lakeshore-336", include_str!("../../profiles/lakeshore-336.toml")),
    ("pfeiffer-tpg", include_str!("../../profiles/pfeiffer-tpg.toml")),
];
/// Where a setting's command takes its number.
pub const SLOT: &str = "{}";
const MOST_ITEMS: usize = 32;
const LONGEST_MS: u64 = 60_000;

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    #[error("{place}: {problem}")]
    Value { place: String, problem: String },
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub title: String,
    #[serde(default)]
    pub(super) serial: LineSettings,
    #[serde(default)]
    pub(super) exchange: Exchange,
    pub(super) identity: Identity,
    #[serde(default, rename = "reading")]
    pub(super) readings: Vec<Reading>,
    #[serde(default, rename = "setting")]
    pub(super) settings: Vec<Setting>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Exchange {
    pub style: Style,
    pub send_end: String,
    pub reply_end: String,
    /// Between the fields of a reply.
    pub separator: char,
    pub timeout_ms: u64,
    /// The quiet that the device needs between two exchanges.
    pub gap_ms: u64,
    /// The pause between two rounds of readings.
    pub poll_ms: u64,
    /// Sent before the identity is known, and their replies thrown away.
    pub on_open: Vec<String>,
    pub errors: Option<Errors>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// A query is answered by one line, and a command by nothing.
    Plain,
    /// Each message is answered by ACK or NAK, and a query's line is then fetched with ENQ.
    AckEnq,
}

/// A status that tells whether a command was taken. Reading it must clear it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Errors {
    pub query: String,
    pub mask: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Identity {
    pub query: String,
    pub starts_with: String,
}

/// Names, and the numbers that the device has for them.
pub type Codes = BTreeMap<String, i32>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    pub name: String,
    pub query: String,
    #[serde(default = "first")]
    pub field: NonZeroUsize,
    pub unit: Option<String>,
    /// For a unit that is chosen on the device's panel.
    pub units: Option<Units>,
    #[serde(default, rename = "check")]
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Units {
    pub query: String,
    pub codes: Codes,
}

/// A condition without which a reading is void, or a setting is not sent.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// A reading's check may leave it out, to look at another field of the reading's own reply.
    pub query: Option<String>,
    #[serde(default = "first")]
    pub field: NonZeroUsize,
    pub is: Vec<i32>,
    /// The codes for a reading that is over or under the device's range.
    #[serde(default)]
    pub above: Vec<i32>,
    #[serde(default)]
    pub below: Vec<i32>,
    pub otherwise: String,
    #[serde(default)]
    pub codes: Codes,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub name: String,
    pub command: String,
    pub read_back: Option<String>,
    /// Of the read-back's reply.
    #[serde(default = "first")]
    pub field: NonZeroUsize,
    unit: Option<String>,
    least: Option<f64>,
    most: Option<f64>,
    #[serde(default)]
    pub decimals: Option<u8>,
    #[serde(default)]
    pub tolerance: f64,
    #[serde(default)]
    choices: Codes,
    #[serde(default, rename = "check")]
    pub checks: Vec<Check>,
}

fn first() -> NonZeroUsize {
    NonZeroUsize::MIN
}

impl Default for Exchange {
    fn default() -> Self {
        Self {
            style: Style::Plain,
            send_end: "\n".into(),
            reply_end: "\n".into(),
            separator: ',',
            timeout_ms: 2000,
            gap_ms: 0,
            poll_ms: 1000,
            on_open: Vec::new(),
            errors: None,
        }
    }
}

impl Setting {
    /// Each choice with its code, lowest first.
    pub fn choices(&self) -> Vec<(&String, i32)> {
        let mut choices: Vec<_> = self.choices.iter().map(|(name, &code)| (name, code)).collect();
        choices.sort_by_key(|&(_, code)| code);
        choices
    }

    pub fn span(&self) -> Span {
        match (&self.unit, self.least, self.most) {
            (Some(unit), Some(least), Some(most)) => {
                Span::Between { least, most, unit: unit.clone() }
            }
            _ => Span::Choices(self.choices().into_iter().map(|(name, _)| name.clone()).collect()),
        }
    }

    fn verify(&self) -> Verdict {
        insist(is_name(&self.name), NAME_ADVICE)?;
        insist(self.command.matches(SLOT).count() == 1, "`command` needs one {} for the value")?;
        insist(self.checks.iter().all(|check| check.query.is_some()), "a check needs a `query`")?;
        insist(self.tolerance >= 0.0, "`tolerance` cannot be negative")?;
        match (&self.unit, self.least, self.most, self.choices.is_empty()) {
            (Some(unit), Some(least), Some(most), true) => {
                verify_unit(unit)?;
                let ordered = least < most && (most - least).is_finite();
                insist(ordered, "`least` and `most` must be finite, and `least` the lower")?;
            }
            (None, None, None, false) => {
                insist(self.choices.keys().all(|choice| is_name(choice)), NAME_ADVICE)?;
                let codes: BTreeSet<_> = self.choices.values().collect();
                insist(codes.len() == self.choices.len(), "two choices have the same code")?;
            }
            _ => return Err("give either `unit`, `least` and `most`, or `choices`"),
        }
        verify_messages(queries(&self.checks).chain([&self.command]).chain(&self.read_back))
    }
}

impl Reading {
    fn verify(&self) -> Verdict {
        insist(is_name(&self.name), NAME_ADVICE)?;
        match (&self.unit, &self.units) {
            (Some(unit), None) => verify_unit(unit)?,
            (None, Some(units)) => units.codes.keys().try_for_each(|unit| verify_unit(unit))?,
            _ => return Err("give either `unit` or `units`"),
        }
        let of_unit = self.units.iter().map(|units| &units.query);
        verify_messages(queries(&self.checks).chain([&self.query]).chain(of_unit))
    }
}

impl Exchange {
    fn verify(&self) -> Verdict {
        insist(!self.reply_end.is_empty(), "`reply_end` cannot be empty")?;
        let times = [self.timeout_ms, self.poll_ms];
        let in_range = times.iter().all(|ms| (10..=LONGEST_MS).contains(ms));
        insist(in_range, "`timeout_ms` and `poll_ms` are 10 to 60000")?;
        insist(self.gap_ms <= 1000, "`gap_ms` is 1000 at most")?;
        let of_errors = self.errors.iter().map(|errors| &errors.query);
        verify_messages(self.on_open.iter().filter(|text| !text.is_empty()).chain(of_errors))
    }
}

impl Identity {
    fn verify(&self) -> Verdict {
        // It is also what tells the identity apart from a late reply to something else.
        let telling = !self.starts_with.is_empty() && self.starts_with.parse::<f64>().is_err();
        insist(telling, "`starts_with` must be more than a number")?;
        verify_messages([&self.query])
    }
}

impl FromStr for Profile {
    type Err = ProfileError;

    fn from_str(text: &str) -> Result<Self, ProfileError> {
        let profile: Self = toml::from_str(text)?;
        let at = |place: &str, verdict: Verdict| {
            verdict.map_err(|it| ProfileError::Value { place: place.into(), problem: it.into() })
        };
        at("[serial]", profile.serial.builder("").map(drop))?;
        at("[exchange]", profile.exchange.verify())?;
        at("[identity]", profile.identity.verify())?;
        let count = profile.readings.len() + profile.settings.len();
        let fitting = (1..=MOST_ITEMS).contains(&count);
        at("the profile", insist(fitting, "it needs 1 to 32 of [[reading]] and [[setting]]"))?;
        let readings = profile.readings.iter().map(|it| ("reading", &it.name, it.verify()));
        let settings = profile.settings.iter().map(|it| ("setting", &it.name, it.verify()));
        let mut seen = BTreeSet::new();
        for (noun, name, verdict) in readings.chain(settings) {
            let once = insist(seen.insert((noun, name.clone())), "it is given twice");
            at(&format!("the {noun} {name:?}"), verdict.and(once))?;
        }
        Ok(profile)
    }
}

type Verdict = Result<(), &'static str>;

fn insist(holds: bool, problem: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(problem) }
}

fn queries(checks: &[Check]) -> impl Iterator<Item = &String> {
    checks.iter().filter_map(|check| check.query.as_ref())
}

fn verify_unit(unit: &str) -> Verdict {
    let fits = !unit.is_empty() && unit.chars().all(is_unit_char);
    insist(fits, "a unit is made of letters, `%`, `°` and `/`")
}

fn verify_messages<'a>(messages: impl IntoIterator<Item = &'a String>) -> Verdict {
    let fits = |text: &String| !text.is_empty() && text.chars().all(|c| matches!(c, ' '..='~'));
    insist(messages.into_iter().all(fits), "a query or a command is one line of ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shipped_profiles_read_however_an_editor_saves_them() {
        for (name, text) in SHIPPED_PROFILES {
            let saved = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
            let [clean, saved] = [*text, &saved].map(|text| text.parse::<Profile>().unwrap());
            assert_eq!(format!("{clean:?}"), format!("{saved:?}"), "{name}");
        }
    }

    #[test]
    fn a_bad_profile_is_told_where_and_why() {
        for (right, wrong, complaint) in [
            ("gap_ms", "gap", "unknown field `gap`"),
            ("data_bits = 7", "data_bits = 9", "[serial]: `data_bits` is 5 to 8"),
            ("most = 325\n", "", "the setting \"temperature\": give either"),
            ("most = 325", "most = inf", "must be finite"),
            ("RANGE 1,{}", "RANGE 1", "the setting \"heater\": `command` needs one {}"),
            ("HTR? 1", "HTR? 1\\nRANGE 1,3", "one line of ASCII"),
            ("temperature-b", "temperature", "it is given twice"),
            ("temperature-b", "Input B", "a name starts with"),
            ("field = 2", "field = 0", "nonzero"),
            ("\"LSCI,MODEL336,\"", "\"\"", "[identity]"),
        ] {
            let error = SHIPPED_PROFILES[0].1.replace(right, wrong).parse::<Profile>().unwrap_err();
            assert!(error.to_string().contains(complaint), "{error}");
        }
    }
}
