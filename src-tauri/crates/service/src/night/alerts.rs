//! Reaching an operator who is elsewhere. Delivery has a task of its own, so nothing waits for it.

use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use api::{Body, Delivery};
use parking_lot::Mutex;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use super::Host;
use super::webhook::Webhook;
use crate::Core;

pub const PATIENCE: Duration = Duration::from_secs(10);
/// Each later wait is twice as long, which makes about an hour and a half in all.
const FIRST_RETRY: Duration = Duration::from_secs(5);
const RETRIES: u32 = 10;
const WEBHOOK: &str = "webhook";
/// Alerts that come while one is on its way go out as one message.
const MOST_IN_A_MESSAGE: usize = 8;
/// Discord refuses longer messages.
const MOST_CHARACTERS: usize = 1900;

pub struct Alerts {
    pub webhook: Webhook,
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
            webhook: Webhook::of(data_folder),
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
            match self.webhook.post(&late).await {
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
            tokio::join!(self.on_host(move |host| host.notify(&message)), self.webhook.post(&text));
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
}
