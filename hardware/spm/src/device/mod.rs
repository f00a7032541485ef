//! The devices beside the microscope, such as a temperature controller or a pressure gauge.

mod amount;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::amount::{Amount, Level, Span};
use crate::{InstrumentError, Timestamp};

/// Like a microscope's driver, this reports what a device said and never sends a write twice.
#[async_trait::async_trait]
pub trait Devices: Send + Sync {
    /// The latest that is known, without waiting. A reading that has gone stale has no value.
    fn surroundings(&self) -> Surroundings;

    /// Returns once each device has been asked for its readings, whether or not it answered.
    async fn first_readings(&self);

    /// Asks the device what a setting is at. `None` if it has no way to report that.
    async fn level(&self, setting: &str) -> Result<Option<Level>, InstrumentError>;

    async fn set(&self, write: &DeviceWrite) -> Result<Written, InstrumentError>;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceWrite {
    /// Such as `heater`, or with its device's name, `cryostat.heater`.
    pub setting: String,
    pub level: Level,
}

/// What was read before and after a write that was sent.
#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    ReadBack {
        before: Level,
        after: Level,
        /// To within the profile's tolerance.
        as_asked: bool,
    },
    /// The device has no way to report this setting.
    Blind,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings(pub Vec<DeviceState>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DeviceState {
    pub name: String,
    pub profile: String,
    pub address: String,
    /// What it calls itself, once that has matched its profile.
    pub identity: Option<String>,
    /// True only when it proved that it is our simulator.
    pub simulated: bool,
    /// When it was last asked; `None` until then.
    pub polled: Option<Timestamp>,
    /// Why it did not answer then.
    pub problem: Option<String>,
    pub readings: Vec<DeviceReading>,
    pub settings: Vec<DeviceSetting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceReading {
    pub name: String,
    /// Or why it is unknown.
    pub value: Result<Amount, String>,
    /// If it is unknown only for being out of the device's range.
    #[serde(default)]
    pub beyond: Option<Beyond>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Beyond {
    Above,
    Below,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceSetting {
    pub name: String,
    pub span: Span,
}

impl Surroundings {
    pub fn reading(&self, name: &str) -> Result<(&DeviceState, &DeviceReading), String> {
        self.find(name, "reading", |device| &device.readings, |reading| &reading.name)
    }

    pub fn setting(&self, name: &str) -> Result<(&DeviceState, &DeviceSetting), String> {
        self.find(name, "setting", |device| &device.settings, |setting| &setting.name)
    }

    /// One that has never answered may be live.
    pub fn can_set_a_live_device(&self) -> bool {
        self.0.iter().any(|device| !device.simulated && !device.settings.is_empty())
    }

    /// A name stands alone if one device has it, and otherwise after its device's and a point.
    fn find<T>(
        &self,
        wanted: &str,
        noun: &str,
        items: fn(&DeviceState) -> &Vec<T>,
        name_of: fn(&T) -> &String,
    ) -> Result<(&DeviceState, &T), String> {
        let (owner, name) = wanted.split_once('.').map_or((None, wanted), |(a, b)| (Some(a), b));
        let devices = self.0.iter().filter(|device| owner.is_none_or(|it| it == device.name));
        let mut found = devices.filter_map(|device| {
            Some((device, items(device).iter().find(|item| name_of(item) == name)?))
        });
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some((first, _)), Some((second, _))) => Err(format!(
                "`{name}` could be `{}.{name}` or `{}.{name}`",
                first.name, second.name
            )),
            (None, _) => Err(format!("no device has the {noun} `{wanted}`")),
        }
    }

    /// A line for each reading, such as `cryostat.temperature 4.2 K`.
    pub fn lines(&self) -> Vec<String> {
        let line = |device: &DeviceState, DeviceReading { name, value, .. }: &DeviceReading| {
            let value = match value {
                Ok(amount) if device.simulated => format!("{amount} (simulated)"),
                Ok(amount) => amount.to_string(),
                Err(why) => format!("unknown ({why})"),
            };
            format!("{}.{name} {value}", device.name)
        };
        let lines = |device: &DeviceState| match &device.problem {
            Some(problem) if device.readings.iter().all(|reading| reading.value.is_err()) => {
                vec![format!("{} unknown ({problem})", device.name)]
            }
            _ => device.readings.iter().map(|reading| line(device, reading)).collect(),
        };
        self.0.iter().flat_map(lines).collect()
    }
}

/// Reads as the script step that would make this write.
impl fmt::Display for DeviceWrite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "device {} = {}", self.setting, self.level)
    }
}

/// Whether a device, a profile, a reading, a setting or a choice may be called this.
pub fn is_name(text: &str) -> bool {
    text.len() <= 40
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '_'))
}

/// What [`is_name`] wants, for an error message.
pub const NAME_ADVICE: &str =
    "a name starts with a small letter and has at most 40 of a-z, 0-9, `-` and `_`";

pub fn is_unit_char(c: char) -> bool {
    c.is_alphabetic() || "%°/".contains(c)
}
