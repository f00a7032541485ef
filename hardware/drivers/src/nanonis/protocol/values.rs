//! The enumerations and groups of values that commands carry.
//!
//! A setter takes a [`Switch`] where its getter answers with a flag, so that one cannot be fed to
//! the other: a flag's 0 means off, and a switch's 0 means leave as it is.

use super::wire::{LayoutError, Matrix, Names, ShortBool, Tail, Wire, choices, records};

/// What `ZCtrl.StatusGet` says once SafeTip has retracted the tip.
pub const SAFE_TIP_EVENT: u16 = 5;
/// What `BiasSpectr.MLSModeGet` says, in either case, of a sweep that keeps to its limits.
pub const LINEAR_SWEEP: &str = "Linear";

choices! {
    Switch: u16 { Leave = 0, On = 1, Off = 2 }
    /// A [`Switch`] in 32 bits.
    WideSwitch: u32 { Leave = 0, On = 1, Off = 2 }
    PulseMode: u16 { Leave = 0, Relative = 1, Absolute = 2 }
    ScanVerb: u16 { Start = 0, Stop = 1, Pause = 2, Resume = 3 }
    /// What stays the same when the frame is resized, as it is set.
    Keep: u16 { Leave = 0, Speed = 1, LineTime = 2 }
    /// What stays the same when the frame is resized, as it is reported.
    Kept: u16 { Speed = 0, LineTime = 1 }
    Saving: u32 { Leave = 0, All = 1, Next = 2, Off = 3 }
    MotorDirection: u32 { XPlus = 0, XMinus = 1, YPlus = 2, YMinus = 3, ZPlus = 4, ZMinus = 5 }
}

records! {
    Version { product: String, version: String, host_release: u32, realtime_release: u32 }
    Slots { names: Names, signals: Vec<i32> }
    PiezoRange { x_m: f32, y_m: f32, z_m: f32 }
    ZLimits { high_m: f32, low_m: f32 }
    Controllers { names: Names, active: usize }
    Position { x_m: f64, y_m: f64 }
    /// Without `custom`, moves go at the scan speed.
    MoveSpeed { m_per_s: f32, custom: bool }
    ScanFrame { x_m: f32, y_m: f32, width_m: f32, height_m: f32, angle_deg: f32 }
    ScanBuffer { channels: Vec<u32>, pixels: u32, lines: u32 }
    ScanSpeed<K> {
        forward_m_per_s: f32,
        backward_m_per_s: f32,
        forward_line_s: f32,
        backward_line_s: f32,
        keep: K,
        backward_ratio: f32,
    }
    ScanProps {
        continuous: bool,
        bouncy: bool,
        autosave: u32,
        series: Vec<u8>,
        comment: Vec<u8>,
        tail: Tail,
    }
    ScanEnd { timed_out: bool, saved_path: String }
    FrameData { channel: String, data: Matrix, upward: bool }
    SweepChannels { channels: Vec<u32>, tail: Tail }
    SweepLimits { start_v: f32, end_v: f32 }
    SweepOptions<F> { reset_bias: F, hold_z: F, record_final_z: F, run_lock_in: F }
    SweepTiming {
        z_averaging_s: f32,
        z_offset_m: f32,
        first_settling_s: f32,
        max_slew_v_per_s: f32,
        settling_s: f32,
        integration_s: f32,
        end_settling_s: f32,
        z_control_s: f32,
    }
    SweepProps { save_all: ShortBool, sweeps: u32, backward: ShortBool, points: u32, tail: Tail }
    /// An alternate setpoint, to which the loop goes just before a sweep.
    SweepSetpoint { on: ShortBool, setpoint: f32, settling_s: f32 }
    ZSweepRange { offset_m: f32, span_m: f32 }
    ZSweepOptions<F> { turnaround_s: f32, record_final_z: F, run_lock_in: F, reset_z: F }
    ZSweepTiming {
        z_averaging_s: f32,
        first_settling_s: f32,
        max_slew_m_per_s: f32,
        settling_s: f32,
        integration_s: f32,
        end_settling_s: f32,
        z_control_s: f32,
    }
    /// The time constant is the first divided by the last.
    LoopGains { p_m: f32, time_constant_s: f32, i_m_per_s: f32 }
    /// Plain flags, in both directions.
    SafeTipProps { auto_recovery: ShortBool, auto_pause_scan: ShortBool, threshold: f32 }
    /// One row a channel.
    SweepData { channels: Names, data: Matrix, parameters: Vec<f32> }
    ShaperProps<F> {
        switch_off_delay_s: f32,
        change_bias: F,
        bias_v: f32,
        /// The first ramp; negative is towards the sample.
        tip_lift_m: f32,
        first_ramp_s: f32,
        lift_bias_v: f32,
        bias_settling_s: f32,
        /// The second ramp.
        lift_height_m: f32,
        second_ramp_s: f32,
        end_wait_s: f32,
        restore_feedback: F,
    }
}

macro_rules! switches {
    ($($switch:ty),+) => {$(
        impl $switch {
            /// The flag once this has been set.
            pub fn applied_to(self, flag: bool) -> bool {
                self == Self::On || self == Self::Leave && flag
            }
        }
    )+};
}

switches!(Switch, WideSwitch);

/// What `BiasSpectr.AdvPropsGet` reports.
pub type SweepFlags = SweepOptions<ShortBool>;

impl SweepProps {
    /// Reported from release 11798, where two flags follow the two lists of parameters.
    pub fn autosave(&self) -> Option<bool> {
        let tail = &mut self.tail.0.as_slice();
        Names::take(tail).and_then(|_| Names::take(tail)).ok()?;
        let ShortBool(autosave) = ShortBool::take(tail).ok()?;
        ShortBool::from_bytes(tail).ok().map(|_save_dialog| autosave)
    }
}

impl ScanProps {
    /// The modules whose parameters are saved with a scan (reported from release 14429), and
    /// whether the release has autopaste (from 14573).
    pub fn modules_and_autopaste(&self) -> Result<(Names, bool), LayoutError> {
        let tail = &mut self.tail.0.as_slice();
        let Some(modules) = <Option<Names> as Wire>::take(tail)? else {
            return Ok((Names::default(), false));
        };
        let _parameter_counts = Vec::<i32>::take(tail)?;
        for _ in 0..usize::take(tail)?.saturating_mul(usize::take(tail)?) {
            let _parameter = String::take(tail)?;
        }
        Ok((modules, !tail.is_empty()))
    }
}
