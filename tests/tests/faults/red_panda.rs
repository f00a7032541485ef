//! The Red Panda driver, over a real pseudo-terminal and so in real time.

use api::{Activity, Event, Request, Status};
use scenarios::Move::Call;
use scenarios::{Rig, Setup};
use service::Settings;
use sim::serial::{LakeShore, LineFault, RedPanda, Served};
use sim::{Config, Speed, Unwatched};
use spm::{Instrument, Seconds};

use crate::{pass, snapshot, until};

const SMALL_SCAN: &str = "frame size 20 nm pixels 32 speed 200 nm/s; scan";

fn board(speed: Speed) -> Served<RedPanda> {
    let served = Served::on_pseudo_terminal(RedPanda::new(Config { speed, ..Config::default() }));
    served.inspect(|board| drop(board.heard())).unwrap()
}

fn rig_at<F: sim::serial::Firmware>(served: &Served<F>, settings: Settings) -> Rig {
    Rig::with(Setup { address: served.address().to_string(), settings, ..Setup::default() })
}

fn bench(speed: Speed) -> (Served<RedPanda>, Rig) {
    let board = board(speed);
    let rig = rig_at(&board, Settings::default());
    (board, rig)
}

/// With no service around it.
async fn driver_of(board: &Served<RedPanda>) -> impl Instrument {
    let drivers::serial::Address::Serial(port) = board.address() else { panic!("no terminal") };
    let clock = std::sync::Arc::new(drivers::TokioClock::new());
    drivers::red_panda::RedPanda::connect(port, None, None, clock).await.unwrap()
}

/// All that the board heard but for questions.
fn writes(board: &Served<RedPanda>) -> Vec<String> {
    let mut heard = board.heard();
    heard.retain(|command| !["GSTS", "ADCR", "WHO?", "    "].contains(&command.as_str()));
    heard
}

fn strips(board: &Served<RedPanda>) -> usize {
    writes(board).iter().filter(|command| command.starts_with("SCST")).count()
}

fn heights(rig: &Rig, file: &str) -> Vec<f32> {
    let bytes = std::fs::read(rig.folder.path().join("scans").join(file)).unwrap();
    let start = bytes.windows(2).position(|pair| pair == b"\x1a\x04").unwrap() + 2;
    bytes[start..].as_chunks().0.iter().map(|&pixel| f32::from_be_bytes(pixel)).collect()
}

#[tokio::test]
async fn the_agent_completes_a_scan_through_split_and_lost_replies() {
    let (board, rig) = bench(Speed::Max);
    rig.ask(Request::Connect).await;
    assert_eq!(writes(&board), [""; 0]);
    board.inject("SCST", LineFault::Missing, 1);
    board.inject("SCST", LineFault::Split, 5);
    let act = Call("act", "bias -500 mV; frame size 20 nm pixels 32 speed 200 nm/s; scan");
    let run = rig.say("Image 20 nm at -500 mV, 32 pixels, 200 nm/s", &[act]).await;
    assert_eq!((run.status, run.simulated), (Status::Done, true), "{}", run.reply);
    let heights = heights(&rig, "run0001-001-simulated.sxm");
    assert!(heights.len() == 32 * 32 && heights.iter().all(|z| z.is_finite()));
    assert_eq!(board.firmware().crashes(), 0);
}

