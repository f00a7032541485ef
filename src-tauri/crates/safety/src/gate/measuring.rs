//! Built-in protection for the lock-in, the gains, and work at a height that no loop regulates.

use spm::{
    Acquisition, Action, ActionKind, Amps, Gains, Hertz, Meters, MetersPerSecond, Ohms, SafeTip,
    Seconds,
};

use super::physics::insist;
use super::uses_the_tip;
use crate::bench::{Bench, LEAST_RESISTANCE, saturated};

pub const NO_LOCK_IN: &str = "this instrument reports no lock-in that modulates the bias";
pub const NO_GAINS: &str = "this instrument does not report its gains";
pub const NO_SAFE_TIP: &str = "this instrument has no SafeTip";

/// Of a height, an offset or a Z sweep. The current is gone within a tenth of it.
const FURTHEST: Meters = Meters(10e-9);
/// Far above any working loop: these catch a wrong prefix.
const HIGHEST_GAINS: Gains = Gains { p: Meters(1e-9), i: MetersPerSecond(10e-6) };
const HIGHEST_FREQUENCY: Hertz = Hertz(100e3);
const LONGEST_POINT_TIME: Seconds = Seconds(10.0);
const MOST_SWEEPS: u32 = 1000;
/// A guard must trip before the junction comes to this. One atom in contact has 12.9 kΩ.
const NEAR_CONTACT: Ohms = Ohms(100e3);

pub fn words() -> [String; 6] {
    [
        "the lock-in's peaks count as bias".to_owned(),
        format!("a height, an offset or a Z sweep keeps to {LEAST_RESISTANCE} or more"),
        "constant height needs SafeTip armed, and a trip ends the run".to_owned(),
        format!("at constant height the bias is enough to trip SafeTip by {NEAR_CONTACT}"),
        "with feedback on, the lock-in's peaks stay within the preamplifier's range".to_owned(),
        format!("the gains are {HIGHEST_GAINS} at most"),
    ]
}

/// A reading that clips never passes a threshold at the top of its range.
pub fn can_trip(threshold: Amps, preamp_range: Amps) -> bool {
    threshold.0 > 0.0 && !saturated(threshold, preamp_range)
}

/// The threshold at which SafeTip stands guard, or why it does not.
pub fn guard(safe_tip: Option<SafeTip>, preamp_range: Amps) -> Result<Amps, String> {
    let SafeTip { armed, threshold, tripped } = safe_tip.ok_or(NO_SAFE_TIP)?;
    insist(!tripped, || "SafeTip has tripped".into())?;
    insist(armed, || {
        let example = preamp_range * 0.5;
        format!("SafeTip is not armed; arm it on the panel or by `safetip on threshold {example}`")
    })?;
    insist(can_trip(threshold, preamp_range), || {
        format!("SafeTip's {threshold} can never trip, as the preamplifier clips at {preamp_range}")
    })?;
    Ok(threshold)
}

/// Every other check takes the setpoint for a current and the resistance for the distance.
pub fn check_controller(kind: ActionKind, before: &Bench) -> Result<(), String> {
    use ActionKind::{FeedbackOff, FeedbackOn, Gain, Setpoint};
    let needs_current =
        uses_the_tip(kind) || matches!(kind, Setpoint | Gain | FeedbackOn | FeedbackOff);
    insist(!(before.tuning.afm && needs_current), || {
        "the active Z controller does not regulate the current, as on a force microscope".into()
    })
}

/// `Err` holds the fact that forbids the write.
pub fn check(action: Action, before: &Bench, preamp_range: Amps) -> Result<(), String> {
    use ActionKind::{Approach, Bias, FeedbackOn, Height, LockIn, Scan, Setpoint};
    check_values(action, before, preamp_range)?;
    let (kind, after) = (action.kind(), before.after(action));
    if matches!(kind, Bias | LockIn | Setpoint | FeedbackOn | Approach) {
        peaks_fit(before, &after, preamp_range)?;
    }
    let bears_on_guard = matches!(kind, Bias | LockIn | Height | Scan | ActionKind::SafeTip);
    if after.at_constant_height && bears_on_guard { trips_in_time(&after) } else { Ok(()) }
}

