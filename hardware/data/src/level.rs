//! Removing the sample's tilt from a topograph.

/// Subtracts a plane, leaving a mean of zero. `values` holds rows of `width` pixels; those that
/// are not finite stay as they are and count for nothing.
///
/// The plane follows the typical local slope. A least-squares fit would run down a staircase of
/// terraces and tilt every one of them.
pub fn level(values: &mut [f32], width: usize) {
    if width == 0 {
        return;
    }
    let measured_rows = values.chunks(width).filter(|row| row.iter().any(|v| v.is_finite()));
    let (across, down) = (baseline(width), baseline(measured_rows.count()));
    let rises_across = values.chunks(width).flat_map(|row| rises(row, across));
    let slope_across = typical(rises_across.collect()) / across as f64;
    let slope_down = typical(rises(values, down * width).collect()) / down as f64;

    let plane =
        |index: usize| slope_across * (index % width) as f64 + slope_down * (index / width) as f64;
    let residuals = values.iter().enumerate().map(|(index, v)| f64::from(*v) - plane(index));
    let offset = mean(residuals.filter(|residual| residual.is_finite()));
    for (index, value) in values.iter_mut().enumerate() {
        *value = (f64::from(*value) - plane(index) - offset) as f32;
    }
}

/// The pixels over which a slope is measured: enough to beat noise, too few to span many steps.
fn baseline(pixels: usize) -> usize {
    (pixels / 48).max(1)
}

fn rises(values: &[f32], distance: usize) -> impl Iterator<Item = f32> {
    let pairs = values.iter().zip(values.iter().skip(distance));
    pairs.map(|(from, to)| to - from).filter(|rise| rise.is_finite())
}

/// The mean without outliers, which are the rises that cross a step or an adsorbate.
fn typical(mut rises: Vec<f32>) -> f64 {
    let centre = median(&mut rises);
    let mut deviations: Vec<_> = rises.iter().map(|rise| (rise - centre).abs()).collect();
    let reach = 5.0 * median(&mut deviations);
    mean(rises.into_iter().filter(|rise| (rise - centre).abs() <= reach).map(f64::from))
}

fn median(values: &mut [f32]) -> f32 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by(count / 2, f32::total_cmp).1,
    }
}

/// Zero when there are no values.
pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), v| (sum + v, count + 1));
    sum / count.max(1) as f64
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
