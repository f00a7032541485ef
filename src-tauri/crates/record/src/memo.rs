//! What the three stages of memory keep: turns on their way in, and the memos made from them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use spm::Timestamp;

use crate::{Entry, EntryId, RunId, id, named};

id! {
    MemoId
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Topic {
    pub id: u32,
    pub title: String,
}

/// Something that was said or imported, once the filter has read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub entry: Entry,
    /// The words that the filter dropped, as bytes of the entry's text, in order.
    pub dropped: Vec<Range<usize>>,
    /// Of what was kept.
    pub tokens: u32,
    /// `None` while it is in sensory memory.
    pub topic: Option<Topic>,
}

/// An entry of long-term memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    pub id: MemoId,
    pub topic: Topic,
    pub origin: Origin,
    pub kind: MemoKind,
    /// The sentence or the account that it stands for.
    pub words: String,
    pub summary: String,
    pub wording: Wording,
    pub state: MemoState,
    /// The memo that took its place.
    pub successor: Option<MemoId>,
    /// When its state last changed. Versions before 0.5.0 kept no such time.
    pub revised_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// The operator's turn, or the imported one.
    pub entry: EntryId,
    /// The assistant's turn.
    pub reply: Option<EntryId>,
    pub run: Option<RunId>,
    pub at: Timestamp,
    /// Empty for the operator.
    pub speaker: String,
    pub simulated: bool,
}

named! {
    pub enum MemoKind {
        /// How something is, until it changes. No other kind supersedes or is superseded.
        Fact,
        Measurement,
        /// What a run did.
        Account,
    }
}

named! {
    pub enum Wording {
        /// Words of the source, in their order.
        Extract,
        Model,
        Operator,
    }
}

named! {
    pub enum MemoState {
        Current,
        /// Its successor gives the same subject another value.
        Superseded,
        /// Its successor says the same.
        Repeated,
        /// The operator wrote its successor.
        Corrected,
        Retracted,
    }
}
