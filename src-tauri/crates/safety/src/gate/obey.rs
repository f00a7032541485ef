//! Whether one write obeys one rule. Inserted steps come through here like any other.

use script::{Bound, Condition, Need, Pace, Region, Rule, Signal};
use spm::{Action, ActionKind, Amps, Meters, Quantity, Sweep, Volts, about_equal};

use super::physics::insist;
use super::{Spent, uses_the_tip};
use crate::bench::{Bench, Gap};

/// `Err` holds the fact that breaks the rule.
pub fn check(rule: &Rule, action: Action, before: &Bench, spent: &Spent) -> Result<(), String> {
    let kind = before.kind_of(action);
    match *rule {
        Rule::Limit { bound, when } => limit(bound, when, action, before),
        Rule::Wrap { .. } => match wrap_setpoint(rule, action, before) {
            Some(low) => Err(format!("the setpoint must first come down to {low}")),
            None => Ok(()),
        },
        Rule::Pace(Pace::Step(most)) if kind == ActionKind::Bias => {
            let bias = before.after(action).bias;
            let jump = (bias - before.bias).abs();
            // The rounding of either end counts against a step that may be far smaller.
            let slack = (bias.abs() + before.bias.abs()) * 1e-6;
            insist(jump <= most + slack, || format!("it is a jump of {jump}"))
        }
        Rule::Require { need: Need::Withdrawn, before: guarded } if guarded == kind => {
            insist(before.gap == Gap::Withdrawn, || "the tip is not withdrawn".into())
        }
        Rule::Forbid { kind: forbidden, region } if forbidden == kind => match region {
            None => Err("it is forbidden".into()),
            Some(region) if leaves(action, before, region) => Ok(()),
            Some(region) => keeps_out(nearest_approach(action, before, region), region),
        },
        // A scan moves the tip too: to a corner of the frame, and then all over it.
        Rule::Forbid { kind: ActionKind::Move, region: Some(region) } if action == Action::Scan => {
            let frame = before.scan.frame;
            let ways_in = frame.corners().map(|it| before.tip.passing_distance(it, region.center));
            let nearest = ways_in.into_iter().fold(frame.distance_to(region.center), Meters::min);
            keeps_out(nearest, region)
        }
        Rule::Budget { kind: counted, most } if counted == kind => {
            let number = spent.get(&kind).unwrap_or(&0) + 1;
            insist(number <= most, || format!("it would be number {number} in this run"))
        }
        _ => Ok(()),
    }
}

/// The lower setpoint that a wrap wants in force for this write, if it is not already.
/// A condition counts if it holds on either side of the write.
pub fn wrap_setpoint(rule: &Rule, action: Action, before: &Bench) -> Option<Amps> {
    let Rule::Wrap { around, setpoint, when } = *rule else { return None };
    let after = before.after(action);
    let changes = around != ActionKind::Bias || !after.bias.about(before.bias);
    let applies = around == action.kind() && changes && before.gap == Gap::Regulated;
    let lowers = setpoint < before.setpoint && !setpoint.about(before.setpoint);
    (applies && lowers && (before.meets(when) || after.meets(when))).then_some(setpoint)
}

