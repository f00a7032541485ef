//! Built-in protection: as rules where the rule language can say it, and as code where it cannot.
//! It is physical and permissive; tighter limits are the operator's to teach.

use std::ops::RangeInclusive;

use script::{Bound, Comparison, Condition, Need, Rule, Signal};
use spm::{Action, ActionKind, Amps, Capabilities, Direction, Meters, Ohms, Point, Seconds, Sweep};

use super::InForce;
use crate::bench::{Bench, CURRENT_FLOOR, Gap, LEAST_RESISTANCE};

/// The loop needs room above the setpoint to see that the tip is too close.
const SETPOINT_SHARE_OF_RANGE: f64 = 0.8;
/// A tilt of a degree or one atomic step uses up the gap within a few nanometres.
const HELD_TRAVEL: Meters = Meters(2e-9);
const HELD_TRAVEL_RESISTANCE: Ohms = Ohms(100e6);
/// A pulse cannot be stopped once it is sent.
const LONGEST_PULSE: Seconds = Seconds(10.0);
const PIXELS: RangeInclusive<u32> = 16..=2048;
/// The controller rounds any other count.
const PIXEL_MULTIPLE: u32 = 16;
const SWEEP_POINTS: RangeInclusive<u32> = 2..=16_384;

pub fn built_in_rules(preamp_range: Amps) -> Vec<InForce> {
    use Comparison::{AtLeast, AtMost};
    let limit = |signal: Signal, comparison, value, when| {
        let magnitude = signal.can_be_negative();
        Rule::Limit { bound: Bound { signal, magnitude, comparison, value }, when }
    };
    let rules = [
        limit(Signal::Bias, AtMost, 10.0, None),
        limit(Signal::Setpoint, AtMost, preamp_range.0 * SETPOINT_SHARE_OF_RANGE, None),
        limit(Signal::Setpoint, AtLeast, CURRENT_FLOOR.0, None),
        limit(Signal::Resistance, AtLeast, LEAST_RESISTANCE.0, Some(Condition::FeedbackOn)),
        limit(Signal::Speed, AtMost, 1e-6, None),
        limit(Signal::Poke, AtMost, 10e-9, None),
        Rule::Require { need: Need::Withdrawn, before: ActionKind::Coarse },
    ];
    rules.map(|rule| InForce { id: None, rule }).into()
}

/// All of the protection, for the operator to read.
pub fn built_in_words(preamp_range: Amps) -> Vec<String> {
    let rules = built_in_rules(preamp_range).into_iter().map(|in_force| in_force.rule.to_string());
    let code = [
        "Z is held while the bias crosses zero".to_owned(),
        "of a bias and a setpoint change, the one that retracts the tip goes first".to_owned(),
        format!("with Z held, the current stays within the preamplifier's {preamp_range}"),
        format!(
            "with Z held, the tip moves {HELD_TRAVEL} at most, at {HELD_TRAVEL_RESISTANCE} or more"
        ),
        "a poke needs feedback on, and so does a scan outside `with height`".to_owned(),
        "only an approach steps towards the sample".to_owned(),
        "frames and moves stay within the scanner's range".to_owned(),
    ];
    rules.chain(code).chain(super::measuring::words()).collect()
}

