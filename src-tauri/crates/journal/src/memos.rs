//! Long-term memory: adding memos, wording them and finding them.

use record::{EntryId, Memo, MemoId, MemoKind, Origin, RunId, Topic, Turn, Wording};
use rusqlite::{Row, params};

use crate::search::quoted;
use crate::sql::{Parsed, Sql, parsed};
use crate::{Error, Journal, Result, Write};

/// The query for the memos `m` that meet the clauses given.
macro_rules! select_memos {
    ($clauses:literal) => {
        concat!(
            "SELECT m.*, (SELECT title FROM topics WHERE id = m.topic) AS title FROM memos m ",
            $clauses
        )
    };
}
pub(crate) use select_memos;

#[derive(Clone, Debug)]
pub struct NewMemo {
    pub topic: u32,
    pub origin: Origin,
    pub kind: MemoKind,
    pub words: String,
    pub summary: String,
    /// How often a model may be asked for a better summary.
    pub tries: u32,
}

impl Journal {
    /// In one transaction, adds the memos with their embeddings and lets go of the turns.
    pub fn add_memos(&self, turns: &[Turn], memos: &[(NewMemo, Vec<f32>)]) -> Result<()> {
        let batch = turns.first().map(|turn| turn.entry.id);
        self.write(|write| {
            for (memo, vector) in memos {
                let id = write.add_memo(memo, Wording::Extract, batch)?;
                write.set_vector(id, vector)?;
                write.share_earlier_fate(id)?;
            }
            turns.iter().try_for_each(|turn| {
                let sql = "UPDATE turns SET summarised = 1 WHERE entry = ?";
                write.db.change(sql, [turn.entry.id.0]).map(drop)
            })
        })
    }

    pub fn memo(&self, id: MemoId) -> Result<Memo> {
        let memo = self.read(|db| db.first(select_memos!("WHERE id = ?"), [id.0], memo))?;
        memo.ok_or(Error::NoMemo(id))
    }

    /// The newest, oldest first.
    pub fn memos(&self, limit: u32) -> Result<Vec<Memo>> {
        let sql = select_memos!("WHERE id > (SELECT max(id) FROM memos) - ? ORDER BY id");
        self.read(|db| db.all(sql, [limit], memo))
    }

    /// Newest first.
    pub fn current_memos(&self, kind: MemoKind, limit: u32) -> Result<Vec<Memo>> {
        let sql = select_memos!("WHERE state = 'current' AND kind = ? ORDER BY id DESC LIMIT ?");
        self.read(|db| db.all(sql, params![kind.to_string(), limit], memo))
    }

    /// The embeddings of the newest current memos of a kind that have been compared, newest first.
    pub fn memo_vectors(&self, kind: MemoKind, limit: u32) -> Result<Vec<(MemoId, Vec<f32>)>> {
        let sql = "SELECT id, vector FROM memos JOIN memo_vectors ON memo = id
                   WHERE state = 'current' AND compared AND kind = ? ORDER BY id DESC LIMIT ?";
        let read = |row: &Row| Ok((MemoId(row.get("id")?), vector(row)?));
        self.read(|db| db.all(sql, params![kind.to_string(), limit], read))
    }

    /// The memos, in any state, whose words hold any of these. Best first.
    pub fn search_memos(&self, words: &[&str], limit: u32) -> Result<Vec<MemoId>> {
        if words.is_empty() {
            return Ok(Vec::new());
        }
        let phrases: Vec<String> = words.iter().copied().map(quoted).collect();
        let sql =
            "SELECT rowid FROM memo_search WHERE words MATCH ? ORDER BY rank, rowid DESC LIMIT ?";
        self.read(|db| {
            db.all(sql, params![phrases.join(" OR "), limit], |row| row.get(0).map(MemoId))
        })
    }

