//! The measurement steps: what they measure and record, what binds them, and what a stop leaves.

use api::{Answer, Body, PlanView, Request, RuleState, Scope, Status};
use data::DataFile;
use scenarios::{Rig, get};
use sim::{Fault, Knob, Occurrence};
use spm::{Amps, Feedback, Volts};

use crate::{bodies, pass, snapshot, truth, unhurried};

const SMALL: &str = "frame size 2 nm pixels 16 speed 10 nm/s";
const LOCK_IN: &str = "lockin on amplitude 100 mV rms frequency 973 Hz";

pub async fn measured(rig: &Rig, script: &str) -> DataFile {
    let saved = |body| if let Body::Outcome { file, .. } = body { file } else { None };
    let file = bodies(rig, rig.done(script).await.run).await.into_iter().find_map(saved);
    data::read(&std::fs::read(rig.folder.path().join(file.unwrap())).unwrap()).unwrap()
}

async fn plan(rig: &Rig, script: &str) -> PlanView {
    get!(Plan, rig.ask(Request::DryRun { script: script.into(), suspend: Vec::new() }).await)
}

fn values(file: &DataFile, channel: &str) -> Vec<f64> {
    file.channel(channel).unwrap().values.iter().map(|&value| value.into()).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn number(file: &DataFile, key: &str) -> f64 {
    file.header.get(key).unwrap_or_else(|| panic!("no {key}")).trim().parse().unwrap()
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, share: f64) {
    assert!((value / expected - 1.0).abs() < share, "{value} is not {expected}");
}

fn is_modulating(rig: &Rig) -> bool {
    rig.sim.truth().settings.tuning.modulation().is_some()
}

#[tokio::test(start_paused = true)]
async fn a_map_records_the_conductance_and_its_circumstances() {
    let rig = Rig::new();
    rig.sim.turn(Knob::Autosave);
    rig.done(&format!("sample Au(111); tip \"PtIr 3\"; {SMALL}; bias 50 mV")).await;
    let map = measured(&rig, "with lockin on amplitude 5 mV rms frequency 1.2 kHz: scan").await;
    // Near zero the junction is ohmic: 100 pA at 50 mV.
    assert_near(mean(&values(&map, "LI Demod 1 X")), 10e-12, 0.1);
    for (key, value) in [
        ("Tipwright>Run", "2"),
        ("Tipwright>Sample", "Au(111)"),
        ("Tipwright>Tip", "PtIr 3"),
        ("Lock-in>Lock-in status", "ON"),
        ("Tipwright>Vendor file", r"C:\Simulated\simulated001.sxm"),
    ] {
        assert_eq!(map.header.get(key), Some(value));
    }
    assert_near(number(&map, "Lock-in>Amplitude"), 7.071e-3, 1e-3);
    assert_near(number(&map, "Lock-in>Frequency (Hz)"), 1200.0, 1e-6);
    let lock_in = rig.sim.truth().settings.tuning.lock_in.unwrap();
    assert!(!lock_in.on && lock_in.rms.about(Volts(0.01)) && lock_in.frequency.0 == 973.0);
}

#[tokio::test(start_paused = true)]
async fn a_spectrum_moves_stabilises_and_comes_back() {
    let rig = Rig::new();
    rig.sim.turn(Knob::Autosave);
    let step = "spectrum -5 mV to 5 mV points 11 at 2 nm, 3 nm stabilize 5 mV, 500 pA \
                settle 20 ms integrate 50 ms sweeps 8";
    let spectrum = measured(&rig, step).await;
    assert_eq!(
        rig.written(),
        [
            "move to 2 nm, 3 nm",
            "bias 5 mV",
            "setpoint 500 pA",
            "spectrum -5 mV to 5 mV points 11 sweeps 8",
            "setpoint 100 pA",
            "bias 1 V"
        ]
    );
    assert_near(values(&spectrum, "Current")[10], 500e-12, 0.05);
    assert_near(number(&spectrum, "Tipwright>Stabilisation setpoint (A)"), 500e-12, 1e-6);
    assert_near(number(&spectrum, "Integration time (s)"), 0.05, 1e-6);
    assert!(spectrum.header.get("Tipwright>Vendor file").unwrap().starts_with("Tipwright_"));

    let lifted = measured(&rig, "spectrum 500 mV to 1 V points 2 offset 100 pm").await;
    assert_near(values(&lifted, "Current")[1], 11e-12, 0.3);
    assert_near(number(&lifted, "Z offset (m)"), 100e-12, 1e-6);
    let last = rig.sim.writes().pop().unwrap();
    assert_eq!(last.name, "BiasSpectr.PropsSet", "the offset stayed in the controller");
}

#[tokio::test(start_paused = true)]
async fn a_z_spectrum_gives_the_barrier() {
    let rig = Rig::new();
    let curve = measured(&rig, "bias 100 mV; zspectrum 0 pm to 100 pm points 16").await;
    let (z_m, current_a) = (values(&curve, "Z rel"), values(&curve, "Current"));
    let kappa_per_nm = (current_a[0] / current_a[15]).ln() / (z_m[15] - z_m[0]) / 2e9;
    assert!((4.0..5.6).contains(&(kappa_per_nm / 5.12).powi(2)), "{kappa_per_nm}");
    assert_eq!(truth(&rig), "100 mV, 100 pA, on");
}

#[tokio::test(start_paused = true)]
async fn gains_and_channels_are_set_and_read() {
    let rig = Rig::new();
    let reply =
        rig.done("gain p 5 pm i 50 nm/s; gain i 80 nm/s; channels lockin-y; read").await.reply;
    let read = "gain p 5 pm i 80 nm/s; channels z, current, lockin-y; lockin off; SafeTip off";
    assert!(reply.contains(read), "{reply}");
    let image = measured(&rig, &format!("{SMALL}; scan")).await;
    assert_eq!(image.channel_names(), ["Z", "Current", "LI Demod 1 Y"]);
}

#[tokio::test(start_paused = true)]
async fn rules_and_protection_bind_every_measurement_step() {
    let lifted = format!("{SMALL}; with height +50 pm guard 1 nA: scan");
    for (rule, script, why) in [
        ("limit |bias| <= 1.1 V", LOCK_IN, "would be 1.14142 V"),
        ("limit |bias| <= 2 V", &format!("{LOCK_IN}; bias -1.9 V"), "-2.04142 V"),
        ("limit |bias| <= 2 V", &format!("{LOCK_IN}; spectrum 1 V to 1.9 V"), "2.04142 V"),
        ("limit |bias| <= 2 V", &format!("with {LOCK_IN}: pulse 1.9 V"), "2.04142 V"),
        ("limit |bias| >= 50 mV when feedback on", &format!("{LOCK_IN}; bias 100 mV"), "0 V"),
        ("limit resistance >= 2 GΩ", "spectrum 0 V to 1 V offset -100 pm", "1 GΩ"),
        ("limit resistance >= 2 GΩ", "zspectrum 0 pm to -100 pm", "1 GΩ"),
        ("limit resistance >= 2 GΩ", "with height -100 pm guard 5 nA: read", "1 GΩ"),
        ("limit setpoint <= 200 pA", "spectrum 0 V to 1 V stabilize 1 V, 500 pA", "500 pA"),
        ("forbid spectrum within 2 nm of 5 nm, 0 nm", "spectrum 0 V to 1 V at 4 nm, 0 nm", "1 nm"),
        ("forbid move within 2 nm of 5 nm, 0 nm", "spectrum 0 V to 1 V at 9 nm, 0 nm", "within"),
        ("forbid spectrum", "zspectrum 0 pm to 100 pm", "forbidden"),
        ("budget spectrum <= 1 per run", "spectrum 0 V to 1 V; zspectrum 0 m to 1 nm", "number 2"),
        ("forbid feedback off", &lifted, "forbidden"),
        ("forbid scan within 1 nm of 0 nm, 0 nm", &lifted, "within"),
        ("note none", "with height +50 pm: scan", "SafeTip is not armed"),
        ("note none", "with height +50 pm guard 20 nA: scan", "never trip"),
        ("note none", "with height -200 pm guard 1 nA: scan", "trips at 1 nA"),
        ("note none", "with height +50 pm guard 1 nA: { safetip off; scan }", "needs SafeTip"),
        ("note none", "with height 50 nm guard 1 nA: scan", "10 nm at most"),
        ("note none", "zspectrum 0 pm to -300 pm", "beyond the preamplifier"),
        ("note none", "bias 1 mV; spectrum -1 mV to 1 mV offset -150 pm", "below 1 MΩ"),
        ("note none", "feedback off; spectrum 0 V to 1 V stabilize 1 V, 1 nA", "feedback on"),
        ("note none", "with height 0 pm guard 1 nA: with bias 0 V: scan", "could not trip"),
        (
            "note none",
            "with height 0 pm guard 1 nA: { lockin on; bias 0 V; lockin off }",
            "`lockin off` is refused: at 0 V",
        ),
        ("note none", "setpoint 10 pA; bias 50 µV; with height 0 pm guard 1 nA: scan", "touches"),
        ("note none", "bias 10 mV; setpoint 1 nA; lockin on amplitude 1 V rms", "about 142 nA"),
        ("note none", &format!("{LOCK_IN}; setpoint 1 nA; bias 10 mV"), "peaks would draw"),
        ("note none", &format!("{LOCK_IN}; bias 10 mV; setpoint 1 nA"), "peaks would draw"),
        (
            "note none",
            &format!("feedback off; {LOCK_IN}; bias 10 mV; setpoint 1 nA; feedback on"),
            "`feedback on` is refused: the lock-in's peaks",
        ),
        ("note none", "gain p 3 nm", "at most"),
    ] {
        let rig = Rig::new();
        rig.rule(rule).await;
        let report = rig.run(script).await;
        assert_eq!(report.status, Status::Refused, "{script}: {}", report.reply);
        assert!(report.reply.contains(why), "{script}: {}", report.reply);
        assert!(rig.sim.writes().is_empty(), "{script}");
    }
}

#[tokio::test(start_paused = true)]
async fn stabilising_is_wrapped_and_paced() {
    let rig = Rig::new();
    rig.rule(crate::WRAP).await;
    rig.rule("pace bias <= 400 mV per step").await;
    rig.done("spectrum 0 V to 200 mV points 2 stabilize 200 mV, 300 pA").await;
    let there = "setpoint 10 pA; bias 600 mV; bias 200 mV; setpoint 100 pA; setpoint 300 pA";
    let back = "setpoint 100 pA; setpoint 10 pA; bias 600 mV; bias 1 V; setpoint 100 pA";
    assert_eq!(
        rig.written().join("; "),
        format!("{there}; spectrum 0 V to 200 mV points 2; {back}")
    );
}

#[tokio::test(start_paused = true)]
async fn a_modulation_that_was_set_on_the_panel_counts_too() {
    let rig = Rig::new();
    rig.rule("limit |bias| <= 2 V").await;
    rig.sim.turn(Knob::LockIn(Some(Volts(0.1))));
    assert_eq!(rig.run("bias 1.9 V").await.status, Status::Refused);
    rig.done("lockin off; bias 1.9 V").await;
}

#[tokio::test(start_paused = true)]
async fn a_setting_that_the_controller_ignores_is_not_confirmed() {
    for (command, script) in [
        ("LockIn.ModOnOffSet", "lockin on"),
        ("LockIn.ModAmpSet", "lockin on amplitude 1 mV rms"),
        ("LockIn.ModPhasFreqSet", "lockin on frequency 500 Hz"),
        ("ZCtrl.GainSet", "gain i 50 nm/s"),
        ("Scan.BufferSet", "channels lockin-x"),
        ("SafeTip.OnOffSet", "with height +50 pm guard 1 nA: scan"),
        ("SafeTip.PropsSet", "with height +50 pm guard 1 nA: scan"),
        ("ZCtrl.ZPosSet", "with height +50 pm guard 1 nA: scan"),
        ("BiasSpectr.TimingSet", "spectrum 0 V to 1 V settle 30 ms"),
        ("ZSpectr.RangeSet", "zspectrum 0 pm to 100 pm"),
    ] {
        let rig = Rig::new();
        rig.sim.inject(command, Occurrence::Every, Fault::Ignore);
        let report = rig.run(script).await;
        assert_eq!(report.status, Status::Failed, "{command}: {}", report.reply);
        let measures = |step: &String| step.contains("scan") || step.contains("spectrum");
        assert!(!rig.written().iter().any(measures), "{command}");
        assert_eq!(rig.sim.truth().settings.feedback, Feedback::On, "{command}");
    }
}

#[tokio::test(start_paused = true)]
async fn constant_height_is_guarded_for_its_length() {
    let rig = Rig::new();
    rig.done(&format!("{SMALL} center 3 nm, 0 nm")).await;
    rig.sim.log_writes();
    let image = measured(&rig, "with height +50 pm guard 1 nA: scan").await;
    let written = rig.written();
    let kinds: Vec<_> = written.iter().filter(|step| !step.starts_with("z ")).collect();
    let expected =
        ["move to 3 nm, 0 nm", "safetip on", "feedback off", "scan", "feedback on", "safetip off"];
    assert_eq!(kinds, expected);
    let heights = values(&image, "Z");
    assert!(heights.iter().all(|z| *z == heights[0]));
    assert!((15e-12..60e-12).contains(&mean(&values(&image, "Current"))));
    assert_near(number(&image, "Tipwright>Height (m)"), 50e-12, 1e-6);

    rig.sim.turn(Knob::SafeTip(Some(Amps(500e-12))));
    let steps = plan(&rig, "with height +50 pm guard 1 nA: scan").await.steps;
    assert!(steps.iter().all(|step| !step.text.contains("safetip")), "a guard loosened SafeTip");
}

#[tokio::test(start_paused = true)]
async fn a_trip_saves_the_tip_and_ends_the_run() {
    let rig = Rig::new();
    let script = "frame size 300 nm pixels 512; with height 0 pm guard 1 nA: scan; pulse 3 V";
    let report = rig.run(script).await;
    assert_eq!(report.status, Status::Failed, "{}", report.reply);
    assert!(report.reply.contains("SafeTip tripped"), "{}", report.reply);
    assert!(rig.alarms().iter().any(|alarm| alarm.contains("SafeTip tripped")));
    assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
    assert!(!rig.sim.truth().crashed && !rig.written().iter().any(|step| step.contains("pulse")));

    let restored = get!(Finished, rig.ask(Request::Recover).await);
    assert_eq!(restored.status, Status::Done, "{}", restored.reply);
    assert_eq!(truth(&rig), "1 V, 100 pA, withdrawn");
    assert!(rig.done("approach; read").await.reply.contains("SafeTip off"));
}

#[tokio::test(start_paused = true)]
async fn a_trip_ends_a_wait_and_is_shown_afterwards() {
    let rig = Rig::new();
    let run = rig.begin("safetip on threshold 1 nA; wait 1 h; bias 2 V");
    rig.until_step("wait").await;
    pass(2.0).await;
    rig.sim.turn(Knob::Setpoint(Amps(2e-9)));
    let report = run.await.unwrap();
    assert!(report.status == Status::Failed && report.reply.contains("SafeTip tripped"));
    assert_eq!(truth(&rig), "1 V, 2 nA, withdrawn");
    assert!(rig.done("read").await.reply.contains("SafeTip tripped"));
}

#[tokio::test(start_paused = true)]
async fn a_stop_closes_the_loop_ends_the_modulation_and_offers_the_rest() {
    for (script, step, offered) in [
        ("with lockin on: scan", "scan", None),
        ("with lockin on: with setpoint 50 pA: scan", "scan", Some("setpoint 100 pA")),
        (
            "with lockin on: with height +80 pm guard 1 nA: scan",
            "scan",
            Some("safetip off threshold 5 nA"),
        ),
        (
            "spectrum 0 V to 100 mV stabilize 100 mV, 200 pA sweeps 4",
            "spectrum",
            Some("setpoint 100 pA; bias 1 V"),
        ),
        ("zspectrum 0 pm to 300 pm", "zspectrum", None),
    ] {
        let rig = unhurried();
        rig.done(SMALL).await;
        let run = rig.begin(script);
        rig.until_step(step).await;
        pass(1.0).await;
        rig.ask(Request::Stop).await;
        assert_eq!(run.await.unwrap().status, Status::Stopped, "{script}");
        assert_eq!(rig.sim.truth().settings.feedback, Feedback::On, "{script}");
        assert!(!is_modulating(&rig) && !rig.sim.truth().busy, "{script}");
        let recovery = snapshot(&rig).await.recovery.and_then(|recovery| recovery.script);
        assert_eq!(recovery.as_deref(), offered, "{script}");
        if offered.is_some() {
            assert_eq!(get!(Finished, rig.ask(Request::Recover).await).status, Status::Done);
        }
        assert_eq!(truth(&rig), "1 V, 100 pA, on", "{script}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_modulation_that_a_lost_link_left_on_is_recovered() {
    let rig = unhurried();
    let run = rig.begin("with lockin on amplitude 20 mV rms: scan");
    rig.until_step("scan").await;
    pass(1.0).await;
    rig.sim.set_plugged_in(false);
    assert_eq!(run.await.unwrap().status, Status::Failed);
    rig.sim.turn(Knob::Scanning(false));
    rig.sim.set_plugged_in(true);
    assert!(is_modulating(&rig));
    assert_eq!(get!(Finished, rig.ask(Request::Recover).await).status, Status::Done);
    assert!(!is_modulating(&rig));
}

#[tokio::test(start_paused = true)]
async fn an_approval_shows_what_the_script_leaves_to_the_controller() {
    let rig = Rig::new();
    rig.done("spectrum 0 V to 1 V points 2 settle 30 ms").await;
    let inherited = plan(&rig, "bias 2 V; with lockin on frequency 500 Hz: scan").await.inherited;
    for setting in ["lockin amplitude 10 mV rms", "setpoint 100 pA", "SafeTip off", "gain p 3 pm"] {
        assert!(inherited.iter().any(|it| it.starts_with(setting)), "{setting}: {inherited:?}");
    }
    assert!(!inherited.iter().any(|it| it.contains("bias") || it.contains("Hz")), "{inherited:?}");
    let view = plan(&rig, "spectrum 0 V to 1 V integrate 1 ms offset -100 pm").await;
    assert_eq!(view.inherited.last().unwrap(), "spectrum settle 30 ms");
    assert_near(view.lowest_resistance.unwrap().0, 1e9, 1e-3);
}

#[tokio::test(start_paused = true)]
async fn declarations_propose_the_rules_that_fit() {
    let rig = Rig::new();
    *rig.answer.lock() = Some(Answer::BlanketYes);
    assert_eq!(rig.run("tip CO; pulse 1 V").await.status, Status::NeedsInput);
    rig.done("sample Pb(111) gap 1.4 mV").await;
    *rig.answer.lock() = Some(Answer::Unattended);
    rig.done("tip CO").await;
    let rules = get!(Rules, rig.ask(Request::Rules).await).rules;
    let rules: Vec<_> = rules
        .iter()
        .map(|it| (it.record.rule.as_str(), it.record.scope, it.record.state))
        .collect();
    assert_eq!(
        rules,
        [
            ("limit |bias| >= 2.1 mV when feedback on", Scope::Sample, RuleState::Pinned),
            ("forbid pulse", Scope::Tip, RuleState::Proposed),
            ("forbid poke", Scope::Tip, RuleState::Proposed),
            ("limit |bias| <= 2 V", Scope::Tip, RuleState::Proposed),
        ]
    );
    *rig.answer.lock() = Some(Answer::Yes);
    assert_eq!(rig.run("bias 1 mV").await.status, Status::Refused);
    assert_eq!(rig.run("pulse 1 V").await.status, Status::NeedsInput);
    assert!(rig.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn summaries_keep_the_measurement_settings() {
    let rig = Rig::new();
    rig.done(&format!("sample Pb(111) gap 1.4 mV; {SMALL}; with {LOCK_IN}: scan")).await;
    rig.done("gain i 150 nm/s; with height +50 pm guard 1 nA: scan").await;
    rig.done("spectrum -5 mV to 5 mV points 4 stabilize 5 mV, 500 pA sweeps 2").await;
    rig.ask(Request::Compress).await;
    let context = get!(Text, rig.ask(Request::Context).await);
    let sweep = "sweeps 2 at 5 mV, 500 pA";
    for fact in ["gap 1.4 mV", LOCK_IN, "i 150 nm/s", "height +50 pm", "feedback off", sweep] {
        assert!(context.contains(fact), "{fact}: {context}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_that_is_moved_away_in_mid_run_does_not_leave_its_name_to_the_next() {
    let (rig, spectrum) = (Rig::new(), "spectrum 0 V to 1 V points 2");
    let run = rig.begin(&format!("{spectrum}; wait 1 s; {spectrum}"));
    rig.until_step("wait").await;
    let file = |name| rig.folder.path().join(format!("scans/{name}-simulated.dat"));
    std::fs::remove_file(file("run0001-001")).unwrap();
    run.await.unwrap();
    rig.done(spectrum).await;
    assert_eq!(
        ["run0001-001", "run0001-002", "run0002-001"].map(|it| file(it).exists()),
        [false, true, true]
    );
}
