//! What a sweep of the current shows: dI/dV and its strongest onset, or the barrier.

use serde::Serialize;
use spm::Volts;

use crate::stats::{centre_and_spread, mean};

/// Longer sweeps are averaged down to this.
const MOST_POINTS: usize = 512;
/// An onset changes the conductance by at least this share, and by this many times its scatter.
const LEAST_CHANGE: f64 = 0.1;
const LEAST_SIGNIFICANCE: f64 = 6.0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Conductance {
    /// Ascending.
    pub bias_v: Vec<f64>,
    /// The slope of a line fitted over about 2% of the sweep around each bias.
    pub didv_s: Vec<f64>,
    pub onset: Option<Onset>,
    /// Points at the ends where the preamplifier was at its limit. They are left out.
    pub clipped_points: usize,
}

/// A step in dI/dV, up or down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Onset {
    pub bias: Volts,
    /// On the side of lower bias.
    pub below_s: f64,
    pub above_s: f64,
}

/// A bias or a height, and its current.
type Point = (f64, f64);

pub fn of(bias_v: &[f32], current_a: &[f32]) -> Option<Conductance> {
    let points = sorted(bias_v, current_a);
    let sound = unclipped(&points);
    let clipped_points = points.len() - sound.len();
    let points: Vec<_> =
        sound.chunks(sound.len().div_ceil(MOST_POINTS).max(1)).map(centroid).collect();
    if points.first()?.0 >= points.last()?.0 {
        return None;
    }
    let reach = (points.len() / 100).max(1);
    let around =
        |index: usize| &points[index.saturating_sub(reach)..points.len().min(index + reach + 1)];
    Some(Conductance {
        bias_v: points.iter().map(|(bias, _)| *bias).collect(),
        didv_s: (0..points.len()).map(|index| slope(around(index))).collect(),
        onset: onset(&points),
        clipped_points,
    })
}

/// The apparent barrier, from the slope of ln |I| against Z over the two decades below the greatest
/// sound current. `None` unless the current changes tenfold, as noise alone does not.
pub fn barrier_ev(z_m: &[f32], current_a: &[f32]) -> Option<f64> {
    /// 2κ for a barrier of 1 eV.
    const DECAY_PER_M: f64 = 10.246e9;
    let points = sorted(z_m, current_a);
    let sound = unclipped(&points);
    let greatest = sound.iter().fold(0.0, |most, (_, current)| current.abs().max(most));
    let logs = sound.iter().filter(|(_, current)| current.abs() > 0.01 * greatest);
    let logs: Vec<Point> = logs.map(|(z, current)| (*z, current.abs().ln())).collect();
    let (span_m, decay_per_m) = (logs.last()?.0 - logs.first()?.0, slope(&logs).abs());
    (decay_per_m * span_m >= std::f64::consts::LN_10).then(|| (decay_per_m / DECAY_PER_M).powi(2))
}

fn sorted(swept: &[f32], current_a: &[f32]) -> Vec<Point> {
    let points = swept.iter().zip(current_a).map(|(v, i)| (f64::from(*v), f64::from(*i)));
    let mut points: Vec<Point> = points.filter(|(v, i)| v.is_finite() && i.is_finite()).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    points
}

/// Without a run at either end where the current stands still at its greatest size.
fn unclipped(points: &[Point]) -> &[Point] {
    let greatest = points.iter().fold(0.0, |most, (_, current)| current.abs().max(most));
    let run = |inward: &mut dyn Iterator<Item = &Point>| {
        let mut currents = inward.map(|(_, current)| *current).peekable();
        let Some(&end) = currents.peek().filter(|end| end.abs() > 0.9 * greatest) else { return 0 };
        let still = currents.take_while(|current| (current - end).abs() < 1e-3 * greatest).count();
        if still > (points.len() / 100).max(2) { still } else { 0 }
    };
    let (start, end) = (run(&mut points.iter()), points.len() - run(&mut points.iter().rev()));
    points.get(start..end).unwrap_or_default()
}

fn centroid(points: &[Point]) -> Point {
    (mean(points.iter().map(|point| point.0)), mean(points.iter().map(|point| point.1)))
}

fn slope(points: &[Point]) -> f64 {
    let (bias, current) = centroid(points);
    let variance = mean(points.iter().map(|(v, _)| (v - bias).powi(2)));
    let covariance = mean(points.iter().map(|(v, i)| (v - bias) * (i - current)));
    if variance > 0.0 { covariance / variance } else { 0.0 }
}

/// The sharpest bend of the current. A steady curvature, however strong, is no onset.
fn onset(points: &[Point]) -> Option<Onset> {
    let reach = (points.len() / 40).max(2);
    let bend = |window: &[Point]| Onset {
        bias: Volts(window[reach].0),
        below_s: slope(&window[..=reach]),
        above_s: slope(&window[reach..]),
    };
    let bends: Vec<_> = points.windows(2 * reach + 1).map(bend).collect();
    let change = |bend: &Onset| bend.above_s - bend.below_s;
    let wobbles = bends.windows(2 * reach + 1).map(|run| {
        let [before, middle, after] = [0, reach, 2 * reach].map(|index| change(&run[index]));
        // Scaled so that noise gives the scatter of one bend, and a smooth curve next to none.
        ((middle - 0.5 * (before + after)) * 0.6) as f32
    });
    let (_, scatter) = centre_and_spread(wobbles.collect());
    let stands_out = |&index: &usize| {
        let (bend, size) = (&bends[index], change(&bends[index]));
        let falls_off = |side: &[Onset]| side.iter().any(|other| change(other) / size < 0.5);
        size.abs() > LEAST_SIGNIFICANCE * f64::from(scatter)
            && size.abs() > LEAST_CHANGE * bend.below_s.abs().max(bend.above_s.abs())
            && falls_off(&bends[index.saturating_sub(3 * reach)..index])
            && falls_off(&bends[index..bends.len().min(index + 3 * reach + 1)])
    };
    let onsets = (0..bends.len()).filter(stands_out).map(|index| bends[index]);
    onsets.max_by(|a, b| change(a).abs().total_cmp(&change(b).abs()))
}
