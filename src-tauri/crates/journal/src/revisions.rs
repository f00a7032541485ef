//! How one memo takes the place of another, and how that is taken back. No memo is ever deleted.

use record::{EntryId, Memo, MemoId, MemoState, RunId, Wording};
use rusqlite::{Params, params};

use crate::memos::{memo, select_memos};
use crate::sql::Sql;
use crate::{Error, Journal, NewMemo, Result, Write};

/// What the sleep-time update decided about a current memo.
#[derive(Clone, Copy, Debug)]
pub struct Revision {
    pub memo: MemoId,
    pub state: MemoState,
    pub successor: MemoId,
}

/// `line` is memo `?1` and those that lead to it without having been superseded.
macro_rules! with_line {
    ($query:expr) => {
        concat!(
            "WITH RECURSIVE line (id) AS (
                 VALUES (?1)
                 UNION SELECT m.id FROM memos m JOIN line ON m.successor = line.id
                       WHERE m.state <> 'superseded')",
            $query
        )
    };
}

impl Journal {
    /// Those that the sleep-time update has yet to see, earliest first.
    pub fn uncompared_memos(&self, limit: u32) -> Result<Vec<Memo>> {
        let sql = select_memos!("WHERE NOT compared ORDER BY at, id LIMIT ?");
        self.read(|db| db.all(sql, [limit], memo))
    }

    /// The embedding of a memo. A correction has none until it is compared.
    pub fn memo_vector(&self, id: MemoId) -> Result<Option<Vec<f32>>> {
        let sql = "SELECT vector FROM memo_vectors WHERE memo = ?";
        self.read(|db| db.first(sql, [id.0], crate::memos::vector))
    }

    /// The number of the last sleep whose revisions still stand.
    pub fn last_sleep(&self) -> Result<Option<u32>> {
        let sql = "SELECT max(sleep) FROM memos WHERE sleep IS NOT NULL";
        self.read(|db| Ok(db.query_row(sql, [], |row| row.get(0))?))
    }

    /// Records a step of a sleep. A revision is skipped if the operator got to either memo first.
    pub fn revise_memos(
        &self,
        sleep: u32,
        compared: &[(MemoId, Vec<f32>)],
        revisions: &[Revision],
    ) -> Result<()> {
        self.write(|write| {
            for (id, vector) in compared {
                write.db.change("UPDATE memos SET compared = 1 WHERE id = ?", [id.0])?;
                write.set_vector(*id, vector)?;
            }
            revisions.iter().try_for_each(|Revision { memo, state, successor }| {
                let sql = "UPDATE memos SET state = ?1, successor = ?2, sleep = ?3
                           WHERE id = ?4 AND state = 'current'
                             AND (SELECT state FROM memos WHERE id = ?2) = 'current' RETURNING id";
                let params = params![state.to_string(), successor.0, sleep, memo.0];
                write.revise(sql, params).map(drop)
            })
        })
    }

    /// Makes current again all that the last sleep replaced. No later sleep repeats its decisions.
    pub fn undo_sleep(&self) -> Result<Vec<MemoId>> {
        let sql = "UPDATE memos SET state = 'current', successor = NULL, sleep = NULL
                   WHERE sleep = (SELECT max(sleep) FROM memos WHERE sleep IS NOT NULL) RETURNING id";
        self.write(|write| write.revise(sql, []))
    }

    /// Puts a memo with the operator's text in the place of this one, at the same time in history.
    pub fn correct_memo(&self, id: MemoId, text: &str) -> Result<MemoId> {
        use MemoState::{Current, Superseded};
        self.write(|write| {
            let Memo { topic, origin, kind, .. } = write.memo_if(id, &[Current, Superseded])?;
            let (words, summary) = (text.to_owned(), text.to_owned());
            let new = NewMemo { topic: topic.id, origin, kind, words, summary, tries: 0 };
            let new = write.add_memo(&new, Wording::Operator, None)?;
            write.db.change(
                "UPDATE memos SET compared = 0, (state, successor, sleep) =
                     (SELECT state, successor, sleep FROM memos WHERE id = ?1) WHERE id = ?2",
                [id.0, new.0],
            )?;
            let sql = "UPDATE memos SET state = 'corrected', successor = ?2, sleep = NULL
                       WHERE id = ?1 RETURNING id";
            write.revise(sql, [id.0, new.0])?;
            Ok(new)
        })
    }

