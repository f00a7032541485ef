//! `settings.toml` in the data folder: what Tipwright can neither read from the instrument nor guess.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Deserializer};
use spm::{Amps, Quantity, Unit};

use crate::errors::failed;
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
            red_panda: None,
            devices: BTreeMap::new(),
        }
    }
}

impl Settings {
    pub fn load(data_folder: &Path) -> Result<Self, api::Error> {
        let path = data_folder.join("settings.toml");
        let complaint =
            |cause: &dyn ToString| failed(format!("{}: {}", path.display(), cause.to_string()));
        match std::fs::read_to_string(&path) {
            Ok(text) => Self::parse(&text).map_err(|error| complaint(&error)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(complaint(&error)),
        }
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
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