fn limit(
    bound: Bound,
    when: Option<Condition>,
    action: Action,
    before: &Bench,
) -> Result<(), String> {
    let breach = |bench: &Bench| {
        let value = match bound.signal {
            Signal::Bias => worst_bias(bound, bench),
            signal => bench.value(signal),
        };
        value.filter(|&value| bench.meets(when) && !bound.holds(value))
    };
    let refuse = |verb: &str, value: Option<f64>| match value {
        None => Ok(()),
        Some(value) => {
            let value = Quantity { value, unit: bound.signal.unit() };
            Err(format!("the {} {verb} {value}", bound.signal))
        }
    };
    let held: Vec<Bench> = match action {
        Action::Pulse { bias, .. } => vec![before.held_at(bias)],
        Action::Spectrum(sweep) => {
            let offset = before.lifted(sweep.offset());
            let swept = telling_biases(sweep, when).map(|bias| offset.held_at(bias));
            swept.chain((sweep.offset().0 != 0.0).then_some(offset)).collect()
        }
        Action::ZSpectrum(sweep) => {
            [sweep.from, sweep.to, Meters(0.0)].map(|lift| before.lifted(lift)).into()
        }
        _ => Vec::new(),
    };
    if let (Signal::Pulse, Action::Pulse { bias: Volts(value), .. })
    | (Signal::Poke, Action::Poke { depth: Meters(value) }) = (bound.signal, action)
    {
        let applies = held.iter().chain([before]).any(|bench| bench.meets(when));
        return refuse("would be", (applies && !bound.holds(value)).then_some(value));
    }

    let (kind, after) = (action.kind(), before.after(action));
    let about_scans = matches!(bound.signal, Signal::Size | Signal::Speed);
    if uses_the_tip(kind) && (kind == ActionKind::Scan || !about_scans) {
        let sweeps_it = (kind, bound.signal) == (ActionKind::Spectrum, Signal::Bias);
        refuse(if sweeps_it { "would pass" } else { "would be" }, held.iter().find_map(breach))?;
        return refuse("is", breach(before).or(breach(&after)));
    }
    let Some(value) = breach(&after) else { return Ok(()) };
    // From outside a limit, a write may head for it, or be about something else.
    let aimed_at_it = matches!(
        (bound.signal, kind),
        (Signal::Bias, ActionKind::Bias) | (Signal::Setpoint, ActionKind::Setpoint)
    );
    let excused = breach(before).is_some_and(|earlier| {
        let (was, is) = (bound.measure(earlier), bound.measure(value));
        if about_equal(was, is) {
            !aimed_at_it
        } else {
            (is < was) == bound.comparison.is_ceiling()
        }
    });
    refuse("would be", (!excused).then_some(value))
}

/// Of the bias and the lock-in's peaks, the one that the bound likes least.
fn worst_bias(bound: Bound, bench: &Bench) -> Option<f64> {
    let sign = if bound.comparison.is_ceiling() { 1.0 } else { -1.0 };
    let excess = |bias_v: f64| sign * bound.measure(bias_v);
    bench.biases().map(|bias| bias.0).max_by(|a, b| excess(*a).total_cmp(&excess(*b)))
}

/// The places along a sweep at which a limit can be broken, if it is anywhere:
/// its ends, zero, and either side of where the limit's condition turns.
fn telling_biases(sweep: Sweep, when: Option<Condition>) -> impl Iterator<Item = Volts> {
    let turn = match when {
        Some(Condition::Bound(Bound { signal: Signal::Bias, value, .. })) => Volts(value),
        _ => Volts(0.0),
    };
    let inner = [0.0, 0.9999, 1.0001, -0.9999, -1.0001].map(|factor| turn * factor);
    let swept = sweep.from.min(sweep.to)..=sweep.from.max(sweep.to);
    [sweep.from, sweep.to]
        .into_iter()
        .chain(inner.into_iter().filter(move |bias| swept.contains(bias)))
}

fn keeps_out(nearest: Meters, region: Region) -> Result<(), String> {
    insist(nearest > region.radius && !nearest.about(region.radius), || {
        format!("the tip may come within {:.3} of {}", nearest.max(Meters(0.0)), region.center)
    })
}

fn nearest_approach(action: Action, before: &Bench, region: Region) -> Meters {
    match action {
        Action::Move(target) => before.tip.passing_distance(target, region.center),
        Action::Scan => before.scan.frame.distance_to(region.center),
        _ => before.tip.distance_to(region.center),
    }
}

/// A move from inside a region that gets no nearer to its centre and ends outside is the way out.
fn leaves(action: Action, before: &Bench, region: Region) -> bool {
    let Action::Move(target) = action else { return false };
    let start = before.tip.distance_to(region.center);
    let nearest = nearest_approach(action, before, region);
    target.distance_to(region.center) > region.radius && (nearest >= start || nearest.about(start))
}
