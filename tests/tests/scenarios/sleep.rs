//! Memory's sleep beside the runs.

use std::sync::Arc;

use api::{
    ErrorKind, Event, LongTermRequest, LongTermResponse, MemoId, ModeChoice, Request, Status,
};
use models::encoders::Encoders;
use models::{Loading, Model, ModelError, Prompt, Turn};
use scenarios::{Rig, Setup, get};
use tokio::sync::Notify;

/// Replies at once, and never finishes a summary.
#[derive(Default)]
struct Stalling {
    asked: Notify,
}

#[async_trait::async_trait]
impl Model for Stalling {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        _: &Prompt<'_>,
        _: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, models::TurnError> {
        Ok(Turn { text: "Noted.".into(), ..Turn::default() })
    }

    async fn explain(&self, _: &str) -> Result<Option<String>, ModelError> {
        Ok(None)
    }

    async fn summarise(&self, _: &str) -> Result<Option<String>, ModelError> {
        self.asked.notify_one();
        std::future::pending().await
    }
}

#[tokio::test]
async fn a_run_ends_a_stalled_sleep_and_what_it_says_is_found_at_once() {
    let model = Arc::new(Stalling::default());
    let (encoders, stalling) = (Some(Encoders::new()), Some(model.clone() as _));
    let rig = Rig::with(Setup { model: stalling, encoders, ..Setup::default() });
    rig.say("The sample is Au(111).", &[]).await;
    let say = Request::Say { text: "The flux is 35 nA.".into(), mode: ModeChoice::Chat };
    let (slept, run) =
        tokio::join!(rig.service.handle(Request::LongTerm(LongTermRequest::Sleep)), async {
            model.asked.notified().await;
            rig.ask(say).await
        });
    assert_eq!(get!(Finished, run).status, Status::Done);
    assert!(slept.unwrap_err().message.contains("A run began"));
    assert_eq!(rig.journal.memos(9).unwrap()[0].summary, "The sample is Au(111).");
    let found = get!(
        Hits,
        rig.ask(Request::Recall { query: "flux".into(), filter: Default::default(), limit: 1 })
            .await
    );
    assert_eq!(found.hits[0].text, "The flux is 35 nA.");
}

#[tokio::test]
async fn an_idle_bench_sleeps_by_itself_and_not_before() {
    let encoders = Encoders::new();
    // A download must not meet the paused clock's timeouts.
    tokio::try_join!(
        encoders.embedder(&drop),
        encoders.searcher(&drop),
        encoders.reranker(&drop),
        encoders.filter(&drop),
        encoders.judge(&drop)
    )
    .unwrap();
    tokio::time::pause();
    let rig = Rig::with(Setup { encoders: Some(encoders), ..Setup::default() });
    rig.run("sample Au(111)").await;
    rig.run("sample Si(111)").await;
    let stages =
        async || match get!(LongTerm, rig.ask(Request::LongTerm(LongTermRequest::Stages)).await) {
            LongTermResponse::Stages(stages) => stages,
            other => panic!("{other:?}"),
        };
    assert_eq!(stages().await.unread, 4);
    tokio::time::sleep(std::time::Duration::from_secs(330)).await;
    let memos = stages().await.long_term;
    assert_eq!(memos[0].replaced_by.as_deref(), Some("the sample is now Si(111)"), "{memos:?}");
}

#[tokio::test(start_paused = true)]
async fn a_correction_must_name_a_memo_and_say_something() {
    let rig = Rig::new();
    for text in ["", "The tip is CO.", &"long ".repeat(200)] {
        let correct = LongTermRequest::Correct { id: MemoId(1), text: text.into() };
        let refusal = rig.service.handle(Request::LongTerm(correct)).await.unwrap_err();
        assert_eq!(refusal.kind, ErrorKind::Usage);
    }
}

#[tokio::test(start_paused = true)]
async fn compressing_in_the_middle_of_a_series_repeats_no_step() {
    let rig = Rig::new();
    let run =
        rig.begin("frame pixels 32; for bias from 1 V to 1.4 V step 100 mV: { scan; wait 5 s }");
    let is_third = |event: &Event| {
        matches!(event, Event::Entry(it) if matches!(&it.body,
            api::Body::Outcome { file: Some(_), read_back: Some(at), .. } if at.bias.about(spm::Volts(1.2))))
    };
    rig.seen(|event| is_third(event).then_some(())).await;
    assert!(get!(Compressed, rig.ask(Request::Compress).await).runs.is_empty());
    let context = get!(Text, rig.ask(Request::Context).await);
    assert_eq!(context.matches("scan: confirmed").count(), 3, "{context}");
    assert!(context.contains("running") && context.contains("bias 1.2 V: confirmed"), "{context}");
    // The fourth is in the plan, and not among what was done.
    assert!(context.contains("bias 1.3 V") && !context.contains("bias 1.3 V: "), "{context}");
    assert_eq!(run.await.unwrap().status, Status::Done);
    assert_eq!(rig.written().iter().filter(|step| *step == "scan").count(), 5);
}
