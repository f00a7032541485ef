//! A model from a GGUF file of the operator's own, run in this process by candle.

mod chat;
mod network;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use record::TokenUse;
use tokio::sync::{OnceCell, mpsc};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use self::chat::Chat;
use self::network::Network;
use crate::briefing::Briefing;
use crate::{Abilities, Loading, Model, ModelError, Prompt, Turn, TurnError};

/// A reply that is still going after this many tokens is going in circles.
const MOST_REPLY_TOKENS: usize = 1024;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot be read: {0}")]
    File(#[from] std::io::Error),
    #[error("is not a sound GGUF file: {0}")]
    Format(candle_core::Error),
    #[error(
        "cannot run in Tipwright, because {0}. Serve it with llama-server and choose \
         compatible:MODEL@BASE_URL"
    )]
    Unsupported(String),
    #[error("failed: {0}")]
    Candle(#[from] candle_core::Error),
    #[error("failed: {0}")]
    Tokenizer(#[from] tokenizers::Error),
    #[error("failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
    #[error("ran out of context at {0} tokens (compress the memory, or use llama-server)")]
    Overflow(usize),
    #[error("hit its length limit; its reply was not used")]
    TooLong,
    #[error("gave an empty reply")]
    Empty,
    #[error("was stopped")]
    Cancelled,
}

pub struct Gguf {
    path: PathBuf,
    engine: OnceCell<Arc<Engine>>,
}

struct Engine {
    chat: Chat,
    network: Mutex<Network>,
}

impl Gguf {
    /// Does no work: that waits for [`Model::load`] or the first turn.
    pub fn new(path: PathBuf) -> Self {
        Self { path, engine: OnceCell::new() }
    }

    async fn engine(&self) -> Result<Arc<Engine>, Error> {
        let path = self.path.clone();
        let open = move || {
            let (mut content, mut file) = network::read(&path)?;
            let chat = Chat::new(&mut content)?;
            let network = Mutex::new(Network::new(content, &mut file)?);
            Ok::<_, Error>(Arc::new(Engine { chat, network }))
        };
        self.engine.get_or_try_init(|| async { spawn_blocking(open).await? }).await.cloned()
    }

    async fn complete(
        &self,
        briefing: Briefing<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        let complete = async {
            let engine = self.engine().await?;
            let messages = chat::messages(&briefing);
            let cancel = CancellationToken::new();
            let _cancel_on_drop = cancel.clone().drop_guard();
            let (sender, mut written) = mpsc::unbounded_channel();
            // Sending fails only once the caller has gone, and then `cancel` ends the work.
            let work = spawn_blocking(move || {
                engine.write(engine.chat.encode(&messages)?, &cancel, |it| drop(sender.send(it)))
            });
            while let Some(text) = written.recv().await {
                stream(&text);
            }
            let (text, tokens) = work.await??;
            Ok(Turn { tokens, ..chat::read(&text).ok_or(Error::Empty)? })
        };
        complete.await.map_err(|error| self.error(&error))
    }

    fn error(&self, error: &Error) -> TurnError {
        TurnError {
            message: format!("The model in {} {error}.", self.path.display()),
            is_overflow: matches!(error, Error::Overflow(_)),
            tokens: TokenUse::default(),
        }
    }
}

impl Engine {
    /// Takes the likeliest token each time, so that the same request gets the same plan.
    fn write(
        &self,
        mut tokens: Vec<u32>,
        cancel: &CancellationToken,
        stream: impl Fn(String),
    ) -> Result<(String, TokenUse), Error> {
        let mut network = self.network.lock();
        let (input, cached) = (tokens.len(), network.known(&tokens));
        let mut decoder = self.chat.tokenizer.decode_stream(false);
        let mut text = String::new();
        for output in 1..=MOST_REPLY_TOKENS {
            let token = network.next(&tokens, cancel)?;
            if self.chat.ends_turn(token) {
                let [input, cached, output] = [input, cached, output].map(|count| count as u64);
                return Ok((text, TokenUse { input, cached, output }));
            }
            tokens.push(token);
            if let Some(piece) = decoder.step(token)? {
                text += &piece;
                stream(piece);
            }
        }
        Err(Error::TooLong)
    }
}

#[async_trait::async_trait]
impl Model for Gguf {
    async fn load(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        if !self.engine.initialized() {
            report(Loading::Preparing);
        }
        self.engine().await.map(drop).map_err(|error| self.error(&error).into())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        self.complete(Briefing::turn(prompt), stream).await
    }

    fn abilities(&self) -> Abilities {
        Abilities { reads_messages: true, sees_images: false }
    }

    async fn explain(&self, transcript: &str) -> Result<Option<String>, ModelError> {
        Ok(Some(self.complete(Briefing::explain(transcript), &|_| {}).await?.text))
    }

    async fn summarise(&self, notes: &str) -> Result<Option<String>, ModelError> {
        Ok(Some(self.complete(Briefing::summarise(notes), &|_| {}).await?.text))
    }
}
