//! Learning, reviewing, sharing and retiring rules.

use api::{Answer, ErrorKind, Request, RuleId, RuleReview, RuleState, Scope, Status};
use scenarios::Move::Call;
use scenarios::{Rig, Setup, get};

use crate::{WRAP, rules_of};

async fn review(rig: &Rig, rule: &str) -> RuleReview {
    get!(Review, rig.ask(Request::ReviewRule { rule: rule.into() }).await)
}

#[tokio::test(start_paused = true)]
async fn every_enforced_form_is_shown_with_an_allowed_and_a_refused_example() {
    let rig = Rig::new();
    for rule in [
        "limit |bias| <= 500 mV",
        "limit |bias| <= 8 V",
        "limit bias >= 0 V",
        "limit |bias| >= 100 mV when feedback on",
        "limit setpoint <= 20 pA when |bias| < 200 mV",
        "limit resistance >= 2 GΩ",
        "limit resistance >= 50 MΩ",
        "limit size <= 150 nm",
        "limit speed <= 20 nm/s",
        "limit |pulse| <= 4 V",
        WRAP,
        "wrap move with setpoint 300 pA",
        "pace bias <= 100 mV per step",
        "pace bias <= 1 V/s",
        "require approval before pulse",
        "require withdrawn before move",
        "require withdrawn before coarse",
        "forbid coarse",
        "forbid scan",
        "forbid pulse within 50 nm of 10 nm, 20 nm",
        "forbid move within 50 nm of 10 nm, 20 nm",
        "budget poke <= 2 per run",
        "watch |current| > 5 nA then withdraw",
    ] {
        let examples = review(&rig, rule).await.examples;
        let verdicts: Vec<bool> = examples.iter().map(|example| example.allowed).collect();
        assert_eq!(verdicts, [true, false], "{rule}: {examples:?}");
    }
    let examples = review(&rig, "limit |bias| <= 2 V").await.examples;
    assert_eq!(examples[1].verdict, "`bias 3 V` is refused: the bias would be 3 V");
    assert!(review(&rig, "note be gentle").await.examples.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_review_names_contradictions_and_overlaps() {
    let rig = Rig::new();
    for rule in ["limit |bias| <= 2 V", WRAP, "forbid pulse"] {
        rig.rule(rule).await;
    }
    for (rule, expected) in [
        ("watch |current| > 20 nA then stop", "can never fire"),
        ("limit bias >= 3 V", "contradicts rule 1"),
        ("limit |bias| <= 5 V", "loosens nothing, because rule 1"),
        ("limit |bias| <= 1 V", "stricter than rule 1"),
        ("limit bias <= 1 V", "overlaps rule 1"),
        ("limit setpoint >= 20 pA", "contradicts rule 2"),
        ("budget pulse <= 2 per run", "loosens nothing, because rule 3"),
    ] {
        let conflicts = review(&rig, rule).await.conflicts;
        assert!(conflicts[0].contains(expected), "{rule}: {conflicts:?}");
    }
    assert_eq!(review(&rig, "limit size <= 20 nm").await.conflicts, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn what_a_pending_rule_affects_waits_even_across_a_restart() {
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    *rig.answer.lock() = Some(Answer::Unattended);
    let lesson = rig.say("Use 10 pA for bias changes", &[Call("propose_rule", WRAP)]).await;
    assert_eq!(lesson.status, Status::NeedsInput);

    let rig = rig.restart().await;
    assert_eq!(rig.run("bias 2 V").await.status, Status::NeedsInput);
    assert_eq!(rig.run("setpoint 50 pA").await.status, Status::Done);
    rig.ask(Request::ConfirmRule { id: RuleId(1), scope: None }).await;
    rig.run("bias 2 V").await;
    assert_eq!(rig.written(), ["setpoint 50 pA", "setpoint 10 pA", "bias 2 V", "setpoint 50 pA"]);
}

#[tokio::test(start_paused = true)]
async fn a_dismissed_proposal_binds_nothing() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::No);
    rig.say("Never scan", &[Call("propose_rule", "forbid scan")]).await;
    assert!(rules_of(&rig).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_new_tip_brings_its_rules_up_for_review_and_they_still_bind() {
    let rig = Rig::new();
    rig.rule("limit |bias| <= 2 V").await;
    rig.ask(Request::AddRule { rule: "forbid poke".into(), scope: Scope::Tip }).await;
    assert!(rig.run("tip W").await.reply.contains("Keep or remove rule 2"));
    let under_review =
        async || rules_of(&rig).await.iter().map(|it| it.record.under_review).collect::<Vec<_>>();
    assert_eq!(under_review().await, [false, true]);
    assert_eq!(rig.run("poke 1 nm").await.status, Status::Refused);
    rig.ask(Request::ConfirmRule { id: RuleId(2), scope: None }).await;
    assert_eq!(under_review().await, [false, false]);
}

#[tokio::test(start_paused = true)]
async fn rules_travel_as_a_text_file_all_or_none() {
    let (ours, theirs) = (Rig::new(), Rig::new());
    *ours.answer.lock() = Some(Answer::YesFor(Scope::Sample));
    ours.say("Stay under 2 V.\nThe film is thin.", &[Call("propose_rule", "limit |bias| <= 2 V")])
        .await;
    ours.rule("note mind frame #3; it is dirty").await;
    let file = get!(Text, ours.ask(Request::ExportRules).await);

    let spoilt = Request::ImportRules { text: format!("{file}limit size <= 5 V\n") };
    let error = theirs.service.handle(spoilt).await.unwrap_err();
    assert_eq!(error.kind, ErrorKind::Usage);
    assert!(error.message.contains("10 | limit size <= 5 V"), "{error}");
    assert!(rules_of(&theirs).await.is_empty());

    for text in [format!("\u{feff}{}", file.replace('\n', "\r\n")), file.clone()] {
        theirs.ask(Request::ImportRules { text }).await;
    }
    assert_eq!(get!(Text, theirs.ask(Request::ExportRules).await), file);
}

#[tokio::test(start_paused = true)]
async fn removing_a_rule_on_the_simulator_leaves_it_on_hardware() {
    let live = |rig: &Rig| rig.sim.rename("Nanonis SPM Control");
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    rig.rule("limit |bias| <= 2 V").await;
    live(&rig);
    assert!(!rig.run("read").await.simulated);

    rig.sim.rename(drivers::SIMULATOR_NAME);
    let rig = rig.restart().await;
    rig.ask(Request::RemoveRule(RuleId(1))).await;
    assert_eq!(rules_of(&rig).await[0].record.state, RuleState::HardwareOnly);
    assert_eq!(rig.run("with bias 3 V: read").await.status, Status::Done);

    live(&rig);
    let rig = rig.restart().await;
    assert_eq!(rig.run("bias 3 V").await.status, Status::Refused);
    rig.ask(Request::RemoveRule(RuleId(1))).await;
    assert!(rules_of(&rig).await.is_empty());
}
