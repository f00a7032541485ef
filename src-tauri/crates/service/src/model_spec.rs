//! Which language model the operator chose.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use models::Model;
use models::compatible::Compatible;
use models::embedded::Embedded;

use crate::errors::usage;

const API_KEY: &str = "TIPWRIGHT_API_KEY";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ModelSpec {
    #[default]
    Local,
    None,
    Compatible {
        model: String,
        base_url: String,
    },
}

impl ModelSpec {
    /// Does no work yet: that waits until the model is needed.
    pub(crate) fn open(&self) -> Result<Option<Arc<dyn Model>>, api::Error> {
        let model: Option<Arc<dyn Model>> = match self {
            ModelSpec::Local => Some(Arc::new(Embedded::new())),
            ModelSpec::None => None,
            ModelSpec::Compatible { model, base_url } => {
                let key = std::env::var(API_KEY).ok();
                Some(Arc::new(Compatible::new(model, base_url, key).map_err(usage)?))
            }
        };
        Ok(model)
    }

    /// Conversation leaves this process.
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self, Self::Compatible { .. })
    }

    /// Without the address, which may hold a secret.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Local => "local",
            Self::None => "none",
            Self::Compatible { model, .. } => model,
        }
    }
}

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let remote = spec.strip_prefix("compatible:").and_then(|rest| {
            let (model, base_url) = rest.split_at(rest.find("@http")?);
            Some(Self::Compatible { model: model.into(), base_url: base_url[1..].into() })
        });
        match spec {
            "local" => Ok(Self::Local),
            "none" => Ok(Self::None),
            _ => remote.ok_or("expected local, none or compatible:MODEL@BASE_URL".into()),
        }
    }
}

impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::None => f.write_str("none"),
            Self::Compatible { model, base_url } => write!(f, "compatible:{model}@{base_url}"),
        }
    }
}
