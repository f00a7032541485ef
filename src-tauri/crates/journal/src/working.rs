//! The size of active memory over time, and the entries that were brought back into it.

use record::{EntryId, MemorySize};
use rusqlite::params;

use crate::sql::{Sql, parsed};
use crate::{Error, Journal, Result};

impl Journal {
    /// Each takes room in every context.
    pub const MOST_BROUGHT_BACK: u32 = 5;

    pub fn note_memory_size(&self, size: MemorySize) -> Result<()> {
        let MemorySize { at, runs, tokens, budget_tokens, tokens_before, is_undo } = size;
        let row = params![at.to_string(), runs, tokens, budget_tokens, tokens_before, is_undo];
        let sql = "INSERT INTO memory_sizes VALUES (NULL, ?, ?, ?, ?, ?, ?)";
        self.write(|write| write.db.change(sql, row).map(drop))
    }

    /// The newest `limit`, oldest first.
    pub fn memory_sizes(&self, limit: u32) -> Result<Vec<MemorySize>> {
        let sql = "SELECT * FROM (SELECT * FROM memory_sizes ORDER BY id DESC LIMIT ?) ORDER BY id";
        self.read(|db| {
            db.all(sql, [limit], |row| {
                Ok(MemorySize {
                    at: parsed(row, "at")?,
                    runs: row.get("runs")?,
                    tokens: row.get("tokens")?,
                    budget_tokens: row.get("budget_tokens")?,
                    tokens_before: row.get("tokens_before")?,
                    is_undo: row.get("is_undo")?,
                })
            })
        })
    }

    pub fn bring_back(&self, entry: EntryId, words: &str) -> Result<()> {
        self.write(|write| {
            let sql = "REPLACE INTO brought_back SELECT id, ? FROM entries WHERE id = ?";
            if write.db.change(sql, params![words, entry.0])? == 0 {
                return Err(Error::NoEntry(entry));
            }
            let count: u32 =
                write.db.query_row("SELECT count(*) FROM brought_back", [], |row| row.get(0))?;
            if count > Self::MOST_BROUGHT_BACK { Err(Error::ContextFull) } else { Ok(()) }
        })
    }

    pub fn put_away(&self, entry: EntryId) -> Result<()> {
        let sql = "DELETE FROM brought_back WHERE entry = ?";
        self.write(|write| match write.db.change(sql, [entry.0])? {
            0 => Err(Error::NotBroughtBack(entry)),
            _ => Ok(()),
        })
    }

    /// With the words that found each. Oldest first.
    pub fn brought_back(&self) -> Result<Vec<(EntryId, String)>> {
        let sql = "SELECT entry, words FROM brought_back ORDER BY entry";
        self.read(|db| db.all(sql, [], |row| Ok((EntryId(row.get(0)?), row.get(1)?))))
    }
}
