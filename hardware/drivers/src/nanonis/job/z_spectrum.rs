//! Z spectroscopy: the current against the distance.

use spm::{Meters, PointTiming, Seconds, Spectrum, ZSweep};

use super::sweep::{Axis, as_assumed, point_times, slewing};
use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;

impl Job<'_> {
    pub(super) async fn z_spectrum(&mut self, sweep: ZSweep) -> Outcome<Spectrum> {
        let start = self.before_sweep(sweep.points).await?;
        let was_closed = self.ask_if_present(ZSweepTimingGet {}).await?.is_none();
        self.ask(ZSweepOpen {}).await?;
        let stored = self.ask(ZSweepChannelsGet {}).await?.channels;
        if let Some(channels) = self.driver.signals.added_to(&stored, start.channels()) {
            self.ask(ZSweepChannelsSet { channels }).await?;
        }
        self.configure_z_sweep(sweep).await?;
        let timing = self.ask(ZSweepTimingGet {}).await?;
        if was_closed {
            let point_s = timing.settling_s + timing.integration_s;
            as_assumed(PointTiming::TYPICAL, point_s, sweep.points.into())?;
        }

        let command = ZSweepStart { get_data: true, base_name: start.base_name() };
        let data =
            self.start_stoppable(command, duration(sweep, &timing) * 2.0, ZSweepStop {}).await?;
        let axis = Axis { row: "Z rel", from: sweep.from.0, to: sweep.to.0, points: sweep.points };
        let (mut z_offsets_m, mut spectrum) = self.measured(&start, &axis, &data)?;
        // Whether the controller counts from before or after its offset is not documented.
        let shift_m = sweep.from.0 as f32 - z_offsets_m.first().copied().unwrap_or_default();
        z_offsets_m.iter_mut().for_each(|z_m| *z_m += shift_m);
        spectrum.header.extend(point_times(timing.settling_s, timing.integration_s));
        spectrum.header.push(start.vendor_file(None));
        Ok(Spectrum { z_offsets_m, ..spectrum })
    }

    /// Sends everything that bears on safety, and sees that it was taken.
    async fn configure_z_sweep(&self, sweep: ZSweep) -> Outcome {
        let span = sweep.to - sweep.from;
        let range = ZSweepRange { offset_m: sweep.from.0 as f32, span_m: span.0 as f32 };
        self.ask(ZSweepRangeSet { range }).await?;
        let props = ZSweepPropsSet {
            backward: Switch::Off,
            points: sweep.points,
            sweeps: 1,
            autosave: Switch::Leave,
            save_dialog: Switch::Off,
            save_all: Switch::Leave,
        };
        self.ask(props).await?;
        let options = ZSweepOptions {
            turnaround_s: self.ask(ZSweepOptionsGet {}).await?.turnaround_s,
            record_final_z: Switch::Leave,
            run_lock_in: Switch::Off,
            reset_z: Switch::On,
        };
        self.ask(ZSweepOptionsSet { options }).await?;

        let (range, options) =
            (self.ask(ZSweepRangeGet {}).await?, self.ask(ZSweepOptionsGet {}).await?);
        let (offset, kept_span) = (Meters(range.offset_m.into()), Meters(range.span_m.into()));
        let kept = if !(offset.about(sweep.from) && kept_span.about(span)) {
            format!("a range of {offset} to {}", offset + kept_span)
        } else if !options.reset_z.0 || options.run_lock_in.0 {
            "Z reset off, or the lock-in set to run".to_owned()
        } else {
            return Ok(());
        };
        refuse(format!("the controller kept {kept}, so the sweep was not started"))
    }
}

fn duration(sweep: ZSweep, timing: &ZSweepTiming) -> Seconds {
    let once_s =
        timing.z_averaging_s + timing.first_settling_s + timing.end_settling_s + timing.z_control_s;
    let points_s = f64::from(timing.settling_s + timing.integration_s) * f64::from(sweep.points);
    let path = (sweep.from.abs() + sweep.to.abs()) * 2.0;
    Seconds(f64::from(once_s) + points_s + slewing(path.0, timing.max_slew_m_per_s))
}
