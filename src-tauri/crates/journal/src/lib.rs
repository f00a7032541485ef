//! The SQLite store of runs, entries and rules. It only grows: no entry is edited or deleted.
//!
//! Every write is one transaction that is on disk when the call returns. Reads use connections of
//! their own, so they never wait behind a write.

mod archive;
mod backup;
mod damage;
mod database;
pub mod dates;
mod days;
mod edits;
mod entries;
mod error;
mod files;
mod gallery;
mod imports;
mod kept;
mod lock;
mod memos;
mod pin;
mod revisions;
mod rules;
mod runs;
mod search;
mod sql;
mod state;
mod stretches;
mod turns;
mod upgrade;
mod vectors;
mod working;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use record::{Entry, Run};
use rusqlite::Connection;
use spm::{Clock, Timestamp};

pub use archive::{Counts, NewSummary};
pub use days::DayCount;
pub use error::{Error, Result};
pub use files::write_new;
pub use imports::{NewImport, Source};
pub use memos::NewMemo;
pub use revisions::Revision;
pub use rules::NewRule;
pub use runs::NewRun;
pub use search::{Match, Posting, Postings, Term};
pub use turns::Backlog;
pub use vectors::Blob;

use database::Database;
use lock::WriterLock;

/// What a commit changed.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "each is handed on at once")]
pub enum Change {
    Entry(Entry),
    Run(Run),
    Rules,
}

type Listener = Arc<dyn Fn(Change) + Send + Sync>;

/// A handle to the journal of one data folder. Clones share it.
#[derive(Clone)]
pub struct Journal(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    clock: Arc<dyn Clock>,
    listeners: RwLock<Vec<Listener>>,
    database: Database,
    /// Last, so that the database is closed before another writer can start.
    _lock: Option<WriterLock>,
}

/// A write under way.
struct Write<'a> {
    db: &'a Connection,
    now: Timestamp,
    /// Announced once it is committed.
    changes: Vec<Change>,
}

impl Journal {
    /// Becomes the folder's one writer, and marks the runs that an earlier one left as interrupted.
    pub fn open(folder: &Path, clock: Arc<dyn Clock>) -> Result<Self> {
        let lock = WriterLock::take(folder)?;
        let database = Database::open(folder)?;
        database.write(runs::interrupt_abandoned)?;
        lock.show_alive()?;
        Ok(Self::new(folder, clock, database, Some(lock)))
    }

    /// Reads beside a writer. A folder without a journal reads as empty and is not created.
    /// One of an earlier release is first brought up to date.
    pub fn open_read_only(folder: &Path, clock: Arc<dyn Clock>) -> Result<Self> {
        Ok(Self::new(folder, clock, upgrade::open_read_only(folder)?, None))
    }

    /// A journal that touches no file and ends with its last clone.
    pub fn in_memory(folder: &Path, clock: Arc<dyn Clock>) -> Result<Self> {
        Ok(Self::new(folder, clock, Database::in_memory()?, None))
    }

    fn new(
        folder: &Path,
        clock: Arc<dyn Clock>,
        database: Database,
        lock: Option<WriterLock>,
    ) -> Self {
        let listeners = RwLock::default();
        Self(Arc::new(Shared { folder: folder.into(), clock, listeners, database, _lock: lock }))
    }

    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    pub fn now(&self) -> Timestamp {
        self.0.clock.now()
    }

    /// Calls `listener` after each commit of this process, on the thread that wrote and with no
    /// lock held. A listener that owns a clone of the journal keeps it open for ever.
    pub fn on_change(&self, listener: impl Fn(Change) + Send + Sync + 'static) {
        self.0.listeners.write().push(Arc::new(listener));
    }

    /// Folds SQLite's log into the journal, which then holds everything by itself. It waits for
    /// no reader, and leaves in the log what one still needs.
    pub fn fold_log(&self) -> Result<()> {
        self.0.database.fold_log()
    }

    /// For tests: writes fail as on a full disk once they need more than `pages` pages of 4 KiB.
    /// A limit below the present size stops all growth, and `u32::MAX` lifts it.
    pub fn limit_size(&self, pages: u32) -> Result<()> {
        self.0.database.write(|db| Ok(db.pragma_update(None, "max_page_count", pages.max(1))?))
    }

    fn read<T>(&self, read: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.0.database.read(read)
    }

    fn write<T>(&self, write: impl FnOnce(&mut Write) -> Result<T>) -> Result<T> {
        let (value, changes) = self.0.database.write(|db| {
            let mut under_way = Write { db, now: self.0.clock.now(), changes: Vec::new() };
            Ok((write(&mut under_way)?, under_way.changes))
        })?;
        let listeners = self.0.listeners.read().clone();
        for change in changes {
            listeners.iter().for_each(|listener| listener(change.clone()));
        }
        Ok(value)
    }
}
