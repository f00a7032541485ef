//! Active memory over time, what compressing would do to it, and what is brought back into it.

use record::{EntryId, MemorySize, RunId};
use serde::{Deserialize, Serialize};

use crate::{MemoryStats, Request};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkingRequest {
    /// [`WorkingResponse::Trend`].
    Trend,
    /// Changes nothing and asks no model: [`WorkingResponse::Preview`].
    Preview,
    /// The entries that every context quotes: [`crate::Response::Hits`], like the two after it.
    BroughtBack,
    /// As evidence, which authorises nothing. Of a long entry, the part that best fits `words`.
    BringBack {
        entry: EntryId,
        words: String,
    },
    PutAway(EntryId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum WorkingResponse {
    /// The newest few hundred, oldest first.
    Trend(Vec<MemorySize>),
    Preview(CompressionPreview),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompressionPreview {
    /// Oldest first.
    pub runs: Vec<RunPreview>,
    pub before: MemoryStats,
    /// A model's notes add a little, and rolling up a long history takes more away.
    pub estimated_tokens: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunPreview {
    pub run: RunId,
    pub tokens: u32,
    pub summary: String,
    pub summary_tokens: u32,
}

/// The default lets every hit through.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HitFilter {
    pub source: Option<HitSource>,
    pub simulated: Option<bool>,
    /// At most so many days old.
    pub days: Option<u32>,
    pub stretch: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum HitSource {
    /// Messages, logs and declarations.
    Operator,
    /// What code recorded.
    Bench,
    /// What may be a model's words.
    Assistant,
    Imported,
}

impl HitSource {
    pub fn of(kind: &str) -> Self {
        match kind {
            "operator" | "log" | "declaration" => Self::Operator,
            "thought" | "call" | "observation" | "reply" => Self::Assistant,
            "imported" => Self::Imported,
            _ => Self::Bench,
        }
    }
}

impl From<WorkingRequest> for Request {
    fn from(request: WorkingRequest) -> Self {
        Self::Working(request)
    }
}
