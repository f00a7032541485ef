//! Drift, creep, the odds of the tip and the link's troubles, as docs/simulator.md states them.

use sim::{Conditions, Config, Speed, TipState};
use spm::*;

use crate::rig::*;

const HOUR_S: f64 = 3600.0;

async fn under(seed: u64, conditions: Conditions) -> Rig {
    Rig::of(Config { seed, speed: Speed::Max, conditions, ..Config::default() }).await
}

/// How far the sample drifts in the next minute.
async fn nm_per_minute(rig: &Rig) -> f64 {
    let before = rig.sim.truth().drift;
    sleep(60.0).await;
    rig.sim.truth().drift.distance_to(before) / nm(1.0)
}

#[tokio::test(start_paused = true)]
async fn the_coarse_motor_sets_off_a_drift_that_dies_away() {
    let rig = Rig::fast().await;
    assert!((60.0 * nm_per_minute(&rig).await - 0.1).abs() < 1e-3);
    rig.run(&[Action::Withdraw, coarse(Direction::ZPlus, 3), Action::Approach]).await;
    assert!((0.09..0.1).contains(&nm_per_minute(&rig).await));
    sleep(HOUR_S).await;
    assert!(nm_per_minute(&rig).await < 0.002);
}

#[tokio::test(start_paused = true)]
async fn features_move_with_the_drift_and_z_follows() {
    let drift = MetersPerSecond(4e-9 / HOUR_S);
    let rig =
        under(0, Conditions { drift, heading: Some(Degrees(90.0)), ..Conditions::STILL }).await;
    rig.run(&[Action::Frame(ScanSettings { speed: MetersPerSecond(3e-7), ..square(64.0, 64) })])
        .await;
    let before = rig.scan().await.planes.swap_remove(0).values;
    sleep(HOUR_S).await;
    let after = rig.scan().await.planes.swap_remove(0).values;
    // Four nanometres up is four rows towards the top.
    let mut rises: Vec<_> =
        after.iter().zip(&before[4 * 64..]).map(|(a, b)| (a - b) * 1e9).collect();
    rises.sort_by(f32::total_cmp);
    let (low, high) = (rises[rises.len() / 50], rises[rises.len() * 49 / 50]);
    assert!(high - low < 0.02 && (low.abs() - 0.4).abs() < 0.02, "{low} nm to {high} nm");
}

#[tokio::test(start_paused = true)]
async fn the_scanner_creeps_on_by_the_same_share_in_each_decade() {
    let rig = under(0, Conditions { creep: 0.01, ..Conditions::STILL }).await;
    rig.run(&[Action::Move(point(100.0, 0.0))]).await;
    sleep(10.0).await;
    for time_s in [90.0, 900.0] {
        let before = rig.sim.truth().on_sample.x;
        sleep(time_s).await;
        let crept = rig.sim.truth().on_sample.x - before;
        assert!((crept - nm(1.0)).abs() < nm(0.1), "{crept}");
    }
    assert!(rig.readings().await.tip.x.about(nm(100.0)), "the controller knows nothing of it");
}

#[tokio::test(start_paused = true)]
async fn a_night_changes_the_tip_and_upsets_the_link_about_twice_each() {
    let (mut changes, mut faults) = (0, 0);
    for seed in 0..40 {
        let rig = under(seed, Conditions::NIGHT).await;
        for _ in 0..72 {
            sleep(600.0).await;
            assert!(!rig.sim.truth().crashed);
        }
        changes += rig.sim.truth().tip_changes;
        faults += rig.sim.truth().link_faults;
    }
    assert!((55..105).contains(&changes) && (55..105).contains(&faults), "{changes}, {faults}");
}

#[tokio::test(start_paused = true)]
async fn trouble_on_the_link_reaches_the_driver_and_passes() {
    let rig = under(0, Conditions { link_life: Some(Seconds(60.0)), ..Conditions::STILL }).await;
    let mut answered = Vec::new();
    for _ in 0..600 {
        sleep(1.0).await;
        answered.push(rig.stm.readings().await.is_ok());
    }
    assert!(answered.windows(2).filter(|pair| *pair == [false, true]).count() >= 2);
}

#[tokio::test(start_paused = true)]
async fn repair_is_a_gamble_with_the_stated_odds() {
    for (options, action, odds) in [
        ("blunt", poke(1.0), 0.5),
        ("sharp", pulse(6.0), 0.4),
        ("double", pulse(3.5), 0.2),
        ("si111,unstable", poke(1.0), 0.25),
        ("crashed", poke(1.0), 0.0),
        ("crashed", poke(1.5), 0.5),
    ] {
        let mut sharp = 0;
        for seed in 0..200 {
            let rig = Rig::with(&format!("{options},seed={seed}")).await;
            rig.run(&[action]).await;
            sharp += u32::from(rig.sim.truth().tip == TipState::Sharp);
        }
        let share = f64::from(sharp) / 200.0;
        assert!((share - odds).abs() <= 0.25 * odds, "{options}, {action}: {share}");
    }
}
