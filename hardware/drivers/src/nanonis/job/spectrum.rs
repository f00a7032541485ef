//! Bias spectroscopy: the current against the bias.

use spm::{Amps, Channels, Meters, PointTiming, Seconds, Spectrum, Sweep, Volts};

use super::sweep::{Axis, Start, as_assumed, point_times, slewing};
use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;

impl Job<'_> {
    pub(super) async fn spectrum(&mut self, sweep: Sweep) -> Outcome<Spectrum> {
        let start = self.before_sweep(sweep.points).await?;
        let measured = self.sweep_bias(sweep, &start).await;
        // Left in the controller, it would apply to the next sweep that anyone starts.
        if sweep.offset().0 != 0.0
            && let Err(error) = self.driver.control.call(SweepPropsSet::default()).await
        {
            tracing::warn!(%error, "the sweep's Z offset could not be cleared");
        }
        measured
    }

    async fn sweep_bias(&mut self, sweep: Sweep, start: &Start) -> Outcome<Spectrum> {
        let was_closed = self.ask_if_present(SweepTimingGet {}).await?.is_none();
        self.configure_sweep(sweep, start.channels()).await?;
        let (timing, props) = self.verify_sweep(sweep).await?;
        if was_closed {
            let points = f64::from(sweep.points) * f64::from(sweep.sweeps());
            let assumed = PointTiming::TYPICAL.changed(sweep.acquisition);
            as_assumed(assumed, timing.settling_s + timing.integration_s, points)?;
        }
        let command = SweepStart { get_data: true, base_name: start.base_name() };
        let work = duration(sweep, &timing, start.state.readings.bias) * 2.0;
        let data = self.start_stoppable(command, work, SweepStop {}).await?;

        let axis =
            Axis { row: "Bias calc", from: sweep.from.0, to: sweep.to.0, points: sweep.points };
        let (bias_v, mut spectrum) = self.measured(start, &axis, &data)?;
        spectrum.header.extend(point_times(timing.settling_s, timing.integration_s));
        spectrum.header.extend([
            start.vendor_file(props.autosave()),
            ("Z offset (m)".into(), format!("{:E}", timing.z_offset_m)),
            ("Bias Spectroscopy>Number of sweeps".into(), sweep.sweeps().to_string()),
        ]);
        Ok(Spectrum { bias_v, ..spectrum })
    }

    /// Sends everything that bears on safety, whatever the controller has stored.
    async fn configure_sweep(&self, sweep: Sweep, channels: Channels) -> Outcome {
        self.ask(SweepOpen {}).await?;
        let stored = self.ask(SweepChannelsGet {}).await?.channels;
        if let Some(channels) = self.driver.signals.added_to(&stored, channels) {
            self.ask(SweepChannelsSet { channels }).await?;
        }
        let limits = SweepLimits { start_v: sweep.from.0 as f32, end_v: sweep.to.0 as f32 };
        self.ask(SweepLimitsSet { limits }).await?;
        let (settle, integrate) = (sweep.acquisition.settle, sweep.acquisition.integrate);
        if settle.or(integrate).is_some() {
            let stored = self.ask(SweepTimingGet {}).await?;
            let timing = SweepTiming {
                settling_s: settle.map_or(stored.settling_s, |time| time.0 as f32),
                integration_s: integrate.map_or(stored.integration_s, |time| time.0 as f32),
                ..stored
            };
            self.ask(SweepTimingSet { timing }).await?;
        }
        let props = SweepPropsSet {
            save_all: Switch::Leave,
            sweeps: sweep.sweeps(),
            backward: Switch::Off,
            points: sweep.points,
            z_offset_m: sweep.offset().0 as f32,
            autosave: Switch::Leave,
            save_dialog: Switch::Off,
        };
        self.ask(props).await?;
        // A lock-in that the sweep switched on by itself would pass the limits unseen.
        let options = SweepOptions {
            reset_bias: Switch::On,
            hold_z: Switch::On,
            record_final_z: Switch::Leave,
            run_lock_in: Switch::Off,
        };
        self.ask(SweepOptionsSet { options }).await
    }

    async fn verify_sweep(&self, sweep: Sweep) -> Outcome<(SweepTiming, SweepProps)> {
        let limits = self.ask(SweepLimitsGet {}).await?;
        let options = self.ask(SweepOptionsGet {}).await?;
        let timing = self.ask(SweepTimingGet {}).await?;
        let props = self.ask(SweepPropsGet {}).await?;
        let mode = self.ask_if_present(SweepModeGet {}).await?;
        let alternate = self.ask_if_present(SweepSetpointGet {}).await?;
        let (from, to) = (Volts(limits.start_v.into()), Volts(limits.end_v.into()));
        let offset = Meters(timing.z_offset_m.into());
        // The controller rounds times to its own clock.
        let is_taken = |asked: Option<Seconds>, kept_s: f32| {
            asked.is_none_or(|time| (time.0 - f64::from(kept_s)).abs() <= 1e-4 + time.0 * 1e-3)
        };
        let kept = if !(from.about(sweep.from) && to.about(sweep.to)) {
            format!("limits of {from} to {to}")
        } else if !(options.hold_z.0 && options.reset_bias.0) || options.run_lock_in.0 {
            "Z hold or bias reset off, or the lock-in set to run".to_owned()
        } else if !offset.about(sweep.offset()) {
            format!("a Z offset of {offset}")
        } else if !is_taken(sweep.acquisition.settle, timing.settling_s)
            || !is_taken(sweep.acquisition.integrate, timing.integration_s)
        {
            "its own settling or integration time".to_owned()
        } else if props.sweeps != sweep.sweeps() {
            format!("{} sweeps", props.sweeps)
        } else if mode.is_some_and(|mode| !mode.eq_ignore_ascii_case(LINEAR_SWEEP)) {
            "its multi-segment mode, which has limits of its own (choose Linear on its panel)"
                .into()
        } else if let Some(alternate) = alternate.filter(|it| it.on.0) {
            let setpoint = Amps(alternate.setpoint.into());
            format!("an alternate setpoint of {setpoint:.3} (switch it off on its panel)")
        } else {
            return Ok((timing, props));
        };
        refuse(format!("the controller kept {kept}, so the sweep was not started"))
    }
}

/// How long the sweeps should take, including the ramps from and back to the present `bias`.
fn duration(sweep: Sweep, timing: &SweepTiming, bias: Volts) -> Seconds {
    let once_s =
        timing.z_averaging_s + timing.first_settling_s + timing.end_settling_s + timing.z_control_s;
    let points_s = f64::from(timing.settling_s + timing.integration_s) * f64::from(sweep.points);
    let path = (sweep.from - bias).abs() + (sweep.to - sweep.from).abs() + (bias - sweep.to).abs();
    let each_s = f64::from(once_s) + points_s + slewing(path.0, timing.max_slew_v_per_s);
    Seconds(each_s * f64::from(sweep.sweeps()))
}
