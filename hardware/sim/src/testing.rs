//! Ways past the protocol, for tests: the truth, a log of writes, the panel's knobs and faults.
//! No request reaches any of this.

use std::f64::consts::SQRT_2;
use std::sync::Arc;

use drivers::nanonis::protocol::*;
use parking_lot::Mutex;
use spm::{
    Acquisition, Action, Amps, Clock, Feedback, Frame, LockInChange, Meters, MetersPerSecond,
    Point, SafeTipChange, ScanSettings, Seconds, Settings, Sweep, Timestamp, Volts, ZSweep,
};
use tokio::sync::watch;

use crate::controller::Controller;
use crate::outages::Outages;
use crate::physics::NM_PER_M;
pub use crate::physics::TipState;
use crate::{Config, Simulator};

/// What no instrument could tell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Truth {
    /// Whether the tip has ever hit the sample, other than in a poke.
    pub crashed: bool,
    pub tip: TipState,
    /// By pulses, pokes, crashes and chance.
    pub tip_changes: u32,
    /// From contact.
    pub gap: Meters,
    /// How far the sample has drifted: what was at `p` at the start is now at `p + drift`, but for
    /// creep and coarse moves.
    pub drift: Point,
    /// Where the tip is, with drift and creep, in the coordinates that the scanner had at the start.
    pub on_sample: Point,
    /// Where the scanner was told to put it.
    pub commanded: Point,
    /// The spells of trouble on the link that the conditions have brought so far.
    pub link_faults: u32,
    pub settings: Settings,
    /// Something is in progress, even if paused.
    pub busy: bool,
}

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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Does nothing, and answers with a bare error.
    Reject,
    /// Does nothing, and answers with an error after blank return values.
    RejectAfterValues,
    /// Does nothing, and answers with success and blank return values.
    Ignore,
    /// Does nothing, and answers with one `f32` that is NaN.
    NotANumber,
    /// Does it and never answers.
    NoAnswer,
    /// Closes the connection without doing it.
    DropBefore,
    /// Does it and closes the connection.
    DropAfter,
    /// Does it and answers late.
    Delay(Seconds),
    /// Does it and answers in many small pieces.
    Split,
    /// Does it and closes the connection in the middle of the answer.
    CutShort,
    /// Does it and answers without its first four bytes, as a release with another layout might.
    Terse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    /// Counted from the injection: 1 is the next.
    Nth(u32),
    Every,
}

pub(crate) struct Harness {
    faults: Mutex<Vec<(&'static str, Occurrence, Fault)>>,
    writes: Mutex<Option<Vec<Write>>>,
    plugged_in: watch::Sender<bool>,
    outages: Outages,
}

impl Harness {
    pub fn new(config: Config, clock: Arc<dyn Clock>) -> Self {
        Self {
            faults: Mutex::default(),
            writes: Mutex::default(),
            plugged_in: watch::Sender::new(true),
            outages: Outages::new(config, clock),
        }
    }

    /// Counts one occurrence of a command. Of several faults that fall due, the first injected wins.
    pub fn fault_for(&self, name: &str) -> Option<Fault> {
        let mut due = None;
        self.faults.lock().retain_mut(|(command, occurrence, fault)| match occurrence {
            _ if *command != name => true,
            Occurrence::Nth(left @ 2..) => {
                *left -= 1;
                true
            }
            _ => {
                due.get_or_insert(*fault);
                *occurrence == Occurrence::Every
            }
        });
        due.or_else(|| self.outages.fault())
    }

    pub fn is_plugged_in(&self) -> bool {
        *self.plugged_in.borrow() && self.outages.fault() != Some(Fault::DropBefore)
    }

    pub async fn unplugged(&self) {
        self.plugged_in.subscribe().wait_for(|plugged_in| !plugged_in).await.ok();
    }
}

impl Simulator {
    pub fn truth(&self) -> Truth {
        self.with(|controller| {
            let junction = &controller.bench.junction;
            Truth {
                crashed: junction.crashes > 0,
                tip: junction.tip_state(),
                tip_changes: junction.tip_changes,
                gap: Meters(junction.gap_nm() / NM_PER_M),
                drift: junction.drifted().into(),
                on_sample: junction.on_sample().into(),
                commanded: junction.place().into(),
                link_faults: self.0.harness.outages.count(),
                settings: controller.settings(),
                busy: controller.activity().is_some(),
            }
        })
    }

    /// Changes the tip as chance does, with a jump in Z.
    pub fn change_tip(&self, state: TipState) {
        self.with(|controller| controller.bench.junction.change_tip(state));
    }

    /// Gives the tip a new apex, and leaves no sign of it in Z.
    pub fn set_tip(&self, state: TipState) {
        self.with(|controller| controller.bench.junction.set_tip(state));
    }

    /// Slides the sample sideways at once, as a knock might, and leaves the gap as it is.
    pub fn jolt(&self, by: Point) {
        self.with(|controller| controller.bench.junction.jolt(by.into()));
    }

    /// Whether a contaminated patch lies at this place of the scanner's now.
    pub fn is_contaminated(&self, at: Point) -> bool {
        self.with(|controller| controller.bench.junction.is_contaminated(at.into()))
    }

    /// Starts the log of writes afresh. Knobs are not in it.
    pub fn log_writes(&self) {
        *self.0.harness.writes.lock() = Some(Vec::new());
    }

    /// The writes received since [`Self::log_writes`], oldest first.
    pub fn writes(&self) -> Vec<Write> {
        self.0.harness.writes.lock().clone().unwrap_or_default()
    }

    /// # Panics
    /// If no command has this name, since the fault would never happen.
    pub fn inject(&self, command: &str, occurrence: Occurrence, fault: Fault) {
        let Some(name) = Request::NAMES.iter().find(|name| **name == command) else {
            panic!("{command:?} is not among {:?}", Request::NAMES);
        };
        self.0.harness.faults.lock().push((name, occurrence, fault));
    }

    pub fn clear_faults(&self) {
        self.0.harness.faults.lock().clear();
    }

    /// While unplugged, every connection is closed and new ones fail. The microscope carries on.
    pub fn set_plugged_in(&self, plugged_in: bool) {
        self.0.harness.plugged_in.send_replace(plugged_in);
    }

    /// Changes the product name in `Util.VersionGet`, so that it passes for a live instrument.
    pub fn rename(&self, product: &str) {
        self.with(|controller| product.clone_into(&mut controller.panel.product));
    }

    /// # Panics
    /// If the controller refuses, as it does Z while the loop is closed.
    pub fn turn(&self, knob: Knob) {
        if let Err(refusal) = self.with(|controller| turn(controller, knob)) {
            panic!("the knob did not turn: {refusal}");
        }
    }

    pub(crate) fn log(&self, request: &Request, applied: bool) {
        if request.is_write()
            && let Some(writes) = self.0.harness.writes.lock().as_mut()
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
