//! The rules that fit a declared sample or tip. They are proposed; the operator decides.

use script::{Bound, Comparison, Condition, Rule, Signal};
use spm::{ActionKind, Volts};

/// The current sets in only gradually past the gap's edge.
const GAP_MARGIN: f64 = 1.5;
/// Above this a molecule hops off the apex.
const MOST_FOR_A_MOLECULE: Volts = Volts(2.0);
/// Apexes that are picked up from the surface, and lost to any pulse or poke.
const PICKED_UP: &[&str] = &["co", "xe", "cl", "br", "h2", "cuox"];
/// Tips that took long to prepare, and whose use a pulse or poke may end.
const PREPARED: &[&str] = &["pb", "nb", "superconducting", "cr", "fe", "magnetic", "qplus"];

/// Within the gap no current flows, so the loop would drive the tip in.
pub fn for_sample(gap: Option<Volts>) -> Vec<Rule> {
    let beyond =
        |gap: Volts| limit_bias(Comparison::AtLeast, gap * GAP_MARGIN, Some(Condition::FeedbackOn));
    gap.map(beyond).into_iter().collect()
}

pub fn for_tip(name: &str) -> Vec<Rule> {
    let name = name.to_lowercase();
    let is_among = |kinds: &[&str]| {
        name.split(|c: char| !c.is_alphanumeric()).any(|word| kinds.contains(&word))
    };
    let conditioning = [ActionKind::Pulse, ActionKind::Poke].into_iter();
    if is_among(PICKED_UP) {
        let gentle = limit_bias(Comparison::AtMost, MOST_FOR_A_MOLECULE, None);
        conditioning.map(|kind| Rule::Forbid { kind, region: None }).chain([gentle]).collect()
    } else if is_among(PREPARED) {
        conditioning.map(|before| Rule::Require { need: script::Need::Approval, before }).collect()
    } else {
        Vec::new()
    }
}

fn limit_bias(comparison: Comparison, bias: Volts, when: Option<Condition>) -> Rule {
    let bound = Bound { signal: Signal::Bias, magnitude: true, comparison, value: bias.0 };
    Rule::Limit { bound, when }
}
