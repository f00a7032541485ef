//! A script's whole way: planned by the gate, approved by the operator, run by the executor.

use api::{Answer, ApprovalLevel, Ask, PlanView};
use record::{Body, RuleChange, RuleId, RuleState, RunId, Status};
use script::{Response, Rule, Script};
use spm::ActionKind;

use crate::gate::uses_the_tip;
use crate::{Error, Executor, Plan, Refusal, Report, consent, inherited, recovery};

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
    fn suspend(&self) -> &[RuleId] {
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
    let journal = &executor.station.journal;
    let refuse = |refusal: Refusal| -> Result<Report, Error> {
        let script = submission.script.to_string();
        journal.append(Some(run), Body::Refusal { script, reason: refusal.reason.clone() })?;
        journal.count_acted(refusal.rule.as_slice())?;
        Ok(Report::new(Status::Refused, format!("{refusal} Nothing was written.")))
    };
    match approve_and_run(executor, operator, run, submission).await {
        Err(Error::Refused(refusal)) => refuse(refusal),
        other => other,
    }
    .unwrap_or_else(|error| Report::new(Status::Failed, format!("{error}\nNothing was written.")))
}

struct Draft {
    plan: Plan,
    view: PlanView,
    /// A proposed rule that would change or refuse the plan.
    pending: Option<String>,
}

async fn draw_up(executor: &Executor, submission: Submission<'_>) -> Result<Draft, Error> {
    let (script, suspend) = (submission.script, submission.suspend());
    let (bench, doing) = (executor.bench().await?, executor.doing());
    // A dry run is outside any run, and starts with its budgets whole.
    let spent = doing.run.map(|_| doing.spent).unwrap_or_default();
    let gate = executor.gate(suspend)?;
    let plan = gate.plan(script, bench, &spent)?;

    let records = executor.station.journal.rules()?;
    let name = |record: &record::RuleRecord| format!("rule {}: {}", record.id, record.rule);
    let pending =
        records.iter().filter(|record| record.state == RuleState::Proposed).find(|record| {
            let would_interrupt = matches!(
                record.rule.parse(),
                Ok(Rule::Watch { response: Response::Stop | Response::Withdraw, .. })
            );
            would_interrupt && plan.kinds().any(uses_the_tip)
                || gate
                    .clone()
                    .with_rule(record.id, &record.rule)
                    .plan(script, bench, &spent)
                    .as_ref()
                    != Ok(&plan)
        });

    let mut needs_own_approval: Vec<String> = plan.approvals().cloned().collect();
    if let Author::Model { message } = submission.author {
        let mut irreversible: Vec<_> = plan.kinds().collect();
        irreversible.retain(|kind| kind.is_irreversible());
        irreversible.sort_by_key(|&kind| kind as u8);
        irreversible.dedup();
        let unasked = irreversible.into_iter().filter(|&kind| !consent::asked_for(kind, message));
        needs_own_approval.extend(unasked.map(|kind| {
            format!("`{kind}` cannot be taken back, and your message did not plainly ask for it")
        }));
        if plan.loosens_safe_tip() {
            needs_own_approval.push("it loosens SafeTip".into());
        }
    }
    // A withdrawal inherits nothing, and must not wait for a read or fail with one.
    let stored = match plan.kinds().all(|kind| kind == ActionKind::Withdraw) {
        true => spm::Stored::default(),
        false => executor.instrument().stored().await?,
    };
    let view = PlanView {
        inherited: inherited::settings(&plan, &stored),
        script: script.to_string(),
        steps: plan.listing(),
        duration: plan.duration(),
        lowest_resistance: plan.lowest_resistance(),
        needs_own_approval,
        suspended: records.iter().filter(|record| suspend.contains(&record.id)).map(name).collect(),
        simulated: executor.instrument().identity().simulated,
    };
    Ok(Draft { pending: pending.map(name), plan, view })
}

async fn approve_and_run(
    executor: &Executor,
    operator: &dyn Operator,
    run: RunId,
    submission: Submission<'_>,
) -> Result<Report, Error> {
    let journal = &executor.station.journal;
    let Draft { plan, view, pending } = draw_up(executor, submission).await?;
    let not_run = |status, why: String| {
        journal.append(Some(run), Body::Notice { text: why.clone() })?;
        Ok(Report::new(status, format!("{why} Nothing was written.")))
    };
    if let Some(rule) = pending {
        let why = format!("This waits until you confirm or dismiss the proposed {rule}.");
        return not_run(Status::NeedsInput, why);
    }
    let level = operator.approval_level();
    let only_withdraws = plan.kinds().all(|kind| kind == ActionKind::Withdraw);
    let awaited = recovery::awaited(journal, &executor.station.address)?;
    if let Some(script) = awaited.filter(|script| !only_withdraws && *script != view.script) {
        let why = format!(
            "An earlier run may have left a temporary value in force. \
             Restore it (`{script}`) or dismiss that notice first."
        );
        return not_run(Status::NeedsInput, why);
    }
    if level == ApprovalLevel::ReadOnly && !only_withdraws {
        return Err(Refusal { reason: "Tipwright is set to read-only.".into(), rule: None }.into());
    }
    journal
        .append(Some(run), Body::Plan { script: view.script.clone(), steps: view.steps.clone() })?;

    let typed = matches!(submission.author, Author::Operator { .. });
    let harmless = only_withdraws && (typed || plan.kinds().next().is_none());
    let routine =
        plan.is_routine() && view.needs_own_approval.is_empty() && view.suspended.is_empty();
    let record_answer =
        |granted, by: &str| journal.append(Some(run), Body::Approval { granted, by: by.into() });
    if level == ApprovalLevel::AutoRoutine && routine && !harmless {
        record_answer(true, "the auto-routine level")?;
    } else if !harmless {
        let reasons = view.needs_own_approval.join("; ");
        match operator.ask(run, Ask::Plan(view.clone())).await {
            Answer::Yes | Answer::YesFor(_) => record_answer(true, "the operator")?,
            Answer::BlanketYes if reasons.is_empty() => record_answer(true, "a blanket yes")?,
            Answer::No => {
                record_answer(false, "the operator")?;
                return Ok(Report::new(
                    Status::Stopped,
                    "The plan was not approved. Nothing was written.",
                ));
            }
            Answer::Unattended if reasons.is_empty() => {
                return not_run(
                    Status::NeedsInput,
                    format!("`{}` needs your approval.", view.script),
                );
            }
            Answer::BlanketYes | Answer::Unattended => {
                let why = format!("`{}` needs your own approval ({reasons}).", view.script);
                return not_run(Status::NeedsInput, why);
            }
        };
    }

    // The operator may have taught a rule while the question was open; the approval was for
    // the plan as shown. A changed setting is caught by the executor's first look.
    let gate = executor.gate(submission.suspend())?;
    if gate.plan(submission.script, *plan.start(), &executor.doing().spent)? != plan {
        return not_run(
            Status::NeedsInput,
            "The rules changed after this plan was shown. Ask again.".into(),
        );
    }
    for &id in submission.suspend() {
        journal.change_rule(id, RuleChange::Suspended, Some(run))?;
    }
    for rule in &view.suspended {
        journal
            .append(Some(run), Body::Notice { text: format!("Suspended for this run: {rule}.") })?;
    }
    executor.suspend(submission.suspend());
    journal.count_acted(&plan.acted())?;
    Ok(executor.execute(run, &plan, &gate).await)
}
