//! What requests change. Like a real controller, this coerces values without a word and protects
//! the tip from nothing.

use drivers::nanonis::protocol::*;
use spm::{Direction, Frame, Meters, MetersPerSecond, Point};

use super::{Controller, Panel, Refusal, signals};
use crate::activity::{Approach, Bench, Coarse, FrameStore, Kind, Poke, Pulse, Raster, Travel};
use crate::physics::{Gains, NM_PER_M, SCAN_RANGE_NM};

const PIXEL_MULTIPLE: u32 = 16;
const MOST_PIXELS: u32 = 2048;
const RANGE: Meters = Meters(SCAN_RANGE_NM / NM_PER_M);

impl Controller {
    /// Makes the change that `request` asks for, or starts it. A read changes nothing.
    pub fn apply(&mut self, request: &Request) -> Result<(), Refusal> {
        if !request.is_write() {
            return Ok(());
        }
        self.check_module(request)?;
        let panel = &mut self.panel;
        let Bench { junction, modulator, safe_tip, .. } = &mut self.bench;
        safe_tip.tripped &= !ends_a_trip(request);
        self.recovers_in_s
            .take_if(|_| !safe_tip.tripped || matches!(request, Request::Withdraw(_)));
        match request {
            Request::BiasSet(c) => junction.set_bias(finite(c.bias_v)?),
            Request::BiasPulse(c) => self.pulse(c)?,
            Request::SetpointSet(c) => junction.set_setpoint(finite(c.setpoint)?),
            Request::FeedbackSet(c) => {
                let delayed = !c.on && panel.switch_off_delay_s > 0.0;
                self.opens_in_s = delayed.then_some(panel.switch_off_delay_s);
                let lifts = !c.on && junction.feedback_on && panel.tip_lift_m != 0.0;
                junction.feedback_on = c.on || delayed && junction.feedback_on;
                if lifts {
                    junction.set_z(junction.z_nm() + panel.tip_lift_m * NM_PER_M);
                }
            }
            Request::ZSet(_) if junction.regulating() => {
                return Err("Z cannot be set while the Z controller is on".to_owned());
            }
            Request::ZSet(c) => junction.set_z(finite(c.z_m)? * NM_PER_M),
            Request::Withdraw(_) => {
                self.stop(Kind::Approach);
                self.stop(Kind::Poke);
                self.bench.junction.withdraw();
            }
            Request::GainsSet(GainsSet { gains }) => junction.set_gains(Gains {
                p_nm: finite(gains.p_m)? * NM_PER_M,
                i_nm_per_s: finite(gains.i_m_per_s)? * NM_PER_M,
            }),
            Request::SafeTipSet(c) => safe_tip.armed = c.armed.applied_to(safe_tip.armed),
            Request::SafeTipPropsSet(SafeTipPropsSet { props }) => {
                safe_tip.threshold_a = finite(props.threshold)?;
                panel.safe_tip = props.clone();
            }
            Request::ModulationSet(c) => modulator.on = c.on,
            Request::ModulatedSet(c) => modulator.on_bias = c.signal == signals::BIAS,
            Request::AmplitudeSet(c) => modulator.peak_v = finite(c.peak_v)?.clamp(0.0, 10.0),
            Request::FrequencySet(c) => modulator.hz = finite(c.hz)?.max(0.0),
            Request::MoveSpeedSet(MoveSpeedSet { speed }) => {
                let m_per_s = finite(speed.m_per_s)?.clamp(1e-12, 1e-3) as f32;
                panel.move_speed = MoveSpeed { m_per_s, custom: speed.custom };
            }
            Request::ScanAction(c) => self.scan_action(c)?,
            Request::ScanFrameSet(c) => self.set_frame(&c.frame)?,
            Request::ScanBufferSet(c) => {
                panel.buffer = coerced(&c.buffer, panel)?;
                if !self.is(Kind::Scan) {
                    let ScanBuffer { pixels, lines, .. } = self.panel.buffer;
                    self.bench.frame = FrameStore::blank(pixels, lines);
                }
            }
            Request::ScanSpeedSet(c) => self.set_speed(&c.speed)?,
            Request::ScanPropsSet(c) => {
                panel.continuous = c.continuous.applied_to(panel.continuous);
                if c.autosave != Saving::Leave {
                    panel.autosave = c.autosave != Saving::Off;
                }
                (panel.series, panel.comment) = (c.series.clone(), c.comment.clone());
            }
            Request::PositionSet(c) => {
                let to = within_range(c.to.x_m, c.to.y_m)?.into();
                let MoveSpeed { m_per_s, custom } = panel.move_speed;
                let nm_per_s = if custom { m_per_s.into() } else { panel.scan_speed.0 } * NM_PER_M;
                self.start(Travel { to, nm_per_s })?;
            }
            Request::MoveStop(_) => self.stop(Kind::Move),
            Request::ApproachOpen(_) => panel.approach_open = true,
            Request::ApproachSet(c) if c.on.0 => self.start(Approach::default())?,
            Request::ApproachSet(_) => self.stop(Kind::Approach),
            Request::MotorStart(c) => {
                self.start(Coarse {
                    direction: Direction::from(c.direction),
                    steps_left: c.steps,
                })?;
            }
            Request::MotorStop(_) => self.stop(Kind::Coarse),
            Request::ShaperPropsSet(c) => panel.shaper = stored(&c.props, &panel.shaper),
            Request::ShaperStart(_) => self.poke()?,
            other => self.apply_to_spectroscopy(other)?,
        }
        self.let_loop_act();
        Ok(())
    }

