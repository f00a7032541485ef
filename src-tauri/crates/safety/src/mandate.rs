//! Work that chooses its steps as it goes.
//!
//! An [`Outline`] has the gate check the expected course and works out its bounds. Approving it
//! gives a [`Mandate`], which is all that a routine holds: it cannot reach the executor or the
//! instrument, and each script that it submits passes the gate and then the bounds.

mod bounds;
mod outline;
mod parking;
mod sentry;

use std::collections::BTreeSet;

use api::{Activity, Event};
use journal::Journal;
use record::{Body, Bounds, Entry, FindingKind, Parking, RunId, Spoiled, Status};
use script::Script;
use spm::{Action, Point, Seconds, Settings, State};

use self::bounds::Basis;
pub use self::outline::Outline;
use self::sentry::Danger;
use crate::bench::Bench;
use crate::executor::{Executed, change, takeover};
use crate::{
    Error, Executor, Gate, Operator, Order, Plan, Purpose, Refusal, Report, approval, ground,
    permission,
};

const POLL: Seconds = Seconds(1.0);

pub struct Mandate<'a> {
    executor: &'a Executor,
    operator: &'a dyn Operator,
    run: RunId,
    /// `Some` for unattended work, whose bounds are the permission's as it stands at each plan.
    parking: Option<Parking>,
    /// The rules that want approval, and got it for the whole outline.
    approved: BTreeSet<String>,
    course: parking_lot::Mutex<Course>,
}

struct Course {
    /// As approved, less the attempts made.
    bounds: Bounds,
    /// How the last plan may have left the bench.
    expected: Vec<Bench>,
    /// That plan ran to its end, so any difference is somebody else's doing.
    is_sure: bool,
    danger: Option<Danger>,
}

/// What a script rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Footing {
    Bounds(Purpose),
    /// A term of its own, which outlasts the permission.
    Parking,
}

/// What came of one script.
pub struct Deed {
    pub report: Report,
    /// All that the journal gained from it.
    pub entries: Vec<Entry>,
    /// By the pulse or poke of a repair.
    pub has_changed_the_tip: bool,
}

