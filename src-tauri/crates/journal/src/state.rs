//! Small named values that must outlive the process, such as the approval level.

use crate::sql::Sql;
use crate::{Journal, Result};

impl Journal {
    pub fn value(&self, key: &str) -> Result<Option<String>> {
        self.read(|db| db.first("SELECT value FROM state WHERE key = ?", [key], |row| row.get(0)))
    }

    pub fn set_value(&self, key: &str, value: &str) -> Result<()> {
        self.write(|write| {
            write.db.change("REPLACE INTO state VALUES (?, ?)", [key, value]).map(drop)
        })
    }
}
