//! What stands between a checked plan and its first write. Scripts and routines share it.

use api::{Answer, ApprovalLevel, Ask, PlanView};
use journal::Journal;
use record::{Body, RuleChange, RuleId, RuleRecord, RuleState, RunId, Status};
use script::{Response, Rule, Script};
use spm::ActionKind;

use crate::gate::{Spent, uses_the_tip};
use crate::{
    Author, Error, Executor, Gate, Operator, Plan, Refusal, Report, consent, inherited, recovery,
};

pub const NOTHING_WRITTEN: &str = "Nothing was written.";

fn name(record: &RuleRecord) -> String {
    format!("rule {}: {}", record.id, record.rule)
}

pub fn named(records: &[RuleRecord], ids: &[RuleId]) -> Vec<String> {
    records.iter().filter(|record| ids.contains(&record.id)).map(name).collect()
}

/// Why the plan must wait, if a proposed rule would change or refuse it.
pub fn pending(
    gate: &Gate,
    records: &[RuleRecord],
    script: &Script,
    spent: &Spent,
    plan: &Plan,
) -> Option<String> {
    let bears_on_it = |record: &&RuleRecord| {
        let would_interrupt = matches!(
            record.rule.parse(),
            Ok(Rule::Watch { response: Response::Stop | Response::Withdraw, .. }
                | Rule::DeviceWatch { response: Response::Stop | Response::Withdraw, .. })
        );
        let stricter = gate.clone().with_rule(record.id, &record.rule);
        would_interrupt && plan.kinds().any(uses_the_tip)
            || stricter.plan(script, *plan.start(), spent).as_ref() != Ok(plan)
    };
    let rule = records.iter().filter(|it| it.state == RuleState::Proposed).find(bears_on_it)?;
    Some(format!("This waits until you confirm or dismiss the proposed {}.", name(rule)))
}

/// What a model wrote that the operator's message did not ask for, and only they can allow.
pub fn unasked(
    author: Author<'_>,
    kinds: impl Iterator<Item = ActionKind>,
    loosens_safe_tip: bool,
) -> Vec<String> {
    let Author::Model { message } = author else { return Vec::new() };
    let mut irreversible: Vec<_> = kinds.filter(|kind| kind.is_irreversible()).collect();
    irreversible.sort_by_key(|&kind| kind as u8);
    irreversible.dedup();
    let unasked = irreversible.into_iter().filter(|&kind| !consent::asked_for(kind, message));
    let reason = |kind| {
        format!("`{kind}` cannot be taken back, and your message did not plainly ask for it")
    };
    unasked.map(reason).chain(loosens_safe_tip.then(|| "it loosens SafeTip".into())).collect()
}

/// Why a script that does more than withdraw must wait, if an earlier run was cut off.
pub fn leftover(executor: &Executor, script: &str) -> Result<Option<String>, Error> {
    let awaited = recovery::awaited(&executor.station.journal, &executor.station.address)?;
    Ok(awaited.filter(|awaited| awaited != script).map(|awaited| {
        format!(
            "An earlier run may have left a temporary value in force. \
             Restore it (`{awaited}`) or dismiss that notice first."
        )
    }))
}

pub fn insist_on_writing(operator: &dyn Operator) -> Result<(), Refusal> {
    match operator.approval_level() {
        ApprovalLevel::ReadOnly => Err(Refusal::because("Tipwright is set to read-only.")),
        _ => Ok(()),
    }
}

pub fn waiting(journal: &Journal, run: RunId, why: String) -> Result<Report, Error> {
    journal.append(Some(run), Body::Notice { text: why.clone() })?;
    Ok(Report::new(Status::NeedsInput, why))
}

/// A plan as a question shows it, with no rule set aside.
pub fn view(
    executor: &Executor,
    script: &Script,
    plan: &Plan,
    needs_own_approval: Vec<String>,
) -> PlanView {
    PlanView {
        script: script.to_string(),
        steps: plan.listing(),
        duration: plan.duration(),
        lowest_resistance: plan.lowest_resistance(),
        inherited: inherited::settings(plan, plan.start()),
        needs_own_approval,
        suspended: Vec::new(),
        simulated: executor.instrument().identity().simulated,
    }
}

pub fn record_plan(journal: &Journal, run: RunId, view: &PlanView) -> Result<(), Error> {
    let plan = Body::Plan { script: view.script.clone(), steps: view.steps.clone() };
    Ok(journal.append(Some(run), plan).map(drop)?)
}

/// `Some` if the plan is not to run.
pub async fn seek(
    journal: &Journal,
    operator: &dyn Operator,
    run: RunId,
    view: &PlanView,
    is_routine: bool,
) -> Result<Option<Report>, Error> {
    let reasons = view.needs_own_approval.join("; ");
    let is_routine = is_routine && reasons.is_empty() && view.suspended.is_empty();
    let (granted, by) = if is_routine && operator.approval_level() == ApprovalLevel::AutoRoutine {
        (true, "the auto-routine level")
    } else {
        match operator.ask(run, Ask::Plan(view.clone())).await {
            Answer::Yes | Answer::YesFor(_) => (true, "the operator"),
            Answer::BlanketYes if reasons.is_empty() => (true, "a blanket yes"),
            Answer::No | Answer::Instead(_) => (false, "the operator"),
            Answer::BlanketYes | Answer::Unattended => {
                let why = match reasons.is_empty() {
                    true => format!("`{}` needs your approval.", view.script),
                    false => format!("`{}` needs your own approval ({reasons}).", view.script),
                };
                return waiting(journal, run, why).map(Some);
            }
        }
    };
    journal.append(Some(run), Body::Approval { granted, by: by.into() })?;
    Ok((!granted).then(|| Report::new(Status::Stopped, "The plan was not approved.")))
}

pub fn suspend(
    executor: &Executor,
    run: RunId,
    ids: &[RuleId],
    view: &PlanView,
) -> Result<(), Error> {
    let journal = &executor.station.journal;
    for &id in ids {
        journal.change_rule(id, RuleChange::Suspended, Some(run))?;
    }
    for rule in &view.suspended {
        let text = format!("Suspended for this run: {rule}.");
        journal.append(Some(run), Body::Notice { text })?;
    }
    executor.suspend(ids);
    Ok(())
}

pub fn refused(
    journal: &Journal,
    run: RunId,
    script: &Script,
    refusal: Refusal,
) -> Result<Report, Error> {
    let (script, reason) = (script.to_string(), refusal.reason.clone());
    journal.append(Some(run), Body::Refusal { script, reason })?;
    journal.count_acted(refusal.rule.as_slice())?;
    Ok(Report::new(Status::Refused, refusal))
}

pub fn unwritten(Report { status, text }: Report) -> Report {
    Report::new(status, format!("{text} {NOTHING_WRITTEN}"))
}

/// The end of a script that came to no write.
pub fn not_begun(executor: &Executor, run: RunId, script: &Script, error: Error) -> Report {
    let ending = match error {
        Error::Refused(refusal) => refused(&executor.station.journal, run, script, refusal),
        other => Err(other),
    };
    let failure = |error| Report::new(Status::Failed, format!("{error}\n{NOTHING_WRITTEN}"));
    ending.map_or_else(failure, unwritten)
}
