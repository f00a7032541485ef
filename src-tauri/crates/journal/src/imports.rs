//! Adding the entries of a file from outside: all of them or none, and each only once.

use std::collections::HashSet;
use std::ops::ControlFlow;

use record::Body;
use rusqlite::params;
use spm::Timestamp;

use crate::sql::Sql;
use crate::{Error, Journal, Result};

/// Some hundredths of a second's work, which is as long as another writer waits.
pub(crate) const ENTRIES_BETWEEN_LOOKS: usize = 200;

#[derive(Clone, Debug)]
pub struct NewImport {
    /// The same whenever and from wherever this entry is read.
    pub fingerprint: [u8; 16],
    /// The one that version 0.1.0 would have given it here, if that differs.
    pub early_fingerprint: Option<[u8; 16]>,
    pub at: Timestamp,
    /// A [`Body::Imported`].
    pub body: Body,
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a str,
    /// Changes when the file does.
    pub stamp: &'a str,
}

impl Journal {
    /// Returns how many entries were new. `progress` hears how many have been looked at.
    ///
    /// A long import must not hold up a step or a stop, so it is [`Error::GaveWay`] as soon as
    /// another write is waiting, or `progress` breaks.
    pub fn import(
        &self,
        source: Source,
        entries: &[NewImport],
        progress: impl Fn(usize) -> ControlFlow<()>,
    ) -> Result<u32> {
        self.write(|write| {
            let mut file = Vec::from_iter(entries.iter().map(|entry| (entry, None)));
            for (done, (NewImport { fingerprint, early_fingerprint, at, body }, id)) in
                (1..).zip(&mut file)
            {
                if done % ENTRIES_BETWEEN_LOOKS == 0
                    && (self.0.database.is_awaited() || progress(done).is_break())
                {
                    return Err(Error::GaveWay);
                }
                let sql = "SELECT 1 FROM fingerprints WHERE fingerprint = ?";
                let is_early = write.db.first(sql, [*early_fingerprint], |_| Ok(()))?.is_some();
                let sql = "INSERT OR IGNORE INTO fingerprints VALUES (?)";
                if write.db.change(sql, [*fingerprint])? == 1 && !is_early {
                    write.now = *at;
                    *id = Some(write.append(None, body.clone())?.id);
                    // Nobody follows the archive entry by entry.
                    write.changes.clear();
                }
            }
            write.note_edits(source.path, &file, || self.0.database.is_awaited())?;
            let added = file.iter().filter(|(_, id)| id.is_some()).count() as u32;
            let sql = "INSERT INTO sources VALUES (?1, ?2, ?3)
                       ON CONFLICT DO UPDATE SET stamp = ?2, entries = entries + ?3";
            write.db.change(sql, params![source.path, source.stamp, added])?;
            Ok(added)
        })
    }

    /// The reference and text of each entry that version 0.1.0 imported from this file.
    pub fn early_imports(&self, path: &str) -> Result<HashSet<(String, String)>> {
        let sql =
            "SELECT body ->> 'reference', body ->> 'text' FROM entries INDEXED BY early_imports
                   WHERE kind = 'imported' AND body ->> 'is_time_guessed' IS NULL
                     AND body ->> 'source' = ?";
        let entries: Vec<(String, String)> =
            self.read(|db| db.all(sql, [path], |row| row.try_into()))?;
        Ok(entries.into_iter().collect())
    }

    /// Whether the file has been imported just as it is now.
    pub fn has_imported(&self, source: Source) -> Result<bool> {
        let sql = "SELECT 1 FROM sources WHERE path = ? AND stamp = ?";
        Ok(self.read(|db| db.first(sql, [source.path, source.stamp], |_| Ok(())))?.is_some())
    }
}
