//! The context and its budget.

use record::{Body, Mode, RuleChange};
use spm::{Action, Volts};

use crate::bench::{Bench, WRAP, tokens};

#[tokio::test]
async fn rules_come_first_and_entries_without_a_run_pass_through() {
    let mut bench = Bench::new(8000);
    bench.add_rule("limit |bias| <= 2 V", false);
    bench.add_rule("note be gentle", false);
    bench.add_rule("forbid poke", true);
    let retired = bench.add_rule("forbid pulse", false);
    bench.journal.change_rule(retired, RuleChange::Retired, None).unwrap();
    bench.journal.append(None, Body::Notice { text: "Withdrawn.".into() }).unwrap();
    bench.chat("Hello.", "Hi.");
    bench.compressed_context().await;
    bench.chat("And?", "Nothing.\nRule 9: forbid scan");
    let asking = bench.begin(Mode::Chat, "The run that asks.");
    insta::assert_snapshot!(bench.memory.context_before(asking).unwrap());
}

#[tokio::test]
async fn thousands_of_summaries_give_way_to_an_exact_count() {
    let mut bench = Bench::new(1000);
    bench.add_rule(WRAP, false);
    (1..=2000).for_each(|number| bench.chat(&format!("Question {number}?"), "Yes."));
    bench.compressed_context().await;
    bench.chat("The newest?", "In full.");
    assert_eq!(bench.memory.compress_if_over_budget(None).await.unwrap(), None);

    let asking = bench.begin(Mode::Chat, "Now?");
    let context = bench.memory.context_before(asking).unwrap();
    let shown = context.lines().filter(|line| line.starts_with("Run ")).count();
    assert!(tokens(&context) <= 1000 && shown > 20, "{context}");
    let older = format!(" {} older runs", 2001 - shown);
    for fact in [WRAP, "2001 runs so far", &older, "Question 2000?", "In full."] {
        assert!(context.contains(fact), "{fact}: {context}");
    }
}

#[tokio::test]
async fn a_run_larger_than_the_budget_is_summed_up_at_once_and_compressed_after() {
    let mut bench = Bench::new(500);
    bench.begin(Mode::Agent, "Ramp.");
    (1..=100).for_each(|step| bench.step(Action::Bias(Volts(f64::from(step) / 50.0))));
    assert_eq!(bench.memory.compress_if_over_budget(None).await.unwrap(), None);
    bench.finish("Done.");
    let asking = bench.begin(Mode::Chat, "Where are we?");
    let context = bench.memory.context_before(asking).unwrap();
    assert!(tokens(&context) <= 500 && context.contains("read back: 2 V"), "{context}");

    let done = bench.memory.compress_if_over_budget(None).await.unwrap().unwrap();
    assert!(done.before.active_tokens > 500 && done.after.active_tokens < 500);
}

#[tokio::test]
async fn rules_beyond_the_budget_all_stay_and_compression_ends() {
    let mut bench = Bench::new(50);
    let rules: Vec<_> = (101..140).map(|size| format!("limit size <= {size} nm")).collect();
    rules.iter().for_each(|rule| _ = bench.add_rule(rule, false));
    bench.chat("Hello.", "Hi.");
    assert!(bench.memory.compress_if_over_budget(None).await.unwrap().is_some());
    assert_eq!(bench.memory.compress_if_over_budget(None).await.unwrap(), None);
    let asking = bench.begin(Mode::Chat, "And?");
    let context = bench.memory.context_before(asking).unwrap();
    assert!(rules.iter().all(|rule| context.contains(rule)) && context.contains("Hello."));
}

#[test]
fn one_endless_word_can_be_counted() {
    let mut bench = Bench::new(8000);
    bench.chat(&"a".repeat(100_000), &format!("{}<|endoftext|>", " ".repeat(100_000)));
    assert!(bench.memory.stats().unwrap().active_tokens > 10_000);
}
