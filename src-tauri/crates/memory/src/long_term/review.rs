//! What the operator sees of the three stages, and how they put a memo right.

use api::{MemoView, MemoryStages};
use journal::dates::day_of;
use record::{Body, Entry, Memo, MemoId, MemoState, RunId};

use crate::text::{distinct, one_line};
use crate::{Memory, Result};

const MOST_SHOWN: u32 = 50;
const MOST_QUOTED_BYTES: usize = 200;
const MOST_NOTES_ON_A_RUN: usize = 3;
const MOST_CAVEAT_BYTES: usize = 2000;

impl Memory {
    pub const MOST_MEMO_BYTES: usize = super::short_term::MOST_MEMO_BYTES;

    pub fn stages(&self) -> Result<MemoryStages> {
        let view = |memo: Memo| {
            let successor = memo.successor.map(|id| self.journal.memo(id)).transpose()?;
            Ok(MemoView { memo, replaced_by: successor.map(|it| it.summary) })
        };
        let memos = self.journal.memos(MOST_SHOWN)?;
        Ok(MemoryStages {
            unread: self.journal.count_unread()?,
            sensory: self.journal.sensory_turns(MOST_SHOWN)?,
            short_term: self.journal.short_term_turns(MOST_SHOWN)?,
            memos: memos.last().map_or(0, |memo| memo.id.0),
            long_term: memos.into_iter().map(view).collect::<Result<_>>()?,
            can_undo: self.journal.last_sleep()?.is_some(),
        })
    }

    /// Returns the memos that changed, like the three after it.
    pub fn undo_sleep(&self) -> Result<Vec<Memo>> {
        self.read_memos(self.journal.undo_sleep()?)
    }

    pub fn correct(&self, id: MemoId, text: &str) -> Result<Vec<Memo>> {
        let correction = self.journal.correct_memo(id, &one_line(text, Self::MOST_MEMO_BYTES))?;
        self.read_memos(vec![id, correction])
    }

    pub fn retract(&self, id: MemoId) -> Result<Vec<Memo>> {
        self.read_memos([self.journal.retract_memo(id)?, vec![id]].concat())
    }

    pub fn restore(&self, id: MemoId) -> Result<Vec<Memo>> {
        self.journal.restore_memo(id)?;
        self.read_memos(vec![id])
    }

    /// What must be said beside a journal entry that no longer holds in full.
    pub fn caveat(&self, entry: &Entry) -> Result<Option<String>> {
        Ok(self.whole_caveat(entry)?.map(|caveat| one_line(&caveat, MOST_CAVEAT_BYTES)))
    }

    pub(crate) fn whole_caveat(&self, entry: &Entry) -> Result<Option<String>> {
        if let Body::Imported { caveat: Some(caveat), .. } = &entry.body {
            return Ok(Some(one_line(caveat, usize::MAX)));
        }
        let Some(run) = entry.run else {
            return self.caveat_of(self.journal.outdated_memos_of_entry(entry.id)?, usize::MAX);
        };
        // A script, its plan and the reply all repeat what a `log` step says.
        let text = entry.body.to_string();
        let mut memos = self.journal.outdated_memos_of_run(run)?;
        memos.retain(|memo| memo.origin.entry == entry.id || text.contains(&memo.words));
        self.caveat_of(memos, usize::MAX)
    }

    pub(crate) fn caveat_of_run(&self, run: RunId) -> Result<Option<String>> {
        self.caveat_of(self.journal.outdated_memos_of_run(run)?, MOST_NOTES_ON_A_RUN)
    }

    /// The current memo that this one has become, unless that was retracted.
    pub(super) fn latest(&self, mut memo: Memo) -> Result<Option<Memo>> {
        while let Some(successor) = memo.successor {
            memo = self.journal.memo(successor)?;
        }
        Ok((memo.state == MemoState::Current).then_some(memo))
    }

    fn caveat_of(&self, memos: Vec<Memo>, most_notes: usize) -> Result<Option<String>> {
        let mut notes = Vec::new();
        for memo in memos {
            let mut fate = memo.clone();
            while let (MemoState::Repeated, Some(successor)) = (fate.state, fate.successor) {
                fate = self.journal.memo(successor)?;
            }
            let said = format!("\"{}\"", one_line(&memo.words, MOST_QUOTED_BYTES));
            let state = fate.state;
            notes.extend(match (state, self.latest(fate)?) {
                (MemoState::Current, _) => None,
                (MemoState::Retracted, _) | (_, None) => Some(format!("{said} was retracted.")),
                (state, Some(now)) => {
                    let (id, day) = (now.id, day_of(now.origin.at));
                    Some(format!("{said} is {state}; now (memo {id}, {day}): \"{}\"", now.words))
                }
            });
        }
        let notes = distinct(notes);
        Ok((!notes.is_empty()).then(|| crate::text::list(notes, most_notes)))
    }

    fn read_memos(&self, mut ids: Vec<MemoId>) -> Result<Vec<Memo>> {
        ids.sort();
        ids.into_iter().map(|id| self.journal.memo(id)).collect()
    }
}
