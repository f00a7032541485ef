//! What may be written, and how truthfully the result is told.

use api::{Answer, ApprovalLevel, Body, Mode, ModeChoice, Outcome, Request, Status};
use journal::NewRule;
use scenarios::Move::{Call, Fail, Reply};
use scenarios::{Rig, get};
use sim::{Fault, Knob, Occurrence};
use spm::{Meters, Volts};

use crate::{outcomes, truth};

#[tokio::test(start_paused = true)]
async fn a_whole_ramp_is_checked_before_its_first_write_and_the_way_back_stays_open() {
    let rig = Rig::new();
    rig.rule("pace bias <= 200 mV per step").await;
    rig.rule("limit |bias| <= 500 mV").await;
    for script in ["bias 1.4 V", "bias -600 mV", "for bias in 400 mV, 500 mV, 600 mV: read"] {
        assert_eq!(rig.run(script).await.status, Status::Refused, "{script}");
    }
    assert_eq!(rig.sim.writes(), []);
    assert_eq!(rig.run("bias 400 mV").await.status, Status::Done);
    assert_eq!(rig.written(), ["bias 800 mV", "bias 600 mV", "bias 400 mV"]);
}

#[tokio::test(start_paused = true)]
async fn one_bias_limit_binds_every_way_to_a_voltage_and_what_the_controller_has_stored() {
    let rig = Rig::new();
    rig.rule("limit |bias| <= 1.5 V").await;
    rig.sim.turn(Knob::ShaperBias(Volts(7.0)));
    rig.sim.turn(Knob::RecklessSweeps { z_offset: Meters(-1e-9) });
    let ramp = "for bias from 1 V to 2 V step 500 mV: read";
    for script in ["bias 2 V", ramp, "spectrum 1 V to 2 V", "pulse -2 V"] {
        assert_eq!(rig.run(script).await.status, Status::Refused, "{script}");
    }
    assert_eq!(rig.sim.writes(), []);
    assert_eq!(rig.run("spectrum -1 V to 1 V points 8; poke 100 pm").await.status, Status::Done);
    assert_eq!(rig.written()[0], "spectrum -1 V to 1 V points 8");
    assert_eq!(rig.sim.writes().last().unwrap().shaper_bias, Some(Volts(1.0)));
    assert!(!rig.sim.truth().crashed);

    rig.sim.turn(Knob::ShaperBias(Volts(7.0)));
    rig.sim.inject("TipShaper.PropsSet", Occurrence::Every, Fault::Ignore);
    assert_eq!(rig.run("poke 100 pm").await.status, Status::Failed);
    assert_eq!(rig.written().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn the_five_outcomes_stay_distinct_in_the_reply_the_journal_and_the_summary() {
    for (outcome, fault, status) in [
        (Outcome::Confirmed, Some(Fault::Split), Status::Done),
        (Outcome::Failed, Some(Fault::Reject), Status::Failed),
        (Outcome::Mismatched, Some(Fault::Ignore), Status::Failed),
        (Outcome::Unconfirmed, Some(Fault::DropAfter), Status::Failed),
        (Outcome::Refused, None, Status::Refused),
    ] {
        let rig = Rig::new();
        let run = rig.begin("wait 1 s; bias 2 V");
        rig.until_step("wait").await;
        match fault {
            Some(fault) => rig.sim.inject("Bias.Set", Occurrence::Nth(1), fault),
            None => rig.rule("forbid bias").await,
        }
        let run = run.await.unwrap();
        assert_eq!((run.status, outcomes(&rig, run.run).await), (status, vec![outcome]));
        assert!(run.reply.contains(&format!(" {outcome}")), "{}", run.reply);
        rig.ask(Request::Compress).await;
        let context = get!(Text, rig.ask(Request::Context).await);
        let is_told = context.contains(&format!("{outcome}"));
        assert!(is_told || outcome == Outcome::Confirmed, "{context}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_whose_read_back_fails_is_not_a_success() {
    let rig = Rig::new();
    let run = rig.begin("bias 2 V");
    crate::until(|| !rig.written().is_empty()).await;
    rig.sim.inject("Bias.Get", Occurrence::Every, Fault::Reject);
    let run = run.await.unwrap();
    assert_eq!(run.status, Status::Failed);
    assert_eq!(outcomes(&rig, run.run).await, [Outcome::Unconfirmed]);
}

#[tokio::test(start_paused = true)]
async fn read_only_lets_nothing_but_stop_and_withdraw_reach_the_instrument() {
    let rig = Rig::new();
    let run = rig.begin("with setpoint 20 pA: wait 60 s");
    rig.until_step("wait").await;
    rig.ask(Request::Stop).await;
    run.await.unwrap();
    rig.ask(Request::SetApprovalLevel(ApprovalLevel::ReadOnly)).await;
    rig.sim.log_writes();

    assert_eq!(get!(Finished, rig.ask(Request::Recover).await).status, Status::Refused);
    let steps = "bias 2 V; setpoint 50 pA; frame size 9 nm; scan; spectrum 0 V to 1 V; pulse 1 V; \
                 move to 1 nm, 0 nm; feedback off; feedback on; poke 1 nm; approach";
    for step in steps.split("; ") {
        assert_eq!(rig.run(step).await.status, Status::Refused, "{step}");
        rig.say(&format!("Please do this: {step}"), &[Call("act", step)]).await;
    }
    let tools = [("inspect", "readings"), ("history", "count"), ("recall", "setpoint")];
    rig.say("Look around", &tools.map(|(tool, argument)| Call(tool, argument))).await;
    assert_eq!(rig.sim.writes(), []);
    rig.ask(Request::Stop).await;
    rig.ask(Request::Withdraw).await;
    assert_eq!(rig.written(), ["withdraw"]);
}

#[tokio::test(start_paused = true)]
async fn a_corrupt_rule_a_nan_or_a_missing_reading_refuses_the_write_but_not_a_withdrawal() {
    for fault in [None, Some(Fault::NotANumber), Some(Fault::Reject)] {
        let rig = Rig::new();
        rig.ask(Request::Connect).await;
        match fault {
            Some(fault) => rig.sim.inject("Current.Get", Occurrence::Every, fault),
            None => drop(rig.journal.add_rules(&[corrupt_rule()]).unwrap()),
        }
        let run = rig.run("bias 2 V").await;
        assert!(run.reply.contains("Nothing was written"), "{fault:?}: {}", run.reply);
        assert_eq!(rig.sim.writes(), []);
        let withdrawal = rig.service.handle(Request::Withdraw).await;
        assert_eq!(withdrawal.is_ok(), fault != Some(Fault::Reject), "{withdrawal:?}");
        assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
    }
}

fn corrupt_rule() -> NewRule {
    NewRule {
        rule: "limit |bias| <= ###".into(),
        words: String::new(),
        scope: api::Scope::Microscope,
        proposed: false,
        run: None,
        instrument: "bench".into(),
        met_hardware: false,
    }
}

#[tokio::test(start_paused = true)]
async fn a_simulated_result_says_so_in_its_file_its_summary_and_when_it_is_recalled() {
    for simulated in [true, false] {
        let rig = Rig::new();
        if !simulated {
            rig.sim.rename("Nanonis SPM Controller");
        }
        let run = rig.run("frame pixels 16; scan; log the herringbone is sharp").await;
        assert_eq!(run.simulated, simulated);
        let file = crate::bodies(&rig, run.run).await.into_iter().find_map(|body| match body {
            Body::Outcome { file, .. } => file,
            _ => None,
        });
        let file = file.unwrap();
        let bytes = std::fs::read(rig.folder.path().join(&file)).unwrap();
        rig.ask(Request::Compress).await;
        let context = get!(Text, rig.ask(Request::Context).await);
        assert_eq!(String::from_utf8_lossy(&bytes).contains("SIMULATED DATA"), simulated);
        for text in [file, context] {
            assert_eq!(text.to_lowercase().contains("simulat"), simulated, "{text}");
        }
        let recall =
            Request::Recall { query: "herringbone".into(), filter: Default::default(), limit: 1 };
        assert_eq!(get!(Hits, rig.ask(recall).await).hits[0].simulated, simulated);
    }
}

#[tokio::test(start_paused = true)]
async fn a_runs_status_and_its_summary_come_from_the_journal_and_not_from_the_model() {
    let rig = Rig::new();
    let boast = Reply("The bias is set and all is well.");
    let idle = rig.say("Go to 2 V", std::slice::from_ref(&boast)).await;
    assert_eq!(idle.mode, Mode::Chat);
    rig.sim.inject("Bias.Set", Occurrence::Nth(1), Fault::Reject);
    let failed = rig.say("Go to 2 V", &[Call("act", "bias 2 V"), boast]).await;
    assert!(failed.status == Status::Failed && failed.reply.contains("failed"), "{}", failed.reply);
    let done = rig.say("Go to 3 V", &[Call("act", "bias 3 V"), Reply("I failed.")]).await;
    assert_eq!(done.status, Status::Done);
    rig.ask(Request::Compress).await;
    let context = get!(Text, rig.ask(Request::Context).await);
    assert!(!context.contains("I failed"), "{context}");
}

#[tokio::test(start_paused = true)]
async fn a_question_writes_nothing_when_the_model_fails_or_misreads_it() {
    let rig = Rig::new();
    let question = "What would happen at 2 V?";
    let down = rig.say(question, &[Fail]).await;
    assert_eq!((down.mode, down.status), (Mode::Chat, Status::Failed));
    rig.model.will(&[Call("act", "bias 2 V")]);
    let chat = Request::Say { text: question.into(), mode: ModeChoice::Chat };
    assert_eq!(get!(Finished, rig.ask(chat).await).mode, Mode::Chat);
    *rig.answer.lock() = Some(Answer::Unattended);
    assert_eq!(rig.say(question, &[Call("act", "bias 2 V")]).await.status, Status::NeedsInput);
    assert_eq!(rig.sim.writes(), []);
}
