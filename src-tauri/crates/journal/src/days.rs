//! Runs counted by the day on which they began.

use record::{Mode, RunId, Status};

use crate::sql::{Sql, parsed};
use crate::{Journal, Result};

/// The runs of one day (UTC) that share a mode, a status and a kind of instrument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DayCount {
    pub day: String,
    pub mode: Mode,
    pub status: Status,
    pub simulated: bool,
    pub runs: u32,
    pub first: RunId,
    pub last: RunId,
}

impl Journal {
    /// Oldest day first.
    pub fn count_runs_by_day(&self, except: &[RunId]) -> Result<Vec<DayCount>> {
        // Only a count that loses a run is searched for its first and last, from either end.
        let sql = "
            WITH keyed AS NOT MATERIALIZED (
                     SELECT id, substr(started, 1, 10) AS day, mode, status, simulated FROM runs),
                 excepted AS (SELECT value FROM json_each(?)),
                 kept AS NOT MATERIALIZED (SELECT * FROM keyed WHERE id NOT IN excepted),
                 lost AS (SELECT day, mode, status, simulated, count(*) AS lost_runs
                          FROM keyed WHERE id IN excepted GROUP BY 1, 2, 3, 4)
            SELECT day, mode, status, simulated, runs - coalesce(lost_runs, 0) AS runs,
                   iif(lost_runs IS NULL, first, (
                       SELECT id FROM kept WHERE id >= c.first
                          AND (day, mode, status, simulated) = (c.day, c.mode, c.status, c.simulated)
                       ORDER BY id LIMIT 1)) AS first,
                   iif(lost_runs IS NULL, last, (
                       SELECT id FROM kept WHERE id <= c.last
                          AND (day, mode, status, simulated) = (c.day, c.mode, c.status, c.simulated)
                       ORDER BY id DESC LIMIT 1)) AS last
            FROM run_counts c LEFT JOIN lost USING (day, mode, status, simulated)
            WHERE c.runs IS NOT lost_runs
            UNION ALL
            SELECT day, mode, status, simulated, count(*), min(id), max(id)
            FROM kept WHERE status = 'running' GROUP BY 1, 2, 3, 4
            ORDER BY day, first";
        self.read(|db| {
            db.all(sql, [serde_json::json!(except).to_string()], |row| {
                Ok(DayCount {
                    day: row.get("day")?,
                    mode: parsed(row, "mode")?,
                    status: parsed(row, "status")?,
                    simulated: row.get("simulated")?,
                    runs: row.get("runs")?,
                    first: RunId(row.get("first")?),
                    last: RunId(row.get("last")?),
                })
            })
        })
    }
}
