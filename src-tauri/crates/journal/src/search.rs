//! Full-text search over active and archived entries, with stemming and BM25.

use record::{Body, Entry, RunId};
use rusqlite::{Connection, named_params, params};

use crate::entries::{entry, select_entries};
use crate::sql::Sql;
use crate::{Journal, Result};

#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// An entry matches if it holds any of these. They are plain text, never query syntax.
    pub phrases: &'a [String],
    /// The tools that quote the journal. Their calls and results are never matches, nor is a reply
    /// that repeats a result, and the rest of the talk around them ranks low.
    pub quoting_tools: &'a [&'a str],
    pub except: Option<RunId>,
    pub limit: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub entry: Entry,
    pub simulated: bool,
}

/// BM25 ranks are negative, so a greater weight ranks sooner. Each text is cited once, at its
/// first source, but a simulated entry never stands in for a live one.
const RANKED_IDS: &str = "
    WITH quoting AS MATERIALIZED (
        SELECT id, run, body ->> 'text' AS quote FROM entries
        WHERE kind IN ('call', 'observation')
          AND body ->> 'tool' IN (SELECT value FROM json_each(:quoting_tools))
    ), matches AS MATERIALIZED (
        SELECT rowid AS id, text, rank FROM search WHERE search MATCH :expression
    ), scored AS (
        SELECT e.id, m.text, r.simulated, m.rank * CASE
            WHEN e.run IN (SELECT run FROM quoting)
             AND (e.kind IN ('thought', 'reply') OR e.kind = 'operator' AND r.mode = 'chat')
                THEN 0.2
            WHEN e.kind IN ('operator', 'log') THEN 1.5
            WHEN e.kind IN ('thought', 'call', 'plan', 'intent') THEN 0.5
            ELSE 1.0
        END AS score
        FROM matches m JOIN entries e ON e.id = m.id LEFT JOIN runs r ON r.id = e.run
        WHERE e.id NOT IN (SELECT id FROM quoting) AND (:except IS NULL OR e.run IS NOT :except)
          AND NOT (e.kind = 'reply' AND EXISTS (
              SELECT 1 FROM quoting q WHERE q.run = e.run AND instr(m.text, q.quote)))
    )
    SELECT id FROM (
        SELECT id, score, row_number() OVER (PARTITION BY text, simulated ORDER BY score, id) AS copy
        FROM scored
    )
    WHERE copy = 1
    ORDER BY score, id DESC
    LIMIT :limit";

impl Journal {
    /// Best first.
    pub fn search(&self, search: Search) -> Result<Vec<Match>> {
        if search.phrases.is_empty() {
            return Ok(Vec::new());
        }
        let phrases: Vec<String> = search.phrases.iter().map(|phrase| quoted(phrase)).collect();
        let params = named_params! {
            ":expression": phrases.join(" OR "),
            ":quoting_tools": serde_json::json!(search.quoting_tools).to_string(),
            ":except": search.except.map(|run| run.0),
            ":limit": search.limit,
        };
        self.read(|db| {
            let ids: Vec<u32> = db.all(RANKED_IDS, params, |row| row.get(0))?;
            let matches = ids.into_iter().map(|id| {
                db.first(select_entries!("WHERE e.id = ?"), [id], |row| {
                    Ok(Match { entry: entry(row)?, simulated: row.get("simulated")? })
                })
            });
            matches.filter_map(Result::transpose).collect()
        })
    }
}

/// Within double quotes FTS5 gives a meaning only to the quote itself and to NUL.
fn quoted(phrase: &str) -> String {
    format!("\"{}\"", phrase.replace(['"', '\0'], " "))
}

/// A summary is left out, since all that it says is in the entries that it stands for.
pub(crate) fn index(db: &Connection, entry: &Entry) -> Result<()> {
    if !matches!(entry.body, Body::Summary { .. }) {
        let sql = "INSERT INTO search (rowid, text) VALUES (?, ?)";
        db.change(sql, params![entry.id.0, entry.body.to_string()])?;
    }
    Ok(())
}
