//! Comparing what the instrument reports with what it should.

use spm::{Action, ActionKind, Measurement, Meters, Settings, State, Sweep, ZSweep};

use crate::bench::{Bench, Whereabouts};
use crate::gate::uses_the_tip;

/// How far a position may read from where it was sent.
pub const Z_TOLERANCE: Meters = Meters(30e-12);
/// With the loop open Z is an output, and reads as it was set.
const HEIGHT_TOLERANCE: Meters = Meters(5e-12);
const XY_TOLERANCE: Meters = Meters(50e-12);
/// More than a controller's drift compensation shifts the tip between two steps.
const MOVED_BY_HAND: Meters = Meters(500e-12);

/// Each setting that differs, with the kinds of write that set it.
fn differences(expected: &Settings, seen: &Settings) -> Vec<(&'static [ActionKind], String)> {
    use ActionKind::{Approach, Bias, FeedbackOff, FeedbackOn, Frame, Setpoint, Withdraw};
    let mut found: Vec<(&[_], _)> = Vec::new();
    if !seen.bias.about(expected.bias) {
        found.push((&[Bias], format!("bias is {}", seen.bias)));
    }
    if !seen.setpoint.about(expected.setpoint) {
        found.push((&[Setpoint], format!("setpoint is {}", seen.setpoint)));
    }
    if seen.feedback != expected.feedback {
        let kinds = &[FeedbackOn, FeedbackOff, Approach, Withdraw];
        found.push((kinds, format!("feedback is {}", seen.feedback)));
    }
    if !seen.scan.about(&expected.scan) {
        found.push((&[Frame], format!("scan is set to `{}`", Action::Frame(seen.scan))));
    }
    let (wanted, has) = (expected.tuning, seen.tuning);
    if let Some((wanted, has)) = wanted.lock_in.zip(has.lock_in)
        && !has.about(&wanted)
    {
        found.push((&[ActionKind::LockIn], format!("lock-in is set to `{has}`")));
    }
    if wanted.lock_in.is_some() && has.lock_in.is_none() {
        found.push((&[ActionKind::LockIn], "lock-in no longer modulates the bias".into()));
    }
    if let Some((wanted, has)) = wanted.gains.zip(has.gains)
        && !has.about(&wanted)
    {
        found.push((&[ActionKind::Gain], format!("gain is {has}")));
    }
    found
}

/// A setting that no write of ours changed, as the start of a sentence.
pub fn change(expected: &Settings, seen: &Settings) -> Option<String> {
    let (_, difference) = differences(expected, seen).into_iter().next()?;
    Some(format!("The {difference}: it was changed"))
}

/// A sign that somebody has taken the instrument over since the step before.
pub fn takeover(action: Action, expected: &Bench, seen: &State) -> Option<String> {
    let tip = seen.readings.tip;
    let moved = uses_the_tip(action.kind()) && expected.tip.distance_to(tip) > MOVED_BY_HAND;
    if action == Action::Withdraw {
        None
    } else if seen.busy {
        Some("A scan, sweep or approach was started".into())
    } else if moved && matches!(expected.tip, Whereabouts::At(_)) {
        Some(format!("The tip is at {tip:.4}: it was moved"))
    } else {
        change(&expected.settings(), &seen.settings())
    }
}

/// How a write fell short of what was asked, if it did.
pub fn shortfall(
    action: Action,
    expected: &Bench,
    before: &State,
    seen: &State,
    measured: Option<&Measurement>,
) -> Option<String> {
    // These depend on every setting, or must leave every setting as they found it.
    let all_count = matches!(
        action,
        Action::Scan
            | Action::Spectrum(_)
            | Action::ZSpectrum(_)
            | Action::Pulse { .. }
            | Action::Poke { .. }
    );
    let mut differences = differences(&expected.settings(), &seen.settings()).into_iter();
    if let Some((_, difference)) =
        differences.find(|(kinds, _)| all_count || kinds.contains(&action.kind()))
    {
        return Some(format!("the {difference}"));
    }
    let (tip, z) = (seen.readings.tip, seen.readings.z);
    match (action, measured) {
        (Action::Move(target), _) if tip.distance_to(target) > XY_TOLERANCE => {
            Some(format!("the tip is at {tip}"))
        }
        (Action::Z(target), _) if (z - target).abs() > Z_TOLERANCE => Some(format!("Z is {z}")),
        (Action::Height(lift), _) if (z - before.readings.z - lift).abs() > HEIGHT_TOLERANCE => {
            Some(format!("Z moved by {:.3}", z - before.readings.z))
        }
        (Action::Channels(_), _) if seen.tuning.channels != expected.tuning.channels => {
            Some(format!("the channels are {}", seen.tuning.channels.unwrap_or_default()))
        }
        (Action::SafeTip(_), _) => match seen.readings.safe_tip.zip(expected.safe_tip) {
            Some((has, wanted)) => {
                let is_set = has.armed == wanted.armed && has.threshold.about(wanted.threshold);
                (!is_set).then(|| format!("it reads `{has}`"))
            }
            None => Some("SafeTip cannot be read".into()),
        },
        (Action::Scan | Action::Spectrum(_) | Action::ZSpectrum(_), None) => {
            Some("nothing was measured".into())
        }
        (Action::Scan, Some(Measurement::Image(image))) => {
            let mut values = image.planes.iter().flat_map(|plane| &plane.values);
            values.any(|value| value.is_nan()).then(|| "it ended early".into())
        }
        (
            Action::Spectrum(Sweep { points, .. }) | Action::ZSpectrum(ZSweep { points, .. }),
            Some(Measurement::Spectrum(spectrum)),
        ) => (spectrum.bias_v.len() < points as usize).then(|| "it ended early".into()),
        _ => None,
    }
}