    fn scan_action(&mut self, action: &ScanAction) -> Result<(), Refusal> {
        match action.verb {
            ScanVerb::Start => {
                self.stop(Kind::Scan);
                self.start(Raster::new(self.panel.scan(), action.upward))?;
                self.panel.scans += 1;
            }
            ScanVerb::Stop => self.stop(Kind::Scan),
            verb @ (ScanVerb::Pause | ScanVerb::Resume) => {
                let scan = self.running.as_mut().filter(|run| run.activity.kind() == Kind::Scan);
                if let Some(scan) = scan {
                    scan.paused = verb == ScanVerb::Pause;
                }
            }
        }
        Ok(())
    }

    fn set_frame(&mut self, frame: &ScanFrame) -> Result<(), Refusal> {
        let side = |side_m| finite(side_m).map(|m| Meters(m).max(Meters(1e-12)).min(RANGE));
        finite(frame.angle_deg)?;
        let frame = Frame {
            center: within_range(frame.x_m, frame.y_m)?,
            width: side(frame.width_m)?,
            height: side(frame.height_m)?,
            ..frame.into()
        };
        if self.panel.keeps_line_time {
            self.panel.scan_speed = self.panel.scan_speed * (frame.width / self.panel.frame.width);
        }
        self.panel.frame = frame;
        Ok(())
    }

    fn set_speed(&mut self, speed: &ScanSpeed<Keep>) -> Result<(), Refusal> {
        let by_line_time = match speed.keep {
            Keep::Leave => self.panel.keeps_line_time,
            keep => keep == Keep::LineTime,
        };
        let m_per_s = if by_line_time {
            finite(self.panel.frame.width.0 / f64::from(speed.forward_line_s))?
        } else {
            finite(speed.forward_m_per_s)?
        };
        self.panel.keeps_line_time = by_line_time;
        self.panel.scan_speed = MetersPerSecond(m_per_s.clamp(1e-12, 1e-3));
        Ok(())
    }

    /// The voltage that a pulse applies.
    pub fn pulse_bias_v(&self, pulse: &BiasPulse) -> f64 {
        let relative = pulse.mode == PulseMode::Relative;
        f64::from(pulse.bias_v) + if relative { self.bench.junction.bias_v() } else { 0.0 }
    }

