//! The small model that runs in this process: SmolLM2 with our adapter.
//!
//! It chooses tools, scripts and rules, and the conditions on which they depend. Code reads the values
//! beforehand, holds the model to the grammar, follows the conditions, and words every reply.

mod course;
mod decoder;
mod engine;
mod fingerprint;
mod look;
mod network;
mod protocol;
mod reading;
mod support;
pub mod teaching;
#[cfg(test)]
mod tests;
mod turns;
mod weights;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::{OnceCell, mpsc};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::course::Course;
use self::engine::Engine;
use self::network::{Network, Past};
use self::reading::Reading;
pub(crate) use self::weights::{TOKENIZER, WEIGHTS};
use crate::hub::{Hub, HubError};
use crate::{Loading, Model, ModelError, Prompt, Turn, TurnError};

const MAX_REQUEST_CHARS: usize = 1000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the embedded model is not ready: {0}. Scripts work without it")]
    Hub(#[from] HubError),
    #[error("the embedded model could not use {}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("the embedded model's tokenizer failed: {0}")]
    Tokenizer(tokenizers::Error),
    #[error("the embedded model failed: {0}")]
    Candle(#[from] candle_core::Error),
    #[error("the embedded model failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
    #[error("the embedded model was stopped")]
    Cancelled,
}

impl Error {
    fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

pub struct Embedded {
    hub: Hub,
    variant: teaching::Variant,
    engine: OnceCell<Arc<Engine>>,
}

impl Default for Embedded {
    fn default() -> Self {
        Self::varied(teaching::Variant::default())
    }
}

impl Embedded {
    /// Does no work: that waits for [`Model::load`] or the first turn.
    pub fn new() -> Self {
        Self::default()
    }

    pub fn varied(variant: teaching::Variant) -> Self {
        Self { hub: Hub::from_env(), variant, engine: OnceCell::new() }
    }

    async fn engine(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<Arc<Engine>, Error> {
        let load = || async {
            let (vocabulary, (network, opening)) =
                tokio::try_join!(vocabulary(&self.hub, report), self.network(report))?;
            Ok(Arc::new(Engine { vocabulary, network, opening }))
        };
        self.engine.get_or_try_init(load).await.cloned()
    }

    async fn network(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<(Network, Past), Error> {
        let gguf = self.weights(report).await?;
        let teaching::Variant { untuned, precision, .. } = self.variant.clone();
        spawn_blocking(move || {
            let (network, mut opening) = (Network::new(&gguf, precision)?, Past::default());
            let tokens = [untuned.unwrap_or_default(), vec![decoder::START]].concat();
            network.predict(&tokens, &mut opening)?;
            Ok((network, opening))
        })
        .await?
    }

    async fn weights(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<Vec<u8>, Error> {
        let (folder, is_tuned) = (self.hub.prepared_folder(), self.variant.untuned.is_none());
        if is_tuned {
            let prepared = weights::prepared_path(&folder);
            match spawn_blocking(move || weights::open(&prepared)).await? {
                Ok(gguf) => return Ok(gguf),
                Err(error) => tracing::info!(%error, "preparing the embedded model's weights"),
            }
        }
        let base = self.hub.fetch(WEIGHTS, report).await?;
        report(Loading::Preparing);
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        spawn_blocking(move || match is_tuned {
            true => weights::prepare(&base, &folder, &cancel),
            false => weights::convert(&base, None, &cancel),
        })
        .await?
    }

    async fn understand(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, Error> {
        let engine = self.engine(&|_| {}).await?;
        let reading = Reading::new(prompt.request, prompt.earlier);
        let cancel = CancellationToken::new();
        let _cancel_on_drop = cancel.clone().drop_guard();
        let (sender, mut written) = mpsc::unbounded_channel();
        let work = spawn_blocking(move || {
            // Sending fails only once the caller has gone, and then `cancel` ends the work.
            let answer =
                engine.answer(&reading, &cancel, |text| drop(sender.send(text.to_owned())));
            (answer, reading)
        });
        while let Some(text) = written.recv().await {
            stream(&text);
        }
        let (answer, reading) = work.await?;
        Ok(turns::first(answer?.as_ref(), &reading, prompt, self.variant.sure))
    }
}

#[async_trait::async_trait]
impl Model for Embedded {
    async fn load(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(self.engine(report).await.map(drop)?)
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        let turn = if let Some(round) = prompt.rounds.last() {
            match Course::of(&round.turn).filter(|course| !course.is_over()) {
                Some(course) => turns::after_look(course, &look::facts(round), prompt),
                None => turns::last(prompt),
            }
        } else if fits(prompt.request) {
            self.understand(prompt, stream).await.map_err(ModelError::from)?
        } else {
            turns::question(&format!(
                "The embedded model reads at most {MAX_REQUEST_CHARS} characters, so I have done \
                 nothing. Could you send that in shorter messages, or as a script?"
            ))
        };
        if turn.calls.is_empty() {
            stream(&turn.text);
        }
        Ok(turn)
    }

    async fn explain(&self, _transcript: &str) -> Result<Option<String>, ModelError> {
        Ok(None)
    }
}

fn fits(text: &str) -> bool {
    text.chars().nth(MAX_REQUEST_CHARS).is_none()
}

async fn vocabulary(
    hub: &Hub,
    report: &(dyn Fn(Loading) + Send + Sync),
) -> Result<decoder::Vocabulary, Error> {
    let path = hub.fetch(TOKENIZER, report).await?;
    spawn_blocking(move || decoder::Vocabulary::from_json(&TOKENIZER.read(&path)?)).await?
}
