//! Named stretches of work. A run takes the name that is current when it begins.

use record::{RunId, Stretch};
use rusqlite::Row;

use crate::sql::{Parsed, Sql, parsed};
use crate::{Error, Journal, Result};

const END: &str = "UPDATE stretches SET is_current = 0 WHERE is_current";

impl Journal {
    /// The one last worked on comes first.
    pub fn stretches(&self) -> Result<Vec<Stretch>> {
        let sql = "SELECT *, (SELECT count(*) FROM runs WHERE stretch = s.id) AS runs,
                          (SELECT started FROM runs WHERE stretch = s.id ORDER BY id DESC LIMIT 1) AS last_run
                   FROM stretches s ORDER BY is_current DESC, coalesce(last_run, started) DESC";
        self.read(|db| db.all(sql, [], stretch))
    }

    pub fn start_stretch(&self, name: &str) -> Result<()> {
        self.write(|write| {
            write.db.change(END, [])?;
            let sql =
                "INSERT OR IGNORE INTO stretches (name, started, is_current) VALUES (?, ?, 1)";
            match write.db.change(sql, [name, &write.now.to_string()])? {
                0 => Err(Error::StretchExists(name.into())),
                _ => Ok(()),
            }
        })
    }

    pub fn resume_stretch(&self, name: &str) -> Result<()> {
        self.write(|write| {
            write.db.change(END, [])?;
            match write.db.change("UPDATE stretches SET is_current = 1 WHERE name = ?", [name])? {
                0 => Err(Error::NoStretch(name.into())),
                _ => Ok(()),
            }
        })
    }

    pub fn end_stretch(&self) -> Result<()> {
        self.write(|write| write.db.change(END, []).map(drop))
    }

    /// The name as it was first written.
    pub fn stretch_named(&self, name: &str) -> Result<String> {
        let sql = "SELECT name FROM stretches WHERE name = ?";
        let found = self.read(|db| db.first(sql, [name], |row| row.get(0)))?;
        found.ok_or_else(|| Error::NoStretch(name.into()))
    }

    pub fn stretch_of(&self, run: RunId) -> Result<Option<String>> {
        let sql = "SELECT name FROM runs r JOIN stretches s ON s.id = r.stretch WHERE r.id = ?";
        self.read(|db| db.first(sql, [run.0], |row| row.get(0)))
    }
}

fn stretch(row: &Row) -> rusqlite::Result<Stretch> {
    Ok(Stretch {
        name: row.get("name")?,
        started: parsed(row, "started")?,
        runs: row.get("runs")?,
        last_run: row.get::<_, Option<_>>("last_run")?.map(|Parsed(at)| at),
        is_current: row.get("is_current")?,
    })
}
