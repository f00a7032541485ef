//! The controller's replies.

use std::iter::{once, repeat};

use drivers::nanonis::protocol::*;

use super::{Controller, Refusal, signals};
use crate::activity::{Kind, SweepPlan};
use crate::physics::{NM_PER_M, SCAN_RANGE_NM, Z_LIMIT_NM};

/// The Nanonis release whose layouts the simulator speaks.
const RELEASE: u32 = 14718;

fn metres(length_nm: f64) -> f32 {
    (length_nm / NM_PER_M) as f32
}

impl Controller {
    /// The body that answers `request`, once whatever it writes or waits for is done.
    pub fn reply(&mut self, request: &Request) -> Result<Vec<u8>, Refusal> {
        self.check_module(request)?;
        let (panel, junction) = (&self.panel, &mut self.bench.junction);
        Ok(match request {
            Request::VersionGet(c) => c.success(&Version {
                product: panel.product.clone(),
                version: env!("CARGO_PKG_VERSION").to_owned(),
                host_release: RELEASE,
                realtime_release: RELEASE,
            }),
            Request::SignalNamesGet(c) => {
                c.success(&Names((0..signals::COUNT).map(signals::title).collect()))
            }
            Request::SignalSlotsGet(_) => return Err("this release has no slots".to_owned()),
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
                names: Names(vec!["log Current".to_owned(), "Frequency (neg)".to_owned()]),
                active: usize::from(!panel.regulates_current),
            }),
            // Nobody knows what a real one says while paused; this is the answer that misleads.
            Request::ScanStatusGet(c) => c.success(&(self.is(Kind::Scan) && !self.paused())),
            Request::ScanFrameGet(c) => c.success(&panel.frame.into()),
            Request::ScanBufferGet(c) => c.success(&panel.buffer),
            Request::ScanSpeedGet(c) => {
                let kept = if panel.keeps_line_time { Kept::LineTime } else { Kept::Speed };
                c.success(&ScanSpeed::even(panel.scan_speed, panel.frame.width, kept))
            }
            Request::ScanPropsGet(c) => c.success(&self.scan_props()),
            Request::ScanWait(c) => {
                c.success(&ScanEnd { timed_out: self.is(Kind::Scan), saved_path: String::new() })
            }
            Request::FrameGrab(c) => c.success(&self.frame_data(c)?),
            Request::PositionGet(c) => c.success(&self.tip().into()),
            Request::MoveSpeedGet(c) => {
                c.success(&MoveSpeed { m_per_s: panel.scan_speed.0 as f32, custom: false })
            }
            Request::ApproachGet(c) => c.success(&ShortBool(self.is(Kind::Approach))),
            Request::SweepStart(c) if c.get_data => c.success(&self.sweep_data()),
            Request::SweepStatusGet(c) => c.success(&self.is(Kind::Sweep)),
            Request::SweepChannelsGet(c) => {
                let channels = panel.sweep_channels.clone();
                let titles = Names(channels.iter().copied().map(signals::title).collect());
                c.success(&SweepChannels { channels, tail: Tail(titles.to_bytes()) })
            }
            Request::SweepLimitsGet(c) => {
                let SweepPlan { start_v, end_v, .. } = panel.sweep;
                c.success(&SweepLimits { start_v: start_v as f32, end_v: end_v as f32 })
            }
            Request::SweepOptionsGet(c) => c.success(&SweepOptions {
                reset_bias: ShortBool(panel.sweep.reset_bias),
                hold_z: ShortBool(panel.sweep.hold_z),
                ..SweepOptions::default()
            }),
            Request::SweepTimingGet(c) => c.success(&SweepTiming {
                z_offset_m: metres(panel.sweep.z_offset_nm),
                max_slew_v_per_s: f32::INFINITY,
                settling_s: SweepPlan::SETTLING_S as f32,
                integration_s: SweepPlan::INTEGRATION_S as f32,
                ..SweepTiming::default()
            }),
            Request::ShaperPropsGet(c) => c.success(&panel.shaper),
            write => write.blank_reply(None),
        })
    }

    /// Spectroscopy and the approach answer nothing until they have been opened.
    pub(super) fn check_module(&self, request: &Request) -> Result<(), Refusal> {
        match request.name().split_once('.') {
            Some((_, "Open")) => Ok(()),
            Some((module @ "BiasSpectr", _)) if !self.panel.sweep_open => Err(closed(module)),
            Some((module @ "AutoApproach", _)) if !self.panel.approach_open => Err(closed(module)),
            _ => Ok(()),
        }
    }

    fn scan_props(&self) -> ScanProps {
        const NEVER: u32 = 2;
        // No modules, no parameter counts, a table of 0 × 0 parameters, and autopaste.
        let tail = [0, 0, 0, 0, 0, NEVER].iter().flat_map(Wire::to_bytes).collect();
        ScanProps {
            continuous: self.panel.continuous,
            bouncy: false,
            autosave: NEVER,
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
        let frame = &self.bench.frame;
        let values = frame.plane(forward, |reading| signals::value(channel, reading, frame.bias_v));
        let data = Matrix { rows: frame.lines, columns: frame.pixels, values };
        Ok(FrameData { channel: signals::title(channel), data, upward: frame.upward })
    }

    /// The points that a stopped sweep did not reach are NaN.
    fn sweep_data(&self) -> SweepData {
        let (plan, channels) = (self.panel.sweep, &self.panel.sweep_channels);
        let columns = plan.points as usize;
        let mut values: Vec<_> = (0..columns).map(|point| plan.bias_v(point) as f32).collect();
        for channel in channels {
            let readings = self.bench.spectrum.iter().enumerate();
            let row =
                readings.map(|(point, read)| signals::value(*channel, read, plan.bias_v(point)));
            values.extend(row.chain(repeat(f32::NAN)).take(columns));
        }
        let titles = channels.iter().copied().map(signals::title);
        SweepData {
            channels: Names(once("Bias calc (V)".to_owned()).chain(titles).collect()),
            data: Matrix { rows: 1 + channels.len(), columns, values },
            parameters: Vec::new(),
        }
    }
}

fn closed(module: &str) -> Refusal {
    format!("{CLOSED_MODULE}: {module} is not open")
}
