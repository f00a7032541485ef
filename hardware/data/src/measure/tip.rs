//! A verdict on the tip. An image mixes tip and sample, so each verdict needs a sign that a sample
//! is unlikely to give by itself, and without one the answer is "unsure".

use serde::Serialize;
use spm::Meters;

use super::spots::{self, BUMPS, DIPS, Kind, Twins};
use super::stability::{jumpy_lines, lasting_shift};
use super::terraces::Step;
use crate::field::Field;
use crate::stats::median;

/// With coarser pixels, every tip draws edges and bumps alike.
const COARSEST_PITCH_M: f32 = 0.4e-9;
/// Shares of the lines that hold a jump.
const UNSTABLE_SHARE: f32 = 0.15;
const STABLE_SHARE: f32 = 0.05;
/// Steps of one atomic layer; taller ones are wide with any tip.
const SINGLE_STEP_M: std::ops::Range<f32> = 150e-12..350e-12;
/// Shares of the peaks that have a twin at one offset.
const DOUBLED_SHARE: f32 = 0.55;
const SUSPECT_SHARE: f32 = 0.4;
const BLUNT_EDGE_M: f32 = 0.85e-9;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tip {
    pub verdict: Verdict,
    /// What was seen, in words.
    pub evidence: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verdict {
    Sharp,
    Blunt,
    Double,
    Unstable,
    Unsure,
}

/// One image in the forms that a verdict needs.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    pub levelled: &'a Field,
    /// Smoothed, and without a deep corrugation.
    pub relief: &'a Field,
    pub is_corrugated: bool,
    pub retrace: Option<&'a Field>,
    pub steps: &'a [Step],
}

pub fn judge(views: Views) -> Tip {
    let mut evidence = Vec::new();
    Tip { verdict: verdict(views, &mut evidence), evidence }
}

fn verdict(views: Views, evidence: &mut Vec<String>) -> Verdict {
    let Views { levelled, relief, retrace, .. } = views;
    let lines = levelled.rows().filter(|row| row.iter().any(|z| z.is_finite())).count();
    if lines.min(levelled.width) < 32 {
        evidence.push("too few pixels to judge by".to_owned());
        return Verdict::Unsure;
    }
    let jumpy = jumpy_lines(levelled, retrace);
    let jumpy_share = jumpy as f32 / lines as f32;
    evidence.push(format!("sudden jumps in {jumpy} of {lines} lines"));
    // Without the retrace, a jump may be a step that runs along the lines.
    if jumpy_share >= UNSTABLE_SHARE && retrace.is_some() {
        return Verdict::Unstable;
    }
    if let Some(line) = lasting_shift(relief) {
        evidence.push(format!("Z shifts near line {}, where the tip may have changed", line + 1));
        return Verdict::Unsure;
    }
    let Some(pitch_m) = levelled.pitch_m().filter(|p| p.0.max(p.1) <= COARSEST_PITCH_M) else {
        let coarsest = meters(COARSEST_PITCH_M);
        evidence.push(format!("its shape shows only with pixels of {coarsest} or less"));
        return Verdict::Unsure;
    };
    match shape(views, pitch_m, evidence) {
        Verdict::Sharp if jumpy_share > STABLE_SHARE => Verdict::Unsure,
        verdict => verdict,
    }
}

