//! A sleep: short steps off the async threads, each of which ends in one transaction.

use std::sync::{Arc, OnceLock};

use api::{Progress, SleepReport};
use journal::{Backlog, Journal};
use models::encoders::{Embedder, Filter, Judge};
use models::{Model, ModelError};
use tokio::sync::{Mutex, OnceCell, OwnedMutexGuard};
use tokio::task::{JoinError, spawn_blocking};

use super::kinds::Sorter;
use super::update::Update;
use crate::Memory;
use crate::recall::downloading;

pub type Result<T, E = SleepError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum SleepError {
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error("Memory cannot sleep, and has lost nothing: {0}")]
    Model(#[from] ModelError),
    #[error("Memory cannot sleep without its models.")]
    NoEncoders,
    #[error("Memory could not compare its memos: {0}")]
    Arithmetic(#[from] candle_core::Error),
    #[error("Memory's sleep was cut short: {0}")]
    Thread(#[from] JoinError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Reads new turns, and moves on only the buffers that are full.
    Light,
    /// Also empties the buffers.
    Deep,
}

/// All are on, except when measuring what one of them contributes.
#[derive(Clone, Copy, Debug)]
pub struct Stages {
    pub filter: bool,
    pub topics: bool,
    /// Without it, each turn is summarised by itself.
    pub batching: bool,
    pub update: bool,
}

impl Stages {
    pub const ALL: Self = Self { filter: true, topics: true, batching: true, update: true };
}

/// What outlives one sleep.
#[derive(Default)]
pub struct Sleeping {
    turn: Arc<Mutex<()>>,
    embedder: OnceLock<Arc<Embedder>>,
    sorter: OnceCell<Arc<Sorter>>,
}

impl Sleeping {
    /// The embedder, if using it means waiting neither for it to load nor for a step to end.
    pub fn idle_embedder(&self) -> Option<&Embedder> {
        self.embedder.get().filter(|_| self.turn.try_lock().is_ok()).map(Arc::as_ref)
    }
}

pub(super) struct Sleeper {
    pub journal: Journal,
    pub embedder: Arc<Embedder>,
    pub filter: Option<Arc<Filter>>,
    /// Without it, new facts wait to be compared.
    pub judge: Option<Arc<Judge>>,
    pub sorter: Arc<Sorter>,
    pub stages: Stages,
    pub update: Option<Update>,
    pub report: SleepReport,
    /// Travels with each step, since a step goes on to its end after the sleep is dropped.
    _turn: OwnedMutexGuard<()>,
}

impl Memory {
    /// Loads no model unless there is work. Dropping the future ends the sleep and loses nothing.
    pub async fn sleep(
        &self,
        depth: Depth,
        stages: Stages,
        model: Option<&dyn Model>,
        show: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<SleepReport> {
        let turn = self.sleeping.turn.clone().lock_owned().await;
        let backlog = self.off_thread(|memory| memory.journal.backlog()).await?;
        if backlog == Backlog::default() || (depth == Depth::Light && !backlog.unread) {
            return Ok(SleepReport::default());
        }
        let total = u64::from(self.off_thread(|memory| memory.journal.count_unread()).await?);
        let working = |done| show(Progress { task: "Memory is sleeping".into(), done, total });
        working(0);
        let mut sleeper = self.sleeper(turn, stages, backlog, show).await?;
        let mut has_worked = true;
        while has_worked {
            (sleeper, has_worked) = sleeper.off_thread(move |sleeper| sleeper.step(depth)).await?;
            working(total.min(sleeper.report.turns.into()));
        }
        let report = sleeper.word(model).await?.report;
        tracing::info!(?report, "memory slept");
        Ok(report)
    }

    async fn sleeper(
        &self,
        turn: OwnedMutexGuard<()>,
        stages: Stages,
        backlog: Backlog,
        show: &(dyn Fn(Progress) + Send + Sync),
    ) -> Result<Sleeper> {
        let encoders = self.encoders.as_ref().ok_or(SleepError::NoEncoders)?;
        let loading = downloading(show);
        let embedder = encoders.embedder(&loading).await?;
        let (mut filter, mut report) = (None, SleepReport::default());
        if (backlog.unread || backlog.buffered) && (stages.filter || stages.topics) {
            match encoders.filter(&loading).await {
                Ok(loaded) => filter = Some(loaded),
                Err(error) => report.warnings.push(format!("Nothing was filtered: {error}")),
            }
        }
        let mut judge = None;
        if stages.update {
            match encoders.judge(&loading).await {
                Ok(loaded) => judge = Some(loaded),
                Err(error) => report.warnings.push(format!("No facts were compared: {error}")),
            }
        }
        let shared = self.sleeping.embedder.get_or_init(|| embedder.clone()).clone();
        let fit = || async { spawn_blocking(move || Sorter::fit(&shared).map(Arc::new)).await? };
        let sorter = self.sleeping.sorter.get_or_try_init(fit).await?.clone();
        let journal = self.journal.clone();
        Ok(Sleeper {
            journal,
            embedder,
            filter,
            judge,
            sorter,
            stages,
            update: None,
            report,
            _turn: turn,
        })
    }
}

impl Sleeper {
    /// Later stages go first, so that the buffers stay small. `false` once nothing is left to do.
    fn step(&mut self, depth: Depth) -> Result<bool> {
        let flush = depth == Depth::Deep;
        Ok(self.summarise(false)?
            || self.group(false)?
            || self.take_in()?
            || (flush && (self.group(true)? || self.summarise(true)?))
            || self.compare()?)
    }

    pub async fn off_thread<T: Send + 'static>(
        mut self,
        work: impl FnOnce(&mut Self) -> Result<T> + Send + 'static,
    ) -> Result<(Self, T)> {
        spawn_blocking(move || work(&mut self).map(|value| (self, value))).await?
    }
}
