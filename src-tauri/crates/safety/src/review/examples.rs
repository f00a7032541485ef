//! One script that a rule lets through and one that it does not, found by trying candidates on
//! the real gate from a typical bench: 1 V, 100 pA, feedback on, a 50 nm frame.

use api::Example;
use record::RuleId;
use script::{Bound, Condition, Pace, Rule, Signal};
use spm::{
    ActionKind, Amps, Capabilities, Degrees, Feedback, Frame, Meters, MetersPerSecond, Point,
    Quantity, Readings, ScanSettings, State, Volts,
};
use strum::VariantArray;

use crate::bench::Bench;
use crate::gate::Spent;
use crate::{Gate, Plan};

/// Stands for the rule under review, which has no number yet.
const REVIEWED: RuleId = RuleId(0);
const MOST_STEPS_SHOWN: usize = 7;
const BIAS: Volts = Volts(1.0);
const SETPOINT: Amps = Amps(100e-12);

pub fn examples(rule: &Rule, preamp_range: Amps) -> Vec<Example> {
    let capabilities = Capabilities {
        actions: ActionKind::VARIANTS.to_vec(),
        channels: Vec::new(),
        scan_range: Meters(100e-6),
        z_lowest: Meters(-1e-6),
        z_highest: Meters(1e-6),
        envelope: None,
    };
    let without = Gate::new(capabilities, preamp_range);
    let with = without.clone().with_rule(REVIEWED, &rule.to_string());
    if let Rule::Watch { trigger, .. } = rule {
        return one_of_each(around(trigger).map(|value| watched(&with, trigger.signal, value)));
    }
    // The typical bench has no devices.
    if matches!(rule, Rule::Note(_) | Rule::DeviceLimit(_) | Rule::DeviceWatch { .. }) {
        return Vec::new();
    }
    let probes = probes(rule);
    let pairs = probes.iter().flat_map(|a| probes.iter().map(move |b| format!("{a}; {b}")));
    let fallbacks = ["scan", "bias 500 mV"].map(String::from);
    let scripts = probes.iter().cloned().chain(pairs).chain(fallbacks);
    one_of_each(scripts.filter_map(|script| tried(script, &without, &with)))
}

/// The first that is allowed, and then the first that is not.
fn one_of_each(examples: impl Iterator<Item = Example>) -> Vec<Example> {
    let mut firsts = [None, None];
    for example in examples {
        firsts[usize::from(!example.allowed)].get_or_insert(example);
    }
    firsts.into_iter().flatten().collect()
}

/// `None` if something other than the rule refuses the script.
fn tried(text: String, without: &Gate, with: &Gate) -> Option<Example> {
    let (script, bench) = (text.parse().ok()?, Bench::read(&typical(), None));
    let plan_by = |gate: &Gate| gate.plan(&script, bench, &Spent::new());
    let verdict = match plan_by(with) {
        Ok(plan) if plan_by(without).as_ref() == Ok(&plan) => None,
        Ok(plan) if plan.approvals().next().is_some() => Some("waits for your own approval".into()),
        Ok(plan) => Some(format!("never runs as written; it becomes: {}", outline(&plan))),
        Err(refusal) => Some(refusal.reason.split_once(&format!(" (rule {REVIEWED}"))?.0.into()),
    };
    let allowed = verdict.is_none();
    Some(Example { script: text, allowed, verdict: verdict.unwrap_or("runs as written".into()) })
}

fn outline(plan: &Plan) -> String {
    let mut steps: Vec<String> = plan.listing().into_iter().map(|step| step.text).collect();
    if steps.len() > MOST_STEPS_SHOWN {
        steps.splice(MOST_STEPS_SHOWN - 2..steps.len() - 1, ["…".to_owned()]);
    }
    steps.join("; ")
}

fn watched(gate: &Gate, signal: Signal, value: f64) -> Example {
    let readings = Readings {
        bias: Volts(value),
        current: Amps(value),
        z: Meters(value),
        ..typical().readings
    };
    let response = gate.tripped(&readings, &[]).pop().map(|trip| trip.response);
    Example {
        script: format!("{signal} reads {}", Quantity { value, unit: signal.unit() }),
        allowed: response.is_none(),
        verdict: response.map_or("nothing happens".into(), |response| response.to_string()),
    }
}