    /// Returns the memos that are current again, because only this one had superseded them. The
    /// next sleep compares them afresh, as one may be newer than another.
    pub fn retract_memo(&self, id: MemoId) -> Result<Vec<MemoId>> {
        use MemoState::{Current, Superseded};
        self.write(|write| {
            let was = write.memo_if(id, &[Current, Superseded])?.state;
            let sql =
                "UPDATE memos SET state = 'retracted', sleep = NULL WHERE id = ? RETURNING id";
            write.revise(sql, [id.0])?;
            if was == Superseded {
                return Ok(Vec::new());
            }
            let sql = with_line!(
                "UPDATE memos SET state = 'current', successor = NULL, sleep = NULL, compared = 0
                 WHERE state = 'superseded' AND successor IN line RETURNING id"
            );
            write.revise(sql, [id.0])
        })
    }

    /// A memo that was retracted is compared afresh; one that a sleep replaced is not.
    pub fn restore_memo(&self, id: MemoId) -> Result<()> {
        use MemoState::{Repeated, Retracted, Superseded};
        self.write(|write| {
            write.memo_if(id, &[Superseded, Repeated, Retracted])?;
            let sql = "UPDATE memos SET compared = compared AND state <> 'retracted',
                           state = 'current', successor = NULL, sleep = NULL WHERE id = ? RETURNING id";
            write.revise(sql, [id.0]).map(drop)
        })
    }

    /// The last memo that this one superseded, itself or in an earlier wording.
    pub fn superseded_by(&self, id: MemoId) -> Result<Option<Memo>> {
        let sql = with_line!(select_memos!(
            "WHERE state = 'superseded' AND successor IN line ORDER BY at DESC, id DESC LIMIT 1"
        ));
        self.read(|db| db.first(sql, [id.0], memo))
    }

    /// The memos made from an entry that are no longer current.
    pub fn outdated_memos_of_entry(&self, entry: EntryId) -> Result<Vec<Memo>> {
        let sql = select_memos!("WHERE entry = ? AND +state <> 'current' ORDER BY id");
        self.read(|db| db.all(sql, [entry.0], memo))
    }

    pub fn outdated_memos_of_run(&self, run: RunId) -> Result<Vec<Memo>> {
        let sql = select_memos!("WHERE run = ? AND state <> 'current' ORDER BY id");
        self.read(|db| db.all(sql, [run.0], memo))
    }
}

impl Write<'_> {
    /// An edited paragraph is imported again whole, but what became of its sentences stands.
    pub(crate) fn share_earlier_fate(&self, id: MemoId) -> Result<()> {
        // An undated file has no place in time by which to know its edits.
        let sql = "SELECT old.id FROM memos new
                   JOIN entries again ON again.id = new.entry AND again.kind = 'imported'
                   CROSS JOIN memos old INDEXED BY memos_replaced USING (words, speaker, simulated)
                   WHERE new.id = ? AND old.state NOT IN ('current', 'repeated')
                     AND (again.body ->> 'is_time_guessed'
                          OR old.at >= new.at AND old.state <> 'superseded')
                   ORDER BY old.id DESC";
        let put_right = self.db.first(sql, [id.0], |row| row.get(0).map(MemoId))?;
        let Some(old) = self.memo_before_edit(id)?.or(put_right) else { return Ok(()) };
        let sql = "UPDATE memos SET compared = old.compared
                   FROM memos old WHERE memos.id = ? AND old.id = ? AND old.state = 'current'";
        let takes_over = self.db.change(sql, [id.0, old.0])? == 1;
        let (repeat, original) = if takes_over { (old, id) } else { (id, old) };
        let sql = "UPDATE memos SET state = 'repeated', successor = ?, compared = 1, tries_left = 0
                   WHERE id = ? RETURNING id";
        self.revise(sql, [original.0, repeat.0]).map(drop)
    }

    /// Runs an update that returns the memos whose state it changed, and notes the time on those.
    fn revise(&self, sql: &str, params: impl Params) -> Result<Vec<MemoId>> {
        let revised = self.db.all(sql, params, |row| row.get(0).map(MemoId))?;
        for id in &revised {
            let sql = "UPDATE memos SET revised_at = ? WHERE id = ?";
            self.db.change(sql, (self.now.to_string(), id.0))?;
        }
        Ok(revised)
    }

    fn memo_if(&self, id: MemoId, states: &[MemoState]) -> Result<Memo> {
        let memo = self.db.first(select_memos!("WHERE id = ?"), [id.0], memo)?;
        match memo.ok_or(Error::NoMemo(id))? {
            memo if states.contains(&memo.state) => Ok(memo),
            memo => Err(Error::MemoIs(id, memo.state)),
        }
    }
}
