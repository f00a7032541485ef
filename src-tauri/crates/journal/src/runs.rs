//! Beginning, ending and listing runs.

use record::{Body, Mode, Run, RunId, Status};
use rusqlite::{Connection, Params, Row, params};

use crate::lock::NoWriter;
use crate::sql::{Parsed, Sql, parsed};
use crate::{Change, Error, Journal, Result, Write};

const BY_ID: &str = "SELECT * FROM runs WHERE id = ?";

#[derive(Clone, Copy, Debug)]
pub struct NewRun<'a> {
    pub request: &'a str,
    pub mode: Mode,
    pub instrument: &'a str,
    pub simulated: bool,
}

impl Journal {
    /// Records the run together with the operator's message, which is its first entry.
    pub fn begin_run(&self, new: NewRun) -> Result<Run> {
        self.write(|write| {
            let id = RunId(write.db.insert(
                "INSERT INTO runs (mode, status, request, instrument, simulated, started, stretch)
                 VALUES (?, 'running', ?, ?, ?, ?, (SELECT id FROM stretches WHERE is_current))",
                params![
                    new.mode.to_string(),
                    new.request,
                    new.instrument,
                    new.simulated,
                    write.now.to_string()
                ],
            )?);
            let run = write.announce_run(id)?;
            write.append(Some(id), Body::Operator { text: new.request.into() })?;
            Ok(run)
        })
    }

    /// A run that has ended keeps its mode.
    pub fn set_mode(&self, id: RunId, mode: Mode) -> Result<()> {
        self.write(|write| {
            let sql = "UPDATE runs SET mode = ? WHERE id = ? AND status = 'running'";
            write.db.change(sql, params![mode.to_string(), id.0])?;
            write.announce_run(id).map(drop)
        })
    }

    /// Records the end of the run together with its reply. A run ends once.
    pub fn finish_run(&self, id: RunId, status: Status, reply: &str) -> Result<Run> {
        self.write(|write| {
            write.append(Some(id), Body::Reply { text: reply.into() })?;
            let sql = "UPDATE runs SET status = ?, ended = ? WHERE id = ? AND status = 'running'";
            match write.db.change(sql, params![status.to_string(), write.now.to_string(), id.0])? {
                0 => Err(Error::RunEnded(id)),
                _ => write.announce_run(id),
            }
        })
    }

    pub fn run(&self, id: RunId) -> Result<Option<Run>> {
        Ok(self.select_runs(BY_ID, [id.0])?.pop())
    }

    /// The newest `limit` runs before `before`, oldest first.
    pub fn runs(&self, before: Option<RunId>, limit: u32) -> Result<Vec<Run>> {
        self.select_runs(
            "SELECT * FROM (SELECT * FROM runs WHERE id < ? ORDER BY id DESC LIMIT ?) ORDER BY id",
            params![before.map_or(i64::MAX, |run| run.0.into()), limit],
        )
    }

    /// No run is ever deleted, so this is also the number of the last.
    pub fn run_total(&self) -> Result<u32> {
        let sql = "SELECT id FROM runs ORDER BY id DESC LIMIT 1";
        Ok(self.read(|db| db.first(sql, [], |row| row.get(0)))?.unwrap_or(0))
    }

    /// How many of the runs before `before` have this mode.
    pub fn count_runs(&self, mode: Mode, before: RunId) -> Result<u32> {
        let sql = "SELECT (SELECT coalesce(sum(runs), 0) FROM run_counts WHERE mode = ?1)
                        + (SELECT count(*) FROM runs WHERE mode = ?1 AND status = 'running')
                        - (SELECT count(*) FROM runs WHERE mode = ?1 AND id >= ?2)";
        let params = params![mode.to_string(), before.0];
        self.read(|db| Ok(db.query_row(sql, params, |row| row.get(0))?))
    }

    /// A reader cannot mark the runs of a writer that died, so it reports them as the next will.
    pub(crate) fn select_runs(&self, sql: &str, params: impl Params) -> Result<Vec<Run>> {
        let is_reader = self.0.database.is_read_only();
        let no_writer = if is_reader { NoWriter::probe(self.folder())? } else { None };
        let mut runs = self.read(|db| db.all(sql, params, run))?;
        for run in &mut runs {
            if run.status == Status::Running && no_writer.is_some() {
                run.status = Status::Interrupted;
            }
        }
        Ok(runs)
    }
}

impl Write<'_> {
    pub(crate) fn announce_run(&mut self, id: RunId) -> Result<Run> {
        let run = self.db.first(BY_ID, [id.0], run)?.ok_or(Error::NoRun(id))?;
        self.changes.push(Change::Run(run.clone()));
        Ok(run)
    }
}

/// Such a run is taken to have ended with its last entry.
pub(crate) fn interrupt_abandoned(db: &Connection) -> Result<()> {
    let sql = "UPDATE runs SET status = 'interrupted',
                   ended = (SELECT at FROM entries WHERE run = runs.id ORDER BY id DESC LIMIT 1)
               WHERE status = 'running'";
    let runs = db.change(sql, [])?;
    if runs > 0 {
        tracing::warn!(runs, "the last writer ended in the middle of a run");
    }
    Ok(())
}

fn run(row: &Row) -> rusqlite::Result<Run> {
    Ok(Run {
        id: RunId(row.get("id")?),
        mode: parsed(row, "mode")?,
        status: parsed(row, "status")?,
        request: row.get("request")?,
        instrument: row.get("instrument")?,
        simulated: row.get("simulated")?,
        started: parsed(row, "started")?,
        ended: row.get::<_, Option<_>>("ended")?.map(|Parsed(ended)| ended),
        compressed: row.get::<_, Option<u32>>("summary")?.is_some(),
    })
}
