//! The course that a routine expects to take, checked plan by plan before anything is written.

use std::collections::BTreeSet;

use api::PlanView;
use record::{Body, Bounds, Parking, Permission, PlannedStep, RuleRecord, RunId};
use script::Script;
use spm::{ActionKind, Meters, Ohms, Point, Seconds, Settings};

use super::{Basis, Course, Mandate, bounds, parking};
use crate::bench::{Bench, Whereabouts};
use crate::gate::{Op, Spent};
use crate::{
    Error, Executor, Gate, Operator, Plan, Refusal, Report, Submission, approval, inherited,
    permission,
};

const MOST_LISTED_STEPS: usize = 60;
/// More than a position reads back off by, or a rounded frame moves its corners.
const LEAST_ROAMING: Meters = Meters(1e-9);

pub struct Outline<'a> {
    executor: &'a Executor,
    submission: Submission<'a>,
    gate: Gate,
    records: Vec<RuleRecord>,
    /// Its attempts are those that the plans so far leave.
    permission: Option<Permission>,
    start: Bench,
    /// After the plans so far.
    bench: Bench,
    spent: Spent,
    needed: Bounds,
    roaming: Meters,
    notes: Vec<String>,
    warning: Option<String>,
    listed: Vec<PlannedStep>,
    steps: usize,
    duration: Seconds,
    lowest_resistance: Option<Ohms>,
    inherited: Vec<String>,
    approvals: BTreeSet<String>,
    pending: Option<String>,
    loosens_safe_tip: bool,
}

impl<'a> Outline<'a> {
    /// Unattended work is held to the permission, and needs SafeTip.
    pub async fn begin(
        executor: &'a Executor,
        submission: Submission<'a>,
        unattended: bool,
    ) -> Result<Self, Error> {
        let permission = if unattended { Some(executor.permission()?) } else { None };

        executor.station.devices.first_readings().await;
        let mut bench = executor.bench().await?;
        if unattended {
            executor.require_safe_tip(&bench)?;
        }
        bench.stored = executor.instrument().stored().await?;
        Ok(Self {
            executor,
            submission,
            gate: executor.gate(submission.suspend())?,
            records: executor.station.journal.rules()?,
            permission,
            start: bench,
            bench,
            spent: executor.spent_in_this_run(),
            needed: bounds::of_standing(&bench, middle(bench.tip)),
            roaming: LEAST_ROAMING,
            notes: Vec::new(),
            warning: None,
            listed: Vec::new(),
            steps: 0,
            duration: Seconds(0.0),
            lowest_resistance: None,
            inherited: Vec::new(),
            approvals: BTreeSet::new(),
            pending: None,
            loosens_safe_tip: false,
        })
    }

    pub fn settings(&self) -> Settings {
        self.bench.settings()
    }

    pub fn tip(&self) -> Point {
        middle(self.bench.tip)
    }

    pub fn duration(&self) -> Seconds {
        self.duration
    }

    pub fn permitted(&self) -> Option<&Bounds> {
        self.permission.as_ref().map(|permission| &permission.bounds)
    }

    /// Whether the script could come next.
    pub fn check(&self, script: &Script) -> Result<(), Refusal> {
        self.plan(script).map(drop)
    }

    pub fn add(&mut self, script: &Script) -> Result<(), Refusal> {
        let plan = self.plan(script)?;
        let held_up = || approval::pending(&self.gate, &self.records, script, &self.spent, &plan);
        self.pending = self.pending.clone().or_else(held_up);
        bounds::cover(&mut self.needed, &plan);
        if let Some(permission) = &mut self.permission {
            permission.bounds.attempts -= bounds::attempts_in(&plan);
        }
        plan.kinds().for_each(|kind| *self.spent.entry(kind).or_default() += 1);
        self.approvals.extend(plan.approvals().cloned());
        self.approvals.extend(plan.sets_a_device().then(|| "it sets a device".into()));
        self.loosens_safe_tip |= plan.loosens_safe_tip();
        if self.steps < MOST_LISTED_STEPS {
            self.listed.extend(plan.listing().into_iter().take(MOST_LISTED_STEPS - self.steps));
            let mut more = inherited::settings(&plan, &self.start);
            more.retain(|setting| !self.inherited.contains(setting));
            self.inherited.extend(more);
        }
        self.steps += plan.steps().len();
        self.duration = self.duration + plan.duration();
        let lowest = [self.lowest_resistance, plan.lowest_resistance()];
        self.lowest_resistance = lowest.into_iter().flatten().reduce(Ohms::min);
        self.bench = plan.steps().last().map_or(self.bench, |step| step.after);
        Ok(())
    }

    /// The routine may go this far beyond the places of its outline.
    pub fn roam(&mut self, distance: Meters) {
        self.roaming = self.roaming.max(distance);
    }

    /// Something that the operator should know before approving.
    pub fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    /// Raised as an alert when the work begins, while the operator is still there.
    pub fn warn(&mut self, warning: String) {
        self.warning.get_or_insert(warning);
    }