    fn pulse(&mut self, pulse: &BiasPulse) -> Result<(), Refusal> {
        self.start(Pulse {
            bias_v: finite(self.pulse_bias_v(pulse))?,
            width_s: finite(pulse.width_s)?.max(1e-6),
            hold_z: pulse.hold_z.applied_to(true),
            resting_bias_v: self.bench.junction.bias_v(),
            done: false,
        })
    }

    /// The strongest voltage that the tip shaper applies with its stored settings.
    pub fn shaper_bias_v(&self) -> f64 {
        let shaper = &self.panel.shaper;
        let first_v =
            if shaper.change_bias { shaper.bias_v.into() } else { self.bench.junction.bias_v() };
        std::cmp::max_by(first_v, shaper.lift_bias_v.into(), |a, b| a.abs().total_cmp(&b.abs()))
    }

    fn poke(&mut self) -> Result<(), Refusal> {
        let shaper = &self.panel.shaper;
        let ramps_s = shaper.first_ramp_s + shaper.second_ramp_s;
        let waits_s = shaper.switch_off_delay_s + shaper.bias_settling_s + shaper.end_wait_s;
        self.start(Poke {
            depth_nm: -finite(shaper.tip_lift_m)? * NM_PER_M,
            bias_v: finite(self.shaper_bias_v())?,
            time_s: finite(ramps_s + waits_s)?.max(1e-6),
            restore_feedback: shaper.restore_feedback,
            done: false,
        })
    }
}

/// Whether it takes the tip back from SafeTip.
fn ends_a_trip(request: &Request) -> bool {
    matches!(
        request,
        Request::FeedbackSet(FeedbackSet { on: true })
            | Request::ApproachSet(ApproachSet { on: ShortBool(true) })
            | Request::SafeTipSet(SafeTipSet { armed: Switch::Off })
            | Request::ZSet(_)
    )
}

pub(super) fn finite(value: impl Into<f64>) -> Result<f64, Refusal> {
    Some(value.into()).filter(|value| value.is_finite()).ok_or("a value is not finite".to_owned())
}

fn within_range(x_m: impl Into<f64>, y_m: impl Into<f64>) -> Result<Point, Refusal> {
    let clamped = |m: f64| Meters(m).max(RANGE * -0.5).min(RANGE * 0.5);
    Ok(Point { x: clamped(finite(x_m)?), y: clamped(finite(y_m)?) })
}

/// Zero pixels or lines leave the present number.
fn coerced(asked: &ScanBuffer, panel: &Panel) -> Result<ScanBuffer, Refusal> {
    let present = &panel.buffer;
    let count = |asked: u32, present| if asked == 0 { present } else { asked.min(MOST_PIXELS) };
    let multiples = (count(asked.pixels, present.pixels) + PIXEL_MULTIPLE / 2) / PIXEL_MULTIPLE;
    Ok(ScanBuffer {
        channels: panel.checked(&asked.channels)?,
        pixels: multiples.max(1) * PIXEL_MULTIPLE,
        lines: count(asked.lines, present.lines),
    })
}

fn stored(asked: &ShaperProps<WideSwitch>, present: &ShaperProps<bool>) -> ShaperProps<bool> {
    ShaperProps {
        switch_off_delay_s: asked.switch_off_delay_s,
        change_bias: asked.change_bias.applied_to(present.change_bias),
        bias_v: asked.bias_v,
        tip_lift_m: asked.tip_lift_m,
        first_ramp_s: asked.first_ramp_s,
        lift_bias_v: asked.lift_bias_v,
        bias_settling_s: asked.bias_settling_s,
        lift_height_m: asked.lift_height_m,
        second_ramp_s: asked.second_ramp_s,
        end_wait_s: asked.end_wait_s,
        restore_feedback: asked.restore_feedback.applied_to(present.restore_feedback),
    }
}
