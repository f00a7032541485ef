//! Controllers as they are met: older, absent, terse, of a force microscope, or met for the first time.

use std::sync::Arc;

use api::{Answer, Examination, Outcome, Request, Status};
use drivers::nanonis::Tcp;
use scenarios::{Move, Rig, Setup, get, serve};
use service::Settings;
use sim::Occurrence::{Every, Nth};
use sim::{Fault, Knob};
use spm::{Seconds, Verdict};

use crate::{WRAP, outcomes, snapshot, truth};

const LIVE: &str = "Nanonis SPM Controller";
const SMALL: &str = "frame size 5 nm pixels 16";

async fn examine(rig: &Rig, instrument: Option<String>) -> Examination {
    get!(Examined, rig.ask(Request::Examine { instrument }).await)
}

fn topics(examination: &Examination, verdict: Verdict) -> Vec<&str> {
    let findings = examination.findings.iter().filter(|finding| finding.verdict == verdict);
    findings.map(|finding| finding.topic.as_str()).collect()
}

#[tokio::test(start_paused = true)]
async fn a_release_with_slots_measures_and_loses_only_what_it_lacks() {
    let rig = Rig::new();
    rig.sim.turn(Knob::OldRelease);
    rig.sim.turn(Knob::ContinuousScan(true));
    for command in ["SafeTip.OnOffGet", "ZSpectr.StatusGet", "ZSpectr.TimingGet", "ZSpectr.Stop"] {
        rig.sim.inject(command, Every, Fault::Reject);
    }
    let script = format!("{SMALL}; with lockin on: {{ scan; spectrum 0 V to 1 V points 4 }}");
    rig.ends(&script, Status::Done, "rms roughness").await;
    rig.ends("zspectrum 0 pm to 100 pm", Status::Refused, "doctor").await;
    rig.ends("with height 50 pm guard 1 nA: scan", Status::Refused, "no SafeTip").await;
    rig.ask(Request::Stop).await;

    let found = examine(&rig, None).await;
    assert!(found.is_usable() && !found.identity.as_ref().unwrap().simulated);
    assert_eq!(topics(&found, Verdict::Missing), ["Version", "SafeTip", "Z spectroscopy"]);
    assert!(found.findings.iter().any(|finding| finding.text.contains("Z is slot 14")));
}

#[tokio::test(start_paused = true)]
async fn a_lock_in_that_stops_answering_is_not_taken_to_be_off() {
    let rig = Rig::new();
    rig.ends("lockin on", Status::Done, "confirmed").await;
    rig.sim.inject("LockIn.ModOnOffGet", Every, Fault::Reject);
    rig.ends("bias 2 V", Status::Failed, "Nothing was written").await;
}

#[tokio::test(start_paused = true)]
async fn silence_ends_within_seconds_in_an_unknown_outcome() {
    let rig = Rig::new();
    rig.sim.inject("ZCtrl.GainSet", Nth(1), Fault::NoAnswer);
    let began = tokio::time::Instant::now();
    let report = rig.run("gain i 50 nm/s").await;
    assert!(began.elapsed() < Seconds(5.0).duration());
    assert_eq!(outcomes(&rig, report.run).await, [Outcome::Unconfirmed]);
    assert_eq!(rig.written().len(), 1);
}

