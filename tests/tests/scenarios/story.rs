//! The main job: talk, teach a rule, compress, restart, carry on.

use std::sync::Arc;

use api::{Mode, Request, RunId, Status};
use models::embedded::Embedded;
use scenarios::{Rig, Setup, get};
use service::Settings;

use crate::rules_of;

#[tokio::test]
async fn the_embedded_model_learns_a_rule_that_outlives_compression_and_a_restart() {
    let model = Some(Arc::new(Embedded::new()) as _);
    let rig = Rig::with(Setup { on_disk: true, model, ..Setup::default() });
    for (mode, text) in [
        (Mode::Agent, "Take a 30 nm image at 0.7 V and 80 pA."),
        (Mode::Chat, "How does the image look?"),
        (Mode::Chat, "From now on, always drop the current to 10 pA while you change the bias."),
        (Mode::Agent, "Now scan at 400 mV."),
    ] {
        let run = rig.say(text, &[]).await;
        assert_eq!((run.mode, run.status), (mode, Status::Done), "{text}: {}", run.reply);
    }
    assert_eq!(std::fs::read_dir(rig.folder.path().join("scans")).unwrap().count(), 2);
    let details = get!(Run, rig.ask(Request::Run(RunId(1))).await).entries;

    let compression = get!(Compressed, rig.ask(Request::Compress).await);
    assert_eq!(compression.after.active_entries, 4);
    assert_eq!(compression.after.archived_entries, compression.before.active_entries);
    assert!(compression.after.active_tokens * 2 < compression.before.active_tokens);

    let rig = rig.restart().await;
    let archived = get!(Run, rig.ask(Request::Run(RunId(1))).await).entries;
    assert!(details.iter().zip(&archived).all(|(was, is)| was.body == is.body && is.archived));
    let account = rig.say("Summarise all the runs for me.", &[]).await.reply;
    for fact in ["30 nm", "700 mV", "80 pA", "400 mV", "agent", "chat"] {
        assert!(account.contains(fact), "{fact} is missing from {account}");
    }
    let earlier = rig.written().len();
    rig.say("Change the bias to 1.1 V.", &[]).await;
    assert_eq!(rig.written()[earlier..], ["setpoint 10 pA", "bias 1.1 V", "setpoint 80 pA"]);
    let rule = &rules_of(&rig).await[0].record;
    assert_eq!((rule.run, rule.acted), (Some(RunId(3)), 2));
    assert!(rule.words.starts_with("From now on"));
}

#[tokio::test(start_paused = true)]
async fn memory_compresses_itself_at_its_budget_and_that_can_be_undone() {
    let settings = Settings { budget_tokens: 300, ..Settings::default() };
    let rig = Rig::with(Setup { settings, ..Setup::default() });
    rig.run("for bias from 0.2 V to 1 V step 100 mV: read; log the island moved").await;
    rig.ask(Request::Shutdown).await;

    let context = get!(Text, rig.ask(Request::Context).await);
    assert!(context.contains("the island moved"), "{context}");
    let undone = get!(Compressed, rig.ask(Request::UndoCompression).await);
    assert_eq!((undone.before.active_entries, undone.after.archived_entries), (1, 0));
    assert!(undone.before.active_tokens <= 300 && undone.after.active_tokens > 300);
}
