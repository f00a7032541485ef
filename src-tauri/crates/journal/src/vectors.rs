//! The embeddings of entries and the sketches that stand for them, as bytes that recall reads.

use record::EntryId;
use rusqlite::{Row, params};

use crate::entries::select_entries;
use crate::sql::Sql;
use crate::{Journal, Match, Result};

/// The entries after `?1` whose meaning is worth a vector. The rest are settings, which words and
/// quantities find, or repeat other entries, as a typed script and the report on it do.
macro_rules! unembedded {
    ($order:literal) => {
        concat!(
            select_entries!("WHERE e.id > ?1 AND "),
            "(+e.kind IN ('log', 'imported', 'declaration', 'incident', 'refusal', 'learned', 'notice')
              OR +e.measured IS NOT NULL
              OR +e.kind IN ('operator', 'reply') AND r.mode = 'chat'
              OR +e.kind = 'operator'
                  AND EXISTS (SELECT 1 FROM entries c WHERE c.run = e.run AND +c.kind = 'call')) ",
            $order
        )
    };
}

pub type Blob = (EntryId, Vec<u8>);

impl Journal {
    /// The newest entry of all, and the newest that has a vector; 0 where there is none.
    pub fn last_and_last_embedded(&self) -> Result<(EntryId, EntryId)> {
        let sql = "SELECT (SELECT coalesce(max(id), 0) FROM entries),
                          (SELECT coalesce(max(entry), 0) FROM vectors)";
        self.read(|db| {
            Ok(db.query_row(sql, [], |it| Ok((EntryId(it.get(0)?), EntryId(it.get(1)?))))?)
        })
    }

    pub fn oldest_to_embed(&self, after: EntryId, limit: u32) -> Result<Vec<Match>> {
        self.select_matches(unembedded!("ORDER BY e.id LIMIT ?2"), [after.0, limit])
    }

    pub fn newest_to_embed(&self, after: EntryId, limit: u32) -> Result<Vec<Match>> {
        self.select_matches(unembedded!("ORDER BY e.id DESC LIMIT ?2"), [after.0, limit])
    }

    /// Also puts a sketch over each `per_sketch` vectors that lack one.
    pub fn add_vectors(
        &self,
        vectors: &[Blob],
        per_sketch: usize,
        sketch: impl Fn(&[Blob]) -> Vec<u8>,
    ) -> Result<()> {
        self.write(|write| {
            for (entry, vector) in vectors {
                write.db.change("INSERT INTO vectors VALUES (?, ?)", params![entry.0, vector])?;
            }
            let sql = "SELECT * FROM vectors
                       WHERE entry > (SELECT coalesce(max(last_entry), 0) FROM sketches)";
            for group in write.db.all(sql, [], blob)?.chunks_exact(per_sketch) {
                let row = params![group.last().map(|(entry, _)| entry.0), sketch(group)];
                write.db.change("INSERT INTO sketches VALUES (?, ?)", row)?;
            }
            Ok(())
        })
    }

    /// Each with the last entry that it stands for, oldest first.
    pub fn sketches(&self, after: EntryId, limit: u32) -> Result<Vec<Blob>> {
        let sql = "SELECT * FROM sketches WHERE last_entry > ? ORDER BY last_entry LIMIT ?";
        self.read(|db| db.all(sql, [after.0, limit], blob))
    }

    pub fn vectors(&self, ids: &[u32]) -> Result<Vec<Blob>> {
        let sql = "SELECT * FROM vectors WHERE entry IN (SELECT value FROM json_each(?))";
        self.read(|db| db.all(sql, [serde_json::json!(ids).to_string()], blob))
    }

    pub fn vectors_after(&self, entry: EntryId) -> Result<Vec<Blob>> {
        self.read(|db| db.all("SELECT * FROM vectors WHERE entry > ?", [entry.0], blob))
    }
}

fn blob(row: &Row) -> rusqlite::Result<Blob> {
    Ok((EntryId(row.get(0)?), row.get(1)?))
}
