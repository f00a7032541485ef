//! Memory as the operator reviews it.

use record::{EntryId, RunId};
use serde::{Deserialize, Serialize};
use spm::Timestamp;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryStats {
    pub runs: u32,
    pub active_entries: u32,
    pub archived_entries: u32,
    /// The rules and active entries, as a model gets them.
    pub active_tokens: u32,
    /// Past this, finished runs are compressed without being asked.
    pub budget_tokens: u32,
    pub can_undo: bool,
}

/// What a compression, or undoing one, changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compression {
    pub runs: Vec<RunId>,
    /// How many of those got the minimal summary because the model's text was missing or dropped.
    pub fallbacks: u32,
    pub before: MemoryStats,
    pub after: MemoryStats,
}

impl Compression {
    pub fn is_undo(&self) -> bool {
        self.after.archived_entries < self.before.archived_entries
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub run: Option<RunId>,
    pub entry: EntryId,
    /// What an imported entry's source calls it; otherwise the entry's number.
    #[serde(rename = "ref")]
    pub reference: String,
    /// The file it was imported from, or the measurement that it saved.
    pub file: Option<String>,
    pub speaker: Option<String>,
    /// The kind of entry, such as `operator` or `outcome`.
    pub kind: String,
    pub at: Timestamp,
    pub archived: bool,
    pub simulated: bool,
    /// Its relative dates, counted from its own day: `yesterday = 2023-05-06`.
    pub dates: Vec<String>,
    /// Which of its statements were since superseded, corrected or retracted.
    pub caveat: Option<String>,
    /// Verbatim.
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recalled {
    /// Best first.
    pub hits: Vec<Hit>,
    /// Such as that nothing is on record for the day asked about.
    pub notes: Vec<String>,
}