    fn plan(&self, script: &Script) -> Result<Plan, Refusal> {
        let plan = self.gate.plan(script, self.bench, &self.spent)?;
        let brings_rules = |op: &Op| matches!(op, Op::Declare(.., rules) if !rules.is_empty());
        if plan.steps().iter().any(|step| brings_rules(&step.op)) {
            let why = "Declare that sample or tip in a run of its own, which proposes the rules that fit it.";
            return Err(Refusal::because(why));
        }
        let Some(permission) = &self.permission else { return Ok(plan) };
        bounds::admit(&permission.bounds, Basis::Permission, &plan)?;
        if plan.sets_a_device() {
            return Err(Refusal::because("Unattended work cannot set a device."));
        }
        if plan.loosens_safe_tip() {
            return Err(Refusal::because("Unattended work cannot loosen SafeTip."));
        }
        Ok(plan)
    }

    fn bounds(&self) -> Bounds {
        Bounds { area: self.needed.area.widened(self.roaming), ..self.needed.clone() }
    }

    pub fn view(&self) -> Result<PlanView, Error> {
        let line = |text: String| PlannedStep { text, inserted_by: None };
        let bounds = match self.permission {
            Some(_) => self.executor.permission()?.bounds,
            None => self.bounds(),
        };
        let limits = bounds.lines().into_iter().map(|limit| format!("within {limit}"));
        let unlisted = self.steps - self.listed.len();
        let rest = (unlisted > 0).then(|| line(format!("… and about {unlisted} more steps")));
        let preface = limits.chain(self.notes.iter().cloned()).map(line);
        let kinds = self.needed.actions.iter().copied();
        let unasked = approval::unasked(self.submission.author, kinds, self.loosens_safe_tip);
        Ok(PlanView {
            script: self.submission.script.to_string(),
            steps: preface.chain(self.listed.iter().cloned()).chain(rest).collect(),
            duration: self.duration,
            lowest_resistance: self.lowest_resistance,
            inherited: self.inherited.clone(),
            needs_own_approval: self.approvals.iter().cloned().chain(unasked).collect(),
            suspended: approval::named(&self.records, self.submission.suspend()),
            simulated: self.executor.instrument().identity().simulated,
        })
    }

    /// The only way to a [`Mandate`]. The inner error is the end of the run.
    pub async fn approve(
        self,
        operator: &'a dyn Operator,
        run: RunId,
    ) -> Result<Result<Mandate<'a>, Report>, Error> {
        let (executor, view) = (self.executor, self.view()?);
        let journal = &executor.station.journal;
        let permission = self.permission.as_ref().map(|_| executor.permission()).transpose()?;
        if let Some(Permission { parking: Parking::Tunnelling { bias, setpoint }, .. }) = permission
        {
            let parked = self.gate.plan(&parking::script(bias, setpoint), self.bench, &self.spent);
            parked.map_err(|it| Refusal { reason: format!("Parking would fail. {it}"), ..it })?;
        }
        if let Some(why) = self.pending.clone().or(approval::leftover(executor, &view.script)?) {
            return Ok(Err(approval::unwritten(approval::waiting(journal, run, why)?)));
        }
        approval::insist_on_writing(operator)?;
        approval::record_plan(journal, run, &view)?;
        if permission.is_some() && view.needs_own_approval.is_empty() {
            journal.append(
                Some(run),
                Body::Approval { granted: true, by: Basis::Permission.to_string() },
            )?;
        } else {
            let is_routine = !self.bench.is_held()
                && !self.loosens_safe_tip
                && !self.needed.actions.iter().copied().any(ActionKind::is_irreversible);
            if let Some(ending) = approval::seek(journal, operator, run, &view, is_routine).await? {
                return Ok(Err(approval::unwritten(ending)));
            }
        }
        approval::suspend(executor, run, self.submission.suspend(), &view)?;
        let bounds = self.bounds();
        let course = Course { bounds, expected: vec![self.start], is_sure: true, danger: None };
        let mandate = Mandate {
            executor,
            operator,
            run,
            parking: permission.map(|permission| permission.parking),
            approved: self.approvals,
            course: course.into(),
        };
        self.warning.into_iter().for_each(|warning| mandate.alert(warning));
        Ok(Ok(mandate))
    }
}

impl Executor {
    pub(super) fn permission(&self) -> Result<Permission, Error> {
        let permission = permission::in_force(&self.station.journal, &self.station.address)?;
        let simulated = self.instrument().identity().simulated;
        let none = "No permission for unattended work is in force on this instrument: \
                    none was granted, or it has expired or been revoked.";
        Ok(permission
            .filter(|it| it.simulated == simulated)
            .ok_or_else(|| Refusal::because(none))?)
    }
}

fn middle(tip: Whereabouts) -> Point {
    match tip {
        Whereabouts::At(point) => point,
        Whereabouts::Within(frame) => frame.center,
    }
}
