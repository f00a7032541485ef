//! A verdict on the tip. An image mixes tip and sample, so each verdict needs a sign that a sample
//! is unlikely to give by itself, and without one the answer is "unsure".

use serde::Serialize;
use spm::Meters;

use super::bumps;
use super::terraces::Step;
use crate::field::Field;
use crate::stats::median;

/// With coarser pixels, every tip draws edges and bumps alike.
const COARSEST_PITCH_M: f32 = 0.4e-9;
const LEAST_JUMP_M: f32 = 15e-12;
/// Shares of the lines that hold a jump.
const UNSTABLE_SHARE: f32 = 0.1;
const STABLE_SHARE: f32 = 0.03;
/// Steps of one atomic layer; taller ones are wide with any tip.
const SINGLE_STEP_M: std::ops::Range<f32> = 150e-12..350e-12;
const BLUNT_EDGE_M: f32 = 0.85e-9;
const SHARP_BUMP_M: f32 = 1.1e-9;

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

pub fn judge(levelled: &Field, smoothed: &Field, retrace: Option<&Field>, steps: &[Step]) -> Tip {
    let lines = levelled.rows().filter(|row| row.iter().any(|z| z.is_finite())).count();
    if lines.min(levelled.width) < 32 {
        return Tip {
            verdict: Verdict::Unsure,
            evidence: vec!["too few pixels to judge by".to_owned()],
        };
    }
    let noise_m = levelled.noise();
    let jumpy = lines_with_jumps(levelled, retrace, LEAST_JUMP_M.max(6.0 * noise_m));
    let jumpy_share = jumpy as f32 / lines as f32;
    let mut evidence = vec![format!("sudden jumps in {jumpy} of {lines} lines")];
    // Without the retrace, a jump may be a step that runs along the lines.
    if jumpy_share >= UNSTABLE_SHARE && retrace.is_some() {
        return Tip { verdict: Verdict::Unstable, evidence };
    }
    let Some(pitch_m) = levelled.pitch_m().filter(|p| p.0.max(p.1) <= COARSEST_PITCH_M) else {
        evidence.push(format!(
            "its shape shows only with pixels of {} or less",
            meters(COARSEST_PITCH_M)
        ));
        return Tip { verdict: Verdict::Unsure, evidence };
    };

    let bumps = bumps::find(smoothed, pitch_m, noise_m);
    let twins =
        bumps::twins(&bumps).filter(|twins| twins.pairs >= 2 && 4 * twins.pairs >= bumps.len());
    let edge_m = edge_width_m(levelled, pitch_m, steps);
    let narrowest_m = bumps.iter().map(|bump| bump.width_m).reduce(f32::min);
    let crisp = bumps.iter().filter(|bump| bump.is_single && bump.width_m <= SHARP_BUMP_M).count();
    evidence.push(edge_m.map_or("no single step in view".to_owned(), |width_m| {
        format!("step edges {} wide", meters(width_m))
    }));
    evidence.push(narrowest_m.map_or("no small bump in view".to_owned(), |width_m| {
        format!(
            "{crisp} of {} bumps narrow and single, the narrowest {} wide",
            bumps.len(),
            meters(width_m)
        )
    }));
    if let Some(twins) = &twins {
        evidence.push(format!(
            "{} pairs of bumps at one offset of {}",
            twins.pairs,
            meters(twins.distance_m)
        ));
    }

    let has_wide_edges = edge_m.is_some_and(|width_m| width_m >= BLUNT_EDGE_M);
    let verdict = match twins {
        Some(twins) if twins.pairs >= 3 && 3 * twins.pairs >= bumps.len() => Verdict::Double,
        Some(_) => Verdict::Unsure,
        None if jumpy_share > STABLE_SHARE => Verdict::Unsure,
        None if has_wide_edges && narrowest_m.is_some_and(|width_m| width_m > SHARP_BUMP_M) => {
            Verdict::Blunt
        }
        None if !has_wide_edges && crisp >= 2 => Verdict::Sharp,
        None => Verdict::Unsure,
    };
    Tip { verdict, evidence }
}

fn meters(length_m: f32) -> String {
    format!("{:.2}", Meters(length_m.into()))
}

/// The lines with a lasting jump between two pixels that is missing from the lines above and below
/// and from the retrace.
fn lines_with_jumps(field: &Field, retrace: Option<&Field>, least_m: f32) -> usize {
    let jumps_at = |x: isize, y: isize| {
        let jump_m = field.at(x, y) - field.at(x - 1, y);
        let is_like = |rise_m: f32| (rise_m - jump_m).abs() < 0.5 * jump_m.abs();
        let rise_m =
            |field: &Field, y, reach: isize| field.at(x + reach, y) - field.at(x - 1 - reach, y);
        let is_quiet = |field: &Field, y| {
            (0..3).all(|reach| rise_m(field, y, reach).abs() < 0.5 * jump_m.abs())
        };
        jump_m.abs() >= least_m
            && (1..3).all(|reach| is_like(rise_m(field, y, reach)))
            && is_quiet(field, y - 1)
            && is_quiet(field, y + 1)
            && retrace.is_none_or(|retrace| is_quiet(retrace, y))
    };
    (0..field.height as isize)
        .filter(|&y| (1..field.width as isize).any(|x| jumps_at(x, y)))
        .count()
}

/// A step's height over its slope half way up, wherever bare terrace lies to both sides. The flank
/// of a mound passes the same heights, and is wide with any tip.
fn edge_width_m(field: &Field, pitch_m: (f32, f32), steps: &[Step]) -> Option<f32> {
    let width_at = |step: &Step, (x, y): (isize, isize)| {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| field.at(x + dx, y + dy));
        let is_near = |z: f32, level_m: f32| (z - level_m).abs() < 0.15 * step.height_m();
        let across = (b + d - a - c) / (2.0 * pitch_m.0);
        let down = (c + d - a - b) / (2.0 * pitch_m.1);
        let uphill = |distance_m: f32| {
            let run_m = distance_m / across.hypot(down);
            field.between(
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
