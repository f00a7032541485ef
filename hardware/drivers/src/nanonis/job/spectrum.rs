//! Bias spectroscopy.

use spm::{Instrument, InstrumentError, Meters, Seconds, Spectrum, Sweep, Trace, Volts};

use super::{Job, Outcome, refuse};
use crate::nanonis::protocol::*;
use crate::nanonis::signals::channel;

const SWEPT_CHANNEL: &str = "Bias calc";

impl Job<'_> {
    pub(super) async fn spectrum(&mut self, sweep: Sweep) -> Outcome<Spectrum> {
        // The controller reads zero points as "keep the stored number".
        if sweep.points < 2 {
            return refuse("a spectrum needs at least 2 points");
        }
        self.configure_sweep(sweep).await?;
        let timing = self.verify_sweep(sweep).await?;
        let state = self.driver.control.state().await.map_err(|error| self.blame(error))?;
        let started = self.driver.clock.now();

        let start = SweepStart { get_data: true, base_name: String::new() };
        let work = duration(sweep, &timing, state.readings.bias) * 2.0;
        let data = self.start_stoppable(start, work, SweepStop {}).await?;
        let (bias_v, traces) = self.measured_points(sweep, &data);
        if bias_v.is_empty() && !self.interrupted() {
            let problem = "the controller accepted the sweep but returned no current";
            return Err(InstrumentError::Unanswered(problem.to_owned()).into());
        }
        Ok(Spectrum {
            settings: state.settings(),
            position: state.readings.tip,
            started,
            simulated: self.driver.identity().simulated,
            bias_v,
            traces,
            z_offsets_m: Vec::new(),
            header: Vec::new(),
        })
    }

    /// Sends everything that bears on safety, whatever the controller has stored.
    async fn configure_sweep(&self, sweep: Sweep) -> Outcome {
        self.ask(SweepOpen {}).await?;
        let mut channels = self.ask(SweepChannelsGet {}).await?.channels;
        let current = self.driver.signals.current.number;
        if !channels.contains(&current) {
            channels.push(current);
            self.ask(SweepChannelsSet { channels }).await?;
        }
        let limits = SweepLimits { start_v: sweep.from.0 as f32, end_v: sweep.to.0 as f32 };
        self.ask(SweepLimitsSet { limits }).await?;
        let props = SweepPropsSet {
            save_all: Switch::Leave,
            sweeps: 1,
            backward: Switch::Off,
            points: sweep.points,
            z_offset_m: 0.0,
            autosave: Switch::Leave,
            save_dialog: Switch::Off,
        };
        self.ask(props).await?;
        let options =
            SweepOptions { reset_bias: Switch::On, hold_z: Switch::On, ..SweepOptions::default() };
        self.ask(SweepOptionsSet { options }).await
    }

    async fn verify_sweep(&self, sweep: Sweep) -> Outcome<SweepTiming> {
        let limits = self.ask(SweepLimitsGet {}).await?;
        let options = self.ask(SweepOptionsGet {}).await?;
        let timing = self.ask(SweepTimingGet {}).await?;
        let (from, to) = (Volts(limits.start_v.into()), Volts(limits.end_v.into()));
        let kept = if !(from.about(sweep.from) && to.about(sweep.to)) {
            format!("limits of {from} to {to}")
        } else if !(options.hold_z.0 && options.reset_bias.0) {
            "Z hold or bias reset off".to_owned()
        } else if timing.z_offset_m != 0.0 {
            format!("a Z offset of {}", Meters(timing.z_offset_m.into()))
        } else {
            return Ok(timing);
        };
        refuse(format!("the controller kept {kept}, so the sweep was not started"))
    }

    /// The biases and the traces, current first, up to the first point that has no current.
    fn measured_points(&self, sweep: Sweep, reply: &SweepData) -> (Vec<f32>, Vec<Trace>) {
        let rows = reply.channels.0.iter().zip(reply.data.values.chunks(reply.data.columns.max(1)));
        let mut traces: Vec<_> = rows
            .map(|(title, values)| Trace { channel: channel(title), values: values.to_vec() })
            .collect();
        let current = &self.driver.signals.current.channel;
        traces.sort_by_key(|trace| trace.channel != *current);
        let currents = traces.first().filter(|trace| trace.channel == *current);
        let measured = currents.map_or(0, |trace| {
            trace.values.iter().take_while(|current| current.is_finite()).count()
        });
        traces.iter_mut().for_each(|trace| trace.values.truncate(measured));

        let bias_v = match traces.iter().position(|trace| trace.channel.name == SWEPT_CHANNEL) {
            Some(row) => traces.remove(row).values,
            None => {
                let step = (sweep.to - sweep.from).0 / f64::from(sweep.points - 1);
                (0..measured).map(|point| (sweep.from.0 + step * point as f64) as f32).collect()
            }
        };
        (bias_v, traces)
    }
}

/// How long the sweep should take, including the ramps from and back to the present `bias`.
fn duration(sweep: Sweep, timing: &SweepTiming, bias: Volts) -> Seconds {
    let once_s =
        timing.z_averaging_s + timing.first_settling_s + timing.end_settling_s + timing.z_control_s;
    let points_s = f64::from(timing.settling_s + timing.integration_s) * f64::from(sweep.points);
    let path = (sweep.from - bias).abs() + (sweep.to - sweep.from).abs() + (bias - sweep.to).abs();
    let slew = f64::from(timing.max_slew_v_per_s);
    Seconds(f64::from(once_s) + points_s + if slew > 0.0 { path.0 / slew } else { 0.0 })
}
