//! Where to work on the tip, and how hard.

use record::{Bounds, Spoiled};
use script::Conditioning;
use spm::{Action, ActionKind, Degrees, Frame, Meters, Point, ScanSettings, Seconds, Volts};

use crate::survey::is_clean;

const USUAL_ATTEMPTS: u32 = 10;
const USUAL_PULSE: Volts = Volts(5.0);
const USUAL_POKE: Meters = Meters(1.5e-9);
const PULSE_WIDTH: Seconds = Seconds(0.05);
/// Pokes in nanometres, each followed by the pulse in volts that does about as much.
const LADDER: [(f64, f64); 6] =
    [(0.8, 3.0), (1.2, 4.0), (1.5, 5.0), (2.0, 6.0), (3.0, 8.0), (5.0, 10.0)];

/// Wide enough to hold several adsorbates and a step, with pixels fine enough to show their shape.
const PATCH: Meters = Meters(50e-9);
const PATCH_PIXELS: u32 = 160;
const PATCH_SPACING: Meters = Meters(80e-9);
/// From the target to the middle of a patch, so that debris from its corner falls short.
const CLEARANCE: Meters = Meters(75e-9);
/// Spare ground is sought this far beyond the target.
pub const REACH: Meters = Meters(250e-9);
/// What is measured further than this from the target does not widen the search.
const MOST_EXTENT: Meters = Meters(1e-6);

pub struct Recipe {
    /// Gentlest first.
    pub ladder: Vec<Action>,
    pub attempts: u32,
    pub site: Option<Point>,
}

impl Recipe {
    /// Where the script names no strength, those of the permission count, or else the usual ones.
    /// Pulses have the sign of `bias` unless the script gives theirs.
    pub fn of(asked: Conditioning, bias: Volts, permitted: Option<&Bounds>) -> Self {
        let signed = |size: Volts| Volts(size.0.copysign(bias.0));
        let (pulse, poke) = match (asked.pulse, asked.poke, permitted) {
            (None, None, None) => (Some(signed(USUAL_PULSE)), Some(USUAL_POKE)),
            (None, None, Some(bounds)) => (
                bounds.actions.contains(&ActionKind::Pulse).then(|| signed(bounds.most_pulse)),
                bounds.actions.contains(&ActionKind::Poke).then_some(bounds.most_poke),
            ),
            (pulse, poke, _) => (pulse, poke),
        };
        let mut ladder = Vec::new();
        for (depth_nm, size_v) in LADDER {
            let poke = poke.map(|most| Action::Poke { depth: most.min(Meters(depth_nm / 1e9)) });
            let bias = pulse.map(|most| Volts(most.abs().0.min(size_v).copysign(most.0)));
            let pulse = bias.map(|bias| Action::Pulse { bias, width: PULSE_WIDTH });
            for rung in poke.into_iter().chain(pulse) {
                ladder.extend((!ladder.contains(&rung)).then_some(rung));
            }
        }
        let attempts = asked.attempts.or(permitted.map(|bounds| bounds.attempts));
        Self { ladder, attempts: attempts.unwrap_or(USUAL_ATTEMPTS), site: asked.at }
    }
}

/// For the attempt that comes after `made` others: the first rung from that height on that `is_allowed`.
/// Past the top, the two highest of those take turns.
pub fn rung(ladder: &[Action], made: u32, is_allowed: impl Fn(Action) -> bool) -> Option<Action> {
    let allowed = |rung: &Action| is_allowed(*rung);
    ladder.iter().copied().skip(made as usize).find(allowed).or_else(|| {
        let highest: Vec<Action> = ladder.iter().copied().rev().filter(allowed).take(2).collect();
        highest.into_iter().cycle().nth(made as usize + 1)
    })
}

/// A scan that shows what shape the tip is in, at the present speed.
pub fn patch(scan: ScanSettings, center: Point) -> ScanSettings {
    let frame = Frame { center, width: PATCH, height: PATCH, angle: Degrees(0.0) };
    ScanSettings { frame, pixels: PATCH_PIXELS, lines: PATCH_PIXELS, ..scan }
}

/// Patches of clean ground away from the target and all that is `measured`: beside `site` if there is one, nearest first.
pub fn spare_ground(
    target: ScanSettings,
    site: Option<Point>,
    spoiled: &[Spoiled],
    measured: &[Frame],
) -> Vec<ScanSettings> {
    let middle = site.unwrap_or(target.frame.center);
    let frames = || measured.iter().chain([&target.frame]);
    let extent = |frame: &Frame| frame.center.distance_to(middle) + frame.size() * 0.5;
    let widest = frames().map(extent).fold(Meters(0.0), Meters::max);
    let most = if site.is_some() { Meters(0.0) } else { MOST_EXTENT.max(extent(&target.frame)) };
    let beyond = widest.min(most);
    let rings = ((beyond + REACH) / PATCH_SPACING) as i32;
    let cells = (-rings..=rings).flat_map(|row| (-rings..=rings).map(move |column| (column, row)));
    let step = |count: i32| PATCH_SPACING * f64::from(count);
    let mut centers: Vec<Point> =
        cells.map(|(column, row)| middle + Point { x: step(column), y: step(row) }).collect();
    centers.retain(|&center| {
        Some(center) != site && frames().all(|frame| frame.distance_to(center) >= CLEARANCE)
    });
    centers.sort_by(|a, b| a.distance_to(middle).0.total_cmp(&b.distance_to(middle).0));
    let patches = centers.into_iter().map(|center| patch(target, center));
    patches.filter(|patch| is_clean(patch.frame, spoiled)).collect()
}
