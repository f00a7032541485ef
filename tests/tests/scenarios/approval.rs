//! What an approval shows, what it binds, and who may give it.

use api::{
    Answer, ApprovalLevel, Ask, ErrorKind, Event, Question, Request, RuleChange, RuleId, Status,
};
use scenarios::{Rig, get};
use sim::Knob;
use spm::Volts;

use crate::{WRAP, rules_of};

async fn open_question(rig: &Rig) -> Question {
    rig.seen(|event| if let Event::Asked(question) = event { Some(question.clone()) } else { None })
        .await
}

#[tokio::test(start_paused = true)]
async fn an_approval_shows_the_expanded_plan_and_a_dry_run_shows_the_same() {
    let rig = Rig::new();
    rig.rule(WRAP).await;
    let script = "bias 500 mV; scan";
    let dry = get!(Plan, rig.ask(Request::DryRun { script: script.into(), suspend: vec![] }).await);
    assert!(get!(Runs, rig.ask(Request::Runs { before: None, limit: 9 }).await).is_empty());
    let cause = format!("  # rule 1: {WRAP}");
    let steps: Vec<String> = dry.steps.iter().map(ToString::to_string).collect();
    assert_eq!(
        steps,
        [
            &format!("setpoint 10 pA{cause}"),
            "bias 500 mV",
            &format!("setpoint 100 pA{cause}"),
            "scan"
        ]
    );
    assert_eq!(dry.lowest_resistance.unwrap().to_string(), "5 GΩ");
    assert_eq!(dry.duration.roughly(), "4.3 min");

    *rig.answer.lock() = Some(Answer::No);
    assert_eq!(rig.run(script).await.status, Status::Stopped);
    assert_eq!(open_question(&rig).await.ask, Ask::Plan(dry));
    assert!(rig.sim.writes().is_empty());
    assert_eq!(rules_of(&rig).await[0].record.acted, 0);
}

#[tokio::test(start_paused = true)]
async fn an_approval_holds_only_for_the_rules_and_settings_it_was_shown_with() {
    for (change, status) in [("rule", Status::NeedsInput), ("panel", Status::Stopped)] {
        let rig = Rig::new();
        *rig.answer.lock() = None;
        let run = rig.begin("bias += 1 V");
        let question = open_question(&rig).await.id;
        match change {
            "rule" => rig.rule(WRAP).await,
            _ => rig.sim.turn(Knob::Bias(Volts(0.3))),
        }
        rig.ask(Request::Answer { question, answer: Answer::Yes }).await;
        assert_eq!(run.await.unwrap().status, status);
        assert!(rig.sim.writes().is_empty());
        let again = rig.service.handle(Request::Answer { question, answer: Answer::Yes }).await;
        assert_eq!(again.unwrap_err().kind, ErrorKind::Usage);
    }
}

#[tokio::test(start_paused = true)]
async fn each_level_lets_through_only_what_it_should() {
    use Status::{Done, NeedsInput, Refused};
    let scripts = ["read", "bias 2 V", "pulse 1 V", "feedback off", "withdraw"];
    for (level, expected) in [
        (ApprovalLevel::ReadOnly, [Done, Refused, Refused, Refused, Done]),
        (ApprovalLevel::EachPlan, [Done, NeedsInput, NeedsInput, NeedsInput, Done]),
        (ApprovalLevel::AutoRoutine, [Done, Done, NeedsInput, NeedsInput, Done]),
    ] {
        let rig = Rig::new();
        *rig.answer.lock() = Some(Answer::Unattended);
        rig.ask(Request::SetApprovalLevel(level)).await;
        for (script, status) in scripts.into_iter().zip(expected) {
            assert_eq!(rig.run(script).await.status, status, "{script} at {level}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_requires_approval_is_not_met_by_a_blanket_yes_or_a_level() {
    let rig = Rig::new();
    rig.rule("require approval before bias").await;
    rig.ask(Request::SetApprovalLevel(ApprovalLevel::AutoRoutine)).await;
    *rig.answer.lock() = Some(Answer::BlanketYes);
    assert_eq!(rig.run("bias 2 V").await.status, Status::NeedsInput);
    *rig.answer.lock() = Some(Answer::Yes);
    rig.run("bias 3 V").await;
    assert_eq!(rig.written(), ["bias 3 V"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_hold_takes_the_operators_own_yes() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::BlanketYes);
    assert_eq!(rig.run("feedback off; wait 10 min; feedback on").await.status, Status::NeedsInput);
    assert_eq!(rig.run("feedback off; wait 10 s; feedback on").await.status, Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_proposed_watch_holds_the_tip_from_work() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::Unattended);
    rig.say("watch |current| > 50 pA then withdraw", &[]).await;
    *rig.answer.lock() = Some(Answer::Yes);
    assert_eq!(rig.run("scan").await.status, Status::NeedsInput);
}

#[tokio::test(start_paused = true)]
async fn a_suspension_is_shown_recorded_and_over_after_one_run() {
    let rig = Rig::new();
    rig.rule("limit |bias| <= 2 V").await;
    let suspended = |script: &str| Request::Do { script: script.into(), suspend: vec![RuleId(1)] };
    let run = get!(Finished, rig.ask(suspended("with bias 3 V: read")).await);
    assert_eq!(run.status, Status::Done);
    let Ask::Plan(plan) = open_question(&rig).await.ask else { panic!("not a plan") };
    assert_eq!(plan.suspended, ["rule 1: limit |bias| <= 2 V"]);
    let last = rules_of(&rig).await[0].record.history.pop().unwrap();
    assert_eq!((last.change, last.run), (RuleChange::Suspended, Some(run.run)));

    assert_eq!(rig.run("bias 3 V").await.status, Status::Refused);
    assert_eq!(get!(Finished, rig.ask(suspended("bias 11 V")).await).status, Status::Refused);
}
