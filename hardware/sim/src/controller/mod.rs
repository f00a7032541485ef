//! The simulated controller: its stored settings, and the passing of time.

mod reads;
mod signals;
mod writes;

use drivers::nanonis::SIMULATOR_NAME;
use drivers::nanonis::protocol::{ScanBuffer, ShaperProps};
use spm::{
    Amps, Degrees, Feedback, Frame, Meters, MetersPerSecond, Point, ScanSettings, Settings,
    Timestamp, Volts,
};

use crate::Config;
use crate::activity::{Activity, Bench, FrameStore, Kind, Progress, Raster, Running, SweepPlan};
use crate::physics::{Junction, Z_LIMIT_NM};

/// The least time that a write takes, in which the loop feels it even if the clock stands still.
const WRITE_S: f64 = 2e-3;
/// The most that a higher speed stretches that to: long enough for the loop to settle.
const SETTLING_S: f64 = 0.1;

/// The text of an error reply.
pub type Refusal = String;

pub struct Controller {
    pub bench: Bench,
    pub panel: Panel,
    running: Option<Running>,
    /// Counts the activities that have ended, so that a request can wait for its own.
    pub ended: u64,
    /// The time until a loop that was told to open does.
    opens_in_s: Option<f64>,
    speed_factor: f64,
    now: Timestamp,
}

/// The settings that the controller stores.
pub struct Panel {
    pub product: String,
    pub regulates_current: bool,
    pub switch_off_delay_s: f64,
    pub frame: Frame,
    pub buffer: ScanBuffer,
    pub scan_speed: MetersPerSecond,
    pub keeps_line_time: bool,
    pub continuous: bool,
    pub series: Vec<u8>,
    pub comment: Vec<u8>,
    pub sweep_open: bool,
    pub sweep_channels: Vec<u32>,
    pub sweep: SweepPlan,
    pub approach_open: bool,
    pub shaper: ShaperProps<bool>,
}

impl Default for Panel {
    fn default() -> Self {
        let side = Meters(50e-9);
        let channels = vec![signals::CURRENT, signals::Z];
        Self {
            product: SIMULATOR_NAME.to_owned(),
            regulates_current: true,
            switch_off_delay_s: 0.0,
            frame: Frame {
                center: Point::default(),
                width: side,
                height: side,
                angle: Degrees(0.0),
            },
            buffer: ScanBuffer { channels, pixels: 256, lines: 256 },
            scan_speed: MetersPerSecond(100e-9),
            keeps_line_time: false,
            continuous: false,
            series: b"simulated".to_vec(),
            comment: Vec::new(),
            sweep_open: false,
            sweep_channels: vec![signals::CURRENT],
            sweep: SweepPlan {
                start_v: -2.0,
                end_v: 2.0,
                points: 256,
                z_offset_nm: 0.0,
                hold_z: true,
                reset_bias: true,
            },
            approach_open: false,
            // As somebody might have left it: a client that does not overwrite this pulses the tip.
            shaper: ShaperProps {
                change_bias: true,
                bias_v: 3.0,
                lift_bias_v: 3.0,
                tip_lift_m: -1e-9,
                lift_height_m: 1e-9,
                restore_feedback: true,
                ..ShaperProps::default()
            },
        }
    }
}

impl Panel {
    pub fn scan(&self) -> ScanSettings {
        let ScanBuffer { pixels, lines, .. } = self.buffer;
        ScanSettings { frame: self.frame, pixels, lines, speed: self.scan_speed }
    }
}

impl Controller {
    pub fn new(config: Config, now: Timestamp) -> Self {
        let panel = Panel::default();
        let frame = FrameStore::blank(panel.buffer.pixels, panel.buffer.lines);
        Self {
            bench: Bench { junction: Junction::new(config), frame, spectrum: Vec::new() },
            panel,
            running: None,
            ended: 0,
            opens_in_s: None,
            speed_factor: config.speed.factor(),
            now,
        }
    }

    /// Brings the simulation towards `now`, by at most `most_steps` of the activity in progress.
    pub fn advance(&mut self, now: Timestamp, most_steps: u32) -> Progress {
        let elapsed_s = now.duration_since(self.now).as_secs_f64().max(0.0);
        self.now = self.now.max(now);
        self.opens_in_s = self.opens_in_s.map(|left_s| left_s - elapsed_s);
        if self.opens_in_s.take_if(|left_s| *left_s <= 0.0).is_some() {
            self.bench.junction.feedback_on = false;
        }
        let Some(running) = self.running.as_mut().filter(|running| !running.paused) else {
            self.bench.junction.wait(elapsed_s);
            return if self.running.is_some() { Progress::Waiting } else { Progress::Finished };
        };
        let endless = self.speed_factor.is_infinite();
        let time_s = if endless { f64::INFINITY } else { elapsed_s * self.speed_factor };
        let progress = running.work(&mut self.bench, time_s, most_steps);
        if progress == Progress::Finished {
            let again = self.panel.continuous && self.is(Kind::Scan);
            self.finish();
            if again {
                self.begin(Raster::new(self.panel.scan(), self.bench.frame.upward));
                return Progress::Behind;
            }
        }
        progress
    }

    pub fn activity(&self) -> Option<Kind> {
        self.running.as_ref().map(|running| running.activity.kind())
    }

    fn is(&self, kind: Kind) -> bool {
        self.activity() == Some(kind)
    }

    fn paused(&self) -> bool {
        self.running.as_ref().is_some_and(|running| running.paused)
    }

    pub fn settings(&self) -> Settings {
        let junction = &self.bench.junction;
        let feedback = match (junction.regulating(), junction.z_nm() < Z_LIMIT_NM) {
            (true, _) => Feedback::On,
            (false, true) => Feedback::Off,
            (false, false) => Feedback::Withdrawn,
        };
        let (bias, setpoint) = (Volts(junction.bias_v()), Amps(junction.setpoint_a()));
        Settings { bias, setpoint, feedback, scan: self.panel.scan(), tuning: Default::default() }
    }

    pub fn tip(&self) -> Point {
        let junction = &self.bench.junction;
        self.running.as_ref().map_or(junction.place(), |running| running.place(junction)).into()
    }

    fn start(&mut self, activity: impl Activity + 'static) -> Result<(), Refusal> {
        if let Some(kind) = self.activity() {
            return Err(format!("busy: {kind:?} is in progress"));
        }
        self.begin(activity);
        Ok(())
    }

    fn begin(&mut self, mut activity: impl Activity + 'static) {
        activity.begin(&mut self.bench);
        self.running = Some(Running::new(Box::new(activity)));
    }

    fn stop(&mut self, kind: Kind) {
        if self.is(kind) {
            self.finish();
        }
    }

    fn finish(&mut self) {
        if let Some(mut running) = self.running.take() {
            running.activity.end(&mut self.bench.junction);
            self.ended += 1;
            self.let_loop_act();
        }
    }

    fn let_loop_act(&mut self) {
        self.bench.junction.wait((WRITE_S * self.speed_factor).clamp(WRITE_S, SETTLING_S));
    }
}
