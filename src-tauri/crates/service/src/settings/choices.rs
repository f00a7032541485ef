//! The `[window]` table of `settings.toml`. No command reads it: one that names no instrument
//! means the simulator, and one that names no model sends nothing anywhere.

use std::str::FromStr;

use serde::{Deserialize, Deserializer};

use crate::{InstrumentSpec, ModelSpec};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Choices {
    #[serde(deserialize_with = "spec")]
    pub instrument: Option<InstrumentSpec>,
    #[serde(deserialize_with = "spec")]
    pub model: Option<ModelSpec>,
}

impl Choices {
    pub(crate) fn usual() -> Self {
        Self { instrument: Some(InstrumentSpec::default()), model: Some(ModelSpec::default()) }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self { instrument: self.instrument.or(other.instrument), model: self.model.or(other.model) }
    }
}

fn spec<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: FromStr<Err = String>,
{
    String::deserialize(deserializer)?.parse().map(Some).map_err(serde::de::Error::custom)
}
