//! The small model that runs in this process: SmolLM2 with our adapter, on candle.
//!
//! It reads a request once and chooses tools, scripts and rules. Code reads the values beforehand,
//! holds the model to the grammar, and words every reply.

mod decoder;
mod protocol;
mod reading;
mod taught;
#[cfg(test)]
mod tests;
mod turns;
mod weights;
mod wording;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use candle_core::{D, Device, Tensor};
use candle_transformers::models::quantized_llama::ModelWeights;
use tokio::sync::{OnceCell, mpsc};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::decoder::Answer;
use self::reading::Reading;
pub(crate) use self::weights::{TOKENIZER, WEIGHTS};
use crate::hub::{Hub, HubError};
use crate::{Loading, Model, ModelError, Prompt, Turn, TurnError};

/// What training shares with use, so that the two cannot drift apart.
pub mod teaching {
    pub use super::decoder::Vocabulary;
    pub use super::protocol::{Draft, Head, Line, Piece, fingerprint};
    pub use super::reading::Reading;
    pub use super::weights::{BASE, REVISION};

    pub async fn vocabulary() -> Result<Vocabulary, super::Error> {
        super::vocabulary(&super::Hub::from_env(), &|_| {}).await
    }
}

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
    engine: OnceCell<Arc<Engine>>,
}

impl Default for Embedded {
    fn default() -> Self {
        Self { hub: Hub::from_env(), engine: OnceCell::new() }
    }
}

impl Embedded {
    /// Does no work: that waits for [`Model::load`] or the first turn.
    pub fn new() -> Self {
        Self::default()
    }

    async fn engine(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<Arc<Engine>, Error> {
        let load = || async {
            let (vocabulary, network) =
                tokio::try_join!(vocabulary(&self.hub, report), network(&self.hub, report))?;
            Ok(Arc::new(Engine { vocabulary, network }))
        };
        self.engine.get_or_try_init(load).await.cloned()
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
        Ok(turns::first(answer?.as_ref(), &reading, prompt))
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
        let turn = if !prompt.rounds.is_empty() {
            turns::later(prompt)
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

async fn network(
    hub: &Hub,
    report: &(dyn Fn(Loading) + Send + Sync),
) -> Result<ModelWeights, Error> {
    let folder = hub.prepared_folder();
    let prepared = weights::prepared_path(&folder);
    match spawn_blocking(move || weights::open(&prepared)).await? {
        Ok(network) => return Ok(network),
        Err(error) => tracing::info!(%error, "preparing the embedded model's weights"),
    }
    let base = hub.fetch(WEIGHTS, report).await?;
    report(Loading::Preparing);
    let cancel = CancellationToken::new();
    let _cancel_on_drop = cancel.clone().drop_guard();
    spawn_blocking(move || weights::prepare(&base, &folder, &cancel)).await?
}

struct Engine {
    vocabulary: decoder::Vocabulary,
    network: ModelWeights,
}

impl Engine {
    fn answer(
        &self,
        reading: &Reading,
        cancel: &CancellationToken,
        stream: impl FnMut(&str),
    ) -> Result<Option<Answer>, Error> {
        // The copy shares the weights, and has an attention cache of its own.
        let mut network = self.network.clone();
        let mut position = 0;
        let predict = |tokens: &[u32]| {
            if cancel.is_cancelled() {
                return Err(Error::Cancelled);
            }
            let logits =
                network.forward(&Tensor::new(tokens, &Device::Cpu)?.unsqueeze(0)?, position)?;
            position += tokens.len();
            Ok(candle_nn::ops::softmax(&logits.squeeze(0)?, D::Minus1)?.to_vec1()?)
        };
        decoder::decode(&self.vocabulary, reading, predict, stream)
    }
}
