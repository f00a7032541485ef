//! Doing the tasks in turn, from wherever an earlier run left off.

mod attempt;

use data::DataFile;
use record::{FindingKind, Status};
use safety::{Mandate, Purpose, Report};
use script::{Script, Step};
use spm::{Action, Point, ScanSettings, Seconds, Timestamp};

pub use self::attempt::Attempt;
use crate::checkpoint::{self, Checkpoint};
use crate::stance::{Stance, Uses, only};
use crate::tasks::{self, Task};
use crate::{deed, files};

const MAY_HAVE_BEEN_DONE: &str =
    "cannot be taken back and may have been done, so it is not repeated";

/// Why the work ends early.
pub struct Halt(pub Report);

impl Halt {
    pub fn failure(why: impl std::fmt::Display) -> Self {
        Self(Report::new(Status::Failed, why))
    }
}

impl<E: Into<safety::Error>> From<E> for Halt {
    fn from(error: E) -> Self {
        match error.into() {
            safety::Error::Refused(refusal) => Self(Report::new(Status::Refused, refusal)),
            other => Self::failure(other),
        }
    }
}

pub type Work<T = ()> = Result<T, Halt>;

pub struct Crew<'a> {
    pub mandate: &'a Mandate<'a>,
    pub tasks: &'a [Task],
    pub progress: Checkpoint,
    /// As the instrument was last read.
    pub present: Stance,

    /// The last scan that a routine chose for itself.
    aimed_at: Option<ScanSettings>,
    faults_in_a_row: u32,
}

/// A finished scan.
pub struct Picture {
    pub file: String,
    pub image: DataFile,
    /// When the tip was half way.
    pub taken: Timestamp,
}

impl<'a> Crew<'a> {
    pub async fn new(
        mandate: &'a Mandate<'a>,
        tasks: &'a [Task],
        script: &Script,
        resumed: Option<Checkpoint>,
    ) -> Work<Self> {
        let present = Stance::of(&mandate.steady_state(Seconds(0.0)).await?);
        let progress = Checkpoint {
            run: mandate.run(),
            instrument: mandate.address().to_owned(),
            script: script.to_string(),
            tasks: tasks.len(),
            next: 0,
            bookmark: mandate.journal().bookmark()?,
            began: Some(present),
            stance: present,
            anchor: None,
            rounds: Vec::new(),
            surveyed: Vec::new(),
        };
        let mut crew =
            Self { mandate, tasks, progress, present, aimed_at: None, faults_in_a_row: 0 };
        if let Some(earlier) = resumed {
            crew.take_over(earlier)?;
        }
        Ok(crew)
    }

    fn take_over(&mut self, earlier: Checkpoint) -> Work {
        let (journal, earlier_run) = (self.mandate.journal(), earlier.run);
        let since = journal.entries_since(earlier_run, earlier.bookmark)?;
        let began = earlier.began.or(Some(earlier.stance));
        self.progress = Checkpoint { run: self.mandate.run(), began, ..earlier };
        let is_irreversible = self.tasks.get(self.progress.next).is_some_and(Task::is_irreversible);
        if is_irreversible && deed::sent_something_irreversible(&since) {
            let text = format!("The step at which run {earlier_run} ended {MAY_HAVE_BEEN_DONE}.");
            self.mandate.record(FindingKind::Skipped, text, &[])?;
            self.progress.next += 1;
        }
        if let Some(anchor) = &mut self.progress.anchor {
            anchor.is_stale = true;
        }
        // The old checkpoint goes first: were both to stand, a step could be resumed twice.
        checkpoint::abandon(journal, earlier_run)?;
        Ok(self.progress.save(journal)?)
    }

    pub async fn work(&mut self) -> Work {
        let journal = self.mandate.journal();
        while let Some(task) = self.tasks.get(self.progress.next) {
            self.progress.save(journal)?;
            self.mandate.unpaused().await;
            let is_done = match task {
                Task::Round { .. } | Task::Release => self.perform(task).await?,
                _ if self.is_due_for_alignment() => self.align().await.map(|_| false)?,
                _ => self.perform(task).await?,
            };
            self.progress.next += usize::from(is_done);
        }
        checkpoint::abandon(journal, self.progress.run)?;
        // The frame is left as the script has it, and the tip not far away on spare ground.
        let Stance { settings, tip } = self.progress.stance;
        let has_strayed = settings.scan.frame.distance_to(self.present.tip).0 > 0.0;
        let may_return = self.may(self.present, &only(Action::Move(tip)));
        self.assume_stance(Uses { frame: true, place: has_strayed && may_return }).await
    }

    pub async fn assume_stance(&mut self, uses: Uses) -> Work {
        loop {
            let steps = self.here().steps_from(&self.present, uses);
            if steps.is_empty()
                || matches!(self.submit(&Script(steps), Purpose::Work).await?, Attempt::Done(_))
            {
                return Ok(());
            }
        }
    }

    /// Whether the rules and the bounds allow the script, from `stance`.
    pub fn may(&self, stance: Stance, script: &Script) -> bool {
        self.mandate.check(&stance.then(script, &self.present)).is_ok()
    }