fn shape(views: Views, pitch_m: (f32, f32), evidence: &mut Vec<String>) -> Verdict {
    let edge_m = edge_width_m(views, pitch_m);
    evidence.push(edge_m.map_or("no single step in view".to_owned(), |width_m| {
        format!("step edges {} wide", meters(width_m))
    }));
    // The hollows of a corrugation are narrow whatever the tip.
    let kinds = if views.is_corrugated { &[BUMPS][..] } else { &[BUMPS, DIPS] };
    let seen: Vec<_> =
        kinds.iter().map(|kind| Census::of(views.relief, pitch_m, *kind, evidence)).collect();
    let total = |count: fn(&Census) -> usize| seen.iter().map(count).sum::<usize>();
    let (crisp, narrow) = (total(|census| census.crisp), total(|census| census.narrow));
    let has_wide_edges = edge_m.is_some_and(|width_m| width_m >= BLUNT_EDGE_M);
    let mut twins = seen.iter().filter_map(|census| census.twins).peekable();
    let least_pairs = if crisp == 0 { 2 } else { 3 + crisp };
    let has_twins = twins.peek().is_some();
    if twins.any(|twins| twins.pairs >= least_pairs && twins.share >= DOUBLED_SHARE) {
        Verdict::Double
    } else if has_twins {
        Verdict::Unsure
    } else if has_wide_edges && crisp == 0 && 3 * narrow < total(|census| census.all) {
        Verdict::Blunt
    } else if !has_wide_edges && crisp + usize::from(edge_m.is_some()) >= 2 {
        Verdict::Sharp
    } else {
        Verdict::Unsure
    }
}

/// The spots of one kind.
struct Census {
    all: usize,
    narrow: usize,
    /// Narrow, with nothing near them.
    crisp: usize,
    /// If they are more than chance would give.
    twins: Option<Twins>,
}

impl Census {
    fn of(relief: &Field, pitch_m: (f32, f32), kind: Kind, evidence: &mut Vec<String>) -> Self {
        let (spots, twins) = spots::find(relief, pitch_m, kind);
        let (all, name) = (spots.len(), kind.name);
        let narrow = || spots.iter().filter(|spot| spot.is_narrow);
        let crisp = narrow().filter(|spot| spot.is_single).count();
        let mut widths_m: Vec<_> = spots.iter().map(|spot| spot.width_m).collect();
        evidence.push(match all {
            0 => format!("no small {name} in view"),
            _ => {
                let width = meters(median(&mut widths_m));
                format!("{crisp} of {all} {name} narrow and single, typically {width} wide")
            }
        });
        let twins = twins.filter(|twins| twins.pairs >= 2 && twins.share >= SUSPECT_SHARE);
        if let Some(Twins { pairs, distance_m, .. }) = twins {
            evidence
                .push(format!("{pairs} pairs of {name} at one offset of {}", meters(distance_m)));
        }
        Self { all, narrow: narrow().count(), crisp, twins }
    }
}

fn meters(length_m: f32) -> String {
    format!("{:.2}", Meters(length_m.into()))
}

/// A step's height over its slope half way up, wherever bare terrace lies to both sides. The flank
/// of a mound passes the same heights, and is wide with any tip.
fn edge_width_m(
    Views { levelled: field, relief, steps, .. }: Views,
    pitch_m: (f32, f32),
) -> Option<f32> {
    let width_at = |step: &Step, (x, y): (isize, isize)| {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| field.at(x + dx, y + dy));
        let is_near = |z: f32, level_m: f32| (z - level_m).abs() < 0.15 * step.height_m();
        let across = (b + d - a - c) / (2.0 * pitch_m.0);
        let down = (c + d - a - b) / (2.0 * pitch_m.1);
        let uphill = |distance_m: f32| {
            let run_m = distance_m / across.hypot(down);
            relief.between(
                x as f32 + 0.5 + across * run_m / pitch_m.0,
                y as f32 + 0.5 + down * run_m / pitch_m.1,
            )
        };
        let is_bare = |reach_m: f32| {
            is_near(uphill(reach_m), step.top_m) && is_near(uphill(-reach_m), step.foot_m)
        };
        let is_half_way = is_near((a + b + c + d) / 4.0, 0.5 * (step.foot_m + step.top_m));
        (is_half_way && is_bare(1.5e-9) && is_bare(3e-9))
            .then(|| step.height_m() / across.hypot(down))
    };
    let single = steps.iter().filter(|step| SINGLE_STEP_M.contains(&step.height_m()));
    let widths_m = single.flat_map(|step| field.places().filter_map(move |at| width_at(step, at)));
    let mut widths_m: Vec<_> = widths_m.collect();
    (widths_m.len() >= 20).then(|| median(&mut widths_m))
}