#[tokio::test]
async fn a_slow_scan_and_a_quick_one_show_the_same_surface_the_same_way_up() {
    let (_board, rig) = bench(Speed::Max);
    rig.done("frame size 100 nm pixels 16 speed 500 nm/s; scan; frame speed 200 nm/s; scan").await;
    // The same seed behind the other protocol.
    let nanonis = Rig::new();
    nanonis.done("frame size 100 nm pixels 16; scan").await;
    let centred = |rig: &Rig, number: u32| {
        let heights = heights(rig, &format!("run0001-00{number}-simulated.sxm"));
        let mean = heights[..256].iter().sum::<f32>() / 256.0;
        heights[..256].iter().map(|z| f64::from(z - mean)).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let truth = centred(&nanonis, 1);
    for image in [centred(&rig, 1), centred(&rig, 2)] {
        let error = image.iter().zip(&truth).map(|(a, b)| a - b).collect::<Vec<_>>();
        assert!(dot(&error, &error) < 0.2 * dot(&truth, &truth));
    }
}

#[tokio::test]
async fn a_whole_visit_leaves_the_tip_unharmed() {
    let (board, rig) = bench(Speed::Max);
    let script = "withdraw; coarse z+ 3 steps; bias -1 V; approach; setpoint 500 pA; \
                  move to 3 nm, -2 nm; spectrum 1 V to -1 V points 21";
    let reply = rig.done(script).await.reply;
    assert!(reply.contains("Now -1 V, 500 pA"), "{reply}");
    let saved = std::fs::read_dir(rig.folder.path().join("scans")).unwrap().next().unwrap();
    let spectrum = data::read(&std::fs::read(saved.unwrap().path()).unwrap()).unwrap();
    let currents = &spectrum.channels[1].values;
    assert!(currents[0] > 1e-10 && (currents[20] + 5e-10).abs() < 1e-10, "{currents:?}");
    assert_eq!(board.firmware().crashes(), 0);
    let rig = Rig::on(
        Setup { address: board.address().to_string(), ..Setup::default() },
        rig.sim.clone(),
        rig.close().await,
    );
    assert!(rig.done("read").await.reply.contains("setpoint 500 pA"));
}

#[tokio::test]
async fn the_gate_refuses_what_the_board_cannot_do_before_any_write() {
    let (board, rig) = bench(Speed::Max);
    for (step, fact) in [
        ("pulse 2 V", "cannot do it"),
        ("bias 3.5 V", "only ±3 V"),
        ("setpoint 10 pA; bias 40 uV", "no bias between zero and"),
        ("setpoint 2 pA", "regulates from"),
        ("frame angle 30 deg", "cannot turn"),
        ("frame size 900 nm", "reaches only"),
        ("withdraw; coarse x+ 5 steps", "only along Z"),
    ] {
        let run = rig.run(&format!("bias 500 mV; {step}")).await;
        assert!(run.status == Status::Refused && run.reply.contains(fact), "{}", run.reply);
    }
    assert_eq!(writes(&board), [""; 0]);
}

#[tokio::test]
async fn the_loop_is_never_closed_where_the_firmware_would_throw_the_tip_into_the_sample() {
    let (board, rig) = bench(Speed::Max);
    board.firmware().drift_nearer(15_000);
    for script in ["setpoint 50 pA", "feedback off", "withdraw; approach"] {
        let run = rig.run(script).await;
        assert!(run.status == Status::Failed && run.reply.contains("nearer than"), "{}", run.reply);
        rig.ask(Request::DismissRecovery).await;
    }
    assert!(board.firmware().gap_nm() > 50.0);
    rig.done("coarse z+ 2 steps; approach").await;
    assert_eq!(board.firmware().crashes(), 0);
}

#[tokio::test]
async fn pause_stop_and_withdraw_get_in_between_the_pieces_of_a_long_scan() {
    let (board, rig) = bench(Speed::REAL_TIME);
    let run = rig.begin("frame size 2 nm pixels 256 speed 1 nm/s; scan");
    until(|| strips(&board) > 3).await;
    rig.ask(Request::Pause).await;
    rig.seen(|event| (*event == Event::Activity(Activity::Paused)).then_some(())).await;
    let paused_at = strips(&board);
    pass(0.1).await;
    assert_eq!(strips(&board), paused_at);
    rig.ask(Request::Stop).await;
    let run = run.await.unwrap();
    assert!(run.status == Status::Stopped && run.reply.contains("feedback on"), "{}", run.reply);

    let run = rig.begin("scan");
    until(|| strips(&board) > paused_at + 3).await;
    rig.ask(Request::Withdraw).await;
    assert_eq!(run.await.unwrap().status, Status::Stopped);
    let heard = writes(&board);
    let after = heard.iter().skip_while(|command| *command != "STOP");
    assert!(after.clone().all(|command| ["STOP", "DACZ 10000"].contains(&command.as_str())));
    assert!(after.count() >= 2 && board.firmware().gap_nm() > 50.0);
}

#[tokio::test]
async fn a_withdrawal_goes_out_while_replies_are_missing() {
    let (board, rig) = bench(Speed::Max);
    rig.ask(Request::Connect).await;
    board.inject("", LineFault::Missing, u32::MAX);
    let service = rig.service.clone();
    let withdrawal = tokio::spawn(async move { service.handle(Request::Withdraw).await });
    until(|| board.firmware().gap_nm() > 50.0).await;
    board.clear_faults();
    withdrawal.await.unwrap().unwrap();
}

#[tokio::test]
async fn a_late_status_is_not_taken_for_a_later_one() {
    let board = board(Speed::Max);
    let driver = driver_of(&board).await;
    board.inject("GSTS", LineFault::Late(Seconds(1.3)), 1);
    driver.readings().await.unwrap_err();
    driver.withdraw().await.unwrap();
    for _ in 0..3 {
        assert_eq!(driver.readings().await.unwrap().feedback, spm::Feedback::Withdrawn);
    }

    // A surplus status still says that the outputs are set.
    board.inject("GSTS", LineFault::Repeated(Seconds(0.0)), 1);
    driver.readings().await.unwrap();
    pass(0.5).await;
    board.firmware().reset();
    assert!(driver.readings().await.unwrap_err().to_string().contains("has been reset"));
}

#[tokio::test]
async fn a_ramp_from_an_unknown_start_is_refused_until_a_withdrawal_has_set_the_outputs() {
    let (board, rig) = bench(Speed::Max);
    board.firmware().reset();
    rig.rule("pace bias <= 250 mV per step").await;
    let run = rig.run("bias 1 V").await;
    assert!(run.status == Status::Failed && run.reply.contains("unknown values"), "{}", run.reply);
    assert_eq!(writes(&board), [""; 0]);
    rig.ask(Request::Withdraw).await;
    rig.done("bias 1 V; approach").await;
    let biases = writes(&board).into_iter().filter(|command| command.starts_with("BIAS"));
    assert_eq!((biases.count(), board.firmware().crashes()), (5, 0));
}

#[tokio::test]
async fn a_board_that_does_not_own_up_is_live_and_needs_a_calibration() {
    let board = board(Speed::Max);
    board.firmware().owns_up = false;
    let stated = |settings| Settings { is_preamp_range_stated: true, ..settings };
    let rig = rig_at(&board, stated(Settings::default()));
    let run = rig.run(SMALL_SCAN).await;
    assert!(run.status == Status::Failed && run.reply.contains("[red_panda]"), "{}", run.reply);
    assert_eq!(writes(&board), [""; 0]);
    rig.ask(Request::Withdraw).await;
    assert!(board.firmware().gap_nm() > 50.0);
    rig.close().await;

    let documented = include_str!("../../../docs/serial.md").split("```toml").nth(1).unwrap();
    let documented = documented.split("```").next().unwrap().replace("[0.0001,", "[2.5,");
    let settings: Settings = toml::from_str(&documented).unwrap();
    let rig = rig_at(&board, stated(settings));
    let run = rig.run(&format!("approach; {SMALL_SCAN}")).await;
    assert_eq!((run.status, run.simulated), (Status::Done, false), "{}", run.reply);
    assert_eq!(heights(&rig, "run0001-001.sxm").len(), 32 * 32);
    // Nine decimals of 2.5 would overflow the firmware's 32 bits.
    rig.done("setpoint 50 pA").await;
    assert!(writes(&board).contains(&"PIDS 2.5000000 0.000100000 0".to_owned()));
}

#[tokio::test]
async fn a_port_has_one_driver_and_another_instrument_there_gets_no_write() {
    let (board, first) = bench(Speed::Max);
    first.ask(Request::Connect).await;
    let error = rig_at(&board, Settings::default()).service.handle(Request::Connect).await;
    assert!(error.unwrap_err().message.contains("another Tipwright"));
    first.done("read").await;

    let other = Served::on_pseudo_terminal(LakeShore::new(0)).unwrap();
    let rig = rig_at(&other, Settings::default());
    let error = rig.service.handle(Request::Connect).await.unwrap_err();
    assert!(error.message.contains("no Red Panda"), "{error}");
    assert!(matches!(snapshot(&rig).await.connection, api::Connection::Lost(_)));
}

#[tokio::test]
async fn nothing_is_confirmed_with_z_at_the_end_of_its_range() {
    let (_board, rig) = bench(Speed::Max);
    for (script, fact) in [
        ("withdraw; coarse z+ 50 steps; feedback on", "not tunnelling"),
        ("setpoint 50 pA", "not tunnelling"),
        (SMALL_SCAN, "an end of its range"),
        ("move to 30 nm, 0 nm", "an end of its range"),
    ] {
        let run = rig.run(script).await;
        assert!(run.status == Status::Failed && run.reply.contains(fact), "{}", run.reply);
    }
}

#[tokio::test]
async fn a_setpoint_whose_reply_is_lost_stands_as_the_higher_of_the_two() {
    let board = board(Speed::Max);
    let driver = driver_of(&board).await;
    let higher = spm::Amps(500e-12);
    for setpoint in [higher, spm::Amps(50e-12)] {
        board.inject("CCON", LineFault::Late(Seconds(1.2)), 1);
        driver.perform(spm::Action::Setpoint(setpoint), &Unwatched).await.unwrap_err();
        assert_eq!(driver.readings().await.unwrap().setpoint, higher);
    }
}
