//! What the operator says during a run, and a model that runs out of context or fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use api::{
    Answer, Body, Error, Event, ModeChoice, ProviderRequest, ProviderResponse, Request, Response,
    RunReport, Status, TokenUse,
};
use models::{Abilities, Loading, Model, ModelError, Prompt, Round, Turn, TurnError};
use parking_lot::Mutex;
use scenarios::Move::{Call, Fail, Reply};
use scenarios::{Move, Rig, Scripted, Setup, get};
use sim::Speed;
use tokio::task::JoinHandle;
use tokio::time::sleep;

const THINKING: Duration = Duration::from_secs(2);
const LONG_SCRIPT: &str = "wait 60 s; bias 0.5 V";

/// Takes its time over each move, and keeps what it was shown.
#[derive(Default)]
struct Slow {
    moves: Scripted,
    abilities: Abilities,
    overflows: AtomicUsize,
    rounds: Mutex<Vec<Round>>,
}

#[async_trait::async_trait]
impl Model for Slow {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        *self.rounds.lock() = prompt.rounds.to_vec();
        sleep(THINKING).await;
        let one_less = |left: usize| left.checked_sub(1);
        if self.overflows.fetch_update(Ordering::Relaxed, Ordering::Relaxed, one_less).is_ok() {
            let message = "too long".into();
            return Err(TurnError { message, is_overflow: true, ..TurnError::default() });
        }
        let tokens = TokenUse { input: 100, cached: 10, output: 5 };
        Ok(Turn { tokens, ..self.moves.turn(prompt, stream).await? })
    }

    fn abilities(&self) -> Abilities {
        self.abilities
    }

    async fn explain(&self, _: &str) -> Result<Option<String>, ModelError> {
        Ok(None)
    }
}

fn rig_with(is_large: bool, moves: &[Move]) -> (Rig, Arc<Slow>) {
    let abilities = Abilities { reads_messages: is_large, sees_images: is_large };
    let model = Arc::new(Slow { abilities, ..Slow::default() });
    model.moves.will(moves);
    (Rig::with(Setup { model: Some(model.clone()), ..Setup::default() }), model)
}

/// Returns while the model is at its first move.
async fn begin(rig: &Rig, text: &str) -> JoinHandle<RunReport> {
    let run = rig.launch(Request::Say { text: text.into(), mode: ModeChoice::Auto });
    sleep(THINKING / 2).await;
    run
}

/// Returns once the message has been sent, with what becomes of it.
async fn tell_in(rig: &Rig, mode: ModeChoice, text: &str) -> JoinHandle<Result<Response, Error>> {
    let (service, text) = (rig.service.clone(), text.to_owned());
    let tell = async move { service.handle(ProviderRequest::Tell { text, mode }.into()).await };
    let told = tokio::spawn(tell);
    sleep(Duration::from_millis(10)).await;
    told
}

async fn tell(rig: &Rig, text: &str) -> JoinHandle<Result<Response, Error>> {
    tell_in(rig, ModeChoice::Auto, text).await
}

async fn waiting_script() -> (Rig, JoinHandle<RunReport>) {
    let rig = Rig::with(Setup { speed: Speed::Times(1.0), ..Setup::default() });
    let run = rig.begin(LONG_SCRIPT);
    sleep(Duration::from_secs(5)).await;
    (rig, run)
}

