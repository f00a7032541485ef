//! The measurements of `data`, against what the simulator knows to be true.

use std::sync::Arc;

use data::{Measurements, Selection, Symmetry, Verdict};
use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use scenarios::Rig;
use sim::{Config, Simulator, Speed, TipState, Unwatched};
use spm::*;

struct Bench {
    sim: Simulator,
    stm: Nanonis,
}

impl Bench {
    /// `options` are those of `--instrument sim:OPTIONS`.
    async fn new(options: &str, seed: u64) -> Self {
        let config = Config { seed, speed: Speed::Max, ..Config::default() };
        let clock = Arc::new(TokioClock::new());
        let sim = Simulator::new(config.with_options(options).unwrap(), clock.clone());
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
async fn steps_are_one_layer_high() {
    for (surface, layer_pm, side_nm, pixels) in [
        ("au111", 235.5, 70.0, 256),
        ("au111", 235.5, 150.0, 128),
        ("cu111", 208.0, 70.0, 192),
        ("si111", 314.0, 60.0, 256),
    ] {
        for seed in 0..4 {
            let found = Bench::new(surface, seed).await.scan(0.0, side_nm, pixels).await;
            let steps = &found.topography.as_ref().unwrap().step_heights;
            let is_one_layer = |step: &Meters| (step.0 * 1e12 - layer_pm).abs() < 8.0;
            assert!(
                !steps.is_empty() && steps.iter().all(is_one_layer),
                "{surface} {seed}: {found}"
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn each_lattice_has_its_constant() {
    for (surface, period_pm, side_nm, bias_v, setpoint_a) in [
        ("au111", 288.0, 4.0, 0.01, 5e-9),
        ("cu111", 255.0, 4.0, 0.01, 5e-9),
        ("si111", 2688.0, 20.0, 1.5, 1e-10),
    ] {
        for seed in 0..4 {
            let bench = Bench::new(surface, seed).await;
            bench.run(&[Action::Bias(Volts(bias_v)), Action::Setpoint(Amps(setpoint_a))]).await;
            let found = bench.scan(0.0, side_nm, 128).await;
            let is_right = |lattice: data::Lattice| {
                lattice.symmetry == Symmetry::Hexagonal
                    && (lattice.period.0 * 1e12 / period_pm - 1.0).abs() < 0.007
            };
            assert!(found.lattice.is_some_and(is_right), "{surface} {seed}: {found}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_surface_state_is_the_only_onset() {
    let onset = async |surface, from_v, to_v, points| {
        let sweep = Action::Spectrum(Sweep::new(Volts(from_v), Volts(to_v), points));
        Bench::new(surface, points.into()).await.measure(sweep).await.conductance.unwrap().onset
    };
    for (surface, onset_v) in [("au111", -0.48), ("cu111", -0.44)] {
        for (from_v, to_v, points) in [(-1.0, 1.0, 256), (0.5, -0.8, 64), (-2.0, 2.0, 1024)] {
            let found = onset(surface, from_v, to_v, points).await.expect("an onset");
            let is_right = (found.bias.0 - onset_v).abs() < 0.02 && found.above_s > found.below_s;
            assert!(is_right, "{surface}: {found:?}");
        }
    }
    assert_eq!(onset("au111", 0.0, 1.5, 256).await, None);
}

/// The file that the script's last measurement was saved in.
async fn saved(rig: &Rig, script: &str) -> data::DataFile {
    let run = rig.run(script).await;
    assert_eq!(run.status, api::Status::Done, "{}", run.reply);
    let files = std::fs::read_dir(rig.folder.path().join("scans")).unwrap();
    let last = files.map(|file| file.unwrap().path()).max().unwrap();
    data::read(&std::fs::read(last).unwrap()).unwrap()
}

#[tokio::test(start_paused = true)]
async fn a_z_spectrum_gives_the_barrier() {
    let file = saved(&Rig::new(), "bias 200 mV; zspectrum 0 pm to 300 pm").await;
    let found = file.measure(&Selection::default()).unwrap();
    assert!((found.barrier_ev.unwrap() - 4.8).abs() < 0.15, "{found}");
}

#[tokio::test(start_paused = true)]
async fn at_any_angle_a_feature_its_spectrum_and_a_keep_out_zone_agree() {
    for angle_deg in [0, 30, 90] {
        let rig = Rig::new();
        let image = saved(&rig, &format!("frame angle {angle_deg} deg pixels 64; scan")).await;
        let heights = &image.channel("Z").unwrap().values;
        let top = (0..heights.len()).max_by(|a, b| heights[*a].total_cmp(&heights[*b])).unwrap();
        let feature = image.point_at(top % 64, top / 64).unwrap();
        let spectrum = saved(&rig, &format!("move to {feature}; spectrum 0 V to 1 V")).await;
        assert!(spectrum.header.position.unwrap().distance_to(feature) < Meters(1e-12));
        let stm = Nanonis::connect(Arc::new(rig.sim.clone()), Arc::new(TokioClock::new()));
        let z = stm.await.unwrap().readings().await.unwrap().z;
        assert!((z - Meters(heights[top].into())).abs() < Meters(15e-12), "{angle_deg} deg");
        rig.rule(&format!("forbid pulse within 1 nm of {feature}")).await;
        assert_eq!(rig.run("pulse 1 V").await.status, api::Status::Refused);
    }
}

#[tokio::test(start_paused = true)]
async fn a_tip_that_changes_within_a_frame_gets_no_verdict() {
    let bench = Bench::new("cu111,1", 1).await;
    let change = async {
        tokio::time::sleep(std::time::Duration::from_secs(90)).await;
        bench.sim.change_tip(TipState::Double);
    };
    let tip = tokio::join!(bench.scan(0.0, 40.0, 128), change).0.topography.unwrap().tip;
    assert_eq!(tip.verdict, Verdict::Unsure);
    assert!(tip.evidence[1].contains("may have changed"), "{tip:?}");
}

/// `TIP_SEEDS=FROM..TO` sets which tips are tried, and `--nocapture` shows the table.
#[tokio::test(start_paused = true)]
async fn a_verdict_on_the_tip_is_right_or_unsure() {
    let seeds = std::env::var("TIP_SEEDS").unwrap_or("0..3".into());
    let (from, to) = seeds.split_once("..").unwrap();
    let seeds = from.parse::<u64>().unwrap()..to.parse().unwrap();
    let kinds = [Verdict::Sharp, Verdict::Blunt, Verdict::Double, Verdict::Unstable];
    let (mut frames, mut wrong, mut is_ever_named) = (0, 0, true);
    for surface in ["au111", "cu111", "si111"] {
        for truth in kinds {
            let mut verdicts = Vec::new();
            for seed in seeds.clone() {
                let tip = judged(surface, truth, seed).await;
                if tip.verdict != truth {
                    println!("  {surface}, {truth}, seed {seed}: {tip:?}");
                }
                verdicts.push(tip.verdict);
            }
            let count = |verdict| verdicts.iter().filter(|given| **given == verdict).count();
            let (right, unsure) = (count(truth), count(Verdict::Unsure));
            println!("{surface} {truth}: {:?} of {kinds:?}, {unsure} unsure", kinds.map(count));
            (frames, wrong) = (frames + verdicts.len(), wrong + verdicts.len() - right - unsure);
            is_ever_named &= right > 0;
        }
    }
    assert!(is_ever_named && wrong <= frames / 100, "{wrong} of {frames} are wrong");
}

/// Seeds take turns at the size of the frame, at a night's drift, and at what lies in view: the
/// start, any other place, contaminated or not, and the debris of a pulse.
async fn judged(surface: &str, tip: Verdict, seed: u64) -> data::Tip {
    let bench =
        Bench::new(&format!("{surface},{}", ["settled", "night"][seed as usize / 6 % 2]), seed)
            .await;
    if seed % 3 == 2 {
        bench.run(&[Action::Pulse { bias: Volts(5.0), width: Seconds(0.05) }]).await;
    }
    let (side_nm, pixels) = [(50.0, 256), (40.0, 128)][seed as usize % 2];
    loop {
        bench.sim.set_tip(tip.to_string().parse().unwrap());
        let changes = bench.sim.truth().tip_changes;
        let found = bench.scan(if seed % 3 == 1 { 200.0 } else { 0.0 }, side_nm, pixels).await;
        if bench.sim.truth().tip_changes == changes {
            return found.topography.unwrap().tip;
        }
    }
}
