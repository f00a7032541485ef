//! Sensory, short-term and long-term memory as the operator reviews and steers them.

use record::{Memo, MemoId, Turn};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LongTermRequest {
    /// [`LongTermResponse::Stages`].
    Stages,
    /// The newest `limit` memos, oldest first: [`LongTermResponse::Memos`].
    Memos {
        limit: u32,
    },
    /// The rules and memory as a model would get them for this message: [`crate::Response::Text`].
    ContextFor {
        request: String,
    },
    /// Empties the buffers and updates long-term memory: [`LongTermResponse::Slept`].
    Sleep,
    /// [`LongTermResponse::Memos`] with those that changed, like the three after it.
    UndoSleep,
    Correct {
        id: MemoId,
        text: String,
    },
    Retract(MemoId),
    /// Makes a superseded or retracted memo current again.
    Restore(MemoId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum LongTermResponse {
    Stages(MemoryStages),
    Memos(Vec<Memo>),
    Slept(SleepReport),
}

/// The lists are oldest first, and may be cut short.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MemoryStages {
    /// Turns that the filter has yet to read.
    pub unread: u32,
    pub sensory: Vec<Turn>,
    pub short_term: Vec<Turn>,
    pub long_term: Vec<MemoView>,
    pub memos: u32,
    pub can_undo: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoView {
    pub memo: Memo,
    /// The summary of its successor.
    pub replaced_by: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SleepReport {
    pub turns: u32,
    pub tokens_read: u32,
    pub tokens_kept: u32,
    pub topics: u32,
    pub batches: u32,
    pub memos: u32,
    pub superseded: u32,
    pub repeated: u32,
    pub model_calls: u32,
    /// Memos that stay extracts because the model's wording was missing or dropped.
    pub fallbacks: u32,
    /// What had to be done without, and why.
    pub warnings: Vec<String>,
}

impl std::fmt::Display for SleepReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { turns, tokens_read, tokens_kept, topics, memos, superseded, repeated, .. } =
            self;
        if *self == Self::default() {
            return f.write_str("There was nothing to do.");
        }
        write!(
            f,
            "Turns read: {turns} ({tokens_kept} of {tokens_read} tokens kept). Topics: {topics}. \
             New memos: {memos}. Superseded: {superseded}. Repeated: {repeated}."
        )?;
        if self.fallbacks > 0 {
            write!(
                f,
                "\nMemos left as extracts, without the model's wording: {}.",
                self.fallbacks
            )?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\n{warning}"))
    }
}
