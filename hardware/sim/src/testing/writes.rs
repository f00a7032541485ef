//! The log of what reached the controller.

use std::f64::consts::SQRT_2;

use drivers::nanonis::protocol::*;
use spm::{
    Acquisition, Action, Amps, LockInChange, Meters, MetersPerSecond, Point, SafeTipChange,
    ScanSettings, Seconds, Settings, Sweep, Timestamp, Volts, ZSweep,
};

use crate::Simulator;
use crate::controller::Controller;
use crate::physics::NM_PER_M;

/// A request that changes something, with the state that it found.
#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    /// The command's name on the wire, such as `Bias.Set`.
    pub name: &'static str,
    pub request: Request,
    /// What it amounts to, given the settings stored in the controller. `None` for one that only
    /// prepares, stops or pauses.
    pub action: Option<Action>,
    /// For a poke, the strongest voltage that the tip shaper applies.
    pub shaper_bias: Option<Volts>,
    /// False if an injected fault kept it from the controller.
    pub applied: bool,
    pub before: Settings,
    pub tip: Point,
    pub at: Timestamp,
}

impl Simulator {
    /// Starts the log of writes afresh. Knobs are not in it.
    pub fn log_writes(&self) {
        *self.0.writes.lock() = Some(Vec::new());
    }

    /// The writes received since [`Self::log_writes`], oldest first.
    pub fn writes(&self) -> Vec<Write> {
        self.0.writes.lock().clone().unwrap_or_default()
    }

    pub(crate) fn log(&self, request: &Request, applied: bool) {
        if request.is_write()
            && let Some(writes) = self.0.writes.lock().as_mut()
        {
            writes.push(self.with(|controller| {
                Write {
                    name: request.name(),
                    request: request.clone(),
                    action: action(controller, request),
                    shaper_bias: matches!(request, Request::ShaperStart(_))
                        .then(|| Volts(controller.shaper_bias_v())),
                    applied,
                    before: controller.settings(),
                    tip: controller.tip(),
                    at: self.0.clock.now(),
                }
            }));
        }
    }
}

fn action(controller: &Controller, request: &Request) -> Option<Action> {
    let (panel, scan) = (&controller.panel, controller.panel.scan());
    Some(match request {
        Request::BiasSet(c) => Action::Bias(Volts(c.bias_v.into())),
        Request::SetpointSet(c) => Action::Setpoint(Amps(c.setpoint.into())),
        Request::FeedbackSet(FeedbackSet { on: true }) => Action::FeedbackOn,
        Request::FeedbackSet(_) => Action::FeedbackOff,
        Request::ZSet(c) => Action::Z(Meters(c.z_m.into())),
        Request::Withdraw(_) => Action::Withdraw,
        Request::ScanAction(c) if c.verb == ScanVerb::Start => Action::Scan,
        Request::ScanFrameSet(c) => {
            Action::Frame(ScanSettings { frame: (&c.frame).into(), ..scan })
        }
        // A change of channels alone leaves the frame as it is.
        Request::ScanBufferSet(ScanBufferSet { buffer })
            if (buffer.pixels, buffer.lines) != (scan.pixels, scan.lines) =>
        {
            Action::Frame(ScanSettings { pixels: buffer.pixels, lines: buffer.lines, ..scan })
        }
        Request::ScanSpeedSet(c) => {
            let speed = MetersPerSecond(c.speed.forward_m_per_s.into());
            Action::Frame(ScanSettings { speed, ..scan })
        }
        Request::PositionSet(c) => Action::Move(c.to.clone().into()),
        Request::ApproachSet(c) if c.on.0 => Action::Approach,
        Request::MotorStart(c) => Action::Coarse { direction: c.direction.into(), steps: c.steps },
        Request::SweepStart(_) => Action::Spectrum(Sweep {
            from: Volts(panel.sweep.start),
            to: Volts(panel.sweep.end),
            points: panel.sweep.points,
            acquisition: Acquisition {
                sweeps: Some(panel.sweep.sweeps).filter(|&sweeps| sweeps != 1),
                offset: Some(Meters(panel.sweep.z_offset_nm / NM_PER_M)).filter(|it| it.0 != 0.0),
                ..Acquisition::default()
            },
        }),
        Request::ZSweepStart(_) => {
            let (plan, from) = (&panel.z_sweep, Meters(panel.z_sweep.z_offset_nm / NM_PER_M));
            Action::ZSpectrum(ZSweep { from, to: from + Meters(plan.end), points: plan.points })
        }
        Request::ModulationSet(c) => {
            Action::LockIn(LockInChange { on: c.on, rms: None, frequency: None })
        }
        Request::AmplitudeSet(c) if controller.bench.modulator.on => {
            let rms = Some(Volts(f64::from(c.peak_v) / SQRT_2));
            Action::LockIn(LockInChange { on: true, rms, frequency: None })
        }
        Request::GainsSet(c) => Action::Gains(c.gains.clone().into()),
        Request::SafeTipSet(c) => {
            Action::SafeTip(SafeTipChange { armed: c.armed == Switch::On, threshold: None })
        }
        Request::BiasPulse(c) => Action::Pulse {
            bias: Volts(controller.pulse_bias_v(c)),
            width: Seconds(c.width_s.into()),
        },
        Request::ShaperStart(_) => Action::Poke { depth: -Meters(panel.shaper.tip_lift_m.into()) },
        _ => return None,
    })
}
