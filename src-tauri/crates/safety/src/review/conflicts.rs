//! Where a new rule contradicts or overlaps one that is in force.

use script::{Bound, Condition, Rule, Signal};
use spm::{ActionKind, Amps};

use crate::gate::InForce;

pub fn with_the_preamplifier(rule: &Rule, range: Amps) -> Option<String> {
    let Rule::Watch { trigger, .. } = rule else { return None };
    let can_fire = [-range.0, 0.0, range.0].into_iter().any(|current| trigger.holds(current));
    (trigger.signal == Signal::Current && !can_fire)
        .then(|| format!("It can never fire, because the preamplifier clips at {range}."))
}

pub fn between(new: &Rule, other: &InForce) -> Option<String> {
    if *new == other.rule {
        return Some(format!("It is already in force as {other}."));
    }
    if let Some(effect) =
        contradiction(new, &other.rule).or_else(|| contradiction(&other.rule, new))
    {
        return Some(format!("It contradicts {other}. With both in force, {effect}."));
    }
    if covers(&other.rule, new) {
        return Some(format!(
            "It loosens nothing, because {other} is stricter and stays in force."
        ));
    }
    // Being stricter than the built-in protection is what rules are for.
    other.id?;
    if covers(new, &other.rule) {
        return Some(format!("It is stricter than {other}, and the stricter wins."));
    }
    (topic(new).is_some() && topic(new) == topic(&other.rule))
        .then(|| format!("It overlaps {other}; both apply."))
}

fn contradiction(a: &Rule, b: &Rule) -> Option<String> {
    match (a, b) {
        (Rule::Limit { bound: a, when: a_when }, Rule::Limit { bound: b, when: b_when })
            if a.signal == b.signal && (implies(*a_when, *b_when) || implies(*b_when, *a_when)) =>
        {
            let possible = probes(a, b).any(|value| a.holds(value) && b.holds(value));
            (!possible).then(|| format!("no {} is allowed", a.signal))
        }
        (Rule::Wrap { around, setpoint, .. }, other) => {
            let barred = match other {
                Rule::Limit { bound, when: None | Some(Condition::FeedbackOn) } => {
                    bound.signal == Signal::Setpoint && !bound.holds(setpoint.0)
                }
                Rule::Forbid { kind, .. } => *kind == ActionKind::Setpoint,
                _ => false,
            };
            barred.then(|| format!("every wrapped `{around}` is refused"))
        }
        _ => None,
    }
}

/// Whether `strict` leaves nothing for `loose` to do.
fn covers(strict: &Rule, loose: &Rule) -> bool {
    use script::Pace::{Rate, Step};
    match (strict, loose) {
        (Rule::Limit { bound: a, when: a_when }, Rule::Limit { bound: b, when: b_when }) => {
            implies(*b_when, *a_when) && within(a, b)
        }
        (
            Rule::Wrap { around: a, setpoint: low, when },
            Rule::Wrap { around: b, setpoint: high, when: other },
        ) => a == b && low <= high && implies(*other, *when),
        (Rule::Pace(Step(a)), Rule::Pace(Step(b))) => a <= b,
        (Rule::Pace(Rate(a)), Rule::Pace(Rate(b))) => a <= b,
        (Rule::Budget { kind: a, most: few }, Rule::Budget { kind: b, most: many }) => {
            a == b && few <= many
        }
        (Rule::Forbid { kind, region: None }, _) => topic(loose) == Some(Topic::Action(*kind)),
        _ => false,
    }
}

fn implies(this: Option<Condition>, that: Option<Condition>) -> bool {
    match (this, that) {
        (Some(Condition::Bound(this)), Some(Condition::Bound(that))) => within(&this, &that),
        _ => that.is_none() || this == that,
    }
}

/// Whether every value that `inner` allows, `outer` allows too.
fn within(inner: &Bound, outer: &Bound) -> bool {
    inner.signal == outer.signal
        && probes(inner, outer).all(|value| !inner.holds(value) || outer.holds(value))
}

/// A value from every stretch on which both bounds keep their answer.
fn probes(a: &Bound, b: &Bound) -> impl Iterator<Item = f64> {
    let signs: &[f64] = if a.signal.can_be_negative() { &[1.0, -1.0] } else { &[1.0] };
    let near =
        [a.value, b.value].map(|value| [0.9999, 1.0, 1.0001].map(|factor| value.abs() * factor));
    let sizes = near.into_iter().flatten().chain([0.0, f64::MAX]);
    sizes.flat_map(move |size| signs.iter().map(move |sign| size * sign))
}

#[derive(PartialEq)]
enum Topic {
    Action(ActionKind),
    Limit(Signal, bool),
    Watch(Signal),
}

fn topic(rule: &Rule) -> Option<Topic> {
    Some(match *rule {
        Rule::Limit { bound: Bound { signal: Signal::Pulse, .. }, .. } => {
            Topic::Action(ActionKind::Pulse)
        }
        Rule::Limit { bound: Bound { signal: Signal::Poke, .. }, .. } => {
            Topic::Action(ActionKind::Poke)
        }
        Rule::Limit { bound, .. } => Topic::Limit(bound.signal, bound.comparison.is_ceiling()),
        Rule::Pace(_) => Topic::Action(ActionKind::Bias),
        Rule::Wrap { around: kind, .. }
        | Rule::Require { before: kind, .. }
        | Rule::Forbid { kind, .. }
        | Rule::Budget { kind, .. } => Topic::Action(kind),
        Rule::Watch { trigger, .. } => Topic::Watch(trigger.signal),
        Rule::DeviceLimit(_) | Rule::DeviceWatch { .. } | Rule::Note(_) => return None,
    })
}
