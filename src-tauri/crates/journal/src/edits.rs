//! What an edit of an imported file means. Entries that have one time, as the notes of a day do, keep the
//! order of their file, and a sentence that the edit left as it was is no news.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use record::{EntryId, MemoId};
use spm::Timestamp;

use crate::imports::ENTRIES_BETWEEN_LOOKS;
use crate::sql::Sql;
use crate::{Error, Journal, NewImport, Result, Write};

/// An entry's place is its number with this many zeros after it, which is room for all of a file.
const PLACE_BITS: u32 = 24;

/// What a file holds, with the entry that it has just become if it was new.
pub(crate) type Read<'a> = (&'a NewImport, Option<EntryId>);

struct Earlier {
    id: u32,
    text: String,
    source: String,
}

impl Journal {
    /// Of two entries with one time and one place, that with the higher number is the later.
    pub fn place(&self, entry: EntryId) -> Result<i64> {
        let sql = "SELECT place FROM places WHERE entry = ?";
        let place = self.read(|db| db.first(sql, [entry.0], |row| row.get(0)))?;
        Ok(place.unwrap_or(i64::from(entry.0) << PLACE_BITS))
    }
}

impl Write<'_> {
    /// Like the import that it ends, it gives way when another write is waiting.
    pub(crate) fn note_edits(
        &self,
        path: &str,
        file: &[Read],
        is_awaited: impl Fn() -> bool,
    ) -> Result<()> {
        let mut moments = HashMap::<Timestamp, Vec<Read>>::new();
        file.iter().for_each(|read| moments.entry(read.0.at).or_default().push(*read));
        for (done, (at, moment)) in (1..).zip(moments) {
            if done % ENTRIES_BETWEEN_LOOKS == 0 && is_awaited() {
                return Err(Error::GaveWay);
            }
            self.note_edit(path, at, &moment)?;
        }
        Ok(())
    }

    /// What the file no longer holds goes before all that it does.
    fn note_edit(&self, path: &str, at: Timestamp, moment: &[Read]) -> Result<()> {
        let Some(edit) = moment.iter().find_map(|(_, id)| id.map(|id| id.0)) else { return Ok(()) };
        let sql =
            "SELECT id, body ->> 'text', body ->> 'source' FROM entries INDEXED BY imports_by_time
                   WHERE kind = 'imported' AND at = ? AND id < ? ORDER BY id";
        let earlier = self.db.all(sql, (at.to_string(), edit), |row| {
            Ok(Earlier { id: row.get(0)?, text: row.get(1)?, source: row.get(2)? })
        })?;
        if earlier.is_empty() {
            return Ok(());
        }
        let texts = Vec::from_iter(moment.iter().map(|(read, id)| (read.body.to_string(), id)));
        let own = own_paths(path, &earlier, &texts.iter().map(|(text, _)| text.as_str()).collect());
        let mut by_text = HashMap::<&str, BTreeSet<u32>>::new();
        for it in earlier.iter().filter(|it| own.contains(it.source.as_str())) {
            by_text.entry(&it.text).or_default().insert(it.id);
        }
        let mut above = 0;
        let held = texts.iter().filter_map(|(text, id)| {
            id.map(|id| id.0).or_else(|| {
                // Of equal paragraphs, it is the one that followed its neighbour.
                let equal = by_text.get_mut(text.as_str())?;
                above = *equal.range(above..).next().or(equal.first())?;
                equal.take(&above)
            })
        });
        let held = Vec::from_iter(held);
        let removed = Vec::from_iter(by_text.into_values().flatten());
        if removed.is_empty() && held.is_sorted() {
            return Ok(());
        }
        let start =
            i64::from(removed.iter().chain(&held).fold(edit, |a, &b| a.min(b))) << PLACE_BITS;
        for id in removed {
            let sql = "INSERT INTO places VALUES (?1, ?2, NULL, ?3)
                       ON CONFLICT DO UPDATE SET place = ?2, removed_by = coalesce(removed_by, ?3)";
            self.db.change(sql, (id, start, edit))?;
        }
        for (id, place) in held.into_iter().zip(start + 1..) {
            let sql = "INSERT INTO places VALUES (?1, ?2, ?3, NULL)
                       ON CONFLICT DO UPDATE SET place = ?2, removed_by = NULL";
            self.db.change(sql, (id, place, (id >= edit).then_some(edit)))?;
        }
        Ok(())
    }

    /// The memo that the same sentence made before its paragraph was edited. If an edit holds a
    /// sentence more often than before, the last are news.
    pub(crate) fn memo_before_edit(&self, id: MemoId) -> Result<Option<MemoId>> {
        let sql =
            "WITH new AS (SELECT words, speaker, added_by FROM memos JOIN places USING (entry)
                                WHERE id = ?1)
                   SELECT id FROM new CROSS JOIN places ON removed_by = new.added_by
                   CROSS JOIN memos INDEXED BY memos_by_entry USING (entry, words, speaker)
                   ORDER BY id LIMIT 1 OFFSET (
                       SELECT count(*) FROM new CROSS JOIN places USING (added_by)
                       CROSS JOIN memos INDEXED BY memos_by_entry USING (entry, words, speaker)
                       WHERE id < ?1)";
        self.db.first(sql, [id.0], |row| row.get(0).map(MemoId))
    }
}

/// The paths that a file has had: one that is gone and whose text it has, or one that it is mostly
/// a copy of. Two notebooks may well share a line.
fn own_paths<'a>(path: &'a str, earlier: &'a [Earlier], texts: &HashSet<&str>) -> HashSet<&'a str> {
    let mut counts = HashMap::<&str, (usize, usize)>::new();
    for Earlier { text, source, .. } in earlier {
        let (shared, all) = counts.entry(source).or_default();
        *shared += usize::from(texts.contains(text.as_str()));
        *all += 1;
    }
    counts.retain(|source, (shared, all)| {
        2 * *shared > *all || *shared > 0 && !Path::new(source).exists()
    });
    counts.into_keys().chain([path]).collect()
}