    /// The memos of the first batch after `after` that a model may still be asked to word.
    pub fn unworded_memos(&self, after: Option<MemoId>) -> Result<Vec<Memo>> {
        let sql = select_memos!(
            "WHERE tries_left > 0 AND batch = (
                 SELECT min(batch) FROM memos WHERE tries_left > 0
                    AND batch > coalesce((SELECT batch FROM memos WHERE id = ?), 0))
             ORDER BY id"
        );
        self.read(|db| db.all(sql, [after.map(|id| id.0)], memo))
    }

    /// Gives each memo the model's summary, if it has one, and asks no model about it again.
    pub fn word_memos(&self, summaries: &[(MemoId, Option<String>)]) -> Result<()> {
        let sql = "UPDATE memos SET tries_left = 0, summary = coalesce(?1, summary),
                                    wording = iif(?1 IS NULL, wording, 'model')
                   WHERE id = ?2";
        self.write(|write| {
            let mut summaries = summaries.iter();
            summaries.try_for_each(|(id, text)| write.db.change(sql, params![text, id.0]).map(drop))
        })
    }

    pub fn count_failed_wording(&self, memos: &[Memo]) -> Result<()> {
        let sql = "UPDATE memos SET tries_left = tries_left - 1 WHERE id = ?";
        self.write(|write| {
            memos.iter().try_for_each(|memo| write.db.change(sql, [memo.id.0]).map(drop))
        })
    }

    /// For a model that writes no prose.
    pub fn keep_extracts(&self) -> Result<()> {
        let sql = "UPDATE memos SET tries_left = 0 WHERE tries_left > 0";
        self.write(|write| write.db.change(sql, []).map(drop))
    }
}

impl Write<'_> {
    pub(crate) fn add_memo(
        &self,
        new: &NewMemo,
        wording: Wording,
        batch: Option<EntryId>,
    ) -> Result<MemoId> {
        let Origin { entry, reply, run, at, speaker, simulated } = &new.origin;
        let id = self.db.insert(
            "INSERT INTO memos (topic, entry, reply, run, at, speaker, simulated, kind, words,
                                summary, wording, compared, batch, tries_left)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                new.topic,
                entry.0,
                reply.map(|reply| reply.0),
                run.map(|run| run.0),
                // With every digit, so that the text sorts as the time does.
                format!("{at:.9}"),
                speaker,
                simulated,
                new.kind.to_string(),
                new.words,
                new.summary,
                wording.to_string(),
                new.kind != MemoKind::Fact,
                batch.map(|batch| batch.0),
                new.tries
            ],
        )?;
        let sql = "INSERT INTO memo_search (rowid, words) VALUES (?, ?)";
        self.db.change(sql, params![id, new.words])?;
        Ok(MemoId(id))
    }

    pub(crate) fn set_vector(&self, id: MemoId, vector: &[f32]) -> Result<()> {
        let bytes: Vec<u8> = vector.iter().flat_map(|float| float.to_le_bytes()).collect();
        self.db.change("REPLACE INTO memo_vectors VALUES (?, ?)", params![id.0, bytes]).map(drop)
    }
}

pub(crate) fn memo(row: &Row) -> rusqlite::Result<Memo> {
    let id = |column: &str| row.get::<_, Option<u32>>(column);
    Ok(Memo {
        id: MemoId(row.get("id")?),
        topic: Topic { id: row.get("topic")?, title: row.get("title")? },
        origin: Origin {
            entry: EntryId(row.get("entry")?),
            reply: id("reply")?.map(EntryId),
            run: id("run")?.map(RunId),
            at: parsed(row, "at")?,
            speaker: row.get("speaker")?,
            simulated: row.get("simulated")?,
        },
        kind: parsed(row, "kind")?,
        words: row.get("words")?,
        summary: row.get("summary")?,
        wording: parsed(row, "wording")?,
        state: parsed(row, "state")?,
        successor: id("successor")?.map(MemoId),
        revised_at: row.get::<_, Option<_>>("revised_at")?.map(|Parsed(at)| at),
    })
}

pub(crate) fn vector(row: &Row) -> rusqlite::Result<Vec<f32>> {
    let (floats, _) = row.get_ref("vector")?.as_blob()?.as_chunks();
    Ok(floats.iter().copied().map(f32::from_le_bytes).collect())
}
