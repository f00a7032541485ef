//! Removing the sample's tilt from a topograph.

use crate::stats::centre_and_spread;

/// The rises from which the typical one is judged. More would cost time and change nothing.
const SAMPLED_RISES: usize = 1024;
/// Sums run in this many independent lanes, which the compiler turns into vector instructions.
const LANES: usize = 8;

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
    let Some(origin) = values.iter().copied().find(|v| width > 0 && v.is_finite()) else {
        return (0.0, 0.0);
    };
    let measured = |row: &[f32]| row.iter().any(|v| v.is_finite());
    let rows = || values.chunks(width).filter(|row| measured(row));
    let (across, down) = (baseline(width), baseline(rows().count()));
    let sideways = rows().map(|row| (row, row.get(across..).unwrap_or_default()));
    let downward = values.chunks(width).zip(values.chunks(width).skip(down));
    let slope_across = typical_rise(&sideways.collect::<Vec<_>>()) / across as f32;
    let slope_down = typical_rise(
        &downward.filter(|(from, to)| measured(from) && measured(to)).collect::<Vec<_>>(),
    ) / down as f32;

    // Taking the origin off first keeps the rounding of `f32` far below the relief.
    let ramp: Vec<_> = (0..width.min(values.len())).map(|x| slope_across * x as f32).collect();
    let mut residuals = Mean::default();
    for (y, row) in values.chunks_mut(width).enumerate() {
        for (value, ramp) in row.iter_mut().zip(&ramp) {
            *value = *value - origin - (ramp + slope_down * y as f32);
        }
        residuals.add(row, f32::is_finite);
    }
    let offset = residuals.value();
    for value in values {
        *value -= offset;
    }
    (slope_across, slope_down)
}

/// The pixels over which a slope is measured: enough to beat noise, too few to span many steps.
fn baseline(pixels: usize) -> usize {
    (pixels / 48).max(1)
}

/// The mean rise from the first row of each pair to the second, without the outliers that cross a
/// step or an adsorbate.
fn typical_rise(pairs: &[(&[f32], &[f32])]) -> f32 {
    let count: usize = pairs.iter().map(|(_, to)| to.len()).sum();
    let stride = (count / SAMPLED_RISES) | 1;
    let sample = pairs.iter().enumerate().flat_map(|(row, (from, to))| {
        // A different start in each row, lest the sample line up in columns.
        let columns = (row.wrapping_mul(40_503) % stride..to.len()).step_by(stride);
        columns.map(|x| to[x] - from[x]).filter(|rise| rise.is_finite())
    });
    let (centre, spread) = centre_and_spread(sample.collect());

    let (mut excess, mut row) = (Mean::default(), Vec::new());
    for (from, to) in pairs {
        row.clear();
        row.extend(from.iter().zip(*to).map(|(from, to)| to - from - centre));
        excess.add(&row, |excess| excess.abs() <= 3.5 * spread);
    }
    centre + excess.value()
}

#[derive(Default)]
struct Mean {
    sum: f64,
    count: u64,
}

impl Mean {
    fn add(&mut self, row: &[f32], counts: impl Fn(f32) -> bool) {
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
