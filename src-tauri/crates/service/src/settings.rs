//! `settings.toml` in the data folder: what Tipwright can neither read from the instrument nor guess.

mod choices;
pub(crate) mod file;

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Deserializer};
use spm::{Amps, Quantity, Unit};

pub use self::choices::Choices;
use self::file::SettingsFile;
use crate::{ListedDevice, RedPandaSettings};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The current at which the preamplifier clips, which a switch on it sets.
    #[serde(deserialize_with = "current")]
    pub preamp_range: Amps,
    /// The file names the range, which counts as the operator's confirmation of it.
    #[serde(skip)]
    pub is_preamp_range_stated: bool,
    /// Past this much active memory, finished runs are compressed.
    pub budget_tokens: u32,
    /// In a window's service, the ones in use.
    pub window: Choices,
    /// Why these are not the file's. Nothing is connected to meanwhile.
    #[serde(skip)]
    pub damage: Option<String>,
    pub red_panda: Option<RedPandaSettings>,
    /// By name.
    pub devices: BTreeMap<String, ListedDevice>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            preamp_range: Amps(10e-9),
            is_preamp_range_stated: false,
            budget_tokens: 8000,
            window: Choices::default(),
            damage: None,
            red_panda: None,
            devices: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn load(data_folder: &Path) -> Result<Self, api::Error> {
        SettingsFile::of(data_folder).settings()
    }

    pub(crate) fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let is_preamp_range_stated = text.parse::<toml::Table>()?.contains_key("preamp_range");
        Ok(Self { is_preamp_range_stated, ..toml::from_str(text)? })
    }
}

fn current<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Amps, D::Error> {
    match script::prose::quantities(&String::deserialize(deserializer)?)[..] {
        [Quantity { value, unit: Unit::Amps }] if value > 0.0 => Ok(Amps(value)),
        _ => Err(serde::de::Error::custom("expected a current such as \"10 nA\"")),
    }
}