    /// False if the next task is still to be done: this one again, or an earlier one.
    async fn perform(&mut self, task: &Task) -> Work<bool> {
        match *task {
            Task::Plain(ref script) => return self.plain(script).await,
            Task::Visit { rightward, upward } => {
                let place = self.progress.stance.settings.scan.frame.point_at(rightward, upward);
                return self.plain(&only(Action::Move(place))).await;
            }
            Task::Round { number, depth, every, tracked } => {
                self.await_round(number, depth, every).await?;
                return if tracked { self.begin_tracked_round().await } else { Ok(true) };
            }
            Task::Release => return self.release().await,
            Task::Tile { rightward, upward } => self.survey_tile(rightward, upward).await?,
            Task::Rank => self.rank()?,
            Task::FindFlat(size) => self.find_flat(size).await?,
            Task::Settle { drift_per_minute, within } => {
                self.settle(drift_per_minute, within).await?;
            }
            Task::CheckTip => self.check_tip().await?,
            Task::ConditionTip(conditioning) => self.condition_tip(conditioning).await?,
        }
        Ok(true)
    }

    async fn plain(&mut self, script: &Script) -> Work<bool> {
        let scan = self.progress.stance.settings.scan;
        let scans = tasks::every_step(script).contains(&&Step::Do(Action::Scan));
        let drift = self.drift_in(if scans { scan.duration() * 0.5 } else { Seconds(0.0) });
        let script = tasks::shifted(script, drift);
        match self.attempt(self.progress.stance.shifted(drift), &script, Purpose::Work).await? {
            Attempt::Done(deed) => {
                let left = self.present.shifted(Point::default() - drift);
                self.progress.stance = self.progress.stance.after(&script, left);
                self.await_verdict_on(deed::files(&deed.entries));
                Ok(true)
            }
            Attempt::Broken(entries) if deed::sent_something_irreversible(&entries) => {
                let text = format!("`{script}` broke off. It {MAY_HAVE_BEEN_DONE}.");
                self.mandate.record(FindingKind::Skipped, text, &[])?;
                Ok(true)
            }
            Attempt::Broken(_) => Ok(false),
        }
    }

    /// A late round starts at once, and the ones after it keep their spacing.
    async fn await_round(&mut self, number: u32, depth: usize, every: Option<Seconds>) -> Work {
        let now = self.now();
        let due = match (self.progress.rounds.get(depth), every) {
            (Some(&(begun, due)), _) if number > 0 && begun >= number => due,
            (Some(&(_, last)), Some(every)) if number > 0 => {
                last.checked_add(every.duration()).unwrap_or(Timestamp::MAX).max(now)
            }
            _ => now,
        };
        self.wait_until(due).await?;
        self.progress.rounds.truncate(depth);
        self.progress.rounds.push((number, due));
        Ok(())
    }

    pub async fn wait_until(&mut self, due: Timestamp) -> Work {
        while due > self.now() {
            let time = Seconds(Seconds::between(self.now(), due).0.ceil());
            self.submit(&Script(vec![Step::Wait(time)]), Purpose::Work).await?;
        }
        Ok(())
    }

    pub fn now(&self) -> Timestamp {
        self.mandate.journal().now()
    }

    /// Scans as `stance` has it, again if a fault cuts that short.
    pub async fn picture(&mut self, stance: Stance) -> Work<Picture> {
        self.aimed_at = Some(stance.settings.scan);
        let entries = loop {
            let attempt = self.attempt(stance, &only(Action::Scan), Purpose::Work).await?;
            if let Attempt::Done(deed) = attempt {
                break deed.entries;
            }
        };
        let file =
            deed::files(&entries).pop().ok_or_else(|| Halt::failure("No scan was saved."))?;
        let (began, ended) = deed::time_of_scan(&entries).unwrap_or((self.now(), self.now()));
        let image = self.load(&file).await?;
        Ok(Picture { file, image, taken: began + ended.duration_since(began) / 2 })
    }

    pub async fn load(&self, file: &str) -> Work<DataFile> {
        let (folder, file) = (self.mandate.journal().folder().to_owned(), file.to_owned());
        off_thread(move || files::load(&folder, &file)).await
    }

    /// After an early end, records what is left. The frame is put back unless the operator has taken
    /// over: left on spare ground, it would make the real target look spare.
    pub async fn break_off(&self, ending: &mut Report) -> Result<(), safety::Error> {
        let (all, run) = (self.tasks.len(), self.progress.run);
        if let left @ 1.. = all.saturating_sub(self.progress.next) {
            let text = format!("{left} of {all} steps were not done. Run {run} can be resumed.");
            self.mandate.record(FindingKind::Skipped, text, &[])?;
        }
        let unverified = self.progress.anchor.as_ref().map(|anchor| &anchor.unverified.files);
        if let Some(files) = unverified.filter(|files| !files.is_empty()) {
            let why = "The run ended before a reference could vouch for it.".into();
            self.mandate.record(FindingKind::Suspect, why, files)?;
        }
        let wanted = self.here().settings.scan;
        let state = self.mandate.steady_state(Seconds(0.0)).await?;
        let is_astray =
            state.scan.frame.center.distance_to(wanted.frame.center) > wanted.frame.size() * 0.5;
        let (back, is_ours) =
            (only(Action::Frame(wanted)), self.aimed_at.is_some_and(|it| it.about(&state.scan)));
        if is_astray && is_ours {
            let may = ending.status != Status::Stopped && self.mandate.check(&back).is_ok();
            if !may
                || self.mandate.submit(&back, Purpose::Work).await?.report.status != Status::Done
            {
                ending.text += &format!("\nThe frame is left elsewhere. `{back}` puts it back.");
            }
        }
        Ok(())
    }
}

/// Keeps the analysis of an image off the threads that serve Stop.
pub async fn off_thread<T: Send + 'static, E: std::fmt::Display + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Work<T> {
    tokio::task::spawn_blocking(work).await.map_err(Halt::failure)?.map_err(Halt::failure)
}
