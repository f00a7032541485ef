//! The simulated controller: its stored settings, and the passing of time.

mod reads;
mod signals;
mod spectroscopy;
mod writes;

use drivers::SIMULATOR_NAME;
use drivers::nanonis::protocol::{MoveSpeed, SafeTipProps, ScanBuffer, ShaperProps, SweepSetpoint};
use spm::{
    Amps, Degrees, Feedback, Frame, Gains, Hertz, LockIn, Meters, MetersPerSecond, Point,
    ScanSettings, Settings, Timestamp, Tuning, Volts,
};

use crate::Config;
use crate::activity::{Activity, Bench, FrameStore, Kind, Progress, Raster, Running, SweepPlan};
use crate::physics::{Junction, NM_PER_M, Z_LIMIT_NM};

/// The least time that a write takes, in which the loop feels it even if the clock stands still.
const WRITE_S: f64 = 2e-3;
/// The most that a higher speed stretches that to: long enough for the loop to settle.
const SETTLING_S: f64 = 0.1;
/// How long after a trip SafeTip's auto recovery closes the loop.
const RECOVERY_S: f64 = 5.0;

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
    /// The time until SafeTip closes a loop that it opened.
    recovers_in_s: Option<f64>,
    speed_factor: f64,
    now: Timestamp,
}

/// The settings that the controller stores.
pub struct Panel {
    pub product: String,
    /// Speaks as a release from before 11798, with slots and without a version.
    pub is_old: bool,
    pub regulates_current: bool,
    /// Of the Z controller that is active while `regulates_current`.
    pub controller_name: String,
    pub switch_off_delay_s: f64,
    pub tip_lift_m: f64,
    pub frame: Frame,
    pub buffer: ScanBuffer,
    pub scan_speed: MetersPerSecond,
    pub keeps_line_time: bool,
    pub continuous: bool,
    pub series: Vec<u8>,
    pub comment: Vec<u8>,
    pub autosave: bool,
    /// The scans that were started, by which a saved one is numbered.
    pub scans: u32,
    pub move_speed: MoveSpeed,
    pub sweep: SweepPlan,
    /// These two are reported, and do not shape the sweep.
    pub multi_segment: bool,
    pub sweep_setpoint: SweepSetpoint,
    pub z_sweep: SweepPlan,
    /// Stored and reported. The threshold that counts is the bench's.
    pub safe_tip: SafeTipProps,
    pub approach_open: bool,
    pub shaper: ShaperProps<bool>,
}

impl Default for Panel {
    fn default() -> Self {
        let side = Meters(50e-9);
        let channels = vec![signals::CURRENT, signals::Z];
        Self {
            product: SIMULATOR_NAME.to_owned(),
            is_old: false,
            regulates_current: true,
            controller_name: "log Current".to_owned(),
            switch_off_delay_s: 0.0,
            tip_lift_m: 0.0,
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
            autosave: false,
            scans: 0,
            move_speed: MoveSpeed { m_per_s: 100e-9, custom: false },
            sweep: SweepPlan::new(Kind::Sweep, signals::CURRENT, -2.0, 2.0),
            multi_segment: false,
            sweep_setpoint: SweepSetpoint::default(),
            z_sweep: SweepPlan::new(Kind::ZSweep, signals::CURRENT, 0.0, 200e-12),
            safe_tip: SafeTipProps::default(),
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
    pub fn make_old(&mut self) {
        self.is_old = true;
        self.buffer.channels = vec![signals::CURRENT, signals::Z_SLOT];
    }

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
            bench: Bench {
                junction: Junction::new(config),
                frame,
                spectrum: Vec::new(),
                modulator: Default::default(),
                safe_tip: Default::default(),
            },
            panel,
            running: None,
            ended: 0,
            opens_in_s: None,
            recovers_in_s: None,
            speed_factor: config.speed.factor(),
            now,
        }
    }

    /// Brings the simulation towards `now`, by at most `most_steps` of the activity in progress.
    pub fn advance(&mut self, now: Timestamp, most_steps: u32) -> Progress {
        let elapsed_s = now.duration_since(self.now).as_secs_f64().max(0.0);
        self.now = self.now.max(now);
        if runs_out(&mut self.opens_in_s, elapsed_s) {
            self.bench.junction.feedback_on = false;
        }
        if runs_out(&mut self.recovers_in_s, elapsed_s) {
            (self.bench.safe_tip.tripped, self.bench.junction.feedback_on) = (false, true);
        }
        let Some(running) = self.running.as_mut().filter(|running| !running.paused) else {
            self.wait(elapsed_s);
            return if self.running.is_some() { Progress::Waiting } else { Progress::Finished };
        };
        let endless = self.speed_factor.is_infinite();
        let time_s = if endless { f64::INFINITY } else { elapsed_s * self.speed_factor };
        let progress = running.work(&mut self.bench, time_s, most_steps);
        if progress == Progress::Finished {
            let again =
                self.panel.continuous && self.is(Kind::Scan) && !self.bench.safe_tip.tripped;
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
        let modulator = self.bench.modulator;
        let rms = Volts(modulator.peak_v / std::f64::consts::SQRT_2);
        let lock_in = LockIn { on: modulator.on, rms, frequency: Hertz(modulator.hz) };
        let tuning = Tuning {
            lock_in: modulator.on_bias.then_some(lock_in),
            gains: Some(self.gains()),
            channels: None,
            afm: !self.panel.regulates_current,
        };
        Settings { bias, setpoint, feedback, scan: self.panel.scan(), tuning }
    }

    fn gains(&self) -> Gains {
        let gains = self.bench.junction.gains();
        Gains { p: Meters(gains.p_nm / NM_PER_M), i: MetersPerSecond(gains.i_nm_per_s / NM_PER_M) }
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
        if self.running.is_some() {
            self.end_activity();
            self.let_loop_act();
        }
    }

    fn end_activity(&mut self) {
        if let Some(mut running) = self.running.take() {
            running.activity.end(&mut self.bench.junction);
            self.ended += 1;
        }
    }

    fn let_loop_act(&mut self) {
        self.wait((WRITE_S * self.speed_factor).clamp(WRITE_S, SETTLING_S));
    }

    /// Lets time pass under SafeTip's eye. A loop that is bound for a current past the threshold
    /// trips it on the way.
    fn wait(&mut self, time_s: f64) {
        let Bench { junction, safe_tip, .. } = &self.bench;
        let bound_to = junction.regulating() && junction.setpoint_a().abs() > safe_tip.threshold_a;
        if safe_tip.tripped || safe_tip.armed && bound_to {
            self.trip();
        }
        self.bench.junction.wait(time_s);
        if self.activity().is_none_or(Kind::is_guarded) && self.bench.is_overloaded() {
            self.trip();
        }
    }

    /// Ends what is in progress near the sample, and keeps the tip withdrawn.
    fn trip(&mut self) {
        self.bench.safe_tip.tripped = true;
        if self.bench.junction.feedback_on && self.panel.safe_tip.auto_recovery.0 {
            self.recovers_in_s = Some(RECOVERY_S);
        }
        if self.bench.junction.z_nm() < Z_LIMIT_NM {
            self.end_activity();
        }
        self.bench.junction.withdraw();
    }
}

/// Counts a timer down, and says whether it has just ended.
fn runs_out(timer_s: &mut Option<f64>, elapsed_s: f64) -> bool {
    *timer_s = timer_s.map(|left_s| left_s - elapsed_s);
    timer_s.take_if(|left_s| *left_s <= 0.0).is_some()
}
