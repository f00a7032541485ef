//! Run compression, recall, and the context given to a model. All of it is read from the journal,
//! so nothing here has to be saved, and nothing here can lose an entry or loosen a rule.

mod account;
mod compress;
mod context;
mod explain;
mod history;
mod recall;
mod rules;
mod selection;
mod steps;
mod text;
mod tokens;

use std::sync::Arc;

use api::MemoryStats;
use journal::Journal;
pub use journal::{Error, Result};
use models::encoders::Encoders;
use tokio::sync::Mutex;

/// A handle to the memory of one journal. Clones share it.
#[derive(Clone)]
pub struct Memory {
    journal: Journal,
    budget_tokens: usize,
    /// Without them, memory works by words alone.
    encoders: Option<Encoders>,
    /// Held for a whole compression, so that a model is never asked twice about one run.
    compressing: Arc<Mutex<()>>,
}

impl Memory {
    pub fn new(journal: Journal, budget_tokens: u32, encoders: Option<Encoders>) -> Self {
        let budget_tokens = budget_tokens as usize;
        Self { journal, budget_tokens, encoders, compressing: Arc::default() }
    }

    /// The first call in a process loads the tokenizer.
    pub fn stats(&self) -> Result<MemoryStats> {
        let counts = self.journal.counts()?;
        Ok(MemoryStats {
            runs: counts.runs,
            active_entries: counts.active_entries,
            archived_entries: counts.archived_entries,
            active_tokens: tokens::count(&self.context()?) as u32,
            budget_tokens: self.budget_tokens as u32,
            can_undo: counts.compressed_runs > 0,
        })
    }
}
