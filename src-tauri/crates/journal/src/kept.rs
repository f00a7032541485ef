//! Structured values that outlive the process, and the entries that came after a known one.

use record::{Entry, EntryId, RunId};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::entries::{entry, select_entries};
use crate::sql::Sql;
use crate::{Error, Journal, Result};

impl Journal {
    pub fn keep<T: Serialize + DeserializeOwned>(&self, key: &str, value: &T) -> Result<()> {
        let json = serde_json::to_string(value).ok();
        let json = json.filter(|json| serde_json::from_str::<T>(json).is_ok());
        self.set_value(key, &json.ok_or_else(|| Error::NotFinite(key.into()))?)
    }

    pub fn kept<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.value(key)?.as_deref().map(parse).transpose()
    }

    /// The values whose keys begin with `prefix`, in the order of their keys.
    pub fn all_kept<T: DeserializeOwned>(&self, prefix: &str) -> Result<Vec<T>> {
        let sql = "SELECT value FROM state WHERE substr(key, 1, length(?1)) = ?1 ORDER BY key";
        let values: Vec<String> = self.read(|db| db.all(sql, [prefix], |row| row.get(0)))?;
        values.iter().map(|json| parse(json)).collect()
    }

    /// Whether there was such a value.
    pub fn discard(&self, key: &str) -> Result<bool> {
        self.write(|write| Ok(write.db.change("DELETE FROM state WHERE key = ?", [key])? > 0))
    }

    /// Every later entry has a greater id.
    pub fn bookmark(&self) -> Result<EntryId> {
        let sql = "SELECT coalesce(max(id), 0) FROM entries";
        self.read(|db| Ok(EntryId(db.query_row(sql, [], |row| row.get(0))?)))
    }

    /// Oldest first.
    pub fn entries_since(&self, run: RunId, bookmark: EntryId) -> Result<Vec<Entry>> {
        let sql = select_entries!("WHERE e.run = ? AND e.id > ? ORDER BY e.id");
        self.read(|db| db.all(sql, [run.0, bookmark.0], entry))
    }
}

fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::Damaged(error.to_string()))
}
