//! Terraces, found as the peaks of the histogram of heights; their steps and their flat parts.

use spm::Frame;

use crate::field::Field;
use crate::selection::part_of;
use crate::stats::{mean, median, value_range};

const BINS: usize = 1024;
/// Closer levels are one terrace: a reconstruction or a hopping apex is lower than any step.
const LEAST_STEP_M: f32 = 60e-12;
const LEAST_TERRACE_SHARE: f32 = 0.01;
/// Between two terraces the histogram falls below this share of the lesser peak.
const VALLEY_DEPTH: f32 = 0.25;
/// How far from its terrace's level a flat place may be: more than a herringbone, less than an atom.
const FLAT_M: f32 = 30e-12;
const MOST_FLAT_REGIONS: usize = 3;

pub struct Terraces<'a> {
    field: &'a Field,
    /// From the lowest.
    levels_m: Vec<f32>,
    tolerance_m: f32,
}

pub struct Step {
    pub foot_m: f32,
    pub top_m: f32,
}

impl Step {
    pub fn height_m(&self) -> f32 {
        self.top_m - self.foot_m
    }
}

impl<'a> Terraces<'a> {
    /// `field` is levelled and smoothed.
    pub fn of(field: &'a Field) -> Self {
        let (low, high) = value_range(&field.values, 0.001);
        let bin_m = ((high - low) / (BINS - 1) as f32).max(2e-12);
        let mut counts = [0.0; BINS];
        for height in field.measured().filter(|height| (low..=high).contains(height)) {
            counts[(((height - low) / bin_m) as usize).min(BINS - 1)] += 1.0;
        }
        let reach = ((FLAT_M / bin_m) as usize).max(3);
        let around = |bin: usize, reach| bin.saturating_sub(reach)..(bin + reach + 1).min(BINS);
        let density: Vec<f32> =
            (0..BINS).map(|bin| counts[around(bin, reach / 3)].iter().sum()).collect();

        let mut fullest_first: Vec<_> = (0..BINS).collect();
        fullest_first.sort_by(|a, b| density[*b].total_cmp(&density[*a]));
        let least = LEAST_TERRACE_SHARE * counts.iter().sum::<f32>();
        let mut peaks: Vec<usize> = Vec::new();
        for bin in fullest_first {
            let is_apart = |&peak: &usize| {
                let between = &density[bin.min(peak)..bin.max(peak)];
                between.len() as f32 * bin_m >= LEAST_STEP_M
                    && between.iter().any(|valley| *valley < VALLEY_DEPTH * density[bin])
            };
            let nearby = around(bin, reach);
            let is_summit = density[nearby.clone()].iter().all(|other| *other <= density[bin]);
            if is_summit && counts[nearby].iter().sum::<f32>() > least && peaks.iter().all(is_apart)
            {
                peaks.push(bin);
            }
        }
        peaks.sort_unstable();

        let tolerance_m = reach as f32 * bin_m;
        let level_m = |peak: usize| {
            let summit_m = low + (peak as f32 + 0.5) * bin_m;
            let near = field.measured().filter(|z| (z - summit_m).abs() <= tolerance_m);
            median(&mut near.collect::<Vec<_>>())
        };
        Self { field, levels_m: peaks.into_iter().map(level_m).collect(), tolerance_m }
    }

    /// The tilt that the terraces share, as the rise for each pixel across and down: a least-squares
    /// plane with an offset of its own for each.
    pub fn slopes(&self) -> (f32, f32) {
        let [mut xx, mut xy, mut yy, mut xz, mut yz] = [0.0; 5];
        for level_m in &self.levels_m {
            let pixels = self.field.places().zip(&self.field.values);
            let pixels = pixels.filter(|(_, z)| (*z - level_m).abs() <= self.tolerance_m);
            let pixels: Vec<_> =
                pixels.map(|((x, y), z)| [x as f64, y as f64, f64::from(*z)]).collect();
            let centre = [0, 1, 2].map(|axis| mean(pixels.iter().map(|pixel| pixel[axis])));
            for pixel in &pixels {
                let [x, y, z] = [0, 1, 2].map(|axis| pixel[axis] - centre[axis]);
                (xx, xy, yy, xz, yz) = (xx + x * x, xy + x * y, yy + y * y, xz + x * z, yz + y * z);
            }
        }
        let determinant = xx * yy - xy * xy;
        let solved = |sum: f64| if determinant > 0.0 { (sum / determinant) as f32 } else { 0.0 };
        (solved(xz * yy - yz * xy), solved(yz * xx - xz * xy))
    }

    /// Levels that never meet within a line are left out, since the tip may have changed between them.
    pub fn steps(&self) -> Vec<Step> {
        let holds = |row: &[f32], level_m: f32| {
            row.iter().filter(|z| (*z - level_m).abs() <= self.tolerance_m).count() > row.len() / 32
        };
        let steps = self.levels_m.windows(2).map(|pair| Step { foot_m: pair[0], top_m: pair[1] });
        let is_crossed = |step: &Step| {
            let rows =
                self.field.rows().filter(|row| holds(row, step.foot_m) && holds(row, step.top_m));
            rows.count() >= 4
        };
        steps.filter(is_crossed).collect()
    }

    /// The largest squares of pixels, not overlapping, that each lie on one level.
    pub fn flat_regions(&self) -> Vec<Frame> {
        let Field { width, height, frame: Some(frame), .. } = *self.field else {
            return Vec::new();
        };
        let terrace = |z: &f32| self.levels_m.iter().position(|level| (z - level).abs() <= FLAT_M);
        let mut terraces: Vec<_> =
            self.field.values.iter().map(|z| terrace(z).map(|t| t as u16)).collect();
        let mut regions = Vec::new();
        while regions.len() < MOST_FLAT_REGIONS {
            let (side, right, bottom) = largest_square(&terraces, width);
            if side < (width.min(height) / 10).max(4) {
                break;
            }
            let (columns, rows) = (right - side..right, bottom - side..bottom);
            for row in rows.clone() {
                terraces[row * width..][columns.clone()].fill(None);
            }
            regions.push(part_of(frame, (width, height), &columns, &rows));
        }
        regions
    }
}

/// The side of the largest square within one terrace, and the column and row just past it.
fn largest_square(terraces: &[Option<u16>], width: usize) -> (usize, usize, usize) {
    let (mut best, mut above, mut sides) = ((0, 0, 0), vec![0; width], vec![0; width]);
    for (y, row) in terraces.chunks(width).enumerate() {
        for (x, terrace) in row.iter().enumerate() {
            let continues = |back: usize| terraces[y * width + x - back] == *terrace;
            sides[x] = match terrace {
                None => 0,
                Some(_) if x > 0 && y > 0 && [1, width, width + 1].into_iter().all(continues) => {
                    1 + sides[x - 1].min(above[x]).min(above[x - 1])
                }
                Some(_) => 1,
            };
            best = best.max((sides[x], x + 1, y + 1));
        }
        std::mem::swap(&mut above, &mut sides);
    }
    best
}