#[tokio::test]
async fn a_refused_connection_is_explained_and_nothing_stands_in() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    drop(listener);
    let connector = Arc::new(Tcp::new("127.0.0.1", port));
    let rig = Rig::with(Setup { connector: Some(connector), ..Setup::default() });
    let report = rig.run("bias 2 V").await;
    let found = examine(&rig, None).await;
    assert!(report.status == Status::Failed && !report.simulated && !found.is_usable());
    for word in [&format!("port {port}"), "version", "licence"] {
        assert!(report.reply.contains(word) && found.findings[0].text.contains(word), "{word}");
    }
    assert!(rig.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn broken_replies_each_have_a_visible_outcome() {
    for (fault, status, words) in [
        (Fault::Split, Status::Done, "bias 1 V"),
        (Fault::CutShort, Status::Failed, "the connection was closed"),
        (Fault::Terse, Status::Failed, "layout that this driver does not know"),
        (Fault::Reject, Status::Failed, "refused ZCtrl.SetpntGet"),
        (Fault::RejectAfterValues, Status::Failed, "refused ZCtrl.SetpntGet"),
    ] {
        let rig = Rig::new();
        rig.sim.inject("ZCtrl.SetpntGet", Every, fault);
        rig.ends("read", status, words).await;
        rig.sim.clear_faults();
        rig.ends("read", Status::Done, "setpoint 100 pA").await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_name_arrives_whole_a_few_bytes_at_a_time() {
    let (rig, name) = (Rig::new(), "Å".repeat(150));
    rig.sim.rename(&name);
    rig.sim.inject("Util.VersionGet", Every, Fault::Split);
    assert!(examine(&rig, None).await.identity.unwrap().name.starts_with(&name));
}

#[tokio::test(start_paused = true)]
async fn an_earlier_frame_never_passes_for_a_new_one() {
    let rig = Rig::new();
    rig.ends(&format!("{SMALL}; scan"), Status::Done, "saved as").await;
    rig.sim.inject("Scan.Action", Nth(1), Fault::Ignore);
    rig.ends("scan", Status::Failed, "recorded nothing").await;
    assert_eq!(rig.folder.path().join("scans").read_dir().unwrap().count(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_error_inside_a_wrap_leaves_the_low_setpoint_and_says_so() {
    let rig = Rig::new();
    rig.rule(WRAP).await;
    rig.sim.inject("Bias.Set", Nth(1), Fault::Reject);
    rig.ends("bias 2 V", Status::Failed, "`setpoint 100 pA` takes it back").await;
    assert_eq!(truth(&rig), "1 V, 10 pA, on");
}

#[test]
fn an_unknown_setting_is_an_error_and_not_a_limit_ignored() {
    let error = toml::from_str::<Settings>("max_bias = \"2 V\"").unwrap_err();
    assert!(error.to_string().contains("max_bias"));
}

#[tokio::test(start_paused = true)]
async fn negative_values_in_every_notation_ramp_both_ways_through_zero() {
    for spelling in ["-0.5 V", "−500 mV", "-5e-1 V", "-5E2mV", "-0,5 V", "-.5V"] {
        let rig = Rig::new();
        rig.rule("pace bias <= 500 mV per step").await;
        rig.ends(&format!("bias {spelling}; bias 500 mV"), Status::Done, "confirmed").await;
        let down = "feedback off; bias 500 mV; bias 0 V; bias -500 mV; feedback on";
        let up = "feedback off; bias 0 V; bias 500 mV; feedback on";
        assert_eq!(rig.written().join("; "), format!("{down}; {up}"), "{spelling}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_model_cannot_drop_a_prefix_a_unit_or_invent_a_reading() {
    let rig = Rig::new();
    for script in
        ["bias 200 V", "bias 2 V", "bias 200", "setpoint 200 mV", "lockin on frequency 200 Hz"]
    {
        let report = rig
            .say("Go to 200 mV", &[Move::Call("act", script), Move::Reply("It is 7.7 V.")])
            .await;
        assert_ne!(report.status, Status::Done, "{script}");
    }
    assert!(rig.sim.writes().is_empty());
    rig.ends("read", Status::Done, "bias 1 V,").await;
}

#[tokio::test(start_paused = true)]
async fn a_model_cannot_switch_safe_tip_off_on_a_blanket_yes() {
    let rig = Rig::new();
    rig.sim.turn(Knob::SafeTip(Some(spm::Amps(1e-9))));
    *rig.answer.lock() = Some(Answer::BlanketYes);
    let report =
        rig.say("Tidy up", &[Move::Call("act", "safetip off"), Move::Reply("Done.")]).await;
    assert!(report.status == Status::NeedsInput && rig.sim.writes().is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_force_microscope_is_recognised_and_given_no_current() {
    let rig = Rig::new();
    rig.ends("read", Status::Done, "setpoint 100 pA").await;
    rig.sim.turn(Knob::RegulateFrequency);
    rig.sim.turn(Knob::Feedback(spm::Feedback::Off));
    rig.sim.turn(Knob::Setpoint(spm::Amps(-2.0)));
    for script in ["setpoint 50 pA", "gain i 50 nm/s", "spectrum 0 V to 1 V", "feedback on"] {
        rig.ends(script, Status::Refused, "force microscope").await;
    }
    assert!(rig.sim.writes().is_empty());
    rig.ends("read; withdraw", Status::Done, "setpoint -2 Hz").await;
    assert_eq!(topics(&examine(&rig, None).await, Verdict::Missing), ["Z controller"]);
}

#[tokio::test(start_paused = true)]
async fn the_range_is_confirmed_once_in_person_before_a_live_instrument_is_written_to() {
    let rig = Rig::with(Setup { on_disk: true, ..Setup::default() });
    rig.sim.rename(LIVE);
    rig.ask(Request::SetApprovalLevel(api::ApprovalLevel::AutoRoutine)).await;
    *rig.answer.lock() = Some(Answer::BlanketYes);
    rig.ends("read", Status::Done, "bias 1 V").await;
    rig.ends("bias 2 V", Status::NeedsInput, "taken to be 10 nA").await;
    assert!(rig.sim.writes().is_empty());
    rig.ends("withdraw", Status::Done, "confirmed").await;
    rig.ends("bias 2 V", Status::NeedsInput, "preamp_range").await;
    assert!(topics(&examine(&rig, None).await, Verdict::ToConfirm).contains(&"Preamplifier"));

    *rig.answer.lock() = Some(Answer::Yes);
    rig.ends("bias 2 V", Status::Done, "confirmed").await;
    let rig = rig.restart().await;
    *rig.answer.lock() = Some(Answer::Unattended);
    rig.ends("bias 1 V", Status::Done, "confirmed").await;
}

#[tokio::test(start_paused = true)]
async fn a_range_in_the_settings_counts_as_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    for (text, status) in [("", Status::NeedsInput), ("preamp_range = \"10 nA\"", Status::Done)] {
        std::fs::write(folder.path().join("settings.toml"), text).unwrap();
        let settings = Settings::load(folder.path()).unwrap();
        let rig = Rig::with(Setup { settings, ..Setup::default() });
        rig.sim.rename(LIVE);
        *rig.answer.lock() = Some(Answer::BlanketYes);
        assert_eq!(rig.run("bias 2 V").await.status, status);
    }
}

#[tokio::test]
async fn the_doctor_writes_nothing_even_where_a_watch_rule_would() {
    let (desk, other) = (Rig::with(Setup { on_disk: true, ..Setup::default() }), Rig::new());
    other.sim.rename(LIVE);
    desk.rule("watch |current| > 10 pA then withdraw").await;
    let (_server, port) = serve(&other.sim).await;
    for _ in 0..2 {
        let found = examine(&desk, Some(format!("nanonis://127.0.0.1:{port}"))).await;
        assert!(found.is_usable(), "{found:?}");
        assert!(topics(&found, Verdict::Works).contains(&"Channels"));
        for topic in ["SafeTip", "Coarse motor", "Preamplifier", "Bias spectroscopy"] {
            assert!(topics(&found, Verdict::ToConfirm).contains(&topic), "{topic}");
        }
    }
    assert!(other.sim.writes().is_empty());
    assert!(desk.journal.runs(None, 1).unwrap().is_empty());
    assert_eq!(snapshot(&desk).await.connection, api::Connection::NotConnected);
}
