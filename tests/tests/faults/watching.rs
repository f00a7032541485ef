//! Watch rules, the instrument's own panel, and incidents.

use api::{Body, IncidentKind, ModeChoice, Request, Status};
use scenarios::Move::Stall;
use scenarios::{Rig, Setup};
use service::Settings;
use sim::Knob;
use spm::{Amps, Feedback, Meters, Volts};

use crate::{bodies, pass, truth, unhurried, until};

const TOO_MUCH: Knob = Knob::Setpoint(Amps(2e-9));

#[tokio::test(start_paused = true)]
async fn a_watch_rule_alerts_stops_or_withdraws_in_a_wait_and_in_a_scan() {
    for script in ["wait 5 s", "scan"] {
        for (response, runs_on, feedback) in
            [("alert", true, "on"), ("stop", false, "on"), ("withdraw", false, "withdrawn")]
        {
            let rig = unhurried();
            rig.rule(&format!("watch |current| > 1 nA then {response}")).await;
            let run = rig.begin(script);
            pass(1.0).await;
            assert_eq!(rig.alarms(), [""; 0]);
            rig.sim.turn(TOO_MUCH);
            pass(1.0).await;
            assert_eq!(rig.alarms().len(), 1, "{response} in {script}: {:?}", rig.alarms());
            assert_eq!(truth(&rig), format!("1 V, 2 nA, {feedback}"));
            assert_eq!(run.is_finished(), !runs_on, "{response} in {script}");
            assert_eq!(rig.sim.truth().busy, runs_on && script == "scan");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_rule_fires_between_steps_and_while_the_model_is_silent() {
    let steps = "setpoint 2 nA; move to 1 nm, 0 nm";
    for text in [steps, "Think it over"] {
        let rig = Rig::new();
        rig.rule("watch |current| > 1 nA then withdraw").await;
        rig.model.will(&[Stall]);
        let run = rig.launch(Request::Say { text: text.into(), mode: ModeChoice::Auto });
        pass(1.0).await;
        rig.sim.turn(TOO_MUCH);
        assert_ne!(run.await.unwrap().status, Status::Done);
        pass(1.0).await;
        assert_eq!(truth(&rig), "1 V, 2 nA, withdrawn");
        assert!(!rig.written().iter().any(|write| write.starts_with("move")));
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_rule_that_is_exceeded_from_the_start_fires_and_keeps_the_tip_from_work() {
    let rig = Rig::new();
    rig.sim.turn(TOO_MUCH);
    rig.rule("watch |current| > 1 nA then stop").await;
    rig.ask(Request::Connect).await;
    pass(1.0).await;
    assert_eq!(rig.alarms().len(), 1);
    assert_eq!(rig.run("scan").await.status, Status::Refused);
    assert_eq!(rig.run("setpoint 50 pA; move to 1 nm, 0 nm").await.status, Status::Done);
    assert_eq!(rig.written(), ["setpoint 50 pA", "move to 1 nm, 0 nm"]);
}

#[tokio::test(start_paused = true)]
async fn a_watch_rule_sleeps_only_through_the_actions_it_excepts() {
    let rig = unhurried();
    rig.rule("watch |bias| > 1.5 V then withdraw except during pulse").await;
    assert_eq!(rig.run("pulse 1.8 V for 1 s").await.status, Status::Done);
    assert_eq!(rig.alarms(), [""; 0]);
    assert_eq!(rig.run("spectrum 1 V to 1.8 V").await.status, Status::Stopped);
    assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
}

#[tokio::test(start_paused = true)]
async fn a_change_on_the_panel_makes_the_run_yield_and_is_not_fought() {
    for first in ["wait 5 s", "scan"] {
        for (knob, words, state) in [
            (Knob::Bias(Volts(0.7)), "bias is 700 mV", "700 mV, 20 pA, on"),
            (Knob::Setpoint(Amps(30e-12)), "setpoint is 30 pA", "1 V, 30 pA, on"),
            (Knob::Feedback(Feedback::Withdrawn), "feedback is withdrawn", "1 V, 20 pA, withdrawn"),
        ] {
            let rig = unhurried();
            let body = format!("{{ {first}; bias 2 V }}");
            let run =
                rig.begin(&format!("frame size 10 nm pixels 16; with setpoint 20 pA: {body}"));
            rig.until_step(first).await;
            pass(1.0).await;
            rig.sim.turn(knob);
            let run = run.await.unwrap();
            assert_eq!(run.status, Status::Stopped);
            assert!(run.reply.contains(words) && run.reply.contains("yields"), "{}", run.reply);
            assert_eq!(truth(&rig), state);
        }
    }
}

/// Runs `script` into an incident, and returns its kind, the step that it names and its offer.
async fn incident(rig: &Rig, script: &str) -> (IncidentKind, String, String) {
    let run = rig.run(script).await;
    let found = bodies(rig, run.run).await.into_iter().find_map(|body| match body {
        Body::Incident { incident, step, offer, .. } => Some((incident, step, offer?)),
        _ => None,
    });
    let found = found.unwrap_or_else(|| panic!("no incident: {}", run.reply));
    assert!(run.reply.contains(&found.2), "{}", run.reply);
    assert_eq!(rig.journal.rules().unwrap(), [], "an offer binds nothing");
    found
}

#[tokio::test(start_paused = true)]
async fn an_incident_names_its_step_and_offers_a_rule_that_refuses_it() {
    // The simulator's preamplifier clips at 10 nA. The gate cannot prevent what follows from being
    // told a wider range, nor foresee that the current grows faster than the bias.
    for (range_a, script, kind, step) in [
        (10e-9, "setpoint 2 nA; spectrum 1 V to 4.9 V", IncidentKind::Overload, "spectrum"),
        (10.1e-9, "setpoint 2 nA; feedback off; bias 5 V", IncidentKind::Overload, "bias 5 V"),
        (10e-9, "pulse 6 V", IncidentKind::TipChange, "pulse 6 V"),
    ] {
        let settings = Settings { preamp_range: Amps(range_a), ..Settings::default() };
        let [rig, again] =
            [(); 2].map(|()| Rig::with(Setup { settings: settings.clone(), ..Setup::default() }));
        let (found, named, offer) = incident(&rig, script).await;
        assert!(found == kind && named.starts_with(step), "{script}: {found} after {named}");
        assert_ne!(rig.sim.truth().settings.feedback, Feedback::Off);
        again.rule(&offer).await;
        assert_eq!(again.run(script).await.status, Status::Refused, "{offer}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_withdraws_the_tip_and_offers_a_rule_that_refuses_the_step() {
    let rig = unhurried();
    let (found, ()) = tokio::join!(incident(&rig, "move to 200 nm, 0 nm; bias 2 V"), async {
        pass(1.0).await;
        rig.sim.turn(Knob::Setpoint(Amps(20e-9)));
    });
    let (kind, step, offer) = found;
    assert_eq!((kind, step.as_str()), (IncidentKind::Crash, "move to 200 nm, 0 nm"));
    assert!(rig.sim.truth().crashed && truth(&rig).ends_with("withdrawn"));
    assert!(rig.alarms().iter().any(|alarm| alarm.contains("crash")));
    let again = Rig::new();
    again.rule(&offer).await;
    assert_eq!(again.run(&step).await.status, Status::Refused, "{offer}");
}

#[tokio::test(start_paused = true)]
async fn a_scan_or_a_move_started_on_the_panel_makes_the_run_yield() {
    let elsewhere = spm::Point { x: Meters(40e-9), y: Meters(0.0) };
    for knob in [Knob::Scanning(true), Knob::Tip(elsewhere)] {
        let rig = unhurried();
        let run = rig.begin("wait 3 s; pulse 3 V");
        rig.until_step("wait").await;
        rig.sim.turn(knob);
        let run = run.await.unwrap();
        assert!(run.status == Status::Stopped && run.reply.contains("yields"), "{}", run.reply);
        assert_eq!(rig.sim.writes(), []);
    }
}

#[tokio::test(start_paused = true)]
async fn a_watch_for_a_lost_surface_does_not_bar_an_approach() {
    let rig = unhurried();
    rig.rule("watch z > 100 nm then withdraw").await;
    rig.rule("watch |current| < 1 pA then stop").await;
    let run = rig.run("withdraw; wait 1 s; approach; wait 1 s").await;
    assert_eq!((run.status, rig.alarms()), (Status::Done, vec![]), "{}", run.reply);
}

#[tokio::test(start_paused = true)]
async fn a_withdrawal_overtakes_the_slow_way_back_of_a_stop() {
    let rig = unhurried();
    rig.rule("pace bias <= 50 mV/s").await;
    rig.rule("watch |bias| < 0.8 V then stop").await;
    rig.rule("watch |current| > 1 nA then withdraw").await;
    let run = rig.begin("bias -1 V");
    until(|| !rig.alarms().is_empty()).await;
    rig.sim.turn(Knob::Z(Meters(450e-12)));
    pass(1.0).await;
    assert!(truth(&rig).ends_with("withdrawn"), "{}", truth(&rig));
    assert_eq!(run.await.unwrap().status, Status::Stopped);
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_is_added_in_mid_run_binds_the_next_step() {
    for rule in ["require approval before pulse", "limit |pulse| <= 500 mV"] {
        let rig = Rig::new();
        let run = rig.begin("pulse 1 V; wait 3 s; pulse 1 V");
        rig.until_step("wait").await;
        rig.rule(rule).await;
        assert_eq!((run.await.unwrap().status, rig.written().len()), (Status::Refused, 1));
    }
}
