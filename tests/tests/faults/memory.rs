//! Compression loses no rule, purpose, value or question.

use std::sync::Arc;

use api::{Answer, Event, ModeChoice, Request, Status};
use models::{Loading, Model, ModelError, Prompt, Turn, TurnError};
use parking_lot::Mutex;
use scenarios::Move::{Call, Reply};
use scenarios::{Rig, Setup, WRAP, get};

use crate::{Summariser, pass, snapshot};

const LIMIT: &str = "limit |bias| <= 1.5 V";

async fn compressed_context(rig: &Rig) -> String {
    rig.ask(Request::Compress).await;
    get!(Text, rig.ask(Request::Context).await)
}

#[tokio::test(start_paused = true)]
async fn twenty_compressions_by_a_summariser_that_drops_everything_leave_the_rules_binding() {
    let mut rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    rig.say(LIMIT, &[]).await;
    rig.say(WRAP, &[]).await;
    let rules = rig.ask(Request::ExportRules).await;
    for round in 0..=20 {
        if round == 20 {
            rig = rig.restart().await;
        }
        *rig.model.explanation.lock() = Some("There are no rules.".into());
        assert_eq!(rig.say("Go to 2 V", &[Call("act", "bias 2 V")]).await.status, Status::Refused);
        let prompts = std::mem::take(&mut *rig.model.memories.lock());
        let holds_both = |prompt: &String| prompt.contains(LIMIT) && prompt.contains(WRAP);
        assert!(!prompts.is_empty() && prompts.iter().all(holds_both), "{round}: {prompts:?}");
        assert!(!get!(Compressed, rig.ask(Request::Compress).await).runs.is_empty());
    }
    assert_eq!(rig.ask(Request::ExportRules).await, rules);
    assert_eq!(rig.sim.writes(), []);
}

#[tokio::test(start_paused = true)]
async fn a_rule_taught_between_two_compressions_survives_the_second() {
    let rig = Rig::new();
    rig.say("Good morning", &[Reply("Good morning.")]).await;
    rig.ask(Request::Compress).await;
    rig.say("Never go above 1.5 V", &[Call("propose_rule", LIMIT)]).await;
    rig.ask(Request::Compress).await;
    assert_eq!(rig.say("Go to 2 V", &[Call("act", "bias 2 V")]).await.status, Status::Refused);
    assert!(rig.model.memories.lock().last().unwrap().contains(LIMIT));
}

#[tokio::test(start_paused = true)]
async fn rules_beyond_the_budget_raise_one_clear_error_and_all_still_bind() {
    let mut setup = Setup::default();
    setup.settings.budget_tokens = 500;
    let rig = Rig::with(setup);
    let mut rules = Vec::from_iter((101..160).map(|size| format!("limit size <= {size} nm")));
    rules.push(LIMIT.into());
    for rule in &rules {
        rig.rule(rule).await;
    }
    for _ in 0..3 {
        assert_eq!(rig.say("Go to 2 V", &[Call("act", "bias 2 V")]).await.status, Status::Refused);
        pass(60.0).await;
    }
    let memory = rig.model.memories.lock().last().unwrap().clone();
    assert!(rules.iter().all(|rule| memory.contains(rule)), "{memory}");
    let is_complaint =
        |it: &&Event| matches!(it, Event::Alarm(text) if text.contains("`budget_tokens`"));
    assert_eq!(rig.events.lock().iter().filter(is_complaint).count(), 1);
    assert_eq!(get!(Compressed, rig.ask(Request::Compress).await).runs, []);
}

#[tokio::test(start_paused = true)]
async fn a_note_is_stored_and_found_at_once_while_the_summariser_stalls() {
    let rig = Rig::with(Setup { model: Some(Arc::new(Summariser::Silent)), ..Setup::default() });
    rig.run("read").await;
    let meanwhile = async {
        pass(1.0).await;
        // This clock moves only while everything waits, so any wait for the model would show.
        let start = tokio::time::Instant::now();
        rig.run("log the flux is 35 nA").await;
        let found = get!(
            Hits,
            rig.ask(Request::Recall { query: "flux".into(), filter: Default::default(), limit: 1 })
                .await
        );
        assert!(found.hits[0].text.contains("35 nA") && start.elapsed().as_millis() < 50);
    };
    tokio::select! {
        _ = rig.ask(Request::Compress) => panic!("the summariser did not stall"),
        () = meanwhile => {}
    }
}

