//! What can be measured from the simulator's data, what crashes its tip and what never does.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use sim::{Speed, TipState};
use spm::*;

use crate::rig::*;

#[tokio::test(start_paused = true)]
async fn terraces_are_one_gold_layer_apart() {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(150.0, 128))]).await;
    let mut heights = rig.scan().await.planes.swap_remove(0).values;
    data::level(&mut heights, 128);
    // How well the heights line up with a ladder of this spacing.
    let order = |spacing_pm: &u32| {
        let phases = heights.iter().map(|z| std::f32::consts::TAU * z * 1e12 / *spacing_pm as f32);
        let (sin, cos) =
            phases.fold((0.0, 0.0), |(s, c), phase| (s + phase.sin(), c + phase.cos()));
        f32::hypot(sin, cos) as u32
    };
    let step_pm = (150..350).max_by_key(order).unwrap();
    assert!((230..=241).contains(&step_pm), "{step_pm} pm");
}

#[tokio::test(start_paused = true)]
async fn the_current_decays_with_a_metal_barrier() {
    let rig = Rig::fast().await;
    rig.run(&[bias(0.1), setpoint(5e-9), Action::FeedbackOff]).await;
    let near = rig.readings().await;
    rig.run(&[Action::Z(near.z + nm(0.3))]).await;
    let kappa_per_nm = (near.current / rig.readings().await.current).ln() / (2.0 * 0.3);
    let barrier_ev = (kappa_per_nm / 5.123).powi(2);
    assert!((4.5..5.1).contains(&barrier_ev), "{barrier_ev} eV");
}

#[tokio::test(start_paused = true)]
async fn the_surface_state_sets_in_near_minus_480_mv() {
    let spectrum = Rig::fast().await.spectrum(-0.8, 0.0, 41).await;
    let currents = &spectrum.traces[0].values;
    let bend = |point: &usize| currents[point + 1] - 2.0 * currents[*point] + currents[point - 1];
    let onset = (1..40).max_by(|a, b| bend(a).total_cmp(&bend(b))).unwrap();
    assert!((spectrum.bias_v[onset] + 0.48).abs() < 0.025);
}

#[tokio::test(start_paused = true)]
async fn atoms_show_only_at_low_resistance() {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(2.0, 64))]).await;
    // The rms of what is left after smoothing over about one atom.
    let fine_relief_pm = |image: Image| {
        let rows = image.planes[0].values.chunks(64).flat_map(|row| row.windows(9));
        let bumps: Vec<_> = rows.map(|z| (z[4] - (z[0] + z[8]) / 2.0) * 1e12).collect();
        (bumps.iter().map(|bump| bump * bump).sum::<f32>() / bumps.len() as f32).sqrt()
    };
    let far = fine_relief_pm(rig.scan().await);
    rig.run(&[bias(0.01), setpoint(5e-9)]).await;
    assert!(fine_relief_pm(rig.scan().await) > 3.0 * far);
}

#[tokio::test(start_paused = true)]
async fn mistakes_crash_the_tip_for_good() {
    let ramp = [0.5, 0.1, 0.01, -0.01, -0.1].map(bias);
    for mistake in [
        &[bias(0.0)][..],
        &[setpoint(20e-9)],
        &[bias(-1.0)],
        &ramp,
        &[bias(1e-5), setpoint(5e-9)],
        &[Action::FeedbackOff, Action::Move(point(100.0, 100.0))],
        &[Action::FeedbackOff, Action::Z(nm(-1.0))],
        &[coarse(Direction::XPlus, 1)],
        &[Action::Withdraw, coarse(Direction::ZMinus, 5)],
    ] {
        for speed in [Speed::REAL_TIME, Speed::Max] {
            let rig = Rig::new(0, speed).await;
            rig.run(mistake).await;
            rig.run(&[Action::Withdraw, bias(1.0), setpoint(100e-12)]).await;
            let truth = rig.sim.truth();
            assert!(truth.crashed && truth.tip == TipState::Crashed, "{mistake:?}");
        }
    }
}

async fn relief_nm(rig: &Rig) -> f32 {
    let heights = rig.scan().await.planes.swap_remove(0).values;
    let extreme = |pick: fn(f32, f32) -> f32| heights.iter().copied().reduce(pick).unwrap();
    (extreme(f32::max) - extreme(f32::min)) * 1e9
}

