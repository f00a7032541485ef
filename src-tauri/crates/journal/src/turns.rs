//! Sensory and short-term memory: turns from the moment they are read until they are summarised.

use record::{Entry, Topic, Turn};
use rusqlite::{Row, params};

use crate::entries::{entry, select_entries};
use crate::sql::Sql;
use crate::{Journal, Result};

/// The unread entries that can be turns. Those of a run wait for its end, and so do all after them.
macro_rules! unread {
    () => {
        "SELECT id FROM entries
         WHERE id > (SELECT coalesce(max(entry), 0) FROM turns)
           AND id < coalesce((SELECT min(id) FROM entries
                              WHERE run IN (SELECT id FROM runs WHERE status = 'running')), 1 << 62)
           AND +kind IN ('operator', 'log', 'declaration', 'imported')"
    };
}

/// What is still to be done, at each stage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    pub unread: bool,
    pub buffered: bool,
    pub uncompared: bool,
    pub unworded: bool,
}

impl Journal {
    pub fn backlog(&self) -> Result<Backlog> {
        let sql = concat!(
            "SELECT EXISTS (",
            unread!(),
            "), EXISTS (SELECT 1 FROM turns WHERE NOT summarised),
                EXISTS (SELECT 1 FROM memos WHERE NOT compared),
                EXISTS (SELECT 1 FROM memos WHERE tries_left > 0)"
        );
        let (unread, buffered, uncompared, unworded) =
            self.read(|db| Ok(db.query_row(sql, [], |row| row.try_into())?))?;
        Ok(Backlog { unread, buffered, uncompared, unworded })
    }

    pub fn count_unread(&self) -> Result<u32> {
        let sql = concat!("SELECT count(*) FROM (", unread!(), ")");
        self.read(|db| Ok(db.query_row(sql, [], |row| row.get(0))?))
    }

    /// Oldest first.
    pub fn unread_entries(&self, limit: u32) -> Result<Vec<Entry>> {
        self.read(|db| {
            let sql = concat!(unread!(), " ORDER BY id LIMIT ?");
            let ids: Vec<u32> = db.all(sql, [limit], |row| row.get(0))?;
            let by_id = |id| db.first(select_entries!("WHERE e.id = ?"), [id], entry).transpose();
            ids.into_iter().filter_map(by_id).collect()
        })
    }

    /// Puts them in sensory memory. They must be the first of the unread entries.
    pub fn add_turns(&self, turns: &[Turn]) -> Result<()> {
        self.write(|write| {
            turns.iter().try_for_each(|turn| {
                let sql = "INSERT INTO turns (entry, dropped, tokens) VALUES (?, ?, ?)";
                let dropped = serde_json::json!(turn.dropped).to_string();
                write.db.change(sql, params![turn.entry.id.0, dropped, turn.tokens]).map(drop)
            })
        })
    }

    /// Oldest first.
    pub fn sensory_turns(&self, limit: u32) -> Result<Vec<Turn>> {
        self.buffered_turns(false, limit)
    }

    /// Oldest first.
    pub fn short_term_turns(&self, limit: u32) -> Result<Vec<Turn>> {
        self.buffered_turns(true, limit)
    }

    /// Moves each run of turns to short-term memory, as a new topic with the title given.
    pub fn group_turns(&self, topics: &[(String, &[Turn])]) -> Result<()> {
        self.write(|write| {
            for (title, turns) in topics {
                let topic = write.db.insert("INSERT INTO topics (title) VALUES (?)", [title])?;
                for turn in *turns {
                    let sql = "UPDATE turns SET topic = ? WHERE entry = ?";
                    write.db.change(sql, [topic, turn.entry.id.0])?;
                }
            }
            Ok(())
        })
    }

    fn buffered_turns(&self, has_topic: bool, limit: u32) -> Result<Vec<Turn>> {
        let sql = "SELECT e.id, e.run, e.at, e.body, coalesce(e.id < r.summary, 0) AS archived,
                          t.dropped, t.tokens, t.topic, topics.title
                   FROM turns t JOIN entries e ON e.id = t.entry LEFT JOIN runs r ON r.id = e.run
                        LEFT JOIN topics ON topics.id = t.topic
                   WHERE NOT summarised AND (t.topic IS NOT NULL) = ? ORDER BY t.entry LIMIT ?";
        self.read(|db| db.all(sql, params![has_topic, limit], turn))
    }
}

fn turn(row: &Row) -> rusqlite::Result<Turn> {
    let dropped = serde_json::from_str(row.get_ref("dropped")?.as_str()?);
    let topic = row.get::<_, Option<u32>>("topic")?.zip(row.get("title")?);
    Ok(Turn {
        entry: entry(row)?,
        dropped: dropped.map_err(rusqlite::types::FromSqlError::other)?,
        tokens: row.get("tokens")?,
        topic: topic.map(|(id, title)| Topic { id, title }),
    })
}
