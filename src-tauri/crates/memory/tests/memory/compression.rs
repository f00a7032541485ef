//! What a summary keeps, and what a model can and cannot add to it.

use std::time::Duration;

use record::{Body, Mode, Outcome, RunId, Status};
use spm::{Action, Meters, Volts};

use crate::bench::{Bench, tokens};
use crate::writer::{Writer, failing, writing};

fn saying(why: &str) -> Writer {
    Writer { delay: Duration::from_secs(1), ..writing(why) }
}

fn one_run() -> Bench {
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Agent, "Image at -0.25 V.");
    bench.append(Body::Thought { text: "Perhaps 7.77 V would suit the sample better. ".repeat(9) });
    bench.append(Body::Observation { tool: "act".into(), text: "7.77 V".into() });
    bench.step(Action::Bias(Volts(-0.25)));
    bench.step(Action::Scan);
    bench.finish("The bias ended at 7.77 V.");
    bench
}

#[tokio::test]
async fn six_runs_become_six_short_entries_and_lose_nothing() {
    let bench = Bench::after_six_runs();
    let details = bench.journal.entries(RunId(4)).unwrap();
    let done = bench.memory.compress(None).await.unwrap();
    let context = bench.memory.context().unwrap();
    insta::assert_snapshot!(context);

    assert_eq!((done.after.active_entries, done.fallbacks), (6, 0));
    assert_eq!(done.after.archived_entries, done.before.active_entries);
    assert_eq!(done.after.active_tokens as usize, tokens(&context));
    assert!(done.after.active_tokens <= 575 && context.len() <= 2300, "{done:?}");
    for (kept, original) in bench.journal.entries(RunId(4)).unwrap().iter().zip(&details) {
        assert_eq!((kept.archived, &kept.body), (true, &original.body));
    }
}

#[tokio::test(start_paused = true)]
async fn compressing_again_or_at_once_changes_nothing_and_asks_nobody() {
    let (bench, model) = (Bench::after_six_runs(), saying("To compare states."));
    let compress = || bench.memory.compress(Some(&model));
    let (first, second) = tokio::join!(compress(), compress());
    let context = bench.memory.context().unwrap();
    let runs = [first, second, compress().await].map(|done| done.unwrap().runs.len());
    assert_eq!((runs, model.calls()), ([6, 0, 0], 6));
    assert_eq!(bench.memory.context().unwrap(), context);
}

#[tokio::test]
async fn undoing_goes_back_a_compression_at_a_time() {
    let mut bench = one_run();
    let (whole, stats) = (bench.memory.context().unwrap(), bench.memory.stats().unwrap());
    let short = bench.compressed_context().await;
    assert_eq!(bench.memory.undo().unwrap().after, stats);
    assert_eq!(bench.memory.context().unwrap(), whole);
    assert_eq!(bench.compressed_context().await, short);

    bench.chat("Thanks.", "You are welcome.");
    bench.compressed_context().await;
    let undone = [(); 3].map(|()| bench.memory.undo().unwrap().runs);
    assert_eq!(undone, [vec![RunId(2)], vec![RunId(1)], vec![]]);
    let entries = bench.journal.entries(RunId(1)).unwrap();
    let archived: Vec<_> =
        entries.iter().filter(|it| it.archived).map(|it| it.body.kind()).collect();
    assert_eq!(archived, ["summary", "summary"]);
}

#[tokio::test(start_paused = true)]
async fn a_run_goes_on_while_the_model_explains() {
    let (mut bench, model) = (one_run(), saying("To see filled states."));
    bench.begin(Mode::Chat, "Still there?");
    let meanwhile = async {
        tokio::time::sleep(model.delay / 2).await;
        bench.finish("Yes.");
        assert!(!bench.memory.stats().unwrap().can_undo);
    };
    let (done, ()) = tokio::join!(bench.memory.compress(Some(&model)), meanwhile);
    assert_eq!(done.unwrap().runs, [RunId(1)]);
}

#[tokio::test(start_paused = true)]
async fn a_grounded_why_is_kept_and_marked() {
    let (bench, why) = (one_run(), "At -250 mV the terrace showed 12 pm of roughness.");
    assert_eq!(bench.memory.compress(Some(&saying(why))).await.unwrap().fallbacks, 0);
    assert!(
        bench.memory.context().unwrap().ends_with(&format!("Model's note, unverified: {why}\n"))
    );
}

#[tokio::test(start_paused = true)]
async fn no_note_makes_the_context_grow() {
    for sentences in 1..=12 {
        let (bench, why) = (one_run(), "The terrace was smooth. ".repeat(sentences));
        let done = bench.memory.compress(Some(&saying(&why))).await.unwrap();
        assert!(done.after.active_tokens <= done.before.active_tokens, "{sentences}: {done:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn any_other_why_gives_the_minimal_summary() {
    let minimal = one_run().compressed_context().await;
    assert!(!minimal.contains("7.77"));
    for model in [
        saying("The bias ended at 7.77 V."),
        saying("The bias ended at 7.77."),
        saying("It imaged at 0.25 V."),
        saying("The setpoint was 100 nA."),
        saying(""),
        saying(" \n"),
        saying(&"It went well. ".repeat(60)),
        Writer { delay: Duration::from_secs(3600), ..saying("Too late.") },
        failing(),
    ] {
        let bench = one_run();
        let done = bench.memory.compress(Some(&model)).await.unwrap();
        assert_eq!((done.fallbacks, &bench.memory.context().unwrap()), (1, &minimal));
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_that_failed_is_not_asked_about_the_other_runs() {
    let model = failing();
    let done = Bench::after_six_runs().memory.compress(Some(&model)).await.unwrap();
    assert_eq!((done.fallbacks, model.calls()), (6, 1));
}

#[tokio::test]
async fn trouble_stays_distinct_from_success() {
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Agent, "Try 3 V, else 2 V, and scan.");
    bench.append(Body::Refusal { script: "bias 3 V".into(), reason: "Rule 1 allows 2 V.".into() });
    bench.append(Body::Plan { script: "poke 1 nm".into(), steps: Vec::new() });
    bench.append(Body::Approval { granted: false, by: "the operator".into() });
    bench.append(Body::Log { text: "tip looks  double,  NOT  blunt".into() });
    bench.intend(Action::Bias(Volts(2.0)), None);
    bench.end(Action::Bias(Volts(2.0)), Outcome::Mismatched, "read back 1 V");
    bench.intend(Action::Scan, None);
    bench.end(Action::Scan, Outcome::Stopped, "");
    bench.intend(Action::Withdraw, None);
    bench.journal.finish_run(bench.run, Status::Failed, "All went well.").unwrap();
    insta::assert_snapshot!(bench.compressed_context().await);
}

#[tokio::test(start_paused = true)]
async fn five_hundred_steps_and_a_long_request_still_give_a_short_summary() {
    let mut bench = Bench::new(8000);
    bench.begin(Mode::Agent, &"Go on to 125 mV. ".repeat(500));
    for step in 1..=250 {
        bench.step(Action::Bias(Volts(f64::from(step) / 100.0)));
        bench.step(if step == 99 { Action::Poke { depth: Meters(1e-9) } } else { Action::Scan });
    }
    bench.finish("Done.");
    bench.memory.compress(Some(&saying("A bias series."))).await.unwrap();
    let context = bench.memory.context().unwrap();
    assert!(tokens(&context) < 250, "{context}");
    for fact in ["249 scan", "1 poke", "scan at 10 mV", "read back: 2.5 V"] {
        assert!(context.contains(fact), "{context}");
    }
}
