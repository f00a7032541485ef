//! Run compression, long-term memory, recall, and the context given to a model. All of it is made
//! from the journal, and nothing here can lose an entry or loosen a rule.

mod account;
mod compress;
mod context;
mod days;
mod explain;
mod export;
mod history;
mod import;
mod long_term;
mod recall;
mod rules;
mod selection;
mod steps;
mod text;
mod tokens;

use std::sync::Arc;

use api::{Event, MemoryStats, ModelState};
use journal::Journal;
pub use journal::{Error, Result};
use models::encoders::Encoders;
use tokio::sync::Mutex;

pub use self::export::ExportFormat;
pub use self::import::Watcher;
pub use self::long_term::{Depth, SleepError, Stages, topics};
pub use self::recall::{Onlooker, Stage, unwatched};

/// A handle to the memory of one journal. Clones share it.
#[derive(Clone)]
pub struct Memory {
    journal: Journal,
    budget_tokens: usize,
    /// Without them, memory works by words alone.
    encoders: Option<Encoders>,
    /// Held for a whole compression, so that a model is never asked twice about one run.
    compressing: Arc<Mutex<()>>,
    sketches: Arc<parking_lot::Mutex<recall::Sketches>>,
    indexing: Arc<recall::Indexing>,
    sleeping: Arc<long_term::Sleeping>,
    events: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Memory {
    pub fn new(journal: Journal, budget_tokens: u32, encoders: Option<Encoders>) -> Self {
        let budget_tokens = budget_tokens as usize;
        Self {
            journal,
            budget_tokens,
            encoders,
            compressing: Arc::default(),
            sketches: Arc::default(),
            sleeping: Arc::default(),
            indexing: Arc::default(),
            events: Arc::new(drop),
        }
    }

    /// Where to show what a model's `recall` is waiting for.
    pub fn telling(self, events: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { events: Arc::new(events), ..self }
    }

    fn tell(&self, state: ModelState) {
        (self.events)(Event::Model(state));
    }

    /// The first call in a process loads the tokenizer.
    pub fn stats(&self) -> Result<MemoryStats> {
        let counts = self.journal.counts()?;
        Ok(MemoryStats {
            runs: counts.runs,
            active_entries: counts.active_entries,
            archived_entries: counts.archived_entries,
            active_tokens: tokens::count(&self.context()?) as u32,
            budget_tokens: self.most_tokens(counts.runs) as u32,
            can_undo: counts.compressed_runs > 0,
        })
    }
}