/// A step that lowers them is a way out, and always passes.
fn peaks_fit(before: &Bench, after: &Bench, preamp_range: Amps) -> Result<(), String> {
    let Some(peak) = after.regulated_peak() else { return Ok(()) };
    insist(peak <= preamp_range || before.regulated_peak().is_some_and(|it| peak < it), || {
        format!(
            "the lock-in's peaks would draw about {peak:.3}, beyond the preamplifier's \
             {preamp_range}"
        )
    })
}

/// With too little bias, not even contact draws the threshold's current.
fn trips_in_time(held: &Bench) -> Result<(), String> {
    let Some(SafeTip { threshold, .. }) = held.safe_tip else { return Err(NO_SAFE_TIP.into()) };
    let strongest = held.bias.abs() + held.tuning.bias_swing();
    insist(strongest / threshold >= NEAR_CONTACT * (1.0 - 1e-6), || {
        format!(
            "at {strongest:.3} SafeTip's {threshold} could not trip before the tip touches; \
             raise the bias or lower the guard"
        )
    })
}

fn check_values(action: Action, before: &Bench, preamp_range: Amps) -> Result<(), String> {
    match action {
        Action::LockIn(change) => {
            let lock_in = before.tuning.lock_in.ok_or(NO_LOCK_IN)?.changed(change);
            insist(!lock_in.on || lock_in.rms.0 > 0.0 && lock_in.frequency.0 > 0.0, || {
                "it needs an amplitude and a frequency above zero".into()
            })?;
            insist(change.frequency.is_none_or(|it| it <= HIGHEST_FREQUENCY), || {
                format!("the frequency is {HIGHEST_FREQUENCY} at most")
            })
        }
        Action::Gains(Gains { p, i }) => {
            let fits = |gain: f64, most: f64| gain > 0.0 && gain <= most * (1.0 + 1e-6);
            insist(fits(p.0, HIGHEST_GAINS.p.0) && fits(i.0, HIGHEST_GAINS.i.0), || {
                format!("the gains are above zero and {HIGHEST_GAINS} at most")
            })
        }
        Action::SafeTip(change) => {
            before.safe_tip.ok_or(NO_SAFE_TIP)?;
            let unguarded = before.at_constant_height && !change.armed;
            insist(!unguarded, || "constant height needs SafeTip armed".into())
        }
        Action::Height(lift) => {
            insist(before.is_held(), || "it needs feedback off".into())?;
            keeps_clear(before, lift)?;
            guarded(&before.after(action), preamp_range)
        }
        Action::Scan if before.at_constant_height => {
            insist(before.tip.is_inside(before.scan.frame), || {
                "the height was taken outside this frame".into()
            })?;
            guarded(before, preamp_range)
        }
        Action::Spectrum(sweep) => {
            let Acquisition { settle, integrate, .. } = sweep.acquisition;
            insist(
                [settle, integrate].iter().flatten().all(|it| *it <= LONGEST_POINT_TIME),
                || format!("a point settles and integrates for {LONGEST_POINT_TIME} at most"),
            )?;
            insist((1..=MOST_SWEEPS).contains(&sweep.sweeps()), || {
                format!("it takes 1 to {MOST_SWEEPS} sweeps")
            })?;
            keeps_clear(before, sweep.offset())
        }
        Action::ZSpectrum(sweep) => {
            keeps_clear(before, sweep.from).and(keeps_clear(before, sweep.to))
        }
        _ => Ok(()),
    }
}

fn keeps_clear(before: &Bench, lift: Meters) -> Result<(), String> {
    insist(lift.abs() <= FURTHEST * (1.0 + 1e-6), || format!("Z moves {FURTHEST} at most"))?;
    let resistance = before.lifted(lift).resistance();
    insist(lift.0 >= 0.0 || resistance >= LEAST_RESISTANCE * (1.0 - 1e-6), || {
        format!("at {lift} the resistance would be {resistance:.2}, below {LEAST_RESISTANCE}")
    })
}

fn guarded(held: &Bench, preamp_range: Amps) -> Result<(), String> {
    let (threshold, current) = (guard(held.safe_tip, preamp_range)?, held.current());
    insist(current < threshold, || {
        format!("it would draw about {current:.2}, and SafeTip trips at {threshold}")
    })
}
