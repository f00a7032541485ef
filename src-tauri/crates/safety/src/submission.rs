//! A script's whole way: planned by the gate, approved by the operator, run by the executor.

use api::{Answer, ApprovalLevel, Ask, PlanView};
use record::{RuleId, RunId};
use script::Script;
use spm::ActionKind;

use crate::{Error, Executor, Plan, Purpose, Report, approval};

#[async_trait::async_trait]
pub trait Operator: Send + Sync {
    /// Waits for the answer. A stop is a [`Answer::No`].
    async fn ask(&self, run: RunId, ask: Ask) -> Answer;

    fn approval_level(&self) -> ApprovalLevel;
}

#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub script: &'a Script,
    pub author: Author<'a>,
}

#[derive(Clone, Copy)]
pub enum Author<'a> {
    /// The operator typed the script, and only the operator can set rules aside.
    Operator { suspend: &'a [RuleId] },
    /// A model wrote it in answer to this message.
    Model { message: &'a str },
}

impl Submission<'_> {
    pub(crate) fn suspend(&self) -> &[RuleId] {
        match self.author {
            Author::Operator { suspend } => suspend,
            Author::Model { .. } => &[],
        }
    }
}

/// The plan as an approval would show it. Writes and records nothing.
pub async fn preview(executor: &Executor, submission: Submission<'_>) -> Result<PlanView, Error> {
    Ok(draw_up(executor, submission).await?.view)
}

pub async fn submit(
    executor: &Executor,
    operator: &dyn Operator,
    run: RunId,
    submission: Submission<'_>,
) -> Report {
    let ran = approve_and_run(executor, operator, run, submission).await;
    ran.unwrap_or_else(|error| approval::not_begun(executor, run, submission.script, error))
}

struct Draft {
    plan: Plan,
    view: PlanView,
    /// Why it must wait for a proposed rule.
    pending: Option<String>,
}

async fn draw_up(executor: &Executor, submission: Submission<'_>) -> Result<Draft, Error> {
    let (script, suspend) = (submission.script, submission.suspend());
    // A withdrawal waits for no device.
    if script.0 != [script::Step::Do(spm::Action::Withdraw)] {
        executor.station.devices.first_readings().await;
    }
    let (bench, spent) = (executor.bench().await?, executor.spent_in_this_run());
    let gate = executor.gate(suspend)?;
    let plan = executor.plan(&gate, script, bench).await?;

    let records = executor.station.journal.rules()?;
    let pending = approval::pending(&gate, &records, script, &spent, &plan);
    let unasked = approval::unasked(submission.author, plan.kinds(), plan.loosens_safe_tip());
    let by_model = plan.sets_a_device() && matches!(submission.author, Author::Model { .. });
    let unasked =
        unasked.into_iter().chain(by_model.then(|| "a model chose a device's setting".into()));
    let needs_own_approval = plan.approvals().cloned().chain(unasked).collect();
    let view = PlanView {
        suspended: approval::named(&records, suspend),
        ..approval::view(executor, script, &plan, needs_own_approval)
    };
    Ok(Draft { pending, plan, view })
}

async fn approve_and_run(
    executor: &Executor,
    operator: &dyn Operator,
    run: RunId,
    submission: Submission<'_>,
) -> Result<Report, Error> {
    let journal = &executor.station.journal;
    let Draft { plan, view, pending } = draw_up(executor, submission).await?;
    let wait = |why| approval::waiting(journal, run, why).map(approval::unwritten);
    if let Some(why) = pending {
        return wait(why);
    }
    let only_withdraws =
        !plan.sets_a_device() && plan.kinds().all(|kind| kind == ActionKind::Withdraw);
    if !only_withdraws {
        if let Some(why) = approval::leftover(executor, &view.script)? {
            return wait(why);
        }
        approval::insist_on_writing(operator)?;
    }
    approval::record_plan(journal, run, &view)?;

    let typed = matches!(submission.author, Author::Operator { .. });
    let harmless = only_withdraws && (typed || plan.kinds().next().is_none());
    if !harmless
        && let Some(ending) =
            approval::seek(journal, operator, run, &view, plan.is_routine()).await?
    {
        return Ok(approval::unwritten(ending));
    }

    // The operator may have taught a rule while the question was open; the approval was for
    // the plan as shown. A changed setting is caught by the executor's first look.
    let gate = executor.gate(submission.suspend())?;
    if gate.plan(submission.script, *plan.start(), &executor.doing().spent)? != plan {
        return wait("The rules changed after this plan was shown. Ask again.".into());
    }
    approval::suspend(executor, run, submission.suspend(), &view)?;
    journal.count_acted(&plan.acted())?;
    Ok(executor.execute(run, &plan, &gate, Purpose::Work).await.report)
}
