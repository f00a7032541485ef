//! The bias and Z spectroscopy modules.

use std::iter::repeat;

use drivers::nanonis::protocol::*;

use super::reads::metres;
use super::writes::finite;
use super::{Controller, Refusal, signals};
use crate::activity::{Kind, Sweep, SweepPlan};
use crate::physics::NM_PER_M;

const MOST_POINTS: u32 = 65_536;
const SHORTEST_INTEGRATION_S: f64 = 50e-6;

impl Controller {
    pub(super) fn apply_to_spectroscopy(&mut self, request: &Request) -> Result<(), Refusal> {
        let panel = &mut self.panel;
        match request {
            Request::SweepOpen(_) => panel.sweep.is_open = true,
            Request::ZSweepOpen(_) => panel.z_sweep.is_open = true,
            Request::SweepStart(_) => self.start_sweep(self.panel.sweep.clone())?,
            Request::ZSweepStart(_) => self.start_sweep(self.panel.z_sweep.clone())?,
            Request::SweepStop(_) => self.stop(Kind::Sweep),
            Request::ZSweepStop(_) => self.stop(Kind::ZSweep),
            Request::SweepChannelsSet(c) => panel.sweep.channels = panel.checked(&c.channels)?,
            Request::ZSweepChannelsSet(c) => panel.z_sweep.channels = panel.checked(&c.channels)?,
            Request::SweepLimitsSet(SweepLimitsSet { limits }) => {
                let ends = (finite(limits.start_v)?, finite(limits.end_v)?);
                (panel.sweep.start, panel.sweep.end) = ends;
            }
            Request::ZSweepRangeSet(ZSweepRangeSet { range }) => {
                let range = (finite(range.offset_m)? * NM_PER_M, finite(range.span_m)?);
                (panel.z_sweep.z_offset_nm, panel.z_sweep.end) = range;
            }
            Request::SweepPropsSet(c) => {
                panel.sweep.z_offset_nm = finite(c.z_offset_m)? * NM_PER_M;
                count(&mut panel.sweep, c.points, c.sweeps);
            }
            Request::ZSweepPropsSet(c) => count(&mut panel.z_sweep, c.points, c.sweeps.into()),
            Request::SweepTimingSet(SweepTimingSet { timing }) => {
                panel.sweep.z_offset_nm = finite(timing.z_offset_m)? * NM_PER_M;
                time(&mut panel.sweep, timing.settling_s, timing.integration_s)?;
            }
            Request::ZSweepTimingSet(ZSweepTimingSet { timing }) => {
                time(&mut panel.z_sweep, timing.settling_s, timing.integration_s)?;
            }
            Request::SweepOptionsSet(SweepOptionsSet { options }) => {
                let plan = &mut panel.sweep;
                plan.hold_z = options.hold_z.applied_to(plan.hold_z);
                plan.reset = options.reset_bias.applied_to(plan.reset);
                plan.run_lock_in = options.run_lock_in.applied_to(plan.run_lock_in);
            }
            Request::ZSweepOptionsSet(ZSweepOptionsSet { options }) => {
                let plan = &mut panel.z_sweep;
                plan.reset = options.reset_z.applied_to(plan.reset);
                plan.run_lock_in = options.run_lock_in.applied_to(plan.run_lock_in);
            }
            other => return Err(format!("{} is not simulated", other.name())),
        }
        Ok(())
    }

    fn start_sweep(&mut self, plan: SweepPlan) -> Result<(), Refusal> {
        self.start(Sweep::new(plan, &self.bench.junction))
    }

