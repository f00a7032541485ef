//! A simulator with a driver connected to it, and shorthands for actions.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use drivers::TokioClock;
use drivers::nanonis::Nanonis;
use parking_lot::Mutex;
use sim::{Config, Simulator, Speed};
use spm::*;

#[derive(Default)]
pub struct Watcher {
    cancelled: AtomicBool,
    pub rows: Mutex<Vec<Rows>>,
}

impl Watcher {
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::SeqCst);
    }
}

impl Observer for Watcher {
    fn cancelled(&self) -> bool {
        self.cancelled.load(Ordering::SeqCst)
    }

    fn rows(&self, rows: Rows) {
        self.rows.lock().push(rows);
    }
}

pub struct Rig {
    pub sim: Simulator,
    pub stm: Nanonis,
    pub watcher: Watcher,
}

pub type Performed = Result<Option<Measurement>, InstrumentError>;

pub fn simulator(seed: u64, speed: Speed) -> Simulator {
    simulator_of(Config { seed, speed, ..Config::default() })
}

fn simulator_of(config: Config) -> Simulator {
    let sim = Simulator::new(config, Arc::new(TokioClock::new()));
    sim.log_writes();
    sim
}

pub async fn connect(sim: &Simulator) -> Result<Nanonis, InstrumentError> {
    Nanonis::connect(Arc::new(sim.clone()), Arc::new(TokioClock::new())).await
}

impl Rig {
    pub async fn new(seed: u64, speed: Speed) -> Self {
        Self::of(Config { seed, speed, ..Config::default() }).await
    }

    /// At top speed unless the options, such as `cu111,night`, say otherwise.
    pub async fn with(options: &str) -> Self {
        Self::of(Config { speed: Speed::Max, ..Config::default() }.with_options(options).unwrap())
            .await
    }

    pub async fn of(config: Config) -> Self {
        let sim = simulator_of(config);
        Self { stm: connect(&sim).await.unwrap(), sim, watcher: Watcher::default() }
    }

    pub async fn fast() -> Self {
        Self::new(0, Speed::Max).await
    }

    pub async fn real_time() -> Self {
        Self::new(0, Speed::REAL_TIME).await
    }

    pub async fn attempt(&self, action: Action) -> Performed {
        self.stm.perform(action, &self.watcher).await
    }

    pub async fn run(&self, actions: &[Action]) {
        for action in actions {
            self.attempt(*action).await.unwrap_or_else(|error| panic!("{action}: {error}"));
        }
    }

    pub async fn scan(&self) -> Image {
        match self.attempt(Action::Scan).await {
            Ok(Some(Measurement::Image(image))) => image,
            other => panic!("no image: {other:?}"),
        }
    }

    pub async fn spectrum(&self, from_v: f64, to_v: f64, points: u32) -> Spectrum {
        match self.attempt(sweep(from_v, to_v, points)).await {
            Ok(Some(Measurement::Spectrum(spectrum))) => spectrum,
            other => panic!("no spectrum: {other:?}"),
        }
    }

    pub async fn readings(&self) -> Readings {
        self.stm.readings().await.unwrap()
    }

    /// The names of the writes since the last call.
    pub fn written(&self) -> Vec<&'static str> {
        let names = self.sim.writes().iter().map(|write| write.name).collect();
        self.sim.log_writes();
        names
    }
}

pub async fn sleep(seconds: f64) {
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
}

pub fn nm(length: f64) -> Meters {
    Meters(length * 1e-9)
}

pub fn point(x_nm: f64, y_nm: f64) -> Point {
    Point { x: nm(x_nm), y: nm(y_nm) }
}

pub fn square(side_nm: f64, pixels: u32) -> ScanSettings {
    let (width, height) = (nm(side_nm), nm(side_nm));
    let frame = Frame { center: Point::default(), width, height, angle: Degrees(0.0) };
    ScanSettings { frame, pixels, lines: pixels, speed: MetersPerSecond(100e-9) }
}

pub fn bias(volts: f64) -> Action {
    Action::Bias(Volts(volts))
}

pub fn setpoint(amps: f64) -> Action {
    Action::Setpoint(Amps(amps))
}

pub fn sweep(from_v: f64, to_v: f64, points: u32) -> Action {
    Action::Spectrum(Sweep::new(Volts(from_v), Volts(to_v), points))
}

pub fn pulse(volts: f64) -> Action {
    Action::Pulse { bias: Volts(volts), width: Seconds(0.05) }
}

pub fn poke(depth_nm: f64) -> Action {
    Action::Poke { depth: nm(depth_nm) }
}

pub fn coarse(direction: Direction, steps: u16) -> Action {
    Action::Coarse { direction, steps }
}

pub fn measured_pixels(image: &Image) -> usize {
    image.planes[0].values.iter().filter(|z| z.is_finite()).count()
}
