//! The full-text index: which entries hold a word, a quantity or a day. Ranking is left to recall.

mod corrections;

use record::{Body, Entry, EntryId, RunId};
use rusqlite::{Connection, Params, Row, params};
use script::prose;
use spm::Quantity;

use crate::dates::{self, Period};
use crate::entries::{entry, select_entries};
use crate::sql::Sql;
use crate::{Journal, Result};

/// No list of entries is read past this length, so a common word costs the same in any journal.
const MOST_POSTINGS: usize = 1000;

/// One thing to look for. Its text is plain text, never query syntax.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// Words that follow each other, matched by their stems.
    Phrase(String),
    /// Any of these phrases, which stand in for other words of the query.
    Related(Vec<String>),
    /// In whatever unit or words it was written.
    Quantity(Quantity),
    /// Written in this period, or speaking of it.
    Period(Period),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Posting {
    pub entry: EntryId,
    /// People's own words and imports, as against what a model or the instrument repeats all day.
    pub is_first_hand: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Postings {
    /// For a common term: the newest entries, and those that hold other terms of the query too.
    pub found: Vec<Posting>,
    /// The share of all entries that hold the term; estimated for a common one.
    pub share: f32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    pub entry: Entry,
    pub simulated: bool,
}

impl Journal {
    /// A list for each term.
    pub fn postings(&self, terms: &[Term]) -> Result<Vec<Postings>> {
        let expressions: Vec<String> = terms.iter().map(Term::expression).collect();
        self.read(|db| {
            let last: u32 =
                db.query_row("SELECT coalesce(max(id), 0) FROM entries", [], |row| row.get(0))?;
            let lists = expressions.iter().map(|expression| {
                let found = newest(db, expression)?;
                let before = found.get(MOST_POSTINGS - 1).map_or(0, |oldest| oldest.entry.0 - 1);
                let share = (found.len() as f32 + 0.5) / ((last - before) as f32 + 1.0);
                Ok(Postings { found, share })
            });
            let mut lists = lists.collect::<Result<Vec<_>>>()?;
            complete_common(db, terms, &expressions, &mut lists)?;
            corrections::complete(db, terms, &mut lists)?;
            Ok(lists)
        })
    }

    /// Those that exist, oldest first.
    pub fn matches(&self, ids: &[EntryId]) -> Result<Vec<Match>> {
        let sql = select_entries!("WHERE e.id IN (SELECT value FROM json_each(?)) ORDER BY e.id");
        self.select_matches(sql, [serde_json::json!(ids).to_string()])
    }

    /// The next `limit` entries after `after`, of one run or of the whole journal.
    pub fn page(&self, run: Option<RunId>, after: EntryId, limit: u32) -> Result<Vec<Match>> {
        match run {
            Some(run) => self.select_matches(
                select_entries!("WHERE e.run = ? AND e.id > ? ORDER BY e.id LIMIT ?"),
                [run.0, after.0, limit],
            ),
            None => self.select_matches(
                select_entries!("WHERE e.id > ? ORDER BY e.id LIMIT ?"),
                [after.0, limit],
            ),
        }
    }

    /// What these tools told the model in these runs.
    pub fn observations(&self, runs: &[RunId], tools: &[&str]) -> Result<Vec<(RunId, String)>> {
        let sql = "SELECT run, body ->> 'text' FROM entries
                   WHERE run IN (SELECT value FROM json_each(?)) AND +kind = 'observation'
                     AND body ->> 'tool' IN (SELECT value FROM json_each(?))";
        let lists = [serde_json::json!(runs).to_string(), serde_json::json!(tools).to_string()];
        self.read(|db| db.all(sql, lists, |row| Ok((RunId(row.get(0)?), row.get(1)?))))
    }

    pub(crate) fn select_matches(&self, sql: &str, params: impl Params) -> Result<Vec<Match>> {
        self.read(|db| {
            db.all(sql, params, |row| {
                let entry = entry(row)?;
                let is_marked = matches!(entry.body, Body::Imported { simulated: true, .. });
                Ok(Match { entry, simulated: is_marked || row.get("simulated")? })
            })
        })
    }
}

fn newest(db: &Connection, expression: &str) -> Result<Vec<Posting>> {
    let sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?";
    db.all(sql, params![expression, MOST_POSTINGS as u32], posting)
}

fn posting(row: &Row) -> rusqlite::Result<Posting> {
    let id: i64 = row.get(0)?;
    Ok(Posting { entry: EntryId((id / 2) as u32), is_first_hand: id % 2 == 1 })
}

/// Adds the older entries in which a common term meets a rare one, or all the other common ones.
fn complete_common(
    db: &Connection,
    terms: &[Term],
    expressions: &[String],
    lists: &mut [Postings],
) -> Result<()> {
    let (common, rare): (Vec<usize>, Vec<usize>) =
        (0..lists.len()).partition(|&place| lists[place].found.len() == MOST_POSTINGS);
    let joined = |places: &[usize], operator| {
        Vec::from_iter(places.iter().map(|&place| expressions[place].as_str())).join(operator)
    };
    // What stands in for a word seldom comes together with it, so it is never required.
    let required = common.iter().filter(|&&place| !matches!(terms[place], Term::Related(_)));
    let required: Vec<usize> = required.copied().collect();
    let with_all =
        if required.len() > 1 { newest(db, &joined(&required, " AND "))? } else { Vec::new() };
    let partners = joined(&rare, " OR ");
    for &place in &common {
        let found = &mut lists[place].found;
        if required.contains(&place) {
            found.extend(&with_all);
        } else if let Some(oldest) = with_all.last() {
            let sql = "SELECT rowid FROM search WHERE search MATCH ? AND rowid >= ?";
            let all = format!("{} AND {}", expressions[place], joined(&required, " AND "));
            found.extend(db.all(sql, params![all, 2 * i64::from(oldest.entry.0)], posting)?);
        }
        if !partners.is_empty() {
            found.extend(newest(db, &format!("{} AND ({partners})", expressions[place]))?);
        }
        found.sort_unstable();
        found.dedup();
    }
    Ok(())
}

impl Term {
    fn expression(&self) -> String {
        match self {
            Self::Phrase(phrase) => format!("(text: {})", quoted(phrase)),
            Self::Related(phrases) => {
                let phrases: Vec<String> = phrases.iter().map(|it| quoted(it)).collect();
                format!("(text: ({}))", phrases.join(" OR "))
            }
            Self::Quantity(quantity) => format!("(tags: \"{}\")", quantity_tag(*quantity)),
            Self::Period(period) => format!("(tags: (\"{}\"))", period.tags().join("\" OR \"")),
        }
    }
}

/// Within double quotes FTS5 gives a meaning only to the quote itself and to NUL.
pub(crate) fn quoted(phrase: &str) -> String {
    format!("\"{}\"", phrase.replace(['"', '\0'], " "))
}

/// One word, the same for every way of writing the value to six digits.
fn quantity_tag(Quantity { value, unit }: Quantity) -> String {
    format!("{unit:?}{:.5e}", value + 0.0).replace('-', "n").replace('.', "")
}

/// A summary is left out, since all that it says is in the entries that it stands for.
pub(crate) fn index(db: &Connection, entry: &Entry) -> Result<()> {
    let (is_first_hand, text) = match &entry.body {
        Body::Summary { .. } => return Ok(()),
        Body::Imported { speaker, text, .. } => (true, format!("{speaker}\n{text}")),
        body @ (Body::Operator { .. }
        | Body::Log { .. }
        | Body::Declaration { .. }
        | Body::Incident { .. }) => (true, body.to_string()),
        body => (false, body.to_string()),
    };
    let day = dates::day_of(entry.at);
    let spoken_of = if is_first_hand { dates::mentions(&text, day) } else { Vec::new() };
    let periods = spoken_of.iter().filter_map(|it| it.period).chain([Period::day(day)]);
    let tags: Vec<String> = (periods.flat_map(Period::widening).flat_map(Period::tags))
        .chain(prose::quantities(&text).into_iter().map(quantity_tag))
        .collect();
    let row = 2 * i64::from(entry.id.0) + i64::from(is_first_hand);
    let sql = "INSERT INTO search (rowid, text, tags) VALUES (?, ?, ?)";
    db.change(sql, params![row, text, tags.join(" ")]).map(drop)
}