    pub(super) fn spectroscopy_reply(&self, request: &Request) -> Vec<u8> {
        let (sweep, z_sweep) = (&self.panel.sweep, &self.panel.z_sweep);
        match request {
            Request::SweepStart(c) if c.get_data => c.success(&self.data(sweep, "Bias calc (V)")),
            Request::ZSweepStart(c) if c.get_data => c.success(&self.data(z_sweep, "Z rel (m)")),
            Request::SweepStatusGet(c) => c.success(&self.is(Kind::Sweep)),
            Request::ZSweepStatusGet(c) => c.success(&self.is(Kind::ZSweep)),
            Request::SweepChannelsGet(c) => c.success(&self.channels(sweep)),
            Request::ZSweepChannelsGet(c) => c.success(&self.channels(z_sweep)),
            Request::SweepLimitsGet(c) => {
                c.success(&SweepLimits { start_v: sweep.start as f32, end_v: sweep.end as f32 })
            }
            Request::ZSweepRangeGet(c) => c.success(&ZSweepRange {
                offset_m: metres(z_sweep.z_offset_nm),
                span_m: z_sweep.end as f32,
            }),
            Request::SweepPropsGet(c) => c.success(&self.props()),
            Request::SweepModeGet(c) => {
                c.success(&if self.panel.multi_segment { "MLS" } else { LINEAR_SWEEP }.to_owned())
            }
            Request::SweepSetpointGet(c) => c.success(&self.panel.sweep_setpoint),
            Request::SweepOptionsGet(c) => c.success(&SweepOptions {
                reset_bias: ShortBool(sweep.reset),
                hold_z: ShortBool(sweep.hold_z),
                run_lock_in: ShortBool(sweep.run_lock_in),
                ..SweepOptions::default()
            }),
            Request::ZSweepOptionsGet(c) => c.success(&ZSweepOptions {
                reset_z: ShortBool(z_sweep.reset),
                run_lock_in: ShortBool(z_sweep.run_lock_in),
                ..ZSweepOptions::default()
            }),
            Request::SweepTimingGet(c) => c.success(&SweepTiming {
                z_offset_m: metres(sweep.z_offset_nm),
                max_slew_v_per_s: f32::INFINITY,
                settling_s: sweep.settling_s as f32,
                integration_s: sweep.integration_s as f32,
                ..SweepTiming::default()
            }),
            Request::ZSweepTimingGet(c) => c.success(&ZSweepTiming {
                max_slew_m_per_s: f32::INFINITY,
                settling_s: z_sweep.settling_s as f32,
                integration_s: z_sweep.integration_s as f32,
                ..ZSweepTiming::default()
            }),
            write => write.blank_reply(None),
        }
    }

    fn channels(&self, plan: &SweepPlan) -> SweepChannels {
        let titles = self.panel.titles(plan.channels.iter().copied());
        let tail = if self.panel.is_old { Vec::new() } else { titles.to_bytes() };
        SweepChannels { channels: plan.channels.clone(), tail: Tail(tail) }
    }

    /// No parameters are saved. Older releases list the channels first, and newer ones end with
    /// the flags for autosave and its dialog.
    fn props(&self) -> SweepProps {
        let (plan, none) = (&self.panel.sweep, Names::default().to_bytes());
        let tail = if self.panel.is_old {
            [self.panel.titles(plan.channels.iter().copied()).to_bytes(), none.repeat(2)].concat()
        } else {
            let flags = [self.panel.autosave, false].map(|flag| ShortBool(flag).to_bytes());
            [none.repeat(2), flags.concat()].concat()
        };
        SweepProps {
            sweeps: plan.sweeps,
            points: plan.points,
            tail: Tail(tail),
            ..Default::default()
        }
    }

    /// The points that a stopped sweep did not reach are NaN.
    fn data(&self, plan: &SweepPlan, swept: &str) -> SweepData {
        let columns = plan.points as usize;
        let mut values: Vec<_> = (0..columns).map(|point| plan.value(point) as f32).collect();
        for &channel in &plan.channels {
            let signal = self.panel.signal(channel);
            let row = self.bench.spectrum.iter().map(|inputs| signals::value(signal, inputs));
            values.extend(row.chain(repeat(f32::NAN)).take(columns));
        }
        let mut channels = self.panel.titles(plan.channels.iter().copied());
        channels.0.insert(0, swept.to_owned());
        let data = Matrix { rows: channels.0.len(), columns, values };
        SweepData { channels, data, parameters: Vec::new() }
    }
}

/// Zero leaves a number as it is.
fn count(plan: &mut SweepPlan, points: u32, sweeps: u32) {
    if points != 0 {
        plan.points = points.clamp(2, MOST_POINTS);
    }
    if sweeps != 0 {
        plan.sweeps = sweeps.min(u16::MAX.into());
    }
}

fn time(plan: &mut SweepPlan, settling_s: f32, integration_s: f32) -> Result<(), Refusal> {
    plan.settling_s = finite(settling_s)?.max(0.0);
    plan.integration_s = finite(integration_s)?.max(SHORTEST_INTEGRATION_S);
    Ok(())
}
