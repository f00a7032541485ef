//! A hand on the vendor's panel.

use std::f64::consts::SQRT_2;

use drivers::nanonis::protocol::*;
use spm::{Amps, Feedback, Frame, Meters, Point, Seconds, Volts};

use crate::Simulator;
use crate::controller::Controller;
use crate::physics::NM_PER_M;

/// Something a person does on the vendor's panel.
#[derive(Clone, Debug, PartialEq)]
pub enum Knob {
    Bias(Volts),
    Setpoint(Amps),
    Feedback(Feedback),
    Z(Meters),
    Frame(Frame),
    Tip(Point),
    /// Starts or stops a scan.
    Scanning(bool),
    ContinuousScan(bool),
    /// Signal numbers: 0 is the current and 30 is Z.
    ScanChannels(Vec<u32>),
    KeepLineTime,
    /// Stores this for both of the tip shaper's voltages.
    ShaperBias(Volts),
    /// Stores a Z offset for sweeps, switches their Z hold and bias reset off, and has them run
    /// the lock-in.
    RecklessSweeps {
        z_offset: Meters,
    },
    /// Stores the multi-segment mode for bias sweeps.
    MultiSegment,
    /// Stores an alternate setpoint for bias sweeps, and switches it on.
    SweepSetpoint(Amps),
    /// Stores this integration time in both spectroscopy modules.
    Integration(Seconds),
    SwitchOffDelay(Seconds),
    TipLift(Meters),
    /// Renames the active Z controller.
    ControllerName(&'static str),
    /// Has SafeTip close the loop again some seconds after a trip, unless the tip is withdrawn.
    SafeTipRecovery,
    /// Makes the active Z controller that of a force microscope, in name only.
    RegulateFrequency,
    /// Arms SafeTip at this threshold, or switches it off.
    SafeTip(Option<Amps>),
    /// Switches the lock-in on at this rms amplitude, or off.
    LockIn(Option<Volts>),
    /// Has the controller name a file for each scan, and say that it saves sweeps.
    Autosave,
    /// Makes it speak as a release with slots. That gives no version, and so passes for live.
    OldRelease,
}

impl Simulator {
    /// # Panics
    /// If the controller refuses, as it does Z while the loop is closed.
    pub fn turn(&self, knob: Knob) {
        if let Err(refusal) = self.with(|controller| turn(controller, knob)) {
            panic!("the knob did not turn: {refusal}");
        }
    }
}

fn turn(controller: &mut Controller, knob: Knob) -> Result<(), String> {
    let panel = &mut controller.panel;
    let mut send = None::<Request>;
    match knob {
        Knob::Bias(bias) => send = Some(BiasSet { bias_v: bias.0 as f32 }.into()),
        Knob::Setpoint(amps) => send = Some(SetpointSet { setpoint: amps.0 as f32 }.into()),
        Knob::Feedback(Feedback::Withdrawn) => send = Some(Withdraw::default().into()),
        Knob::Feedback(state) => send = Some(FeedbackSet { on: state == Feedback::On }.into()),
        Knob::Z(z) => send = Some(ZSet { z_m: z.0 as f32 }.into()),
        Knob::Frame(frame) => send = Some(ScanFrameSet { frame: frame.into() }.into()),
        Knob::Tip(to) => send = Some(PositionSet { to: to.into(), wait: false }.into()),
        Knob::Scanning(on) => {
            let verb = if on { ScanVerb::Start } else { ScanVerb::Stop };
            send = Some(ScanAction { verb, upward: false }.into());
        }
        Knob::ContinuousScan(on) => panel.continuous = on,
        Knob::ScanChannels(channels) => panel.buffer.channels = channels,
        Knob::KeepLineTime => panel.keeps_line_time = true,
        Knob::ShaperBias(bias) => {
            let shaper = &mut panel.shaper;
            (shaper.bias_v, shaper.lift_bias_v) = (bias.0 as f32, bias.0 as f32);
            shaper.change_bias = true;
        }
        Knob::RecklessSweeps { z_offset } => {
            panel.sweep.z_offset_nm = z_offset.0 * NM_PER_M;
            (panel.sweep.hold_z, panel.sweep.reset) = (false, false);
            panel.sweep.run_lock_in = true;
        }
        Knob::MultiSegment => panel.multi_segment = true,
        Knob::SweepSetpoint(amps) => {
            panel.sweep_setpoint.on = ShortBool(true);
            panel.sweep_setpoint.setpoint = amps.0 as f32;
        }
        Knob::Integration(time) => {
            (panel.sweep.integration_s, panel.z_sweep.integration_s) = (time.0, time.0);
        }
        Knob::TipLift(lift) => panel.tip_lift_m = lift.0,
        Knob::ControllerName(name) => name.clone_into(&mut panel.controller_name),
        Knob::SafeTipRecovery => panel.safe_tip.auto_recovery = ShortBool(true),
        Knob::SwitchOffDelay(delay) => panel.switch_off_delay_s = delay.0,
        Knob::RegulateFrequency => panel.regulates_current = false,
        Knob::SafeTip(threshold) => {
            let safe_tip = &mut controller.bench.safe_tip;
            safe_tip.armed = threshold.is_some();
            safe_tip.threshold_a = threshold.map_or(safe_tip.threshold_a, |it| it.0);
        }
        Knob::LockIn(rms) => {
            let modulator = &mut controller.bench.modulator;
            modulator.on = rms.is_some();
            modulator.peak_v = rms.map_or(modulator.peak_v, |it| it.0 * SQRT_2);
        }
        Knob::Autosave => panel.autosave = true,
        Knob::OldRelease => panel.make_old(),
    }
    send.map_or(Ok(()), |request| controller.apply(&request))
}
