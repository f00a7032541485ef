//! What a plan needs of the bounds, and whether they allow it.

use record::{Area, Bounds};
use spm::{Action, ActionKind, Amps, Meters, Point, Seconds, Volts};

use crate::bench::{Bench, Whereabouts};
use crate::gate::uses_the_tip;
use crate::{Plan, Refusal};

/// With nobody there, whatever the permission says. Approved work is held to what was shown.
const LONGEST_PULSE: Seconds = Seconds(0.1);
const MOST_INWARD: Meters = Meters(200e-12);

/// Where bounds come from.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum Basis {
    #[strum(to_string = "what was approved")]
    Approval,
    #[strum(to_string = "the unattended permission")]
    Permission,
}

/// What one write takes.
struct Need {
    action: Action,
    kind: ActionKind,
    biases: Vec<Volts>,
    setpoint: Option<Amps>,
    places: Vec<Point>,
    /// How far a held Z goes towards the sample.
    inward: Meters,
}

/// Steps that rules and protection insert serve the step that was asked for, and need nothing.
fn needs(plan: &Plan) -> impl Iterator<Item = Need> {
    let asked_for = plan
        .writes()
        .filter(|(action, step, _)| step.inserted_by.is_none() && *action != Action::Withdraw);
    asked_for.map(|(action, _, before)| Need::of(action, before))
}

impl Need {
    fn of(action: Action, before: &Bench) -> Self {
        let (kind, after) = (before.kind_of(action), before.after(action));
        let works = uses_the_tip(kind);
        let mut biases = Vec::new();
        if works || kind == ActionKind::Bias {
            biases.extend(after.biases());
        }
        if let Action::Spectrum(sweep) = action {
            biases
                .extend([sweep.from, sweep.to].iter().flat_map(|&it| before.held_at(it).biases()));
        }
        let places = match after.tip {
            _ if !works => Vec::new(),
            Whereabouts::At(point) => vec![point],
            Whereabouts::Within(frame) => frame.corners().into(),
        };
        let setpoint = (works || kind == ActionKind::Setpoint).then_some(after.setpoint);
        let nearest = before.nearest_during(action).stabilised();
        let inward = Meters(nearest.map_or(0.0, |it| -it.height.0));
        Self { action, kind, biases, setpoint, places, inward }
    }

    fn excess_when_unattended(&self) -> Option<String> {
        match self.action {
            Action::Pulse { width, .. } if above(width.0, LONGEST_PULSE.0) => {
                Some(format!("unattended pulses last {LONGEST_PULSE} at most"))
            }
            _ => above(self.inward.0, MOST_INWARD.0)
                .then(|| format!("unattended work moves a held Z {MOST_INWARD} inwards at most")),
        }
    }

    fn excess(&self, bounds: &Bounds) -> Option<String> {
        let (low, high) = bounds.bias;
        if !bounds.actions.contains(&self.kind) {
            return Some(format!("`{}` is not among the actions", self.kind));
        }
        if let Some(bias) = self.biases.iter().find(|it| above(it.0, high.0) || above(low.0, it.0))
        {
            return Some(format!("the bias would be {bias}, outside {low} to {high}"));
        }
        if let Some(setpoint) = self.setpoint.filter(|it| above(it.0, bounds.most_setpoint.0)) {
            return Some(format!(
                "the setpoint would be {setpoint}, above {}",
                bounds.most_setpoint
            ));
        }
        if let Some(place) = self.places.iter().find(|&&place| !bounds.area.contains(place)) {
            return Some(format!("{place:.4} is outside the area, {}", bounds.area));
        }
        match self.action {
            Action::Pulse { bias, .. } if above(bias.abs().0, bounds.most_pulse.0) => {
                Some(format!("pulses go up to {}", bounds.most_pulse))
            }
            Action::Poke { depth } if above(depth.0, bounds.most_poke.0) => {
                Some(format!("pokes go up to {}", bounds.most_poke))
            }
            _ => None,
        }
    }
}

fn above(value: f64, most: f64) -> bool {
    value > most && !spm::about_equal(value, most)
}

pub fn attempts_in(plan: &Plan) -> u32 {
    plan.kinds().filter(|kind| kind.reshapes_the_tip()).count() as u32
}

pub fn admit(bounds: &Bounds, basis: Basis, plan: &Plan) -> Result<(), Refusal> {
    let outside = |what: &str, excess: &str| {
        Refusal::because(format!("{what} is outside {basis}: {excess}."))
    };
    let excess_of = |need: &Need| {
        need.excess(bounds)
            .or_else(|| need.excess_when_unattended().filter(|_| basis == Basis::Permission))
    };
    if let Some((need, excess)) =
        needs(plan).find_map(|need| excess_of(&need).map(|excess| (need, excess)))
    {
        return Err(outside(&format!("`{}`", need.action), &excess));
    }
    if attempts_in(plan) > bounds.attempts {
        return Err(outside("Another pulse or poke", "its attempts are used up"));
    }
    Ok(())
}

/// Bounds that allow nothing but staying as the bench is.
pub fn of_standing(bench: &Bench, tip: Point) -> Bounds {
    Bounds {
        actions: Vec::new(),
        bias: (bench.bias, bench.bias),
        most_setpoint: bench.setpoint,
        area: Area::around(tip, Meters(0.0)),
        most_pulse: Volts(0.0),
        most_poke: Meters(0.0),
        attempts: 0,
    }
}

/// Widens the bounds just enough to admit the plan.
pub fn cover(bounds: &mut Bounds, plan: &Plan) {
    for Need { action, kind, biases, setpoint, places, .. } in needs(plan) {
        bounds.actions.extend((!bounds.actions.contains(&kind)).then_some(kind));
        for bias in biases {
            bounds.bias = (bounds.bias.0.min(bias), bounds.bias.1.max(bias));
        }
        bounds.most_setpoint = setpoint.into_iter().fold(bounds.most_setpoint, Amps::max);
        bounds.area = places.into_iter().fold(bounds.area, Area::including);
        match action {
            Action::Pulse { bias, .. } => bounds.most_pulse = bounds.most_pulse.max(bias.abs()),
            Action::Poke { depth } => bounds.most_poke = bounds.most_poke.max(depth),
            _ => {}
        }
    }
    bounds.attempts += attempts_in(plan);
}
