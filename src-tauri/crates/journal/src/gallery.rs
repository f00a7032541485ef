//! Finding runs, and the measurements that they saved.

use record::{EntryId, Mode, Run, RunId, Status};
use rusqlite::params;

use crate::entries::select_entries;
use crate::sql::Sql;
use crate::{Journal, Match, Result};

impl Journal {
    /// The newest runs whose entries hold every word, or whose number it is. Newest first.
    pub fn find_runs(
        &self,
        words: &[&str],
        (mode, status): (Option<Mode>, Option<Status>),
        must_have_measured: bool,
        stretch: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Run>> {
        // Few entries hold a word even as JSON, and only those are taken apart.
        let sql = "
            WITH words AS MATERIALIZED (
              SELECT value, '%' || substr(json_quote(value), 2, min(length(value), 40)) || '%' AS as_json
              FROM json_each(?4))
            SELECT * FROM runs r
            WHERE coalesce(mode = ?1, 1) AND coalesce(status = ?2, 1)
              AND (?6 IS NULL OR stretch = (SELECT id FROM stretches WHERE name = ?6))
              AND (NOT ?3 OR EXISTS (SELECT 1 FROM entries WHERE run = r.id AND +measured NOT NULL))
              AND NOT EXISTS (
                SELECT 1 FROM words word WHERE word.value <> CAST(r.id AS TEXT) AND NOT EXISTS (
                  SELECT 1 FROM entries WHERE run = r.id AND body LIKE as_json AND instr(lower(concat_ws(' ',
                    body ->> 'text', body ->> 'script', body ->> 'reason', body ->> 'detail',
                    body ->> 'file', body ->> 'rule', body ->> 'name', body ->> 'evidence'
                  )), lower(word.value))))
            ORDER BY id DESC LIMIT ?5";
        let (mode, status) = (mode.map(<&str>::from), status.map(<&str>::from));
        let words = serde_json::json!(words).to_string();
        self.select_runs(sql, params![mode, status, must_have_measured, words, limit, stretch])
    }

    /// How many files a run saved, and its last scan or failing that its last file.
    pub fn files_of(&self, run: RunId) -> Result<(u32, Option<String>)> {
        let sql = "SELECT count(*) OVER (), body ->> 'file' FROM entries
                   WHERE run = ? AND +measured NOT NULL ORDER BY measured = 'scan' DESC, id DESC LIMIT 1";
        let found = self.read(|db| db.first(sql, [run.0], |row| Ok((row.get(0)?, row.get(1)?))))?;
        Ok(found.unwrap_or_default())
    }

    /// The outcomes that saved the newest `limit` scans on an instrument, and as many spectra.
    /// Oldest first.
    pub fn last_measurements(&self, instrument: &str, limit: u32) -> Result<Vec<Match>> {
        let sql =
            select_entries!("WHERE e.instrument = ? AND e.measured = ? ORDER BY e.id DESC LIMIT ?");
        let mut found = self.select_matches(sql, params![instrument, "scan", limit])?;
        found.extend(self.select_matches(sql, params![instrument, "spectrum", limit])?);
        found.sort_by_key(|found| found.entry.id);
        Ok(found)
    }

    /// The last sideways coarse move or change of sample on an instrument, if it came after `since`.
    pub fn last_change_of_ground(
        &self,
        instrument: &str,
        since: EntryId,
    ) -> Result<Option<EntryId>> {
        let sql = "SELECT max(id) FROM entries INDEXED BY changes_of_ground
                   WHERE kind IN ('intent', 'declaration') AND instrument = ? AND id > ?
                     AND (body ->> '$.action.coarse.direction' NOT LIKE 'z%' OR body ->> 'subject' = 'sample')";
        let id: Option<u32> =
            self.read(|db| Ok(db.query_row(sql, params![instrument, since.0], |row| row.get(0))?))?;
        Ok(id.map(EntryId))
    }
}
