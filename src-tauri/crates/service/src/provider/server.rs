//! Where a remote model is, and the one key that may be sent there.

use api::{Error, KeyStatus};
use keyring::Entry;
use models::ModelError;
use models::remote::{Protocol, Url};

use crate::ModelSpec;
use crate::errors::{failed, usage};

const KEYRING_SERVICE: &str = "Tipwright";
const COMPATIBLE_KEY: &str = "TIPWRIGHT_API_KEY";
const OLLAMA_PORT: u16 = 11434;

pub struct Server {
    pub base: Url,
    /// The environment variable whose key is meant for this server.
    variable: Option<&'static str>,
    needs_key: bool,
}

impl Server {
    pub fn new(protocol: Protocol, base_url: Option<&str>) -> Result<Self, Error> {
        let given = base_url.map(address).transpose()?;
        let own = |base, variable| Self { base, variable, needs_key: false };
        let (official, address_variable, key_variable) = match protocol {
            Protocol::OpenAi => ("https://api.openai.com/v1", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
            Protocol::Anthropic => {
                ("https://api.anthropic.com", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")
            }
            Protocol::Ollama => {
                let usual = || ollama_address(variable("OLLAMA_HOST").as_deref());
                return Ok(own(given.map_or_else(usual, Ok)?, None));
            }
            Protocol::Compatible => {
                let base = given.ok_or_else(|| usage("A compatible server needs an address."))?;
                return Ok(own(base, Some(COMPATIBLE_KEY)));
            }
        };
        let usual = address(variable(address_variable).as_deref().unwrap_or(official))?;
        let base = given.unwrap_or_else(|| usual.clone());
        Ok(Self {
            variable: (base.origin() == usual.origin()).then_some(key_variable),
            needs_key: base.origin() == address(official)?.origin(),
            base,
        })
    }

    /// The name is never quoted back: it may be a key that was pasted in the wrong place.
    pub fn named(name: &str) -> Result<Self, Error> {
        match (name.parse(), name.parse()) {
            (Ok(protocol), _) => Self::new(protocol, None),
            (_, Ok(ModelSpec::Remote { protocol, base_url, .. })) => {
                Self::new(protocol, base_url.as_deref())
            }
            _ if name.starts_with("http") => Self::new(Protocol::Compatible, Some(name)),
            _ => Err(usage("Name the server: openai, anthropic, ollama, or its address.")),
        }
    }

    pub fn key(&self) -> Result<Option<String>, ModelError> {
        let key = self.variable.and_then(variable).or_else(|| self.stored_key().ok().flatten());
        if key.is_none() && self.needs_key {
            let or_set = self.variable.map(|name| format!(", or set {name}")).unwrap_or_default();
            let (status, server) = (self.key_status(), self.origin());
            return Err(ModelError(format!(
                "{status} Keep one in Settings, or run `tipwright key set {server}`{or_set}."
            )));
        }
        Ok(key)
    }

    pub fn key_status(&self) -> KeyStatus {
        let stored = self.stored_key();
        KeyStatus {
            server: self.origin(),
            variable: self.variable.filter(|name| variable(name).is_some()).map(str::to_owned),
            in_keyring: matches!(stored, Ok(Some(_))),
            keyring_trouble: stored.err().map(|error| trouble(&error)),
        }
    }

    pub fn set_key(&self, key: &str) -> Result<(), Error> {
        let key = key.trim_start_matches('\u{feff}').trim();
        if key.is_empty() || !key.chars().all(|c| c.is_ascii_graphic()) {
            return Err(usage("A key is one word of ASCII letters, digits and signs."));
        }
        self.entry().and_then(|entry| entry.set_password(key)).map_err(|error| {
            let instead = self.variable.map(|name| format!(" Set {name} instead."));
            let (trouble, instead) = (trouble(&error), instead.unwrap_or_default());
            failed(format!("The key was not kept. {trouble}{instead}"))
        })
    }

    pub fn remove_key(&self) -> Result<(), Error> {
        match self.entry().and_then(|entry| entry.delete_credential()) {
            Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
            Err(error) => Err(failed(trouble(&error))),
        }
    }

    fn stored_key(&self) -> keyring::Result<Option<String>> {
        match self.entry()?.get_password() {
            Err(keyring::Error::NoEntry) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Filed under the server's origin, so that no other server can be sent it.
    fn entry(&self) -> keyring::Result<Entry> {
        Entry::new(KEYRING_SERVICE, &self.origin())
    }

    fn origin(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}

fn trouble(error: &keyring::Error) -> String {
    match error {
        keyring::Error::NoDefaultStore => {
            "This system has no keyring (on Linux, GNOME Keyring or KWallet must be running)."
                .into()
        }
        other => format!("The keyring cannot be used: {other}."),
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn address(text: &str) -> Result<Url, Error> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| usage("The model's address must be like http://localhost:8080/v1."))
}

/// Ollama's variable may lack its scheme and port, and may say where the server listens.
fn ollama_address(host: Option<&str>) -> Result<Url, Error> {
    let host = host.unwrap_or("127.0.0.1").trim().trim_end_matches('/');
    let host = host.strip_prefix("0.0.0.0").map_or(host.into(), |port| format!("127.0.0.1{port}"));
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    address(&match (host.contains("://"), has_port) {
        (true, _) => host,
        (false, true) => format!("http://{host}"),
        (false, false) => format!("http://{host}:{OLLAMA_PORT}"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ollamas_host_is_read_as_ollama_reads_it() {
        for (host, expected) in [
            (None, "http://127.0.0.1:11434/"),
            (Some("0.0.0.0"), "http://127.0.0.1:11434/"),
            (Some("gpu-box:8000"), "http://gpu-box:8000/"),
            (Some("https://gpu-box/"), "https://gpu-box/"),
        ] {
            assert_eq!(ollama_address(host).unwrap().as_str(), expected);
        }
    }
}