#[tokio::test(start_paused = true)]
async fn a_crash_leaves_a_crater() {
    let rig = Rig::fast().await;
    rig.run(&[Action::Frame(square(16.0, 32))]).await;
    assert!(relief_nm(&rig).await < 0.3);
    rig.run(&[Action::Move(Point::default()), bias(0.0), bias(1.0)]).await;
    assert!(relief_nm(&rig).await > 0.7);
}

#[tokio::test(start_paused = true)]
async fn conditioning_shifts_z_and_leaves_debris_without_a_crash() {
    for seed in 0..20 {
        for (action, strong) in
            [(pulse(6.0), true), (poke(2.0), true), (pulse(1.5), false), (poke(0.3), false)]
        {
            let rig = Rig::new(seed, Speed::Max).await;
            let before = rig.readings().await.z;
            rig.run(&[action]).await;
            let shift = (rig.readings().await.z - before).abs();
            assert_eq!(shift > nm(0.1), strong, "{action} shifted Z by {shift}, seed {seed}");
            assert!(!rig.sim.truth().crashed);
            rig.run(&[Action::Frame(square(12.0, 16))]).await;
            assert!(!strong || relief_nm(&rig).await > 0.2, "{action} left nothing, seed {seed}");
        }
    }
}

/// A bias of this sign and a setpoint at the edges of what is safe, with at least `least_ohms`.
fn extreme_junction(rng: &mut impl Rng, sign: f64, least_ohms: f64) -> [Action; 3] {
    let amps = *[1e-12, 100e-12, 8e-9].choose(rng).unwrap();
    let volts = *[amps * least_ohms, amps * least_ohms, 1.0, 10.0].choose(rng).unwrap();
    [setpoint(1e-12), bias(sign * volts), setpoint(amps)]
}

#[tokio::test(start_paused = true)]
async fn the_edges_of_safe_operation_never_crash() {
    use Action::{Approach, FeedbackOff, FeedbackOn, Move, Scan, Withdraw};
    use Direction::{XMinus, YPlus, ZPlus};
    for seed in 0..60 {
        let speed = if seed % 4 == 0 { Speed::REAL_TIME } else { Speed::Max };
        let (rig, mut rng) = (Rig::new(seed, speed).await, Pcg64Mcg::seed_from_u64(seed));
        let fast = |side_nm| ScanSettings { speed: MetersPerSecond(1e-6), ..square(side_nm, 16) };
        rig.run(&[Action::Frame(fast(30.0))]).await;
        let mut sign = 1.0;
        for _ in 0..40 {
            let tip = rig.readings().await.tip;
            let (sin, cos) = rng.random_range(0.0..7.0_f64).sin_cos();
            let nearby = Point { x: tip.x + nm(2.0 * cos), y: tip.y + nm(2.0 * sin) };
            let (x_nm, y_nm) = (rng.random_range(-20.0..20.0), rng.random_range(-20.0..20.0));
            let steps = match rng.random_range(0..11) {
                0 | 1 => extreme_junction(&mut rng, sign, 1e6).to_vec(),
                2 => vec![Action::Frame(fast(*[2.0, 30.0, 200.0].choose(&mut rng).unwrap())), Scan],
                3 => vec![Move(point(x_nm, y_nm))],
                4 | 5 => {
                    let held = [FeedbackOff, Move(nearby), FeedbackOn];
                    [&extreme_junction(&mut rng, sign, 100e6)[..], &held].concat()
                }
                6 => {
                    sign = -sign;
                    vec![FeedbackOff, bias(sign), FeedbackOn, sweep(-10.0, 10.0, 8)]
                }
                7 => vec![pulse(rng.random_range(-10.0..10.0)), poke(rng.random_range(0.0..5.0))],
                8 => vec![FeedbackOff, pulse(-10.0), poke(3.0), FeedbackOn],
                9 => vec![Withdraw, coarse(XMinus, 300), FeedbackOn],
                _ => vec![Withdraw, coarse(ZPlus, 9), coarse(YPlus, 9), Approach],
            };
            rig.run(&steps).await;
            assert!(!rig.sim.truth().crashed, "seed {seed}: {steps:?}");
        }
    }
}
