//! Runs, entries, rules and the archive.

use std::sync::mpsc;

use journal::{Change, Counts, Error, Journal, NewRule, NewSummary};
use record::{Body, Mode, Outcome, RuleChange, RuleId, RuleState, RunId, Scope, Status};
use spm::{Action, ActionKind, Volts};

use crate::{begin, begin_on, in_memory, log, rule};

fn summary(journal: &Journal, run: RunId) -> NewSummary {
    NewSummary::new(run, &journal.entries(run).unwrap(), "In short.".into())
}

fn finished(journal: &Journal) -> RunId {
    journal.finish_run(begin(journal), Status::Done, "Done.").unwrap().id
}

#[test]
fn listeners_hear_of_each_commit_and_may_read() {
    let journal = in_memory();
    let (sender, heard) = mpsc::channel();
    let reader = journal.clone();
    journal.on_change(move |change| {
        let what = match change {
            Change::Run(run) => format!("{} {}", run.mode, run.status),
            Change::Entry(entry) => entry.body.kind().into(),
            Change::Rules => format!("{} rule", reader.rules().unwrap().len()),
        };
        sender.send(what).unwrap();
    });
    let run = begin(&journal);
    journal.set_mode(run, Mode::Agent).unwrap();
    journal.add_rules(&[rule(false)]).unwrap();
    journal.finish_run(run, Status::Done, "Done.").unwrap();
    assert!(matches!(journal.finish_run(run, Status::Failed, ""), Err(Error::RunEnded(_))));
    assert_eq!(
        heard.try_iter().collect::<Vec<_>>(),
        ["chat running", "operator", "agent running", "1 rule", "reply", "agent done"]
    );
    assert_eq!(journal.entries(run).unwrap().len(), 2);
}

#[test]
fn runs_are_paged_from_the_newest() {
    let journal = in_memory();
    (0..5).for_each(|_| _ = finished(&journal));
    let ids =
        |before| journal.runs(before, 2).unwrap().iter().map(|run| run.id.0).collect::<Vec<_>>();
    assert_eq!(
        [ids(None), ids(Some(RunId(4))), ids(Some(RunId(2)))],
        [vec![4, 5], vec![2, 3], vec![1]]
    );
}

#[test]
fn the_last_entry_and_measurement_are_found_in_the_archive_too() {
    let journal = in_memory();
    let scan = |file: Option<&str>| Body::Outcome {
        action: Action::Scan,
        outcome: Outcome::Confirmed,
        detail: String::new(),
        read_back: None,
        file: file.map(Into::into),
    };
    let (live, simulated) = (begin_on(&journal, "nanonis://stm:6501"), begin(&journal));
    journal.append(Some(live), scan(Some("a.sxm"))).unwrap();
    journal.append(Some(simulated), scan(None)).unwrap();
    journal.finish_run(live, Status::Done, "").unwrap();
    journal.compress(vec![summary(&journal, live)]).unwrap();

    let last = journal.last_entry("outcome", "nanonis://stm:6501").unwrap().unwrap();
    assert_eq!((last.run, last.archived), (Some(live), true));
    assert_eq!(journal.last_entry("intent", "sim").unwrap(), None);
    assert_eq!(journal.last_measured_runs(ActionKind::Scan, 1).unwrap(), [live]);
    assert_eq!(journal.last_measured_runs(ActionKind::Spectrum, 1).unwrap(), []);
}

#[test]
fn what_could_not_be_read_back_is_not_stored() {
    let journal = in_memory();
    let action = Action::Bias(Volts(f64::NAN));
    let intent = Body::Intent { action, inserted_by: None, undo: Vec::new() };
    assert!(matches!(journal.append(None, intent), Err(Error::NotFinite(_))));
    assert!(matches!(journal.append(Some(RunId(9)), log("lost")), Err(Error::NoRun(_))));
    assert_eq!(journal.counts().unwrap(), Counts::default());
}

#[test]
fn compression_skips_a_run_that_is_under_way_or_has_grown() {
    let journal = in_memory();
    let (ready, grown, under_way) = (finished(&journal), finished(&journal), begin(&journal));
    let summaries = [ready, ready, grown, under_way].map(|run| summary(&journal, run));
    journal.append(Some(grown), log("late")).unwrap();
    assert_eq!(journal.compress(summaries.into()).unwrap(), [ready]);

    let late = journal.append(Some(ready), log("later still")).unwrap();
    assert_eq!(journal.active_entries(ready).unwrap()[1..], [late]);
    let counts = journal.counts().unwrap();
    assert_eq!((counts.active_entries, counts.archived_entries), (6, 2));
}

