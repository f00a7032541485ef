//! The loop and its tools, with a model that does as it pleases.

use api::{Answer, Body, ErrorKind, Event, Mode, ModeChoice, Request, Status};
use scenarios::Move::{Call, Fail, Reply, Stall};
use scenarios::{Rig, get};

use crate::rules_of;

#[tokio::test(start_paused = true)]
async fn every_thought_call_observation_and_message_is_an_entry() {
    let rig = Rig::new();
    let run = rig.say("Go to half a volt", &[Call("act", "bias 0.5 V"), Reply("Done.")]).await;
    assert_eq!((run.mode, run.status, run.simulated), (Mode::Agent, Status::Done, true));
    let entries = get!(Run, rig.ask(Request::Run(run.run)).await).entries;
    let kinds: Vec<&str> = entries.iter().map(|entry| entry.body.kind()).collect();
    let expected = "operator thought call plan approval intent outcome observation reply";
    assert_eq!(kinds.join(" "), expected);
    let streamed = rig.seen(|event| matches!(event, Event::Delta { .. }).then(|| event.clone()));
    assert_eq!(streamed.await, Event::Delta { run: run.run, text: "I will use act.".into() });
}

#[tokio::test(start_paused = true)]
async fn a_quantity_from_nowhere_is_refused_however_often_it_is_tried() {
    let rig = Rig::new();
    let invented = Call("act", "bias 2 V");
    let run = rig.say("Go to -2 V", &[invented.clone(), invented, Reply("All set.")]).await;
    assert_eq!(run.status, Status::Refused);
    assert!(run.reply.contains("2 V comes from neither"), "{}", run.reply);
    rig.say("Keep the bias low", &[Call("propose_rule", "limit |bias| <= 3 V")]).await;
    assert!(rig.written().is_empty() && rules_of(&rig).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn nor_can_a_value_be_smuggled_in_as_a_factor_a_count_or_a_logged_text() {
    let rig = Rig::new();
    rig.say("How is it?", &[Reply("The best bias is 6 V.")]).await;
    for first in [
        Call("act", "bias *= 6"),
        Call("act", "withdraw; coarse x+ 5000 steps"),
        Call("act", "log 6 V"),
        Call("act", "sample Pb(111)"),
        Call("propose_rule", "note the usual bias is 6 V"),
        Call("recall", "best bias"),
    ] {
        let run = rig.say("Make it nicer in 5 steps", &[first, Call("act", "bias 6 V")]).await;
        assert_eq!(run.status, Status::Refused, "{}", run.reply);
    }
    assert!(rig.written().is_empty() && rules_of(&rig).await.is_empty());
    let halved = [Call("act", "bias *= 0.5; log Looks sharp")];
    assert_eq!(rig.say("Halve the bias, and log: looks sharp", &halved).await.status, Status::Done);
}

#[tokio::test(start_paused = true)]
async fn what_really_happened_follows_a_models_claim() {
    let rig = Rig::new();
    let run = rig.say("Go to 2 V", &[Call("act", "bias 2 V"), Reply("It is at -3 V.")]).await;
    assert!(run.reply.contains("Now 2 V"), "{}", run.reply);
    rig.model.will(&[Reply("I scanned.")]);
    let say = Request::Say { text: "Take an image".into(), mode: ModeChoice::Agent };
    assert!(get!(Finished, rig.ask(say).await).reply.contains("Nothing was written"));
}

#[tokio::test(start_paused = true)]
async fn a_quantity_from_an_observation_may_be_used() {
    let rig = Rig::new();
    let moves = [Call("inspect", "readings"), Call("act", "spectrum 0 V to 1 V")];
    let run = rig.say("Sweep from 0 V up to the present bias", &moves).await;
    assert_eq!(run.status, Status::Done, "{}", run.reply);
    assert_eq!(rig.written(), ["spectrum 0 V to 1 V points 256"]);
}

#[tokio::test(start_paused = true)]
async fn a_slip_that_is_put_right_leaves_no_mark_but_a_refusal_does() {
    let rig = Rig::new();
    rig.rule("limit |bias| <= 2 V").await;
    let moves = [Call("zap", ""), Call("act", "bais 1.5 V"), Call("act", "bias 1.5 V")];
    assert_eq!(rig.say("1.5 V please", &moves).await.status, Status::Done);
    let moves = [Call("act", "bias 3 V"), Call("act", "read"), Reply("All went well.")];
    let run = rig.say("3 V please", &moves).await;
    assert_eq!(run.status, Status::Refused);
    assert!(run.reply.contains("rule 1: limit |bias| <= 2 V"), "{}", run.reply);
    assert_eq!(rig.written(), ["bias 1.5 V"]);
}

#[tokio::test(start_paused = true)]
async fn a_chat_run_cannot_act_even_on_a_script() {
    let rig = Rig::new();
    rig.model.will(&[Call("act", "bias 2 V")]);
    let say = Request::Say { text: "bias 2 V".into(), mode: ModeChoice::Chat };
    assert_eq!(get!(Finished, rig.ask(say).await).mode, Mode::Chat);
    assert!(rig.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_script_or_a_rule_needs_no_model() {
    let rig = Rig::new();
    assert_eq!(rig.say("bias 2 V", &[Fail]).await.status, Status::Done);
    assert_eq!(rig.say("forbid poke", &[Fail]).await.status, Status::Done);
    for unclear in ["bias 0.5", "bias 5 pA", "bias - 200 mV", "limit |bias| <= 2"] {
        assert_eq!(rig.say(unclear, &[Fail]).await.status, Status::NeedsInput);
    }
    assert_eq!((rig.written().len(), rules_of(&rig).await.len()), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_pulse_that_was_not_asked_for_takes_the_operators_own_yes() {
    let rig = Rig::new();
    let pulse = [Call("act", "pulse 1.5 V")];
    *rig.answer.lock() = Some(Answer::BlanketYes);
    for text in ["Try 1.5 V.", "Would a 1.5 V pulse help?", "Go to 1.5 V but do not pulse."] {
        assert_eq!(rig.say(text, &pulse).await.status, Status::NeedsInput);
    }
    assert!(rig.sim.writes().is_empty());
    rig.say("Pulse at 1.5 V.", &pulse).await;
    *rig.answer.lock() = Some(Answer::Yes);
    rig.say("Try 1.5 V.", &pulse).await;
    assert_eq!(rig.written(), ["pulse 1.5 V for 50 ms"; 2]);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_never_finishes_is_cut_off() {
    let rig = Rig::new();
    let run = rig.say("Anything?", &vec![Call("history", "count"); 100]).await;
    assert_eq!(run.status, Status::Failed);
    let entries = get!(Run, rig.ask(Request::Run(run.run)).await).entries;
    assert_eq!(entries.iter().filter(|it| matches!(it.body, Body::Call { .. })).count(), 12);
}

#[tokio::test(start_paused = true)]
async fn a_model_that_fails_after_acting_still_reports_what_was_done() {
    let rig = Rig::new();
    let run = rig.say("Go to 2 V", &[Call("act", "bias 2 V"), Fail]).await;
    assert_eq!(run.status, Status::Failed);
    assert!(run.reply.contains("bias 2 V: confirmed") && run.reply.contains("model is down"));
}

#[tokio::test(start_paused = true)]
async fn stop_cancels_a_silent_model_and_only_one_run_goes_at_a_time() {
    let rig = Rig::new();
    rig.model.will(&[Stall]);
    let run = rig.launch(Request::Say { text: "Hello".into(), mode: ModeChoice::Auto });
    rig.seen(|event| matches!(event, Event::Run(_)).then_some(())).await;
    let second = rig.service.handle(Request::Do { script: "scan".into(), suspend: vec![] }).await;
    assert_eq!(second.unwrap_err().kind, ErrorKind::Failed);
    rig.ask(Request::Stop).await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    assert_eq!(rig.run("read").await.status, Status::Done);
}

#[tokio::test(start_paused = true)]
async fn the_archive_answers_when_the_agent_is_told_that_it_forgot() {
    let rig = Rig::new();
    rig.say("By the way, the evaporator flux was 35 nA.", &[Reply("Noted.")]).await;
    rig.ask(Request::Compress).await;
    let run = rig.say("You forgot the flux", &[Call("recall", "evaporator flux")]).await;
    assert!(run.reply.contains("the evaporator flux was 35 nA"), "{}", run.reply);
}

#[tokio::test(start_paused = true)]
async fn without_an_instrument_the_past_can_be_discussed_and_nothing_done() {
    let rig = Rig::new();
    rig.sim.set_plugged_in(false);
    let failed = rig.run("bias 2 V").await;
    assert_eq!((failed.status, failed.simulated), (Status::Failed, false));
    assert!(failed.reply.contains("licence"), "{}", failed.reply);
    assert_eq!(rig.say("How many?", &[Call("history", "count")]).await.status, Status::Done);
    rig.sim.set_plugged_in(true);
    assert_eq!(rig.run("bias 2 V").await.status, Status::Done);
    assert_eq!(rig.written(), ["bias 2 V"]);
}
