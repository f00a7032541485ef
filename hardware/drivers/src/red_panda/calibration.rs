//! Between converter counts and quantities.

use spm::{ActionKind, Amps, Capabilities, Channel, Envelope, Meters, Point, Seconds, Volts};

/// The code of zero on every output.
pub const MIDDLE: i32 = 32_768;
/// The ends of the range that the firmware's loop keeps Z in. A higher code is nearer the sample.
pub const Z_FARTHEST: i32 = 10_000;
pub const Z_NEAREST: i32 = 50_000;
const FULL_SCALE: f64 = 32_767.0;
/// The logarithm of fewer counts is too coarse to regulate on.
const LEAST_TARGET: f64 = 3.0;

/// What depends on how the microscope was built, and cannot be read from it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibration {
    /// The tip's travel for one count of the board's X, Y and Z outputs.
    pub x_per_count: Meters,
    pub y_per_count: Meters,
    pub z_per_count: Meters,
    pub current_per_count: Amps,
    /// The bias at either end of its output's range.
    pub bias_range: Volts,
    /// What the board takes for one sample of a scan.
    pub sample_time: Seconds,
    /// The firmware's proportional and integral gains.
    pub gains: [f64; 2],
    /// In force until a script sets another.
    pub setpoint: Amps,
    /// The motor's steps between two searches of an approach, with the sign that leads towards the
    /// sample.
    pub approach_steps: i16,
}

/// A place, as the codes of the board's X and Y outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub x: i32,
    pub y: i32,
}

impl Calibration {
    /// That of our simulated board.
    pub const SIMULATOR: Self = Self {
        x_per_count: Meters(10e-12),
        y_per_count: Meters(10e-12),
        z_per_count: Meters(4e-12),
        current_per_count: Amps(3.125e-12),
        bias_range: Volts(3.0),
        sample_time: Seconds(100e-6),
        gains: [1e-4, 1e-4],
        setpoint: Amps(100e-12),
        approach_steps: 1,
    };

    pub(super) fn capabilities(&self) -> Capabilities {
        use ActionKind::*;
        Capabilities {
            actions: vec![
                Bias,
                Setpoint,
                Frame,
                FeedbackOn,
                FeedbackOff,
                Z,
                Move,
                Scan,
                Spectrum,
                Coarse,
                Approach,
                Withdraw,
            ],
            channels: vec![z_channel()],
            scan_range: self.x_per_count.min(self.y_per_count) * (2.0 * FULL_SCALE),
            z_lowest: self.z(Z_NEAREST),
            z_highest: self.z(Z_FARTHEST),
            envelope: Some(self.envelope()),
        }
    }

    pub fn envelope(&self) -> Envelope {
        Envelope {
            most_bias: self.bias_range,
            bias_step: self.bias(MIDDLE + 1),
            least_setpoint: self.current_per_count * LEAST_TARGET,
            most_setpoint: self.current_per_count * (FULL_SCALE / 2.0),
            turns_frames: false,
            steps_sideways: false,
            offsets_z: false,
        }
    }

    pub fn bias(&self, code: i32) -> Volts {
        self.bias_range * (offset(code) / f64::from(MIDDLE))
    }

    pub(super) fn bias_code(&self, bias: Volts) -> i32 {
        code(bias / self.bias_range * f64::from(MIDDLE))
    }

    pub fn z(&self, code: i32) -> Meters {
        self.z_per_count * -offset(code)
    }

    pub fn z_code(&self, z: Meters) -> i32 {
        code(-(z / self.z_per_count)).clamp(Z_FARTHEST, Z_NEAREST)
    }

    /// The firmware scans along its Y output, so that is our X: rows then arrive whole, from the
    /// top. The axes are turned by a right angle, not mirrored.
    pub fn point(&self, x_code: i32, y_code: i32) -> Point {
        Point { x: self.y_per_count * offset(y_code), y: self.x_per_count * -offset(x_code) }
    }

    pub(super) fn spot(&self, point: Point) -> Spot {
        Spot { x: code(-(point.y / self.x_per_count)), y: code(point.x / self.y_per_count) }
    }

    pub fn current(&self, counts: i32) -> Amps {
        self.current_per_count * f64::from(counts)
    }

    /// Rounded down, which is away from the sample.
    pub(super) fn target(&self, setpoint: Amps) -> i32 {
        (setpoint / self.current_per_count + 1e-6).clamp(LEAST_TARGET, FULL_SCALE) as i32
    }
}

pub fn z_channel() -> Channel {
    Channel { name: "Z".into(), unit: "m".into() }
}

fn offset(code: i32) -> f64 {
    f64::from(code) - f64::from(MIDDLE)
}

/// The firmware wraps a code that is out of range, and reports 0 for an output never written.
fn code(offset: f64) -> i32 {
    MIDDLE + offset.round().clamp(-FULL_SCALE, FULL_SCALE) as i32
}
