//! Work that goes on by itself: surveys, drift tracking, tip repair, procedures and reports.
//!
//! A script is unrolled into tasks. Their outline passes the gate and is approved, and then a crew
//! that holds nothing but the mandate does them one by one, with a checkpoint between any two.
//! No model takes part.

mod checkpoint;
mod crew;
mod deed;
mod digest;
mod files;
mod measured;
mod outline;
pub mod procedures;
mod repair;
pub mod report;
mod stance;
mod survey;
mod tasks;
pub mod terms;
mod tip;
mod tracking;
mod values;

use api::PlanView;
use journal::Journal;
use record::{RunId, Status};
use safety::{Executor, Mandate, Operator, Outline, Report, Submission};
use spm::Seconds;

pub use self::checkpoint::{Checkpoint, abandon, unfinished};
use self::crew::Crew;
pub use self::digest::Digest;
pub use self::stance::script_to_reach;
use self::tasks::Task;

/// Something that the operator typed is wrong.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Mistake(String);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Mistake(#[from] Mistake),
    #[error(transparent)]
    Syntax(#[from] script::Error),
    #[error(transparent)]
    Journal(#[from] journal::Error),
}

pub struct Job<'a> {
    pub submission: Submission<'a>,
    /// Rests on the permission, and ends parked.
    pub unattended: bool,
    /// Where an earlier run of the same script had got to.
    pub resumed: Option<Checkpoint>,
}

impl<'a> Job<'a> {
    fn attended(submission: Submission<'a>) -> Self {
        Self { submission, unattended: false, resumed: None }
    }

    /// Runs it to its end, or to where it can be resumed from.
    pub async fn run(self, executor: &Executor, operator: &dyn Operator, run: RunId) -> Report {
        let approved = async {
            let (tasks, mut outline) = self.outlined(executor).await?;
            let shortfall = self.shortfall(executor, outline.duration())?;
            shortfall.iter().for_each(|words| outline.note(words.clone()));
            Ok(outline.approve(operator, run).await?.map(|mandate| {
                shortfall.into_iter().for_each(|words| mandate.alert(words));
                (tasks, mandate)
            }))
        };
        match approved.await {
            Ok(Ok((tasks, mandate))) => self.carry_out(&tasks, mandate).await,
            Ok(Err(ending)) => ending,
            Err(error) => safety::not_begun(executor, run, self.submission.script, error),
        }
    }

    /// What to say if the permission will not see the work to its end.
    fn shortfall(
        &self,
        executor: &Executor,
        duration: Seconds,
    ) -> Result<Option<String>, safety::Error> {
        let journal = executor.journal();
        let permission = safety::permission::in_force(journal, executor.address())?;
        let left = permission.map(|it| Seconds::between(journal.now(), it.expires));
        Ok(left.filter(|&left| self.unattended && left < duration).map(|left| {
            format!(
                "The work takes about {}, and the permission expires in {}, so it will end early.",
                duration.roughly(),
                left.roughly()
            )
        }))
    }

    async fn outlined<'b>(
        &self,
        executor: &'b Executor,
    ) -> Result<(Vec<Task>, Outline<'b>), safety::Error>
    where
        'a: 'b,
    {
        let tasks = tasks::of(self.submission.script)?;
        let mut outline = Outline::begin(executor, self.submission, self.unattended).await?;
        let spoiled = safety::spoiled(executor.journal(), executor.address())?;
        outline::draw(&mut outline, &tasks, self.resumed.as_ref(), &spoiled).await?;
        Ok((tasks, outline))
    }

    async fn carry_out(self, tasks: &[Task], mandate: Mandate<'_>) -> Report {
        let (journal, run) = (mandate.journal().clone(), mandate.run());
        let bookmark = journal.bookmark();
        let work = async {
            let mut crew = Crew::new(&mandate, tasks, self.submission.script, self.resumed).await?;
            let mut ending = crew.work().await;
            if let Err(halt) = &mut ending
                && let Err(error) = crew.break_off(&mut halt.0).await
            {
                tracing::warn!(%error, "a routine could not tidy up");
            }
            ending
        };
        let ending = match mandate.guarding(work).await {
            Ok(()) => Report::new(Status::Done, ""),
            Err(halt) => halt.0,
        };
        let Report { status, text } = mandate.conclude(ending).await;
        let mut lines = bookmark.and_then(|it| summary(&journal, run, it)).unwrap_or_default();
        lines.push(text);
        Report::new(status, lines.join("\n"))
    }
}

fn summary(journal: &Journal, run: RunId, since: record::EntryId) -> journal::Result<Vec<String>> {
    Ok(Digest::of(journal.entries_since(run, since)?).summary())
}

/// As [`safety::submit`], for a script that may hold routines.
pub async fn submit(
    executor: &Executor,
    operator: &dyn Operator,
    run: RunId,
    submission: Submission<'_>,
) -> Report {
    match tasks::holds_a_routine(submission.script) {
        true => Box::pin(Job::attended(submission).run(executor, operator, run)).await,
        false => safety::submit(executor, operator, run, submission).await,
    }
}

/// As [`safety::preview`], for a script that may hold routines.
pub async fn preview(
    executor: &Executor,
    submission: Submission<'_>,
) -> Result<PlanView, safety::Error> {
    match tasks::holds_a_routine(submission.script) {
        true => Job::attended(submission).outlined(executor).await?.1.view(),
        false => safety::preview(executor, submission).await,
    }
}
