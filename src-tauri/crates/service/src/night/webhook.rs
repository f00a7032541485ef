//! The operator's webhook: its secret address, and posting to it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use api::{Error, Secret};
use reqwest::Url;

use super::alerts::PATIENCE;
use crate::errors::{failed, usage};

/// Apart from the settings and the journal, which get copied and shared.
const FILE: &str = "webhook.secret";
const TRIES: u32 = 3;

pub struct Webhook {
    file: PathBuf,
}

impl Webhook {
    pub fn of(data_folder: &Path) -> Self {
        Self { file: data_folder.join(FILE) }
    }

    /// `None` if there is no webhook. No error names its address.
    pub async fn post(&self, text: &str) -> Option<Result<(), String>> {
        let url = match fs::read_to_string(&self.file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return None,
            Err(cause) => Err(format!("cannot read {FILE}: {cause}")),
            Ok(address) => parse(&address).map_err(|error| error.message),
        };
        let attempts = async {
            let url = url?;
            let client = models::remote::client_for(&url).map_err(|error| error.to_string())?;
            // Slack, Mattermost and Teams read `text`; Discord reads `content`.
            let text = format!("Tipwright: {text}");
            let body = BTreeMap::from([("text", &text), ("content", &text)]);
            let mut failure = String::new();
            for tried in 0..TRIES {
                tokio::time::sleep(Duration::from_secs(tried.into())).await;
                match client.post(url.clone()).json(&body).timeout(PATIENCE).send().await {
                    Ok(reply) if reply.status().is_success() => return Ok(()),
                    Ok(reply) => failure = format!("the server answered {}", reply.status()),
                    Err(error) if error.is_timeout() => {
                        failure = "the server did not answer".into();
                    }
                    Err(_) => failure = "the server cannot be reached".into(),
                }
            }
            Err(failure)
        };
        Some(attempts.await)
    }

    pub fn is_set(&self) -> bool {
        self.file.exists()
    }

    pub fn set(&self, address: Option<Secret>) -> Result<(), Error> {
        let stored = match address {
            Some(Secret(address)) => self.store(&parse(&address)?),
            None if self.is_set() => fs::remove_file(&self.file),
            None => Ok(()),
        };
        stored.map_err(|cause| failed(format!("Cannot change {}: {cause}.", self.file.display())))
    }

    /// A temporary file is its owner's alone, and takes the old one's place in one step.
    fn store(&self, url: &Url) -> io::Result<()> {
        let folder = self.file.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(url.as_str().as_bytes())?;
        Ok(file.persist(&self.file).map(drop)?)
    }
}

fn parse(address: &str) -> Result<Url, Error> {
    let url = Url::parse(address.trim_start_matches('\u{feff}').trim()).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or_else(|| usage("A webhook's address is a URL that begins with https:// or http://."))
}
