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
        let sql = "SELECT substr(started, 1, 10) AS day, mode, status, simulated,
                          count(*) AS runs, min(id) AS first, max(id) AS last
                   FROM runs WHERE id NOT IN (SELECT value FROM json_each(?))
                   GROUP BY day, mode, status, simulated ORDER BY day, first";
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
