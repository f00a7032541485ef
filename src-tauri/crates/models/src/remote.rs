//! Models behind a server. `rig-core` words the four protocols; the limits, the retries and the
//! judgement of a reply are ours.
//!
//! A reply counts only once its stream has ended properly, so no call is ever taken from one that
//! was cut off. Only the request to the model is retried, never what it leads to.

mod failure;
mod protocol;
mod reply;
mod request;
mod screen;
#[cfg(test)]
mod tests;
mod transport;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use record::TokenUse;
pub use reqwest::Url;
use tokio::task::spawn_blocking;
use tokio::time::sleep;

use self::failure::Failure;
pub use self::protocol::Protocol;
use self::transport::Http;
pub use self::transport::client_for;
use crate::briefing::Briefing;
use crate::{Abilities, Loading, Model, ModelError, Prompt, Turn, TurnError};

const RETRIES: u32 = 2;

type Stream<'a> = &'a (dyn for<'text> Fn(&'text str) + Send + Sync);

/// Finds the server's key, if it has one. It is asked for each request, and may block.
pub type KeySource = Arc<dyn Fn() -> Result<Option<String>, ModelError> + Send + Sync>;

#[derive(Clone, Copy)]
struct Patience {
    to_connect: Duration,
    /// A local server may have to load its model and read a long prompt first.
    for_first_event: Duration,
    between_events: Duration,
    /// Doubles with each retry.
    before_retry: Duration,
}

const PATIENCE: Patience = Patience {
    to_connect: Duration::from_secs(5),
    for_first_event: Duration::from_secs(300),
    between_events: Duration::from_secs(120),
    before_retry: Duration::from_millis(500),
};

pub struct Remote {
    protocol: Protocol,
    model: String,
    http: Http,
    key: KeySource,
    reached: AtomicBool,
    /// The server has turned an image down.
    is_blind: AtomicBool,
}

impl Remote {
    /// Nothing is sent yet.
    pub fn new(
        protocol: Protocol,
        model: &str,
        base: Url,
        key: KeySource,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            protocol,
            model: model.into(),
            http: Http::new(base)?,
            key,
            reached: false.into(),
            is_blind: false.into(),
        })
    }

    async fn key(&self) -> Result<Option<String>, ModelError> {
        let source = self.key.clone();
        let key = spawn_blocking(move || source()).await;
        let key =
            key.map_err(|error| ModelError(format!("Cannot look up the key: {error}.")))??;
        match key.as_deref().map(str::trim) {
            None | Some("") => Ok(None),
            Some(key) if key.chars().all(|c| matches!(c, ' '..='~')) => Ok(Some(key.into())),
            Some(_) => Err(ModelError("The API key holds a character that cannot be sent.".into())),
        }
    }

    async fn complete(
        &self,
        briefing: Briefing<'_>,
        stream: Stream<'_>,
    ) -> Result<Turn, TurnError> {
        let key = self.key().await?;
        let key = key.as_deref();
        let client = self.protocol.client(&self.model, key, self.http.clone());
        let (mut retries, mut tokens) = (0, TokenUse::default());
        loop {
            let shows_images = self.abilities().sees_images && request::has_images(&briefing);
            let attempt = async {
                let request = self.protocol.tune(request::build(&briefing, shows_images)?);
                let response = reply::receive(client.stream(request)?, stream).await?;
                tokens += reply::tokens(&response);
                reply::judge(&response)
            };
            let failure = match attempt.await {
                Ok(turn) => return Ok(Turn { tokens, ..turn }),
                Err(failure) => failure,
            };
            let ModelError(message) = self.error(&failure, key);
            if shows_images && failure.blames_images() {
                tracing::info!(error = message, "asking the model again, without images");
                self.is_blind.store(true, Ordering::Relaxed);
                continue;
            }
            if !failure.is_passing || retries == RETRIES {
                return Err(TurnError { message, is_overflow: failure.is_overflow, tokens });
            }
            tracing::warn!(error = message, "asking the model again");
            sleep(failure.wait.unwrap_or(self.http.patience.before_retry * (1 << retries))).await;
            retries += 1;
        }
    }

    /// Names the server by its origin alone, since the rest of an address can hold a secret.
    fn error(&self, failure: &Failure, key: Option<&str>) -> ModelError {
        let server = self.http.base.origin().ascii_serialization();
        ModelError(format!("The model at {server} {}", failure.words(key)))
    }
}

#[async_trait::async_trait]
impl Model for Remote {
    /// Tells of a missing key, or of a lab's own server that is not running, before any message.
    async fn load(&self, _report: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        self.key().await?;
        let is_self_hosted = matches!(self.protocol, Protocol::Compatible | Protocol::Ollama);
        if is_self_hosted && !self.reached.load(Ordering::Relaxed) {
            self.http.probe().await.map_err(|failure| self.error(&failure, None))?;
            self.reached.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        self.complete(Briefing::turn(prompt), stream).await
    }

    fn abilities(&self) -> Abilities {
        Abilities { reads_messages: true, sees_images: !self.is_blind.load(Ordering::Relaxed) }
    }

    async fn explain(&self, transcript: &str) -> Result<Option<String>, ModelError> {
        Ok(Some(self.complete(Briefing::explain(transcript), &|_| {}).await?.text))
    }

    async fn summarise(&self, notes: &str) -> Result<Option<String>, ModelError> {
        Ok(Some(self.complete(Briefing::summarise(notes), &|_| {}).await?.text))
    }
}
