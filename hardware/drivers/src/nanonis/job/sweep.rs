//! What sweeps of the bias and of Z share: their start, their timing and their data.

use spm::{
    Channels, Header, Instrument, InstrumentError, PointTiming, Recorded, Seconds, Spectrum, State,
    Timestamp, Trace,
};

use super::{Job, NO_VENDOR_FILE, Outcome, VENDOR_FILE, refuse};
use crate::nanonis::protocol::SweepData;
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
    pub(super) async fn before_sweep(&self, points: u32) -> Outcome<Start> {
        // The controller reads zero points as "keep the stored number".
        if points < 2 {
            return refuse("a spectrum needs at least 2 points");
        }
        Ok(Start { state: self.state().await?, at: self.driver.clock.now() })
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
