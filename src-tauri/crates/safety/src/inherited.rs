//! The settings that shape a plan though its script does not name them: the controller has them
//! from an earlier run, or from whoever last sat at its panel.

use spm::{Action, ActionKind, PointTiming};

use crate::Plan;
use crate::bench::{Bench, Gap};
use crate::gate::uses_the_tip;

/// Each as the script step that would set it, where there is one.
pub fn settings(plan: &Plan, start: &Bench) -> Vec<String> {
    let mut found = Vec::new();
    for setting in plan.writes().flat_map(|(action, _, before)| bearing_on(action, before, start)) {
        if !found.contains(&setting) {
            found.push(setting);
        }
    }
    found
}

/// What the action depends on, of all that is still as it was at the `start`.
fn bearing_on(action: Action, now: &Bench, start: &Bench) -> Vec<String> {
    let (kind, tuning, stored) = (action.kind(), now.tuning, start.stored);
    let mut found = Vec::new();
    if uses_the_tip(kind) {
        found.extend((now.bias == start.bias).then(|| Action::Bias(now.bias).to_string()));
        let setpoint = (now.setpoint == start.setpoint).then_some(Action::Setpoint(now.setpoint));
        found.extend(setpoint.map(|it| it.to_string()));
        let modulation = tuning.modulation().filter(|_| tuning.lock_in == start.tuning.lock_in);
        found.extend(modulation.map(|it| it.to_string()));
        found.extend(
            now.safe_tip.filter(|_| now.safe_tip == start.safe_tip).map(|it| it.to_string()),
        );
    }
    if matches!(kind, ActionKind::Scan | ActionKind::Move) && now.gap == Gap::Regulated {
        let gains = tuning.gains.filter(|_| tuning.gains == start.tuning.gains);
        found.extend(gains.map(|it| Action::Gains(it).to_string()));
    }
    match action {
        Action::Scan => {
            found.extend((now.scan == start.scan).then(|| Action::Frame(now.scan).to_string()));
            let channels = tuning.channels.filter(|_| tuning.channels == start.tuning.channels);
            found.extend(channels.map(|it| Action::Channels(it.completed(false)).to_string()));
        }
        Action::Move(_) => found.extend(stored.move_speed.map(|it| format!("moves at {it}"))),
        Action::FeedbackOff => {
            let lift = stored.tip_lift.filter(|lift| lift.0 != 0.0);
            found.extend(lift.map(|it| format!("a tip lift of {it} when feedback goes off")));
        }
        Action::LockIn(change) if change.on => {
            let kept = tuning.lock_in.iter().flat_map(|it| {
                let rms = change.rms.is_none().then(|| format!("lockin amplitude {} rms", it.rms));
                let frequency = change.frequency.is_none();
                [rms, frequency.then(|| format!("lockin frequency {}", it.frequency))]
            });
            found.extend(kept.flatten());
        }
        Action::Spectrum(sweep) => {
            let named = [sweep.acquisition.settle, sweep.acquisition.integrate];
            found.extend(timing(kind, stored.spectrum, named.map(|time| time.is_some())));
        }
        Action::ZSpectrum(_) => found.extend(timing(kind, stored.z_spectrum, [false; 2])),
        _ => {}
    }
    found
}

/// A module that is not open cannot be read, and opening it would be a write.
fn timing(kind: ActionKind, stored: Option<PointTiming>, named: [bool; 2]) -> Vec<String> {
    let times =
        [("settle", stored.map(|it| it.settle)), ("integrate", stored.map(|it| it.integrate))];
    let unnamed = times.into_iter().zip(named).filter(|(_, named)| !named);
    unnamed
        .map(|((clause, time), _)| match time {
            Some(time) => format!("{kind} {clause} {time}"),
            None => format!("{kind} {clause} time, which cannot be read yet"),
        })
        .collect()
}