/// `Err` holds the fact that forbids the write.
pub fn check(
    action: Action,
    before: &Bench,
    capabilities: &Capabilities,
    preamp_range: Amps,
) -> Result<(), String> {
    if let Some(doubt) = before.doubt {
        return Err(doubt.into());
    }
    insist(capabilities.actions.contains(&action.kind()), || {
        "this instrument cannot do it; the connection test (`tipwright doctor`) says what it lacks"
            .into()
    })?;
    capabilities.envelope.iter().try_for_each(|envelope| envelope.admit(action))?;
    let reach = capabilities.scan_range * 0.5;
    let in_reach = |points: &[Point]| {
        let inside = |point: &Point| point.x.abs().max(point.y.abs()) <= reach * (1.0 + 1e-6);
        insist(points.iter().all(inside), || format!("the scanner reaches only ±{reach}"))
    };
    let in_range = |held: Bench| {
        let current = held.current();
        insist(current <= preamp_range || current < before.current(), || {
            format!(
                "with Z held it would draw about {current:.2}, beyond the preamplifier's \
                 {preamp_range}; stabilise at a higher resistance first"
            )
        })
    };
    let regulated = || insist(before.gap == Gap::Regulated, || "it needs feedback on".into());
    let sweepable = |points: u32, ends_meet: bool| {
        let (least, most) = SWEEP_POINTS.into_inner();
        insist(SWEEP_POINTS.contains(&points), || format!("it takes {least} to {most} points"))?;
        insist(!ends_meet, || "both ends are the same".into())?;
        insist(before.gap != Gap::Withdrawn, || "the tip is withdrawn".into())
    };
    match action {
        Action::Bias(bias) if before.gap == Gap::Regulated => {
            insist(bias.0 * before.bias.0 >= 0.0, || "it crosses zero with feedback on".into())
        }
        Action::Bias(bias) => in_range(before.held_at(bias)),
        Action::Setpoint(setpoint) => insist(setpoint.0 > 0.0, || "a setpoint is positive".into()),
        Action::Frame(scan) => {
            insist(scan.frame.width.0 > 0.0, || "a frame's size is positive".into())?;
            let (least, most) = PIXELS.into_inner();
            let fits = PIXELS.contains(&scan.pixels) && scan.pixels % PIXEL_MULTIPLE == 0;
            insist(fits || scan.pixels == before.scan.pixels, || {
                format!("pixels must be a multiple of {PIXEL_MULTIPLE} from {least} to {most}")
            })?;
            in_reach(&scan.frame.corners())
        }
        Action::Scan if before.at_constant_height => in_reach(&before.scan.frame.corners()),
        Action::Scan => regulated().and(in_reach(&before.scan.frame.corners())),
        Action::Move(target) => {
            if let Gap::Held { resistance, travelled } = before.after(action).gap {
                let short = travelled <= HELD_TRAVEL || travelled.about(HELD_TRAVEL);
                insist(short && resistance >= HELD_TRAVEL_RESISTANCE * (1.0 - 1e-6), || {
                    format!(
                        "with feedback off the tip may move {HELD_TRAVEL} at most, and only at \
                         {HELD_TRAVEL_RESISTANCE} or more"
                    )
                })?;
            }
            in_reach(&[target])
        }
        Action::Spectrum(sweep @ Sweep { from, to, points, .. }) => {
            sweepable(points, from.about(to))?;
            // An offset is applied at the resting bias.
            let resting = if sweep.offset().0 < 0.0 { before.bias } else { from };
            let strongest = from.abs().max(to.abs()).max(resting.abs());
            in_range(before.lifted(sweep.offset()).held_at(strongest))
        }
        Action::ZSpectrum(sweep) => {
            sweepable(sweep.points, sweep.from.about(sweep.to))?;
            in_range(before.nearest_during(action))
        }
        Action::LockIn(_) if before.is_held() => in_range(before.after(action)),
        Action::Pulse { width, .. } => {
            insist(width <= LONGEST_PULSE, || format!("a pulse lasts {LONGEST_PULSE} at most"))
        }
        Action::Poke { .. } => regulated(),
        Action::Coarse { direction, .. } => insist(direction != Direction::ZMinus, || {
            "blind steps towards the sample can crash the tip; use `approach`".into()
        }),
        Action::Z(_) => insist(before.is_held(), || "it needs feedback off".into()),
        Action::FeedbackOn
        | Action::FeedbackOff
        | Action::Approach
        | Action::Withdraw
        | Action::LockIn(_)
        | Action::Channels(_)
        | Action::Gains(_)
        | Action::SafeTip(_)
        | Action::Height(_) => Ok(()),
    }
}

pub(super) fn insist(holds: bool, fact: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fact()) }
}