fn said(rig: &Rig, run: &RunReport) -> Vec<String> {
    let bodies = rig.journal.entries(run.run).unwrap().into_iter().map(|entry| entry.body);
    bodies.filter(|body| matches!(body, Body::Operator { .. })).map(|it| it.to_string()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_correction_reaches_the_model_before_the_call_that_it_corrects() {
    let moves = [Call("act", "bias 2 V"), Call("act", "bias 0.5 V"), Reply("Done.")];
    let (rig, model) = rig_with(true, &moves);
    let run = begin(&rig, "Go to 2 V").await;
    let told = tell(&rig, "No, half a volt").await;
    let run = run.await.unwrap();
    assert_eq!((run.status, told.await.unwrap()), (Status::Done, Ok(Response::Done)));
    assert_eq!(rig.written(), ["bias 500 mV"]);
    assert_eq!(said(&rig, &run), ["Go to 2 V", "No, half a volt"]);
    assert_eq!(run.tokens, Some(TokenUse { input: 300, cached: 30, output: 15 }));
    let first = model.rounds.lock()[0].clone();
    assert!(first.observations.is_empty() && first.messages == ["No, half a volt"]);
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_crossed_a_message_does_not_end_the_run() {
    let (rig, _) = rig_with(true, &[Reply("Which bias?"), Call("act", "bias 2 V"), Reply("Set.")]);
    let run = begin(&rig, "Change the bias").await;
    tell(&rig, "to 2 V").await;
    assert_eq!(run.await.unwrap().status, Status::Done);
    assert_eq!(rig.written(), ["bias 2 V"]);
}

#[tokio::test(start_paused = true)]
async fn only_the_newest_message_can_ask_for_a_pulse() {
    for (request, message, pulses) in [
        ("Pulse at 3 V", "Hm, better not", false),
        ("Look at the tip", "Would 3 V do as a pulse?", false),
        ("Look at the tip", "Pulse it at 3 V", true),
    ] {
        let (rig, _) = rig_with(true, &[Reply("Well."), Call("act", "pulse 3 V")]);
        *rig.answer.lock() = Some(Answer::BlanketYes);
        let run = begin(&rig, request).await;
        tell(&rig, message).await;
        let run = run.await.unwrap();
        assert_eq!(run.status == Status::NeedsInput, !pulses, "{message}: {}", run.reply);
        assert_eq!(rig.written().iter().any(|it| it.starts_with("pulse")), pulses, "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_that_the_model_may_not_read_holds_its_plan_back_and_is_returned() {
    for (is_large, mode) in [(false, ModeChoice::Auto), (true, ModeChoice::Chat)] {
        let (rig, _) = rig_with(is_large, &[Call("act", "bias 2 V")]);
        let run = begin(&rig, "Go to 2 V").await;
        let told = tell_in(&rig, mode, "No, leave it").await;
        let run = run.await.unwrap();
        assert!(run.status == Status::NeedsInput && rig.written().is_empty());
        assert!(told.await.unwrap().unwrap_err().message.contains("not acted on"));
        assert_eq!(said(&rig, &run).len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_is_no_approval() {
    let (rig, _) = rig_with(true, &[Call("act", "bias 2 V")]);
    *rig.answer.lock() = None;
    let run = begin(&rig, "Go to 2 V").await;
    rig.seen(|event| matches!(event, Event::Asked(_)).then_some(())).await;
    tell(&rig, "yes").await;
    sleep(THINKING * 10).await;
    assert!(!run.is_finished() && rig.written().is_empty());
}

#[tokio::test(start_paused = true)]
async fn messages_during_a_script_become_one_next_message() {
    let (rig, run) = waiting_script().await;
    let told = [tell(&rig, "bias 2 V").await, tell(&rig, "scan").await];
    let run = run.await.unwrap();
    let next = ProviderResponse::SayNext { text: "bias 2 V\nscan".into(), mode: ModeChoice::Auto };
    for (told, expected) in told.into_iter().zip([Response::Provider(next), Response::Done]) {
        assert_eq!(told.await.unwrap(), Ok(expected));
    }
    assert_eq!(said(&rig, &run), [LONG_SCRIPT, "bias 2 V", "scan"]);
    assert_eq!(rig.written(), ["bias 500 mV"]);
    assert!(tell(&rig, "scan").await.await.unwrap().unwrap_err().message.contains("No run"));
}

#[tokio::test(start_paused = true)]
async fn stop_needs_no_model_and_nothing_that_waited_follows_it() {
    let (rig, run) = waiting_script().await;
    let waiting = tell(&rig, "bias 2 V").await;
    get!(Verified, tell(&rig, "Stop, wrong place!").await.await.unwrap().unwrap());
    let run = run.await.unwrap();
    assert!(run.status == Status::Stopped && waiting.await.unwrap().is_err());
    assert_eq!(said(&rig, &run)[2], "Stop, wrong place!");
    assert!(rig.written().iter().all(|step| !step.starts_with("bias")));
}

#[tokio::test(start_paused = true)]
async fn an_overflow_compresses_and_is_tried_again_once() {
    for (overflows, status) in [(1, Status::Done), (2, Status::Failed)] {
        let (rig, model) = rig_with(true, &[Reply("Hello.")]);
        let earlier = rig.run("bias 2 V").await.run;
        model.overflows.store(overflows, Ordering::Relaxed);
        assert_eq!(begin(&rig, "Hello").await.await.unwrap().status, status);
        assert!(rig.journal.run(earlier).unwrap().unwrap().compressed);
    }
}

#[tokio::test(start_paused = true)]
async fn when_a_provider_fails_the_approved_plan_is_whole_and_nothing_follows() {
    let moves = [Call("act", "setpoint 50 pA; bias 2 V"), Fail, Call("act", "scan")];
    let (rig, _) = rig_with(true, &moves);
    let run = begin(&rig, "Scan at 2 V and 50 pA").await.await.unwrap();
    assert!(run.status == Status::Failed && run.reply.contains("the model is down"));
    assert_eq!(rig.written(), ["setpoint 50 pA", "bias 2 V"]);
    assert_eq!(run.tokens.map(|tokens| tokens.input), Some(100));
}

#[tokio::test(start_paused = true)]
async fn a_scan_is_drawn_only_for_a_model_that_sees() {
    for sees in [true, false] {
        let (rig, model) = rig_with(sees, &[Call("inspect", "scan"), Reply("Flat.")]);
        rig.run("frame pixels 32; scan").await;
        begin(&rig, "How does it look?").await.await.unwrap();
        let png = model.rounds.lock()[0].observations[0].png.clone();
        assert_eq!(png.is_some_and(|png| png.starts_with(b"\x89PNG")), sees);
    }
}
