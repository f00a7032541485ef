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

use api::{Activity, Event, PlanView};
use journal::Journal;
use record::{Body, Bounds, Entry, FindingKind, Parking, RunId, Spoiled, Status};
use script::Script;
use spm::{Action, ActionKind, Point, Seconds, Settings, State};

pub use self::outline::Outline;
use self::sentry::Danger;
use crate::bench::Bench;
use crate::executor::{change, takeover};
use crate::gate::guard;
use crate::{
    Error, Executor, Gate, Operator, Order, Plan, Refusal, Report, approval, ground, inherited,
    permission,
};

const PERMISSION: &str = "the unattended permission";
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
    Outline,
    /// The bounds alone: the outline showed none of its pulses and pokes.
    Improvised,
    /// A term of its own, which outlasts the permission.
    Parking,
}

/// What came of one script.
pub struct Deed {
    pub report: Report,
    /// All that the journal gained from it.
    pub entries: Vec<Entry>,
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

    pub fn is_unattended(&self) -> bool {
        self.parking.is_some()
    }

    /// By Stop, Withdraw, a watch rule or SafeTip.
    pub fn is_called_off(&self) -> bool {
        self.executor.station.controls.order() >= Order::Stop
    }

    pub fn bounds(&self) -> Result<Bounds, Error> {
        match self.is_unattended() {
            true => Ok(self.executor.permission()?.bounds),
            false => Ok(self.course.lock().bounds.clone()),
        }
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
            let waited = Seconds(station.clock.now().duration_since(began).as_secs_f64());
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
        let gate = self.executor.gate(&self.executor.doing().suspended)?;
        self.admit(&gate.plan(script, bench, &self.executor.spent_in_this_run())?)
    }

    /// The outer error is the journal's.
    pub async fn submit(&self, script: &Script) -> Result<Deed, Error> {
        self.submit_on(Footing::Outline, script).await
    }

    /// For a repair that the outline did not show, and whose approval so does not cover it.
    pub async fn improvise(&self, script: &Script) -> Result<Deed, Error> {
        self.submit_on(Footing::Improvised, script).await
    }

    async fn submit_on(&self, footing: Footing, script: &Script) -> Result<Deed, Error> {
        let bookmark = self.journal().bookmark()?;
        let report = match self.carry_out(script, footing).await {
            Ok(report) => report,
            Err(Error::Refused(refusal)) => {
                approval::refused(self.journal(), self.run, script, refusal)?
            }
            Err(Error::Instrument(error)) => Report::new(Status::Failed, error),
            Err(other) => return Err(other),
        };
        Ok(Deed { report, entries: self.journal().entries_since(self.run, bookmark)? })
    }

    async fn carry_out(&self, script: &Script, footing: Footing) -> Result<Report, Error> {
        let (executor, journal) = (self.executor, self.journal());
        if self.is_called_off() {
            return Ok(Report::new(Status::Stopped, "Stopped."));
        }
        let (state, bench) = executor.state_and_bench().await?;
        if let Some(change) = self.takeover(&state) {
            let why = format!("{change} outside Tipwright, so the run yields.");
            executor.notice(Some(self.run), &why);
            return Ok(Report::new(Status::Stopped, why));
        }
        let gate = executor.gate(&executor.doing().suspended)?;
        let plan = executor.plan(&gate, script, bench).await?;
        let admit = || if footing == Footing::Parking { Ok(()) } else { self.admit(&plan) };
        admit()?;
        if let Some(ending) = self.clear(&gate, script, &plan, footing).await? {
            return Ok(ending);
        }
        // The permission may have run out or been revoked while a question waited.
        admit()?;
        let attempts = bounds::attempts_in(&plan);
        match self.is_unattended() {
            true => permission::spend(journal, self.address(), attempts)?,
            false => self.course.lock().bounds.attempts -= attempts,
        }
        journal.count_acted(&plan.acted())?;
        let report = executor.execute(self.run, &plan, &gate).await;

        let mut course = self.course.lock();
        course.is_sure = report.status == Status::Done;
        let benches = plan.steps().iter().rev().map(|step| step.after).chain([bench]);
        course.expected = benches.take(if course.is_sure { 1 } else { usize::MAX }).collect();
        Ok(report)
    }

    fn admit(&self, plan: &Plan) -> Result<(), Error> {
        if !self.is_unattended() {
            return Ok(bounds::admit(&self.course.lock().bounds, "what was approved", plan)?);
        }
        let permission = self.executor.permission()?;
        bounds::admit(&permission.bounds, PERMISSION, plan)?;
        // Backing away needs no guard.
        if !plan.kinds().all(|kind| matches!(kind, ActionKind::Withdraw | ActionKind::Coarse)) {
            self.executor.unattended_guard(plan.start().safe_tip)?;
        }
        let preamp_range = self.executor.station.rulebook.preamp_range();
        guard(plan.start().safe_tip, preamp_range)
            .map_err(|fact| Refusal::because(format!("Unattended work cannot go on: {fact}.")))?;
        let left = permission.expires.duration_since(self.journal().now());
        if plan.duration().0 > left.as_secs_f64() {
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
        footing: Footing,
    ) -> Result<Option<Report>, Error> {
        let (executor, journal) = (self.executor, self.journal());
        let (records, spent) = (journal.rules()?, executor.spent_in_this_run());
        if let Some(why) = approval::pending(gate, &records, script, &spent, plan) {
            return approval::waiting(journal, self.run, why).map(Some);
        }
        approval::insist_on_writing(self.operator)?;
        let is_unseen = footing == Footing::Improvised && bounds::attempts_in(plan) > 0;
        let unapproved = plan.approvals().filter(|it| is_unseen || !self.approved.contains(*it));
        let needs_own_approval: Vec<String> = unapproved.cloned().collect();
        if needs_own_approval.is_empty() {
            return Ok(None);
        }
        let view = PlanView {
            script: script.to_string(),
            steps: plan.listing(),
            duration: plan.duration(),
            lowest_resistance: plan.lowest_resistance(),
            inherited: inherited::settings(plan, plan.start()),
            needs_own_approval,
            suspended: Vec::new(),
            simulated: executor.instrument().identity().simulated,
        };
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
