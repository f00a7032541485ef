//! The measurements of `data`, against what the simulator knows to be true.
#![cfg(test)]

use std::sync::Arc;

use data::{Measurements, Selection, Symmetry, Verdict};
use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use sim::{Config, Simulator, Speed, TipState};
use spm::*;

struct Bench {
    sim: Simulator,
    stm: Nanonis,
}

struct Unwatched;

impl Observer for Unwatched {
    fn cancelled(&self) -> bool {
        false
    }

    fn rows(&self, _: Rows) {}
}

impl Bench {
    async fn new(seed: u64) -> Self {
        let clock = Arc::new(TokioClock::new());
        let sim =
            Simulator::new(Config { seed, speed: Speed::Max, ..Config::default() }, clock.clone());
        Self { stm: Nanonis::connect(Arc::new(sim.clone()), clock).await.unwrap(), sim }
    }

    async fn run(&self, actions: &[Action]) {
        for action in actions {
            self.stm.perform(*action, &Unwatched).await.unwrap();
        }
    }

    /// By way of the file, as an operator gets them.
    async fn measure(&self, action: Action) -> Measurements {
        let bytes = match self.stm.perform(action, &Unwatched).await.unwrap().unwrap() {
            Measurement::Image(image) => data::sxm::write(&image, ""),
            Measurement::Spectrum(spectrum) => data::dat::write(&spectrum, ""),
        };
        data::read(&bytes).unwrap().measure(&Selection::default()).unwrap()
    }

    async fn scan(&self, x_nm: f64, side_nm: f64, pixels: u32) -> Measurements {
        let (side, center) =
            (Meters(side_nm * 1e-9), Point { x: Meters(x_nm * 1e-9), y: Meters(0.0) });
        let frame = Frame { center, width: side, height: side, angle: Degrees(0.0) };
        let speed = MetersPerSecond(2.0 * side.0);
        self.run(&[Action::Frame(ScanSettings { frame, pixels, lines: pixels, speed })]).await;
        self.measure(Action::Scan).await
    }
}

#[tokio::test(start_paused = true)]
async fn steps_are_one_gold_layer_high() {
    for seed in 0..6 {
        for (side_nm, pixels) in [(70.0, 256), (150.0, 128)] {
            let found = Bench::new(seed).await.scan(0.0, side_nm, pixels).await;
            let steps = &found.topography.as_ref().unwrap().step_heights;
            let is_one_layer = |step: &Meters| (step.0 - 235.5e-12).abs() < 8e-12;
            assert!(!steps.is_empty() && steps.iter().all(is_one_layer), "seed {seed}: {found}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn atoms_are_288_pm_apart() {
    for seed in 0..6 {
        let bench = Bench::new(seed).await;
        bench.run(&[Action::Bias(Volts(0.01)), Action::Setpoint(Amps(5e-9))]).await;
        let found = bench.scan(0.0, 4.0, 96).await;
        let lattice = found.lattice.unwrap();
        assert_eq!(lattice.symmetry, Symmetry::Hexagonal);
        assert!((lattice.period.0 - 288e-12).abs() < 2e-12, "seed {seed}: {found}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_surface_state_is_the_only_onset() {
    let onset = async |from_v, to_v, points| {
        let sweep = Action::Spectrum(Sweep::new(Volts(from_v), Volts(to_v), points));
        Bench::new(points.into()).await.measure(sweep).await.conductance.unwrap().onset
    };
    for (from_v, to_v, points) in [(-1.0, 1.0, 256), (0.5, -0.8, 64), (-2.0, 2.0, 1024)] {
        let found = onset(from_v, to_v, points).await.expect("an onset");
        assert!((found.bias.0 + 0.48).abs() < 0.02 && found.above_s > found.below_s, "{found:?}");
    }
    assert_eq!(onset(0.0, 1.5, 256).await, None);
}

/// `TIP_SEEDS` sets how many tips are tried, and `--nocapture` shows how many were named.
#[tokio::test(start_paused = true)]
async fn a_verdict_on_the_tip_is_right_or_unsure() {
    let seeds = std::env::var("TIP_SEEDS").map_or(20, |seeds| seeds.parse().unwrap());
    let mut verdicts = Vec::new();
    for seed in 0..seeds {
        let bench = Bench::new(seed).await;
        let crash = [Action::Bias(Volts(0.0)), Action::Bias(Volts(1.0))];
        let pulse = [Action::Pulse { bias: Volts(6.0), width: Seconds(0.05) }];
        bench.run(if seed % 5 == 0 { &crash } else { &pulse }).await;
        // Over the debris, and on clean ground.
        for x_nm in [0.0, 100.0] {
            let tip = bench.scan(x_nm, 50.0, 256).await.topography.unwrap().tip;
            let truth = bench.sim.truth().tip;
            let is_right = match tip.verdict {
                Verdict::Unsure => true,
                Verdict::Sharp => truth == TipState::Sharp,
                Verdict::Blunt => matches!(truth, TipState::Blunt | TipState::Crashed),
                Verdict::Double => matches!(truth, TipState::Double | TipState::Crashed),
                Verdict::Unstable => matches!(truth, TipState::Unstable | TipState::Crashed),
            };
            assert!(is_right, "seed {seed} at {x_nm} nm: {truth:?} taken for {tip:?}");
            verdicts.push((truth, tip.verdict));
        }
    }
    for (truth, verdict) in [
        (TipState::Sharp, Verdict::Sharp),
        (TipState::Blunt, Verdict::Blunt),
        (TipState::Double, Verdict::Double),
        (TipState::Crashed, Verdict::Unstable),
    ] {
        let frames = verdicts.iter().filter(|(state, _)| *state == truth).count();
        let named = verdicts.iter().filter(|pair| **pair == (truth, verdict)).count();
        println!("{truth:?}: {verdict} in {named} of {frames} frames");
        assert!(named > 0, "a {truth:?} tip is never recognised");
    }
}