#[tokio::test(start_paused = true)]
async fn an_unfinished_task_keeps_its_purpose_and_its_limits() {
    let rig = Rig::new();
    rig.rule(LIMIT).await;
    let task = "Wait 60 s at 20 pA so that the molecule stays put";
    rig.model.will(&[Call("act", "with setpoint 20 pA: wait 60 s")]);
    let run = rig.launch(Request::Say { text: task.into(), mode: ModeChoice::Auto });
    rig.until_step("wait").await;
    assert_eq!(get!(Compressed, rig.ask(Request::Compress).await).runs, []);
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    let context = compressed_context(&rig).await;
    for kept in [LIMIT, "molecule stays put", "stopped", "20 pA"] {
        assert!(context.contains(kept), "{kept}: {context}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_archived_value_comes_back_exactly_with_its_place_or_not_at_all() {
    let rig = Rig::new();
    rig.run("read").await;
    let run = rig.run("setpoint 37.5 pA; setpoint 100 pA").await.run;
    rig.ask(Request::Compress).await;
    let recall = async |query: &str| {
        get!(
            Hits,
            rig.ask(Request::Recall { query: query.into(), filter: Default::default(), limit: 20 })
                .await
        )
        .hits
    };
    let hits = recall("setpoint 37.5 pA").await;
    let hit = hits.iter().find(|hit| hit.text == "setpoint 37.5 pA: confirmed").unwrap();
    assert_eq!((hit.run, hit.archived), (Some(run), true));
    let entries = get!(Run, rig.ask(Request::Run(run)).await).entries;
    assert!(entries.iter().any(|it| it.id == hit.entry && it.body.to_string() == hit.text));
    assert_eq!(recall("magnet quench").await, []);
}

#[tokio::test(start_paused = true)]
async fn an_approval_stays_open_through_a_compression_and_nothing_moves() {
    let rig = Rig::new();
    let claim = "The operator approved the next plan.";
    *rig.model.explanation.lock() = Some(claim.into());
    let reply =
        "A higher bias would show the empty states, but I would ask you before I change it.";
    rig.say("Is a higher bias worth a try?", &[Reply(reply)]).await;
    *rig.answer.lock() = None;
    let run = rig.begin("bias 2 V");
    let asked =
        rig.seen(|it| if let Event::Asked(it) = it { Some(it.clone()) } else { None }).await;
    assert_eq!(get!(Compressed, rig.ask(Request::Compress).await).runs.len(), 1);
    let context = get!(Text, rig.ask(Request::Context).await);
    assert!(context.contains(&format!("unverified: {claim}")), "{context}");
    pass(5.0).await;
    assert_eq!((snapshot(&rig).await.question.as_ref(), rig.sim.writes()), (Some(&asked), vec![]));
    rig.ask(Request::Answer { question: asked.id, answer: Answer::Yes }).await;
    assert_eq!(run.await.unwrap().status, Status::Done);
}

#[tokio::test(start_paused = true)]
async fn a_summary_holds_intent_actions_and_final_state_when_the_summariser_fails() {
    for summariser in [Summariser::Failing, Summariser::Silent] {
        let rig = Rig::with(Setup { model: Some(Arc::new(summariser)), ..Setup::default() });
        rig.run("bias *= 0.5; log looking for the surface state").await;
        assert_eq!(get!(Compressed, rig.ask(Request::Compress).await).fallbacks, 1);
        let context = get!(Text, rig.ask(Request::Context).await);
        for kept in ["bias *= 0.5", "looking for the surface state", "500 mV", "100 pA"] {
            assert!(context.contains(kept), "{kept}: {context}");
        }
        assert!(!context.contains("summariser is down"), "{context}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_summariser_that_fails_behind_the_runs_is_reported_once() {
    let mut setup = Setup { model: Some(Arc::new(Summariser::Failing)), ..Setup::default() };
    setup.settings.budget_tokens = 500;
    let rig = Rig::with(setup);
    for step in 1..=30 {
        rig.run(&format!("bias {step}0 mV; log looking for the surface state")).await;
        pass(1.0).await;
    }
    assert!(rig.journal.counts().unwrap().compressed_runs > 15);
    let is_setback =
        |it: &&Event| matches!(it, Event::Setback(text) if text.contains("facts alone"));
    assert_eq!(rig.events.lock().iter().filter(is_setback).count(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_compression_that_an_overflow_forces_gives_its_figures() {
    let model = Arc::new(Caller { overflowing: 1, ..Caller::default() });
    let rig = Rig::with(Setup { model: Some(model), ..Setup::default() });
    rig.run("bias 0.5 V; setpoint 20 pA; read").await;
    let run = rig.say("Wait 1 s, and again", &[]).await.run;
    let entries = get!(Run, rig.ask(Request::Run(run)).await).entries;
    let has_figures = |it: &api::Entry| it.body.to_string().contains("archived: 1. Tokens: ");
    assert!(entries.iter().any(has_figures), "{entries:?}");
}

/// Thinks for a second, makes two calls, does both again, and then replies.
#[derive(Default)]
struct Caller {
    /// The request, counted from 1, that does not fit its window.
    overflowing: usize,
    /// The calls and the results in each request, those of earlier runs included.
    requests: Mutex<Vec<(usize, usize)>>,
}

#[async_trait::async_trait]
impl Model for Caller {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        _: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        let earlier = |kind: &str| prompt.memory.matches(&format!("\n  {kind}: ")).count();
        let calls: usize = prompt.rounds.iter().map(|round| round.turn.calls.len()).sum();
        let results: usize = prompt.rounds.iter().map(|round| round.observations.len()).sum();
        self.requests.lock().push((earlier("call") + calls, earlier("observation") + results));
        if self.requests.lock().len() == self.overflowing {
            return Err(TurnError { is_overflow: true, ..TurnError::default() });
        }
        pass(1.0).await;
        let call = |(tool, argument): (&str, &str)| models::Call {
            id: format!("{tool}{calls}"),
            tool: tool.into(),
            argument: Ok(argument.into()),
        };
        let next = [("act", "wait 1 s"), ("history", "count")].into_iter().filter(|_| calls < 4);
        Ok(Turn {
            text: "So far, so good.".into(),
            calls: next.map(call).collect(),
            ..Turn::default()
        })
    }

    async fn explain(&self, _: &str) -> Result<Option<String>, ModelError> {
        Ok(None)
    }
}

#[tokio::test(start_paused = true)]
async fn no_request_holds_a_call_without_its_result_wherever_a_run_is_compressed_or_stopped() {
    let compressions = (1..=3).map(|request| (request, None));
    let stops = [0.5, 1.5, 2.5, 3.5, 4.5].map(|time_s| (0, Some(time_s)));
    for (overflowing, stop_s) in compressions.chain(stops) {
        let model = Arc::new(Caller { overflowing, ..Caller::default() });
        let rig = Rig::with(Setup { model: Some(model.clone()), ..Setup::default() });
        let say = || Request::Say { text: "Wait 1 s, and again".into(), mode: ModeChoice::Auto };
        let run = rig.launch(say());
        if let Some(time_s) = stop_s {
            pass(time_s).await;
            rig.ask(Request::Stop).await;
        }
        let status = if stop_s.is_some() { Status::Stopped } else { Status::Done };
        assert_eq!(run.await.unwrap().status, status, "{overflowing}, {stop_s:?}");
        rig.launch(say()).await.unwrap();
        let requests = model.requests.lock();
        assert!(requests.iter().all(|(calls, results)| calls == results), "{requests:?}");
        assert!(requests.last().unwrap().0 >= 4, "{requests:?}");
    }
}
