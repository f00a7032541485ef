//! Doing the tasks in turn, and getting past faults on the link.

use data::DataFile;
use record::{Entry, FindingKind, Status};
use safety::{Deed, Mandate, Report};
use script::{Script, Step};
use spm::{Action, ActionKind, Feedback, Point, ScanSettings, Seconds, Timestamp};

use crate::checkpoint::{self, Checkpoint};
use crate::stance::{Stance, Uses, only};
use crate::tasks::{self, Task};
use crate::{deed, files};

/// For the link to come back, on top of the time that a scan left running may take.
const LINK_PATIENCE: Seconds = Seconds(30.0 * 60.0);
const MOST_FAULTS_IN_A_ROW: u32 = 5;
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
    /// The task at which this run began, and its stance then.
    pub beginning: (usize, Stance),
    /// It is repairing a tip of its own accord, which no outline showed.
    pub is_improvising: bool,
    /// The last scan that a routine chose for itself.
    aimed_at: Option<ScanSettings>,
    faults_in_a_row: u32,
}

pub enum Attempt {
    Done(Vec<Entry>),
    /// A fault cut it short, and the instrument is ready again.
    Broken(Vec<Entry>),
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
            stance: present,
            anchor: None,
            rounds: Vec::new(),
            surveyed: Vec::new(),
        };
        let mut crew = Self {
            mandate,
            tasks,
            progress,
            present,
            beginning: (0, present),
            is_improvising: false,
            aimed_at: None,
            faults_in_a_row: 0,
        };
        if let Some(earlier) = resumed {
            crew.take_over(earlier)?;
            crew.beginning = (crew.progress.next, crew.progress.stance);
        }
        Ok(crew)
    }

    fn take_over(&mut self, earlier: Checkpoint) -> Work {
        let (journal, earlier_run) = (self.mandate.journal(), earlier.run);
        let since = journal.entries_since(earlier_run, earlier.bookmark)?;
        self.progress = Checkpoint { run: self.mandate.run(), ..earlier };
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
            if steps.is_empty() || matches!(self.submit(&Script(steps)).await?, Attempt::Done(_)) {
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
        match self.attempt(self.progress.stance.shifted(drift), &script).await? {
            Attempt::Done(entries) => {
                let left = self.present.shifted(Point::default() - drift);
                self.progress.stance = self.progress.stance.after(&script, left);
                self.await_verdict_on(deed::files(&entries));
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
            let time = Seconds(seconds_between(self.now(), due).0.ceil());
            self.submit(&Script(vec![Step::Wait(time)])).await?;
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
            if let Attempt::Done(entries) = self.attempt(stance, &only(Action::Scan)).await? {
                break entries;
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

    /// The script, from `stance`.
    pub async fn attempt(&mut self, stance: Stance, script: &Script) -> Work<Attempt> {
        self.submit(&stance.then(script, &self.present)).await
    }

    async fn submit(&mut self, script: &Script) -> Work<Attempt> {
        let was_engaged = self.is_engaged();
        let Deed { report, entries } = self.submit_and_read(script).await?;
        if report.status == Status::Done {
            self.faults_in_a_row = 0;
            return Ok(Attempt::Done(entries));
        }
        if let Some(anchor) = &mut self.progress.anchor {
            anchor.is_stale = true;
        }
        if was_engaged && !self.is_engaged() {
            self.engage_again(report, deed::withdrew(&entries)).await?;
        }
        Ok(Attempt::Broken(entries))
    }

    /// Comes back only with success, or with a fault that may pass.
    async fn submit_and_read(&mut self, script: &Script) -> Work<Deed> {
        let deed = match self.is_improvising {
            true => self.mandate.improvise(script).await?,
            false => self.mandate.submit(script).await?,
        };
        if deed.report.status != Status::Done {
            self.faults_in_a_row += 1;
            let may_pass = deed.report.status == Status::Failed && !deed::shows_harm(&deed.entries);
            if !may_pass
                || self.faults_in_a_row > MOST_FAULTS_IN_A_ROW
                || self.mandate.is_called_off()
            {
                return Err(Halt(deed.report));
            }
        }
        self.read().await?;
        Ok(deed)
    }

    /// Takes back only a withdrawal of our own, and only where the permission names approaching.
    async fn engage_again(&mut self, fault: Report, is_ours: bool) -> Work {
        let is_withdrawn = self.present.settings.feedback == Feedback::Withdrawn;
        let may = self.mandate.is_unattended()
            && self.mandate.bounds()?.actions.contains(&ActionKind::Approach);
        if !(is_withdrawn && is_ours && may) {
            return Err(Halt(fault));
        }
        while !self.is_engaged() {
            self.submit_and_read(&only(Action::FeedbackOn)).await?;
        }
        Ok(())
    }

    fn is_engaged(&self) -> bool {
        self.present.settings.feedback == Feedback::On
    }

    async fn read(&mut self) -> Work {
        let patience = LINK_PATIENCE + self.present.settings.scan.duration();
        self.present = Stance::of(&self.mandate.steady_state(patience).await?);
        Ok(())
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
            if !may || self.mandate.submit(&back).await?.report.status != Status::Done {
                ending.text += &format!("\nThe frame is left elsewhere. `{back}` puts it back.");
            }
        }
        Ok(())
    }
}

pub fn seconds_between(earlier: Timestamp, later: Timestamp) -> Seconds {
    Seconds(later.duration_since(earlier).as_secs_f64())
}

/// Keeps the analysis of an image off the threads that serve Stop.
pub async fn off_thread<T: Send + 'static, E: std::fmt::Display + Send + 'static>(
    work: impl FnOnce() -> Result<T, E> + Send + 'static,
) -> Work<T> {
    tokio::task::spawn_blocking(work).await.map_err(Halt::failure)?.map_err(Halt::failure)
}
