//! Bias spectroscopy, and what Z spectroscopy shares with it.

use spm::{
    Amps, Channels, Header, Instrument, InstrumentError, Meters, PointTiming, Recorded, Seconds,
    Spectrum, State, Sweep, Timestamp, Trace, Volts,
};

use super::{Job, NO_VENDOR_FILE, Outcome, VENDOR_FILE, refuse};
use crate::nanonis::protocol::*;
use crate::nanonis::signals::channel;

/// A sweep that is about to start.
pub(super) struct Start {
    pub state: State,
    at: Timestamp,
}

/// What is swept: the name of its row in the reply, and the values asked for.
pub(super) struct Axis {
    pub row: &'static str,
    pub from: f64,
    pub to: f64,
    pub points: u32,
}

impl Start {
    /// The controller does not say what it saves a sweep as, so it is told how the name begins.
    pub fn base_name(&self) -> String {
        self.at.strftime("Tipwright_%Y%m%d_%H%M%S_").to_string()
    }

    /// The header entry for it. Not every module and release says whether it saves.
    pub fn vendor_file(&self, autosave: Option<bool>) -> (String, String) {
        let name = match autosave {
            Some(true) => format!("{}*.dat", self.base_name()),
            Some(false) => NO_VENDOR_FILE.to_owned(),
            None => format!("{}*.dat, if autosave was on", self.base_name()),
        };
        (VENDOR_FILE.to_owned(), name)
    }

    /// Z is held, so there is no point in recording it.
    pub fn channels(&self) -> Channels {
        let tuning = self.state.tuning;
        let all = tuning.channels.unwrap_or_default().completed(tuning.modulation().is_some());
        all.iter().filter(|&signal| signal != Recorded::Z).collect()
    }
}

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

    pub(super) async fn before_sweep(&self, points: u32) -> Outcome<Start> {
        // The controller reads zero points as "keep the stored number".
        if points < 2 {
            return refuse("a spectrum needs at least 2 points");
        }
        Ok(Start { state: self.state().await?, at: self.driver.clock.now() })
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

    /// The swept values and the traces, current first, up to the first point that has no current.
    pub(super) fn measured(
        &self,
        start: &Start,
        axis: &Axis,
        reply: &SweepData,
    ) -> Outcome<(Vec<f32>, Spectrum)> {
        let rows = reply.channels.0.iter().zip(reply.data.values.chunks(reply.data.columns.max(1)));
        let mut traces: Vec<_> = rows
            .map(|(title, values)| Trace { channel: channel(title), values: values.to_vec() })
            .collect();
        let current = &self.driver.signals.current.channel;
        // Averaged sweeps come as `Current [AVG]`, with or without the single ones.
        for trace in &mut traces {
            trace.channel.name = trace.channel.name.replace(" [AVG]", "");
        }
        traces.sort_by_key(|trace| trace.channel != *current);
        let currents = traces.first().filter(|trace| trace.channel == *current);
        let measured = currents.map_or(0, |trace| {
            trace.values.iter().take_while(|current| current.is_finite()).count()
        });
        if measured == 0 && !self.interrupted() {
            let problem = "the controller accepted the sweep but returned no current";
            return Err(InstrumentError::Unanswered(problem.to_owned()).into());
        }
        traces.iter_mut().for_each(|trace| trace.values.truncate(measured));

        let swept = match traces.iter().position(|trace| trace.channel.name == axis.row) {
            Some(row) => traces.remove(row).values,
            None => {
                let step = (axis.to - axis.from) / f64::from(axis.points - 1);
                (0..measured).map(|point| (axis.from + step * point as f64) as f32).collect()
            }
        };
        let mut header = Header::new();
        if self.interrupted() {
            header.push(("Tipwright>Stopped early".into(), "TRUE".into()));
        }
        let spectrum = Spectrum {
            settings: start.state.settings(),
            position: start.state.readings.tip,
            started: start.at,
            simulated: self.driver.identity().simulated,
            bias_v: vec![start.state.readings.bias.0 as f32; measured],
            traces,
            z_offsets_m: Vec::new(),
            header,
        };
        Ok((swept, spectrum))
    }
}

/// A closed module's timing could not be read for the plan, so nobody has approved a long hold
/// that comes of it.
pub(super) fn as_assumed(assumed: PointTiming, point_s: f32, points: f64) -> Outcome {
    let time = Seconds(f64::from(point_s) * points);
    if time > PointTiming::LONGEST_UNASKED_HOLD.max(assumed.time_for(points) * 1.01) {
        return refuse(format!(
            "the module was closed, and its stored timing would hold Z for {time:.3}; ask again"
        ));
    }
    Ok(())
}

pub(super) fn point_times(settling_s: f32, integration_s: f32) -> Header {
    let times = [("Settling time (s)", settling_s), ("Integration time (s)", integration_s)];
    times.map(|(key, time_s)| (key.to_owned(), format!("{time_s:E}"))).into()
}

/// The time for a `path` at a slew rate, of which zero means no limit.
pub(super) fn slewing(path: f64, per_s: f32) -> f64 {
    if per_s > 0.0 { path / f64::from(per_s) } else { 0.0 }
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