impl Mandate<'_> {
    pub fn run(&self) -> RunId {
        self.run
    }

    pub fn journal(&self) -> &Journal {
        &self.executor.station.journal
    }

    pub fn address(&self) -> &str {
        &self.executor.station.address
    }

    fn is_unattended(&self) -> bool {
        self.parking.is_some()
    }

    /// By Stop, Withdraw, a watch rule or SafeTip.
    pub fn is_called_off(&self) -> bool {
        self.executor.station.controls.order() >= Order::Stop
    }

    /// The permission's bounds as they stand, if the work rests on it.
    pub fn permitted(&self) -> Result<Option<Bounds>, Error> {
        self.is_unattended().then(|| Ok(self.executor.permission()?.bounds)).transpose()
    }

    pub fn spoiled(&self) -> Result<Vec<Spoiled>, Error> {
        Ok(ground::spoiled(self.journal(), self.address())?)
    }

    /// The sample was seen to have moved by this much more.
    pub fn note_drift(&self, drift: Point) -> Result<(), Error> {
        Ok(ground::follow(self.journal(), self.address(), drift)?)
    }

    pub fn record(&self, about: FindingKind, text: String, files: &[String]) -> Result<(), Error> {
        let finding = Body::Finding { about, text, files: files.to_vec() };
        Ok(self.journal().append(Some(self.run), finding).map(drop)?)
    }

    /// Reaches the operator even if the journal has failed.
    pub fn alert(&self, text: String) {
        self.executor.emit(Event::Alarm(text.clone()));
        if let Err(error) = self.record(FindingKind::Alert, text, &[]) {
            tracing::error!(%error, "an alert could not be recorded");
        }
    }

    /// Waits out a pause, so that what comes next is decided afterwards.
    pub async fn unpaused(&self) {
        let controls = &self.executor.station.controls;
        let is_held = self.course.lock().expected.iter().any(Bench::is_held);
        if controls.order() == Order::Pause && !is_held {
            self.executor.emit(Event::Activity(Activity::Paused));
            controls.until(|order| order != Order::Pause).await;
        }
    }

    /// The state, as soon as the instrument answers and is still. It only reads.
    pub async fn steady_state(&self, patience: Seconds) -> Result<State, Error> {
        let station = &self.executor.station;
        let began = station.clock.now();
        loop {
            let waited = Seconds::between(began, station.clock.now());
            let gives_up = waited >= patience || self.is_called_off();
            match self.executor.instrument().state().await {
                Ok(state) if !state.busy || gives_up => return Ok(state),
                Err(error) if gives_up => return Err(error.into()),
                _ => station.clock.sleep(POLL).await,
            }
        }
    }

    /// Whether the rules and the bounds would let the script run now.
    pub fn check(&self, script: &Script) -> Result<(), Error> {
        let bench = self.course.lock().expected[0];
        let gate = self.executor.gate_of_the_run()?;
        self.admit(&gate.plan(script, bench, &self.executor.spent_in_this_run())?)
    }

    /// An error is the journal's: a refusal or a lost link is in the deed's report.
    pub async fn submit(&self, script: &Script, purpose: Purpose) -> Result<Deed, Error> {
        let bookmark = self.journal().bookmark()?;
        let Executed { report, has_changed_the_tip } =
            match self.carry_out(script, Footing::Bounds(purpose)).await {
                Ok(executed) => executed,
                Err(Error::Refused(refusal)) => {
                    approval::refused(self.journal(), self.run, script, refusal)?.into()
                }
                Err(Error::Instrument(error)) => Report::new(Status::Failed, error).into(),
                Err(other) => return Err(other),
            };
        let entries = self.journal().entries_since(self.run, bookmark)?;
        Ok(Deed { report, entries, has_changed_the_tip })
    }

    async fn carry_out(&self, script: &Script, footing: Footing) -> Result<Executed, Error> {
        let (executor, journal) = (self.executor, self.journal());
        if self.is_called_off() {
            return Ok(Report::new(Status::Stopped, "Stopped.").into());
        }
        let (state, bench) = executor.state_and_bench().await?;
        if let Some(change) = self.takeover(&state) {
            let why = format!("{change} outside Tipwright, so the run yields.");
            executor.notice(Some(self.run), &why);
            return Ok(Report::new(Status::Stopped, why).into());
        }
        let gate = executor.gate_of_the_run()?;
        let plan = executor.plan(&gate, script, bench).await?;
        let admit = || if footing == Footing::Parking { Ok(()) } else { self.admit(&plan) };
        let purpose = if let Footing::Bounds(purpose) = footing { purpose } else { Purpose::Work };
        admit()?;
        if let Some(ending) = self.clear(&gate, script, &plan, purpose).await? {
            return Ok(ending.into());
        }
        // The permission may have run out or been revoked while a question waited.
        admit()?;
        let attempts = bounds::attempts_in(&plan);
        match self.is_unattended() {
            true => permission::spend(journal, self.address(), attempts)?,
            false => self.course.lock().bounds.attempts -= attempts,
        }
        journal.count_acted(&plan.acted())?;
        let executed = executor.execute(self.run, &plan, &gate, purpose).await;

        let mut course = self.course.lock();
        course.is_sure = executed.report.status == Status::Done;
        let benches = plan.steps().iter().rev().map(|step| step.after).chain([bench]);
        course.expected = benches.take(if course.is_sure { 1 } else { usize::MAX }).collect();
        Ok(executed)
    }

    fn admit(&self, plan: &Plan) -> Result<(), Error> {
        if !self.is_unattended() {
            return Ok(bounds::admit(&self.course.lock().bounds, Basis::Approval, plan)?);
        }
        let permission = self.executor.permission()?;
        bounds::admit(&permission.bounds, Basis::Permission, plan)?;
        self.executor.require_safe_tip(plan.start())?;
        if plan.duration() > Seconds::between(self.journal().now(), permission.expires) {
            return Err(
                Refusal::because("The permission expires before the next step would end.").into()
            );
        }
        Ok(())
    }

    /// `Some` if something holds the plan up, or a question about it got no yes.
    async fn clear(
        &self,
        gate: &Gate,
        script: &Script,
        plan: &Plan,
        purpose: Purpose,
    ) -> Result<Option<Report>, Error> {
        let (executor, journal) = (self.executor, self.journal());
        let (records, spent) = (journal.rules()?, executor.spent_in_this_run());
        if let Some(why) = approval::pending(gate, &records, script, &spent, plan) {
            return approval::waiting(journal, self.run, why).map(Some);
        }
        approval::insist_on_writing(self.operator)?;
        let is_unseen = purpose == Purpose::UnforeseenRepair && bounds::attempts_in(plan) > 0;
        let unapproved = plan.approvals().filter(|it| is_unseen || !self.approved.contains(*it));
        let needs_own_approval: Vec<String> = unapproved.cloned().collect();
        if needs_own_approval.is_empty() {
            return Ok(None);
        }
        let view = approval::view(executor, script, plan, needs_own_approval);
        let Some(mut ending) =
            approval::seek(journal, self.operator, self.run, &view, false).await?
        else {
            return Ok(None);
        };
        // A no is about this step, and does not take the instrument over as a stop does.
        if ending.status == Status::Stopped && !self.is_called_off() {
            ending = Report::new(Status::Refused, format!("`{script}` was not approved."));
        }
        Ok(Some(ending))
    }

    /// After a plan that broke off, the loop and a half-written frame may be our own doing.
    fn takeover(&self, seen: &State) -> Option<String> {
        let course = self.course.lock();
        if course.is_sure {
            return takeover(Action::Scan, &course.expected[0], seen);
        }
        let seen = seen.settings();
        let change = |expected: &Bench| {
            let Settings { feedback, scan, .. } = seen;
            change(&Settings { feedback, scan, ..expected.settings() }, &seen)
        };
        course.expected.iter().map(change).reduce(Option::and).flatten()
    }
}