/// Steps on either side of the rule and of its condition, the most telling first.
fn probes(rule: &Rule) -> Vec<String> {
    let (own, when) = match *rule {
        Rule::Limit { bound, when } => (settings(&bound), when),
        Rule::Wrap { around, setpoint, when } => {
            let lowered = format!("setpoint {setpoint}; {}", specimen(around));
            (vec![specimen(around), lowered, format!("setpoint {}", setpoint * 2.0)], when)
        }
        Rule::Pace(Pace::Step(step)) => {
            ([1.0, 3.0].map(|n| format!("bias += {}", step * n)).into(), None)
        }
        Rule::Pace(Pace::Rate(rate)) => (vec![format!("bias += {}", Volts(rate.0 * 0.2))], None),
        Rule::Require { before, .. } => {
            let engaged = specimen(before).replace("withdraw; ", "");
            (vec![engaged, "withdraw".into()], None)
        }
        Rule::Forbid { kind, region: Some(region) } => {
            let far =
                Point { x: region.center.x + region.radius * 2.0 + Meters(50e-9), ..region.center };
            let at = |place: Point| match kind {
                ActionKind::Move => format!("move to {place}"),
                ActionKind::Scan => format!("frame center {place}; scan"),
                _ => format!("move to {place}; {}", specimen(kind)),
            };
            (vec![at(far), at(region.center)], None)
        }
        Rule::Forbid { kind, region: None } => (vec![specimen(kind)], None),
        Rule::Budget { kind, most } => {
            let repeated = |times: u32| vec![specimen(kind); times.min(100) as usize].join("; ");
            (vec![repeated(most), repeated(most.saturating_add(1))], None)
        }
        Rule::Watch { .. } | Rule::DeviceLimit(_) | Rule::DeviceWatch { .. } | Rule::Note(_) => {
            (Vec::new(), None)
        }
    };
    let conditions = match when {
        Some(Condition::Bound(bound)) => settings(&bound),
        Some(Condition::FeedbackOff) => vec!["feedback off".into()],
        Some(Condition::FeedbackOn) | None => Vec::new(),
    };
    [own, conditions].concat()
}

fn around(bound: &Bound) -> impl Iterator<Item = f64> {
    let bound = *bound;
    let zero_stand_ins = [0.5, -0.5].into_iter().filter(move |_| bound.value == 0.0);
    let multiples = [0.5, 1.5, 0.9, 1.1, 1.0].map(|factor| bound.value * factor);
    zero_stand_ins.chain(multiples)
}

fn settings(bound: &Bound) -> Vec<String> {
    let step = |value| {
        let quantity = Quantity { value, unit: bound.signal.unit() };
        match bound.signal {
            Signal::Resistance if value > 1e9 => format!("setpoint {:.3}", Amps(BIAS.0 / value)),
            Signal::Resistance => format!("bias {:.3}", Volts(SETPOINT.0 * value)),
            Signal::Size | Signal::Speed => format!("frame {} {quantity}", bound.signal),
            _ => format!("{} {quantity}", bound.signal),
        }
    };
    around(bound).map(step).collect()
}

fn specimen(kind: ActionKind) -> String {
    match kind {
        ActionKind::Bias => "bias 500 mV".into(),
        ActionKind::Setpoint => "setpoint 50 pA".into(),
        ActionKind::Frame => "frame size 20 nm".into(),
        ActionKind::Move => "move to 5 nm, 5 nm".into(),
        ActionKind::Spectrum => "spectrum -1 V to 1 V".into(),
        ActionKind::Pulse => "pulse 3 V".into(),
        ActionKind::Poke => "poke 1 nm".into(),
        ActionKind::Coarse => "withdraw; coarse x+ 10 steps".into(),
        _ => kind.to_string(),
    }
}

fn typical() -> State {
    let (tip, size) = (Point::default(), Meters(50e-9));
    let frame = Frame { center: tip, width: size, height: size, angle: Degrees(0.0) };
    let (bias, setpoint, feedback) = (BIAS, SETPOINT, Feedback::On);
    State {
        readings: Readings {
            bias,
            setpoint,
            current: setpoint,
            z: Meters(0.0),
            feedback,
            tip,
            safe_tip: None,
            afm: false,
        },
        scan: ScanSettings { frame, pixels: 256, lines: 256, speed: MetersPerSecond(100e-9) },
        busy: false,
        tuning: spm::Tuning::default(),
    }
}
