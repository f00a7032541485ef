//! Language models: their keys and downloads, and the tools as others call them.

use std::fmt;
use std::path::PathBuf;

use record::TokenUse;
use serde::{Deserialize, Serialize};
use spm::Seconds;

use crate::{ModeChoice, Request};

/// A `server` is `openai`, `anthropic`, `ollama`, an address, or a remote model's whole spec.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProviderRequest {
    /// Adds a message to the run in progress, and is answered once its fate is known: `Done` if a
    /// model has it, [`ProviderResponse::SayNext`], or an error that hands it back to the operator.
    /// "Stop", "withdraw", "pause" and "resume" are obeyed at once, and answered as those requests.
    Tell {
        text: String,
        mode: ModeChoice,
    },

    /// [`ProviderResponse::Key`], like the two after it. No request reads a key back.
    Key {
        server: String,
    },
    /// Keeps the key in the system's keyring, for that server alone.
    SetKey {
        server: String,
        key: Secret,
    },
    RemoveKey {
        server: String,
    },
    /// Puts one fixed question to a model, and nothing from the journal: [`ProviderResponse::Tested`].
    TestModel {
        spec: String,
    },

    /// Gets every model that Tipwright downloads onto this machine: [`ProviderResponse::Carried`].
    DownloadModels,
    /// Gets every model that Tipwright downloads into a folder: [`ProviderResponse::Carried`].
    FetchModels {
        folder: PathBuf,
    },
    /// Copies such a folder to this machine, with no network: [`ProviderResponse::Carried`].
    InstallModels {
        folder: PathBuf,
    },

    /// What another program may call: [`ProviderResponse::Tools`].
    Tools,
    /// [`ProviderResponse::Called`]. The arguments are a JSON object, and never the operator's word.
    CallTool {
        tool: String,
        arguments: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProviderResponse {
    /// The run ended well without reading the message. Send this as the next [`Request::Say`].
    SayNext {
        text: String,
        mode: ModeChoice,
    },
    Key(KeyStatus),
    Tested(ModelTest),
    Carried {
        folder: PathBuf,
        bytes: u64,
    },
    Tools {
        instructions: String,
        tools: Vec<ToolView>,
    },
    Called(ToolResult),
}

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Secret(pub String);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyStatus {
    /// The only one that the key is sent to, such as `https://api.openai.com`.
    pub server: String,
    /// The environment variable that holds a key for it. That comes before the keyring.
    pub variable: Option<String>,
    pub in_keyring: bool,
    /// Why the keyring cannot be used.
    pub keyring_trouble: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelTest {
    /// Without that it can talk, but not work the instrument.
    pub calls_tools: bool,
    pub took: Seconds,
    pub tokens: TokenUse,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolView {
    pub name: String,
    pub description: String,
    /// Of its arguments, as JSON Schema.
    pub schema: String,
    pub is_read_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    pub png_base64: Option<String>,
}

impl From<ProviderRequest> for Request {
    fn from(request: ProviderRequest) -> Self {
        Self::Provider(request)
    }
}

impl KeyStatus {
    pub fn is_present(&self) -> bool {
        self.variable.is_some() || self.in_keyring
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[key]")
    }
}

impl fmt::Display for KeyStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = &self.server;
        match (&self.variable, self.in_keyring) {
            (Some(name), true) => {
                write!(f, "The key for {server} comes from {name}, in place of the keyring's.")
            }
            (Some(name), false) => write!(f, "The key for {server} comes from {name}."),
            (None, true) => write!(f, "The keyring holds a key for {server}."),
            (None, false) => write!(f, "There is no key for {server}."),
        }?;
        self.keyring_trouble.iter().try_for_each(|trouble| write!(f, " {trouble}"))
    }
}

impl fmt::Display for ModelTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The model answered in {}", self.took.roughly())?;
        f.write_str(match self.calls_tools {
            true => ", and called a tool as asked.",
            false => ", but called no tool. Check that it and its server support tool calls.",
        })
    }
}
