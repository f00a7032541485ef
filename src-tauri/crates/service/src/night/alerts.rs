//! Reaching an operator who is elsewhere. Delivery has a task of its own, so nothing waits for it.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use api::{Body, Delivery, Error, Secret};
use parking_lot::Mutex;
use reqwest::Url;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::Host;
use crate::Core;
use crate::errors::{failed, usage};

/// Apart from the settings and the journal, which get copied and shared.
const WEBHOOK_FILE: &str = "webhook.secret";
const PATIENCE: Duration = Duration::from_secs(10);
const WEBHOOK_TRIES: u32 = 3;
/// Each later wait is twice as long, which makes about an hour and a half in all.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const RETRIES: u32 = 10;
const WEBHOOK: &str = "webhook";
/// Alerts that come while one is on its way go out as one message.
const MOST_IN_A_MESSAGE: usize = 8;
/// Discord refuses longer messages.
const MOST_CHARACTERS: usize = 1900;

pub struct Alerts {
    webhook_file: PathBuf,
    host: OnceLock<Arc<dyn Host>>,
    /// Weak, as the journal owns the desk that owns this.
    core: Mutex<Weak<Core>>,
    waiting: Mutex<Vec<String>>,
    turn: tokio::sync::Mutex<()>,
    deliveries: TaskTracker,
}

impl Alerts {
    pub fn new(data_folder: &Path) -> Self {
        Self {
            webhook_file: data_folder.join(WEBHOOK_FILE),
            host: OnceLock::new(),
            core: Mutex::default(),
            waiting: Mutex::default(),
            turn: tokio::sync::Mutex::default(),
            deliveries: TaskTracker::new(),
        }
    }

    pub fn attach(&self, host: Arc<dyn Host>) {
        self.host.get_or_init(|| host);
    }

    /// Has the alerts that were not delivered noted in this core's journal.
    pub(crate) fn answer_to(&self, core: Weak<Core>) {
        *self.core.lock() = core;
    }

    /// Returns at once.
    pub fn raise(self: &Arc<Self>, text: &str) {
        let mut waiting = self.waiting.lock();
        if waiting.len() == MOST_IN_A_MESSAGE {
            // The first says how it began, and the newest how things stand.
            waiting.remove(1);
        }
        waiting.push(text.to_owned());
        if let (1, Ok(runtime)) = (waiting.len(), tokio::runtime::Handle::try_current()) {
            self.deliveries.spawn_on(self.clone().send_waiting(), &runtime);
        }
    }

    async fn send_waiting(self: Arc<Self>) {
        let _turn = self.turn.lock().await;
        let text = std::mem::take(&mut *self.waiting.lock()).join("\n");
        for Delivery { channel, failure } in self.deliver(&text).await {
            if let Some(failure) = failure {
                tracing::warn!(channel, failure, "an alert was not delivered");
                self.record(format!("An alert did not reach the {channel} ({failure}): {text}"));
                if channel == WEBHOOK {
                    // Neither newer alerts nor the program's end wait for it.
                    tokio::spawn(self.clone().keep_trying(text.clone()));
                }
            }
        }
    }

    async fn keep_trying(self: Arc<Self>, text: String) {
        let late: String = format!("(delayed) {text}").chars().take(MOST_CHARACTERS).collect();
        for retry in 0..RETRIES {
            tokio::time::sleep(FIRST_RETRY * 2_u32.pow(retry)).await;
            match self.post(&late).await {
                Some(Err(_)) => {}
                Some(Ok(())) => {
                    return self.record(format!("An alert reached the webhook late: {text}"));
                }
                None => return,
            }
        }
    }

    fn record(&self, text: String) {
        let Some(core) = self.core.lock().upgrade() else { return };
        if let Err(error) = core.journal().append(None, Body::Notice { text }) {
            tracing::warn!(%error, "what became of an alert could not be recorded");
        }
    }

    /// Gives the last alerts of a closing program a moment to get out.
    pub async fn flush(&self) {
        self.deliveries.close();
        timeout(PATIENCE, self.deliveries.wait()).await.ok();
    }

    /// To every channel that is on, side by side.
    pub async fn deliver(&self, text: &str) -> Vec<Delivery> {
        let text: String = text.chars().take(MOST_CHARACTERS).collect();
        let message = text.clone();
        let (desktop, webhook) =
            tokio::join!(self.on_host(move |host| host.notify(&message)), self.post(&text));
        let delivery = |(channel, outcome): (&str, Option<Result<(), String>>)| {
            Some(Delivery { channel: channel.to_owned(), failure: outcome?.err() })
        };
        [("desktop", desktop), (WEBHOOK, webhook)].into_iter().filter_map(delivery).collect()
    }

    /// Until the result is dropped.
    pub async fn keep_awake(&self) -> Result<Option<Box<dyn Send>>, String> {
        self.on_host(|host| host.keep_awake()).await.transpose()
    }

    pub async fn on_host<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn Host) -> Result<T, String> + Send + 'static,
    ) -> Option<Result<T, String>> {
        let host = self.host.get()?.clone();
        Some(match timeout(PATIENCE, tokio::task::spawn_blocking(move || call(&*host))).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(fault)) => Err(fault.to_string()),
            Err(_) => Err("the system did not answer".into()),
        })
    }

    /// `None` if there is no webhook. No error names its address.
    async fn post(&self, text: &str) -> Option<Result<(), String>> {
        let url = match fs::read_to_string(&self.webhook_file) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return None,
            Err(cause) => Err(format!("cannot read {WEBHOOK_FILE}: {cause}")),
            Ok(address) => parse(&address).map_err(|error| error.message),
        };
        let attempts = async {
            let url = url?;
            let client = models::remote::client_for(&url).map_err(|error| error.to_string())?;
            // Slack, Mattermost and Teams read `text`; Discord reads `content`.
            let text = format!("Tipwright: {text}");
            let body = std::collections::BTreeMap::from([("text", &text), ("content", &text)]);
            let mut failure = String::new();
            for tried in 0..WEBHOOK_TRIES {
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

    pub fn has_webhook(&self) -> bool {
        self.webhook_file.exists()
    }

    pub fn set_webhook(&self, address: Option<Secret>) -> Result<(), Error> {
        let stored = match address {
            Some(Secret(address)) => self.store(&parse(&address)?),
            None if self.has_webhook() => fs::remove_file(&self.webhook_file),
            None => Ok(()),
        };
        stored.map_err(|cause| {
            failed(format!("Cannot change {}: {cause}.", self.webhook_file.display()))
        })
    }

    /// A temporary file is its owner's alone, and takes the old one's place in one step.
    fn store(&self, url: &Url) -> io::Result<()> {
        let folder = self.webhook_file.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(url.as_str().as_bytes())?;
        Ok(file.persist(&self.webhook_file).map(drop)?)
    }
}

fn parse(address: &str) -> Result<Url, Error> {
    let url = Url::parse(address.trim_start_matches('\u{feff}').trim()).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
        .ok_or_else(|| usage("A webhook's address is a URL that begins with https:// or http://."))
}
