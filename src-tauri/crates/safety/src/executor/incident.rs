//! Telling from readings alone that a step did harm, and which rule would have refused it.

use record::IncidentKind;
use script::{Bound, Comparison, Rule, Signal};
use spm::{Action, Amps, Feedback, Measurement, Meters, State};

use crate::bench::{Bench, saturated};

/// More than noise and creep move Z by at one spot in the time of a step.
const TIP_CHANGE: Meters = Meters(50e-12);

pub fn find(
    action: Action,
    before: &State,
    after: &State,
    measured: Option<&Measurement>,
    preamp_range: Amps,
) -> Option<(IncidentKind, String)> {
    let (was, is) = (before.readings, after.readings);
    if saturated(is.current, preamp_range) && !saturated(was.current, preamp_range) {
        let kind =
            if is.feedback == Feedback::On { IncidentKind::Crash } else { IncidentKind::Overload };
        return Some((
            kind,
            format!("the current is {:.3} with feedback {}", is.current, is.feedback),
        ));
    }
    let shift = is.z - was.z;
    let same_spot = matches!(
        action,
        Action::Pulse { .. } | Action::Poke { .. } | Action::Spectrum(_) | Action::ZSpectrum(_)
    );
    let regulated = was.feedback == Feedback::On && is.feedback == Feedback::On;
    if same_spot && regulated && is.bias.about(was.bias) && shift.abs() > TIP_CHANGE {
        return Some((
            IncidentKind::TipChange,
            format!("Z shifted by {shift:.3} at the same spot"),
        ));
    }
    let clipped =
        currents_a(measured?).filter(|&&a| saturated(Amps(a.into()), preamp_range)).count();
    (clipped > 0).then(|| {
        (
            IncidentKind::Overload,
            format!("{clipped} points reached the preamplifier's {preamp_range}"),
        )
    })
}

fn currents_a(measured: &Measurement) -> impl Iterator<Item = &f32> {
    let channels: Vec<_> = match measured {
        Measurement::Image(image) => {
            image.planes.iter().map(|it| (&it.channel, &it.values)).collect()
        }
        Measurement::Spectrum(sweep) => {
            sweep.traces.iter().map(|it| (&it.channel, &it.values)).collect()
        }
    };
    channels.into_iter().filter(|(channel, _)| channel.unit == "A").flat_map(|(_, values)| values)
}

/// A limit on the step's likeliest culprit that refuses it, with a margin.
pub fn preventive_rule(action: Action, before: &Bench) -> Option<Rule> {
    let (signal, comparison, value) = match action {
        Action::Pulse { bias, .. } => (Signal::Pulse, Comparison::AtMost, bias.abs().0),
        Action::Poke { depth } => (Signal::Poke, Comparison::AtMost, depth.0),
        Action::Spectrum(sweep) => {
            (Signal::Bias, Comparison::AtMost, sweep.from.abs().max(sweep.to.abs()).0)
        }
        Action::Bias(bias) if before.is_held() => (Signal::Bias, Comparison::AtMost, bias.abs().0),
        Action::Height(_) | Action::ZSpectrum(_) => {
            (Signal::Resistance, Comparison::AtLeast, before.nearest_during(action).resistance().0)
        }
        Action::Scan => (Signal::Speed, Comparison::AtMost, before.scan.speed.0),
        Action::Bias(_)
        | Action::Setpoint(_)
        | Action::FeedbackOn
        | Action::Move(_)
        | Action::Approach => {
            (Signal::Resistance, Comparison::AtLeast, before.after(action).resistance().0)
        }
        Action::Frame(_)
        | Action::FeedbackOff
        | Action::Z(_)
        | Action::LockIn(_)
        | Action::Channels(_)
        | Action::Gains(_)
        | Action::SafeTip(_)
        | Action::Coarse { .. }
        | Action::Withdraw => {
            return None;
        }
    };
    let value = value * if comparison.is_ceiling() { 0.75 } else { 2.0 };
    let value = format!("{value:.1e}").parse().ok()?;
    let bound = Bound { signal, magnitude: signal.can_be_negative(), comparison, value };
    bound.value.is_normal().then_some(Rule::Limit { bound, when: None })
}
