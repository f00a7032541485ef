//! The line between active and archived entries, which compression moves and undoing moves back.

use record::{Body, Entry, EntryId, Run, RunId};
use rusqlite::params;

use crate::entries::{entry, select_entries};
use crate::sql::Sql;
use crate::{Journal, Result, Write};

/// The text that is to stand for a run.
#[derive(Clone, Debug)]
pub struct NewSummary {
    run: RunId,
    pub text: String,
    last_entry: Option<EntryId>,
    details: u32,
}

impl NewSummary {
    /// `entries` are all those of the run, as they were when `text` was made from them.
    pub fn new(run: RunId, entries: &[Entry], text: String) -> Self {
        let details = entries.iter().filter(|entry| !matches!(entry.body, Body::Summary { .. }));
        let last_entry = entries.last().map(|entry| entry.id);
        Self { run, text, last_entry, details: details.count() as u32 }
    }
}

/// A summary that was withdrawn counts as neither active nor archived.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub runs: u32,
    pub compressed_runs: u32,
    pub active_entries: u32,
    pub archived_entries: u32,
}

impl Journal {
    /// In one transaction, archives each run behind its summary, and returns those runs.
    /// Skips a run that is under way, is compressed already, or has grown since it was read.
    pub fn compress(&self, summaries: Vec<NewSummary>) -> Result<Vec<RunId>> {
        self.write(|write| {
            let sql = "SELECT coalesce(max(compression), 0) + 1 FROM runs";
            let compression = write.db.query_row(sql, [], |row| row.get(0))?;
            let archived = summaries.into_iter().map(|summary| write.archive(summary, compression));
            archived.filter_map(Result::transpose).collect()
        })
    }

    /// Makes the runs of the last compression active again, and returns them.
    /// Their summaries stay in the journal, as archived entries.
    pub fn undo_compression(&self) -> Result<Vec<RunId>> {
        self.write(|write| {
            let sql = "UPDATE runs SET summary = NULL, compression = NULL, archived_entries = 0
                       WHERE compression = (SELECT max(compression) FROM runs) RETURNING id";
            let mut runs = write.db.all(sql, [], |row| row.get(0).map(RunId))?;
            runs.sort();
            runs.iter().try_for_each(|&run| write.announce_run(run).map(drop))?;
            Ok(runs)
        })
    }

    /// Oldest first.
    pub fn uncompressed_runs(&self) -> Result<Vec<Run>> {
        self.select_runs("SELECT * FROM runs WHERE compression IS NULL ORDER BY id", [])
    }

    /// The newest of the active entries that belong to no run, oldest first, and the number of all.
    pub fn loose_entries(&self, limit: u32) -> Result<(Vec<Entry>, u32)> {
        self.read(|db| {
            let sql = select_entries!(
                "WHERE e.run IS NULL AND e.kind <> 'imported' ORDER BY e.id DESC LIMIT ?"
            );
            let newest = db.all(sql, [limit], entry)?;
            let sql = "SELECT count(*) FROM entries WHERE run IS NULL AND kind <> 'imported'";
            let count = db.first(sql, [], |row| row.get(0))?.unwrap_or(0);
            Ok((newest.into_iter().rev().collect(), count))
        })
    }

    /// Oldest first.
    pub fn active_entries(&self, run: RunId) -> Result<Vec<Entry>> {
        let sql = select_entries!(
            "WHERE e.run = ?1 AND e.id >= coalesce((SELECT summary FROM runs WHERE id = ?1), 0)
               AND NOT archived
             ORDER BY e.id"
        );
        self.read(|db| db.all(sql, [run.0], entry))
    }

    pub fn counts(&self) -> Result<Counts> {
        // Nothing is ever deleted, so the last id is the number of entries.
        let sql = "SELECT count(*), count(summary),
                          coalesce(sum(archived_entries), 0)
                              + (SELECT coalesce(sum(entries), 0) FROM sources),
                          (SELECT coalesce(max(id), 0) FROM entries)
                              - (SELECT count(*) FROM entries WHERE kind = 'summary')
                   FROM runs";
        let (runs, compressed_runs, archived_entries, details): (u32, u32, u32, u32) =
            self.read(|db| Ok(db.query_row(sql, [], |row| row.try_into())?))?;
        let active_entries = details.saturating_sub(archived_entries) + compressed_runs;
        Ok(Counts { runs, compressed_runs, active_entries, archived_entries })
    }
}

impl Write<'_> {
    fn archive(&mut self, summary: NewSummary, compression: u32) -> Result<Option<RunId>> {
        let NewSummary { run, text, last_entry, details } = summary;
        let ready = self.db.first(
            "SELECT 1 FROM runs WHERE id = ?1 AND status <> 'running' AND summary IS NULL
                 AND (SELECT max(id) FROM entries WHERE run = ?1) = ?2",
            params![run.0, last_entry.map(|entry| entry.0)],
            |_| Ok(()),
        )?;
        if ready.is_none() {
            return Ok(None);
        }
        let entry = self.append(Some(run), Body::Summary { text })?;
        self.db.change(
            "UPDATE runs SET summary = ?, compression = ?, archived_entries = ? WHERE id = ?",
            [entry.id.0, compression, details, run.0],
        )?;
        self.announce_run(run)?;
        Ok(Some(run))
    }
}
