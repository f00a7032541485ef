//! The controller's replies.

use drivers::nanonis::protocol::*;

use super::{Controller, Refusal, signals};
use crate::activity::Kind;
use crate::physics::{NM_PER_M, SCAN_RANGE_NM, Z_LIMIT_NM};

/// The Nanonis release whose layouts the simulator speaks.
const RELEASE: u32 = 14718;

pub(super) fn metres(length_nm: f64) -> f32 {
    (length_nm / NM_PER_M) as f32
}

impl Controller {
    /// The body that answers `request`, once whatever it writes or waits for is done.
    pub fn reply(&mut self, request: &Request) -> Result<Vec<u8>, Refusal> {
        self.check_module(request)?;
        let (modulator, safe_tip) = (self.bench.modulator, self.bench.safe_tip);
        let (panel, junction) = (&self.panel, &mut self.bench.junction);
        Ok(match request {
            Request::VersionGet(_) if panel.is_old => return Err("unknown command".to_owned()),
            Request::VersionGet(c) => c.success(&Version {
                product: panel.product.clone(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
                host_release: RELEASE,
                realtime_release: RELEASE,
            }),
            Request::SignalNamesGet(c) => {
                c.success(&Names((0..signals::COUNT).map(|signal| panel.title(signal)).collect()))
            }
            Request::SignalSlotsGet(c) if panel.is_old => c.success(&panel.slots()),
            Request::SignalSlotsGet(_) => return Err("this release has no slots".to_owned()),
            Request::SignalGet(c) => c.success(&self.signal(c.signal)),
            Request::SignalsGet(c) => {
                c.success(&c.signals.iter().map(|it| self.signal(*it)).collect())
            }
            Request::PiezoRangeGet(c) => {
                let side_m = metres(SCAN_RANGE_NM);
                c.success(&PiezoRange { x_m: side_m, y_m: side_m, z_m: metres(2.0 * Z_LIMIT_NM) })
            }
            Request::CurrentGet(c) => c.success(&(junction.watch().current_a as f32)),
            Request::BiasGet(c) => c.success(&(junction.bias_v() as f32)),
            Request::SetpointGet(c) => c.success(&(junction.setpoint_a() as f32)),
            Request::FeedbackGet(c) => c.success(&junction.regulating()),
            Request::ZGet(c) => c.success(&metres(junction.watch().z_nm)),
            Request::ZLimitsGet(c) => {
                c.success(&ZLimits { high_m: metres(Z_LIMIT_NM), low_m: metres(-Z_LIMIT_NM) })
            }
            Request::ControllersGet(c) => c.success(&Controllers {
                names: Names(vec![panel.controller_name.clone(), "Frequency (neg)".to_owned()]),
                active: usize::from(!panel.regulates_current),
            }),
            Request::ZStatusGet(c) => c.success(&match (junction.feedback_on, junction.held) {
                _ if safe_tip.tripped => SAFE_TIP_EVENT,
                (false, _) => 1,
                (true, false) => 2,
                (true, true) => 3,
            }),
            Request::TipLiftGet(c) => c.success(&(panel.tip_lift_m as f32)),
            Request::GainsGet(c) => c.success(&self.gains().into()),
            Request::SafeTipGet(c) => c.success(&ShortBool(safe_tip.armed)),
            Request::SafeTipPropsGet(c) => {
                let threshold = safe_tip.threshold_a as f32;
                c.success(&SafeTipProps { threshold, ..panel.safe_tip.clone() })
            }
            Request::SafeTipSignalGet(c) => c.success(&(junction.watch().current_a.abs() as f32)),
            Request::ModulationGet(c) => c.success(&modulator.on),
            Request::ModulatedGet(c) => {
                c.success(&(signals::BIAS as usize + usize::from(!modulator.on_bias)))
            }
            Request::AmplitudeGet(c) => c.success(&(modulator.peak_v as f32)),
            Request::FrequencyGet(c) => c.success(&modulator.hz),
            // Nobody knows what a real one says while paused; this is the answer that misleads.
            Request::ScanStatusGet(c) => c.success(&(self.is(Kind::Scan) && !self.paused())),
            Request::ScanFrameGet(c) => c.success(&panel.frame.into()),
            Request::ScanBufferGet(c) => c.success(&panel.buffer),
            Request::ScanSpeedGet(c) => {
                let kept = if panel.keeps_line_time { Kept::LineTime } else { Kept::Speed };
                c.success(&ScanSpeed::even(panel.scan_speed, panel.frame.width, kept))
            }
            Request::ScanPropsGet(c) => c.success(&self.scan_props()),
            Request::ScanWait(c) => c.success(&ScanEnd {
                timed_out: self.is(Kind::Scan),
                saved_path: self.saved_path(),
            }),
            Request::FrameGrab(c) => c.success(&self.frame_data(c)?),
            Request::PositionGet(c) => c.success(&self.tip().into()),
            Request::MoveSpeedGet(c) => c.success(&panel.move_speed),
            Request::ApproachGet(c) => c.success(&ShortBool(self.is(Kind::Approach))),
            Request::ShaperPropsGet(c) => c.success(&panel.shaper),
            other => self.spectroscopy_reply(other),
        })
    }

    /// Spectroscopy and the approach answer nothing until they have been opened.
    pub(super) fn check_module(&self, request: &Request) -> Result<(), Refusal> {
        match request.name().split_once('.') {
            Some((_, "Open")) => Ok(()),
            Some((module @ "BiasSpectr", _)) if !self.panel.sweep.is_open => Err(closed(module)),
            Some((module @ "ZSpectr", _)) if !self.panel.z_sweep.is_open => Err(closed(module)),
            Some((module @ "AutoApproach", _)) if !self.panel.approach_open => Err(closed(module)),
            _ => Ok(()),
        }
    }

    fn signal(&mut self, signal: u32) -> f32 {
        let reading = self.bench.junction.watch();
        signals::value(signal, &self.bench.inputs(reading))
    }

    /// As a controller would name it. No file is written.
    fn saved_path(&self) -> String {
        if !self.panel.autosave || self.is(Kind::Scan) {
            return String::new();
        }
        let series = String::from_bytes(&self.panel.series.to_bytes()).unwrap_or_default();
        format!(r"C:\Simulated\{series}{:03}.sxm", self.panel.scans)
    }

    fn scan_props(&self) -> ScanProps {
        const NEVER: u32 = 2;
        // No modules, no parameter counts, a table of 0 × 0 parameters, and autopaste.
        let tail = if self.panel.is_old { &[][..] } else { &[0, 0, 0, 0, 0, NEVER] };
        let tail = tail.iter().flat_map(Wire::to_bytes).collect();
        ScanProps {
            continuous: self.panel.continuous,
            bouncy: false,
            autosave: if self.panel.autosave { 0 } else { NEVER },
            series: self.panel.series.clone(),
            comment: self.panel.comment.clone(),
            tail: Tail(tail),
        }
    }

    fn frame_data(
        &self,
        &FrameGrab { channel, forward }: &FrameGrab,
    ) -> Result<FrameData, Refusal> {
        if !self.panel.buffer.channels.contains(&channel) {
            return Err(format!("signal {channel} is not in the scan buffer"));
        }
        let (frame, signal) = (&self.bench.frame, self.panel.signal(channel));
        let values = frame.plane(forward, |inputs| signals::value(signal, inputs));
        let data = Matrix { rows: frame.lines, columns: frame.pixels, values };
        Ok(FrameData { channel: self.panel.title(signal), data, upward: frame.upward })
    }
}

fn closed(module: &str) -> Refusal {
    format!("{CLOSED_MODULE}: {module} is not open")
}
