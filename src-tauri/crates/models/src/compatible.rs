//! Any server that speaks chat completions.
//!
//! A reply counts only once its stream has ended properly, so no call is ever taken from one that
//! was cut off. Only the request to the model is retried, never what it leads to.

mod failure;
mod reply;
mod request;
#[cfg(test)]
mod tests;
mod wire;

use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, Url, redirect};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::{Loading, Model, ModelError, Prompt, Turn};
use failure::Failure;
use reply::Reply;

const RETRIES: u32 = 2;

type Stream<'a> = &'a (dyn for<'text> Fn(&'text str) + Send + Sync);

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

/// Not `Debug`, because it holds the key.
pub struct Compatible {
    client: Client,
    model: String,
    base: Url,
    key: Option<String>,
    patience: Patience,
    reached: AtomicBool,
}

impl Compatible {
    /// `base_url` is such as `http://localhost:8080/v1`. Nothing is sent yet.
    pub fn new(model: &str, base_url: &str, key: Option<String>) -> Result<Self, ModelError> {
        if model.trim().is_empty() {
            return Err(ModelError("The model needs a name: compatible:MODEL@BASE_URL.".into()));
        }
        let base = Url::parse(base_url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.ok_or_else(|| {
            ModelError("The model's address must be like http://localhost:8080/v1.".into())
        })?;
        let key = key.map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
        let client = client(&base, key.as_deref())?;
        Ok(Self {
            client,
            model: model.into(),
            base,
            key,
            patience: PATIENCE,
            reached: false.into(),
        })
    }

    fn url(&self, path: &str) -> Url {
        let base = self.base.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        let mut url = self.base.clone();
        url.set_path(&format!("{base}/{path}"));
        url
    }

    async fn complete(&self, body: &Value, stream: Stream<'_>) -> Result<Reply, ModelError> {
        let mut retries = 0;
        loop {
            let mut reply = Reply::default();
            let Err(failure) = self.attempt(body, &mut reply, stream).await else {
                return Ok(reply);
            };
            // Text that the operator has seen cannot be taken back and written again.
            if !failure.is_passing || retries == RETRIES || !reply.text.is_empty() {
                return Err(self.error(&failure));
            }
            tracing::warn!(error = %self.error(&failure), "asking the model again");
            sleep(failure.wait.unwrap_or(self.patience.before_retry * (1 << retries))).await;
            retries += 1;
        }
    }

    async fn attempt(
        &self,
        body: &Value,
        reply: &mut Reply,
        stream: Stream<'_>,
    ) -> Result<(), Failure> {
        let wait = self.patience.for_first_event;
        let request = self.client.post(self.url("chat/completions")).json(body).send();
        let response = timeout(wait, request).await.map_err(|_| Failure::silence(wait))??;
        wire::read(response, self.patience, reply, stream).await?;
        reply.check_finished()
    }

    /// Names the server by its origin alone, since the rest of an address can hold a secret.
    fn error(&self, failure: &Failure) -> ModelError {
        let server = self.base.origin().ascii_serialization();
        ModelError(format!("The model at {server} {}", failure.words(self.key.as_deref())))
    }
}

#[async_trait::async_trait]
impl Model for Compatible {
    /// Any answer will do, since not every server lists its models.
    async fn load(&self, _report: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        if !self.reached.load(Ordering::Relaxed) {
            let probe = self.client.get(self.url("models")).timeout(self.patience.to_connect * 2);
            match probe.send().await {
                Err(error) if error.is_connect() => return Err(self.error(&error.into())),
                _ => self.reached.store(true, Ordering::Relaxed),
            }
        }
        Ok(())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, ModelError> {
        let reply = self.complete(&request::turn(&self.model, prompt), stream).await?;
        reply.into_turn(prompt.rounds.len()).map_err(|failure| self.error(&failure))
    }

    async fn explain(&self, transcript: &str) -> Result<Option<String>, ModelError> {
        let reply = self.complete(&request::explain(&self.model, transcript), &|_| {}).await?;
        Ok(Some(reply.text))
    }

    async fn summarise(&self, notes: &str) -> Result<Option<String>, ModelError> {
        let reply = self.complete(&request::summarise(&self.model, notes), &|_| {}).await?;
        Ok(Some(reply.text))
    }
}

fn client(base: &Url, key: Option<&str>) -> Result<Client, ModelError> {
    let mut headers = HeaderMap::new();
    if let Some(key) = key {
        let mut bearer = HeaderValue::try_from(format!("Bearer {key}"))
            .map_err(|_| ModelError("The API key holds a character that cannot be sent.".into()))?;
        bearer.set_sensitive(true);
        headers.insert(AUTHORIZATION, bearer);
    }
    // The conversation goes where the operator sent it: it follows no redirect, and what is meant
    // for this machine does not leave it through a proxy.
    let mut client = Client::builder()
        .default_headers(headers)
        .connect_timeout(PATIENCE.to_connect)
        .redirect(redirect::Policy::none());
    let host = base.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        client = client.no_proxy();
    }
    client.build().map_err(|error| ModelError(format!("Cannot set up HTTP: {error}.")))
}
