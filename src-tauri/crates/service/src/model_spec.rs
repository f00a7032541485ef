//! Which language model the operator chose.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use models::Model;
use models::embedded::Embedded;
use models::gguf::Gguf;
use models::remote::{Protocol, Remote};

use crate::errors::usage;
use crate::provider::Server;

const FORMS: &str = "expected local, none, gguf:PATH, openai:MODEL, anthropic:MODEL, ollama:MODEL \
                     or compatible:MODEL@BASE_URL";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ModelSpec {
    #[default]
    Local,
    None,
    Gguf(PathBuf),
    Remote {
        protocol: Protocol,
        model: String,
        /// In place of the provider's own address.
        base_url: Option<String>,
    },
}

impl ModelSpec {
    /// Does no work yet: that waits until the model is needed.
    pub(crate) fn open(&self) -> Result<Option<Arc<dyn Model>>, api::Error> {
        Ok(match self {
            Self::Local => Some(Arc::new(Embedded::new())),
            Self::None => None,
            Self::Gguf(path) => Some(Arc::new(Gguf::new(path.clone()))),
            Self::Remote { protocol, model, base_url } => {
                let server = Server::new(*protocol, base_url.as_deref())?;
                let base = server.base.clone();
                let remote = Remote::new(*protocol, model, base, Arc::new(move || server.key()));
                Some(Arc::new(remote.map_err(usage)?))
            }
        })
    }

    /// Conversation leaves this process.
    pub(crate) fn is_remote(&self) -> bool {
        matches!(self, Self::Remote { .. })
    }

    /// Without the address, which may hold a secret.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Local => "local",
            Self::None => "none",
            Self::Gguf(path) => path.file_name().and_then(|name| name.to_str()).unwrap_or("gguf"),
            Self::Remote { model, .. } => model,
        }
    }
}

impl FromStr for ModelSpec {
    type Err = String;

    fn from_str(spec: &str) -> Result<Self, String> {
        let (protocol, rest) = match spec.split_once(':') {
            None if spec == "local" => return Ok(Self::Local),
            None if spec == "none" => return Ok(Self::None),
            Some(("gguf", path)) if !path.is_empty() => return Ok(Self::Gguf(path.into())),
            Some((protocol, rest)) => (protocol.parse().map_err(|_| FORMS)?, rest),
            None => return Err(FORMS.into()),
        };
        let (model, base_url) = match rest.find("@http") {
            Some(at) => (&rest[..at], Some(rest[at + 1..].to_owned())),
            // A mistyped address must not send the conversation to the provider's own instead.
            None if protocol == Protocol::Compatible || rest.contains('@') => {
                return Err(format!(
                    "expected {protocol}:MODEL@BASE_URL, with http:// or https://"
                ));
            }
            None => (rest, None),
        };
        if model.trim().is_empty() {
            return Err(format!("the model needs a name after `{protocol}:`"));
        }
        Ok(Self::Remote { protocol, model: model.into(), base_url })
    }
}

impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local | Self::None => f.write_str(self.name()),
            Self::Gguf(path) => write!(f, "gguf:{}", path.display()),
            Self::Remote { protocol, model, base_url } => {
                write!(f, "{protocol}:{model}")?;
                base_url.iter().try_for_each(|url| write!(f, "@{url}"))
            }
        }
    }
}
