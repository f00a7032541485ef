//! What the agent's loop needs from a language model.

use record::TokenUse;

use crate::{Facts, Tool};

/// Dropping a returned future cancels the work behind it.
#[async_trait::async_trait]
pub trait Model: Send + Sync {
    /// Gets ready to answer. Cheap once it has succeeded; may be tried again after a failure.
    async fn load(&self, report: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError>;

    /// The model's next move. `stream` gets its text as it is written.
    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError>;

    /// Whether it reads [`Round::messages`] and looks at [`Observation::png`].
    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    /// One sentence on why a run went as it did, or `None` from a model that writes no prose.
    async fn explain(&self, transcript: &str) -> Result<Option<String>, ModelError>;

    /// For each numbered note, a line `NUMBER: a sentence that stands by itself`. `None` as above.
    async fn summarise(&self, _notes: &str) -> Result<Option<String>, ModelError> {
        Ok(None)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Abilities {
    pub reads_messages: bool,
    pub sees_images: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Loading {
    Downloading { file: String, done_bytes: u64, total_bytes: u64 },
    Preparing,
}

/// Everything a model may know. Each back end words it as its model needs.
#[derive(Clone, Copy, Debug)]
pub struct Prompt<'a> {
    /// The job and the two languages, for a model that was not trained on them.
    pub instructions: &'a str,
    /// The rules and active memory.
    pub memory: &'a str,
    /// The instrument's settings when the run began, in words.
    pub bench: &'a str,
    /// The run before this one.
    pub earlier: Option<&'a Earlier>,
    pub request: &'a str,
    /// Lacks [`Tool::Act`] in a chat run.
    pub tools: &'a [Tool],
    /// This run so far.
    pub rounds: &'a [Round],
}

/// Enough of the previous run to follow "same again at 2 V", or the answer to a question.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Earlier {
    pub request: String,
    /// The last script that it planned.
    pub script: Option<String>,
    /// Its reply, if that was a question to the operator.
    pub question: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// A thought if there are calls, and otherwise the reply that ends the run.
    pub text: String,
    pub calls: Vec<Call>,
    /// The reply is a question that must be answered before the request can be met.
    pub needs_input: bool,
    pub tokens: TokenUse,
    /// The turn as its provider wants it back, with signed or encrypted reasoning unaltered.
    pub native: Option<serde_json::Value>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub id: String,
    /// As the model wrote it, so perhaps no tool's name.
    pub tool: String,
    /// The tool's one parameter, or the raw arguments if they did not hold it.
    pub argument: Result<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Round {
    pub turn: Turn,
    /// One for each call that was made, in order.
    pub observations: Vec<Observation>,
    /// What the operator added meanwhile.
    pub messages: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observation {
    pub verdict: Verdict,
    /// Worded by code, and fit to show to the operator as it is.
    pub text: String,
    /// The scan that the text ends on.
    pub png: Option<Vec<u8>>,
    pub facts: Facts,
}

impl Observation {
    pub fn new(verdict: Verdict, text: impl Into<String>) -> Self {
        Self { verdict, text: text.into(), png: None, facts: Facts::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Done,
    /// A search or a look at history found nothing.
    Empty,
    Refused,
    NeedsInput,
    Stopped,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ModelError(pub String);

#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TurnError {
    pub message: String,
    /// The prompt did not fit, and a shorter one might.
    pub is_overflow: bool,
    /// A reply that cannot be used is still paid for.
    pub tokens: TokenUse,
}

impl From<ModelError> for TurnError {
    fn from(ModelError(message): ModelError) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<TurnError> for ModelError {
    fn from(error: TurnError) -> Self {
        Self(error.message)
    }
}
