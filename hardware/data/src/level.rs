//! Removing the sample's tilt from a topograph.

use crate::stats::centre_and_spread;

/// Slopes are measured along this many whole rows and columns at most, and the typical rise is
/// judged from this many. More would cost time and change nothing.
const MOST_LINES: usize = 128;
const SAMPLED_RISES: usize = 1024;
/// Columns are taken side by side, since memory is read that way.
const COLUMN_BAND: usize = 16;
/// Sums run in this many independent lanes, which the compiler turns into vector instructions.
const LANES: usize = 16;

/// Subtracts a plane, leaving a mean of zero. `values` holds rows of `width` pixels; those that
/// are not finite stay as they are and count for nothing.
///
/// The plane follows the typical local slope. A least-squares fit would run down a staircase of
/// terraces and tilt every one of them.
pub fn level(values: &mut [f32], width: usize) {
    remove_tilt(values, width);
}

/// [`level`], giving the plane's rise for each pixel across and down.
pub(crate) fn remove_tilt(values: &mut [f32], width: usize) -> (f32, f32) {
    vectorised(
        #[inline(always)]
        || subtract_plane(values, width),
    )
}

/// Runs `work` with AVX2 where there is any. That reaches only what is inlined into it, and changes
/// no result.
#[inline(always)]
pub(crate) fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = pulp::x86::V3::try_new() {
        return avx2.vectorize(work);
    }
    work()
}

#[inline(always)]
fn subtract_plane(values: &mut [f32], width: usize) -> (f32, f32) {
    let Some(origin) = values.iter().copied().find(|v| width > 0 && v.is_finite()) else {
        return (0.0, 0.0);
    };
    let (slope_across, slope_down) = slopes(values, width);
    let ramp: Vec<_> = (0..width.min(values.len())).map(|x| slope_across * x as f32).collect();
    // Taking the origin off first keeps the rounding of `f32` far below the relief.
    let mut residuals = Mean::default();
    for (y, row) in values.chunks_mut(width).enumerate() {
        for (value, ramp) in row.iter_mut().zip(&ramp) {
            *value = *value - origin - (ramp + slope_down * y as f32);
        }
        residuals.add(row, f32::MAX);
    }
    // From the end, which is still in the cache.
    let offset = residuals.value();
    for row in values.chunks_mut(width).rev() {
        for value in row {
            *value -= offset;
        }
    }
    (slope_across, slope_down)
}

/// The rise for each pixel across and down. Whole lines are taken, because along one
/// the relief's ups and downs cancel.
#[inline(always)]
pub(crate) fn slopes(values: &[f32], width: usize) -> (f32, f32) {
    let is_measured = |row: &&[f32]| row.iter().any(|value| value.is_finite());
    let rows: Vec<_> = values.chunks(width).filter(is_measured).collect();
    let (across, down) = (baseline(width), baseline(rows.len()));
    let mut rises = Vec::with_capacity(values.len().min(MOST_LINES * width.max(rows.len())));
    let push = |rises: &mut Vec<f32>, from: &[f32], to: &[f32]| {
        rises.extend(from.iter().zip(to).map(|(from, to)| to - from));
    };

    for row in rows.iter().step_by(rows.len().div_ceil(MOST_LINES).max(1)) {
        push(&mut rises, row, row.get(across..).unwrap_or_default());
    }
    let slope_across = typical(&mut rises) / across as f32;

    rises.clear();
    let pairs = values.chunks(width).zip(values.chunks(width).skip(down));
    let period = COLUMN_BAND * width.div_ceil(MOST_LINES);
    for (from, to) in pairs.filter(|(from, to)| is_measured(from) && is_measured(to)) {
        for (from, to) in from.chunks(period).zip(to.chunks(period)) {
            push(&mut rises, &from[..from.len().min(COLUMN_BAND)], to);
        }
    }
    (slope_across, typical(&mut rises) / down as f32)
}

