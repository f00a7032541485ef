//! How far a run has got, kept in the journal between any two tasks.

use api::Unfinished;
use journal::Journal;
use record::{EntryId, RunId, Status};
use script::Script;
use serde::{Deserialize, Serialize};
use spm::{Frame, Point, Timestamp};

use crate::stance::Stance;
use crate::survey::Tile;
use crate::tasks::Task;
use crate::tracking::Anchor;
use crate::{Error, Mistake, measured};

const KEY: &str = "checkpoint ";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(crate) run: RunId,
    pub(crate) instrument: String,
    pub(crate) script: String,
    pub(crate) tasks: usize,
    /// The first task that is not done.
    pub(crate) next: usize,
    /// Later entries belong to that task.
    pub(crate) bookmark: EntryId,
    /// The stance before the first task, in the first run. Version 0.2.0 did not keep it.
    #[serde(default)]
    pub(crate) began: Option<Stance>,
    /// In a tracked series, as if the sample had not drifted.
    pub(crate) stance: Stance,
    pub(crate) anchor: Option<Anchor>,
    /// The round that each series under way is in, outermost first, and when it was due.
    pub(crate) rounds: Vec<(u32, Timestamp)>,
    pub(crate) surveyed: Vec<Tile>,
}

fn key(run: RunId) -> String {
    format!("{KEY}{:010}", run.0)
}

impl Checkpoint {
    /// Of this unfinished run on the instrument, or else of the newest.
    pub fn find(journal: &Journal, instrument: &str, run: Option<RunId>) -> Result<Self, Error> {
        let found =
            all(journal, instrument)?.into_iter().rfind(|it| run.is_none_or(|run| it.run == run));
        let which = run.map_or("No run is".into(), |run| format!("Run {run} is not"));
        Ok(found
            .ok_or_else(|| Mistake(format!("{which} waiting to be resumed on {instrument}.")))?)
    }

    pub fn run(&self) -> RunId {
        self.run
    }

    pub fn script(&self) -> Result<Script, Error> {
        Ok(self.script.parse()?)
    }

    /// For a rehearsal, whose sample is another.
    pub fn without_landmark(self) -> Self {
        Self { anchor: None, ..self }
    }

    /// What the script has measured, in earlier runs too, and what it will. `find flat` may have
    /// moved the rest since it began.
    pub(crate) fn ground(&self, tasks: &[Task]) -> Vec<Frame> {
        let (next, stance, drift) = match &self.anchor {
            Some(anchor) => (anchor.unverified.next, anchor.unverified.stance, anchor.drift),
            None => (self.next, self.stance, Point::default()),
        };
        let (past, rest) = tasks.split_at(next.min(tasks.len()));
        let began = self.began.unwrap_or(stance);
        [measured::ground(past, began, drift), measured::ground(rest, stance, drift)].concat()
    }

    pub(crate) fn save(&mut self, journal: &Journal) -> journal::Result<()> {
        self.bookmark = journal.bookmark()?;
        journal.keep(&key(self.run), self)
    }
}

fn all(journal: &Journal, instrument: &str) -> journal::Result<Vec<Checkpoint>> {
    let mut waiting = Vec::new();
    for checkpoint in journal.all_kept::<Checkpoint>(KEY)? {
        let has_ended = journal.run(checkpoint.run)?.is_some_and(|it| it.status != Status::Running);
        waiting.extend((has_ended && checkpoint.instrument == instrument).then_some(checkpoint));
    }
    Ok(waiting)
}

/// Oldest first.
pub fn unfinished(journal: &Journal, instrument: &str) -> Result<Vec<Unfinished>, Error> {
    let view = |Checkpoint { run, script, tasks, next, .. }| Unfinished {
        run,
        script,
        steps_done: next,
        steps: tasks,
    };
    Ok(all(journal, instrument)?.into_iter().map(view).collect())
}

/// Whether the run had a checkpoint.
pub fn abandon(journal: &Journal, run: RunId) -> journal::Result<bool> {
    journal.discard(&key(run))
}