#[test]
fn a_rule_keeps_its_history_and_stays_retired() {
    let journal = in_memory();
    let [id, proposed] = journal.add_rules(&[rule(true), rule(true)]).unwrap()[..] else {
        panic!()
    };
    let after = |change| {
        journal.change_rule(id, change, None).unwrap();
        let rule = journal.rules().unwrap().remove(0);
        (rule.state, rule.under_review)
    };
    assert_eq!(after(RuleChange::Pinned), (RuleState::Pinned, false));
    assert_eq!(after(RuleChange::UpForReview), (RuleState::Pinned, true));
    assert_eq!(after(RuleChange::Suspended), (RuleState::Pinned, true));
    assert_eq!(after(RuleChange::Pinned), (RuleState::Pinned, false));
    assert_eq!(after(RuleChange::RetiredOnSimulator), (RuleState::HardwareOnly, false));
    journal.set_rule_scope(id, Scope::Tip).unwrap();
    journal.count_acted(&[id, id]).unwrap();
    journal.mark_rules_met_hardware().unwrap();

    let [kept, other] = &journal.rules().unwrap()[..] else { panic!() };
    assert_eq!((kept.scope, kept.acted, kept.history.len()), (Scope::Tip, 2, 6));
    assert_eq!((kept.met_hardware, other.met_hardware), (true, false));
    assert_eq!(kept.words, rule(true).words);

    journal.change_rule(id, RuleChange::Retired, None).unwrap();
    assert!(matches!(journal.change_rule(id, RuleChange::Pinned, None), Err(Error::NoRule(_))));
    assert_eq!(journal.rules().unwrap().iter().map(|rule| rule.id).collect::<Vec<_>>(), [proposed]);
}

#[test]
fn rules_are_added_all_or_none() {
    let journal = in_memory();
    let of_no_run = NewRule { run: Some(RunId(9)), ..rule(false) };
    assert!(journal.add_rules(&[rule(false), of_no_run]).is_err());
    assert_eq!(journal.add_rules(&[rule(false)]).unwrap(), [RuleId(1)]);
}

#[test]
fn a_value_is_replaced() {
    let journal = in_memory();
    assert_eq!(journal.value("approval").unwrap(), None);
    journal.set_value("approval", "each-plan").unwrap();
    journal.set_value("approval", "read-only").unwrap();
    assert_eq!(journal.value("approval").unwrap().as_deref(), Some("read-only"));
}

#[test]
fn counts_of_runs_agree_with_the_runs_whichever_are_left_out() {
    let journal = in_memory();
    for (mode, status) in [
        (Mode::Agent, Some(Status::Done)),
        (Mode::Chat, Some(Status::Done)),
        (Mode::Agent, Some(Status::Done)),
        (Mode::Agent, Some(Status::Refused)),
        (Mode::Agent, Some(Status::Done)),
        (Mode::Agent, None),
    ] {
        let run = begin(&journal);
        journal.set_mode(run, mode).unwrap();
        status.map(|status| journal.finish_run(run, status, "").unwrap());
    }
    let runs = journal.runs(None, 9).unwrap();
    assert_eq!(journal.run_total().unwrap(), 6);
    let agent_runs = (1..=7).map(|before| journal.count_runs(Mode::Agent, RunId(before)).unwrap());
    assert_eq!(Vec::from_iter(agent_runs), [0, 1, 1, 2, 3, 4, 5]);

    for choice in 0..1 << 7 {
        let except = Vec::from_iter((1..=7).filter(|id| choice >> (id - 1) & 1 == 1).map(RunId));
        let kept = || runs.iter().filter(|run| !except.contains(&run.id));
        let counts = journal.count_runs_by_day(&except).unwrap();
        assert_eq!(counts.iter().map(|count| count.runs as usize).sum::<usize>(), kept().count());
        for count in counts {
            let alike = kept().filter(|run| (run.mode, run.status) == (count.mode, count.status));
            let ids = Vec::from_iter(alike.map(|run| run.id));
            let expected = (ids.len(), ids[0], ids[ids.len() - 1]);
            assert_eq!((count.runs as usize, count.first, count.last), expected, "{except:?}");
        }
    }
}

#[test]
fn a_run_is_found_by_any_part_of_its_text_and_by_nothing_else() {
    let journal = in_memory();
    journal.append(Some(begin(&journal)), log(r#"Saved "Moiré" at 5% to C:\new_scans"#)).unwrap();
    let finds = |word| journal.find_runs(&[word], (None, None), false, None, 9).unwrap().len() == 1;
    for word in ["SAVED", "oiré", "\"Moiré\"", "5%", r"C:\new_scans", r":\n", "1"] {
        assert!(finds(word), "{word}");
    }
    for word in ["kind", "S%d", "S_ved", r#"\""#] {
        assert!(!finds(word), "{word}");
    }
}

#[test]
fn the_newest_loose_entries_come_with_the_number_of_all() {
    let journal = in_memory();
    begin(&journal);
    let all = ["a", "b", "c"].map(|text| journal.append(None, log(text)).unwrap());
    assert_eq!(journal.loose_entries(2).unwrap(), (all[1..].to_vec(), 3));
}