/// The pixels over which a slope is measured: enough to beat noise, too few to span many steps.
fn baseline(pixels: usize) -> usize {
    (pixels / 48).max(1)
}

/// The mean, without the outliers that cross a step or an adsorbate. Spoils the values.
#[inline(always)]
fn typical(rises: &mut [f32]) -> f32 {
    // Steps of the golden ratio spread evenly, and never line up in columns.
    let scattered = |index: u32| u64::from(index.wrapping_mul(0x9e37_79b9)) * rises.len() as u64;
    let sample: Vec<_> = match rises.len() {
        ..=SAMPLED_RISES => rises.to_vec(),
        _ => (0..SAMPLED_RISES as u32).map(|i| rises[(scattered(i) >> 32) as usize]).collect(),
    };
    let (centre, spread) =
        centre_and_spread(sample.into_iter().filter(|v| v.is_finite()).collect());
    let mut excess = Mean::default();
    for rises in rises.chunks_mut(SAMPLED_RISES) {
        for rise in &mut *rises {
            *rise -= centre;
        }
        excess.add(rises, 3.5 * spread);
    }
    centre + excess.value()
}

#[derive(Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    /// Adds the values that are no greater in size than `most`, as NaN never is.
    #[inline(always)]
    fn add(&mut self, row: &[f32], most: f32) {
        let counts = |value: f32| value.abs() <= most;
        let (mut sums, mut counted) = ([0.0; LANES], [0_u32; LANES]);
        let mut add = |chunk: &[f32]| {
            for ((sum, counted), &value) in sums.iter_mut().zip(&mut counted).zip(chunk) {
                *sum += if counts(value) { value } else { 0.0 };
                *counted += u32::from(counts(value));
            }
        };
        let (chunks, rest) = row.as_chunks::<LANES>();
        for chunk in chunks {
            add(chunk);
        }
        add(rest);
        self.sum += sums.into_iter().map(f64::from).sum::<f64>();
        self.count += counted.into_iter().map(u64::from).sum::<u64>();
    }

    fn value(&self) -> f32 {
        (self.sum / self.count.max(1) as f64) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WIDTH: usize = 96;

    fn tilted(rows: usize, relief: impl Fn(usize, usize) -> f32) -> Vec<f32> {
        let pixel = |x, y| 40.0 + 0.02 * x as f32 - 0.05 * y as f32 + relief(x, y);
        (0..rows * WIDTH).map(|index| pixel(index % WIDTH, index / WIDTH)).collect()
    }

    #[test]
    fn terraces_come_out_flat_and_keep_their_height() {
        let ripple = |x: usize, y: usize| 0.004 * (x as f32 * 0.9 + y as f32 * 1.7).sin();
        let mut values = tilted(64, |x, y| 0.235 * (x / 24) as f32 + ripple(x, y));
        level(&mut values, WIDTH);
        assert!((values[23] - values[0]).abs() < 0.012, "a terrace is tilted");
        assert!((values[63 * WIDTH] - values[0]).abs() < 0.012);
        assert!((values[80] - values[8] - 3.0 * 0.235).abs() < 0.015);
    }

    #[test]
    fn an_unfinished_frame_is_levelled_by_its_measured_part() {
        for measured in [1, WIDTH, 3 * WIDTH + 5] {
            let mut values = tilted(200, |_, _| 0.0);
            values[measured..].fill(f32::NAN);
            level(&mut values, WIDTH);
            assert!(values[..measured].iter().all(|value| value.abs() < 1e-3));
            assert!(values[measured..].iter().all(|value| value.is_nan()));
        }
    }

    #[test]
    fn nothing_to_level_is_left_alone() {
        let mut unmeasured = [f32::NAN; 4];
        level(&mut unmeasured, 2);
        assert!(unmeasured.iter().all(|value| value.is_nan()));
        let mut shapeless = [1.0];
        level(&mut shapeless, 0);
        assert_eq!(shapeless, [1.0]);
    }
}
