//! Appending entries and reading them back.

use record::{Body, Entry, EntryId, RunId, Subject};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Row, params};
use spm::{Action, ActionKind};

use crate::sql::{Sql, parsed};
use crate::{Change, Error, Journal, Result, Write, search};

/// The query for the entries `e`, of runs `r`, that meet the clauses given.
macro_rules! select_entries {
    ($clauses:literal) => {
        concat!(
            "SELECT e.id, e.run, e.at, e.body, coalesce(r.simulated, 0) AS simulated,
                    coalesce(e.id < r.summary, e.kind IN ('summary', 'imported')) AS archived
             FROM entries e LEFT JOIN runs r ON r.id = e.run ",
            $clauses
        )
    };
}
pub(crate) use select_entries;

impl Journal {
    pub fn append(&self, run: Option<RunId>, body: Body) -> Result<Entry> {
        self.write(|write| write.append(run, body))
    }

    /// Active and archived alike, oldest first.
    pub fn entries(&self, run: RunId) -> Result<Vec<Entry>> {
        self.read(|db| db.all(select_entries!("WHERE e.run = ? ORDER BY e.id"), [run.0], entry))
    }

    /// The newest entry of a [`Body::kind`] among the runs on an instrument, archived or not.
    pub fn last_entry(&self, kind: &str, instrument: &str) -> Result<Option<Entry>> {
        let sql =
            select_entries!("WHERE e.kind = ? AND e.instrument = ? ORDER BY e.id DESC LIMIT 1");
        self.read(|db| db.first(sql, [kind, instrument], entry))
    }

    /// The name that the sample or tip of an instrument was last given.
    pub fn last_declared(&self, subject: Subject, instrument: &str) -> Result<Option<String>> {
        let sql = "SELECT body ->> 'name' FROM entries
                   WHERE kind = 'declaration' AND instrument = ? AND body ->> 'subject' = ?
                   ORDER BY id DESC LIMIT 1";
        self.read(|db| db.first(sql, [instrument, &subject.to_string()], |row| row.get(0)))
    }

    /// The run of each of the newest files that this kind of action saved, newest first.
    pub fn last_measured_runs(&self, action: ActionKind, files: u32) -> Result<Vec<RunId>> {
        let sql = "SELECT run FROM entries WHERE measured = ? AND run IS NOT NULL
                   ORDER BY id DESC LIMIT ?";
        self.read(|db| db.all(sql, params![action.to_string(), files], |row| row.get(0).map(RunId)))
    }
}

impl Write<'_> {
    pub(crate) fn append(&mut self, run: Option<RunId>, body: Body) -> Result<Entry> {
        let instrument = run.map(|run| self.instrument_of(run)).transpose()?;
        let measured = match &body {
            Body::Outcome { action: Action::ZSpectrum(_), file: Some(_), .. } => {
                Some(ActionKind::Spectrum.to_string())
            }
            Body::Outcome { action, file: Some(_), .. } => Some(action.kind().to_string()),
            _ => None,
        };
        let id = EntryId(self.db.insert(
            "INSERT INTO entries (run, at, kind, instrument, measured, body) VALUES (?, ?, ?, ?, ?, ?)",
            params![
                run.map(|run| run.0),
                self.now.to_string(),
                body.kind(),
                instrument,
                measured,
                json(&body)?
            ],
        )?);
        let entry = Entry { id, run, at: self.now, archived: false, body };
        search::index(self.db, &entry)?;
        self.changes.push(Change::Entry(entry.clone()));
        Ok(entry)
    }

    fn instrument_of(&self, run: RunId) -> Result<String> {
        let sql = "SELECT instrument FROM runs WHERE id = ?";
        self.db.first(sql, [run.0], |row| row.get(0))?.ok_or(Error::NoRun(run))
    }
}

/// JSON has no NaN or infinity, and an entry that did not read back would spoil its run for good.
fn json(body: &Body) -> Result<String> {
    let json = serde_json::to_string(body).ok();
    json.filter(|json| serde_json::from_str::<Body>(json).is_ok())
        .ok_or_else(|| Error::NotFinite(body.to_string()))
}

struct StoredBody(Body);

impl FromSql for StoredBody {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

pub(crate) fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: EntryId(row.get("id")?),
        run: row.get::<_, Option<u32>>("run")?.map(RunId),
        at: parsed(row, "at")?,
        archived: row.get("archived")?,
        body: row.get::<_, StoredBody>("body")?.0,
    })
}
