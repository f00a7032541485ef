//! Statistics that a few wild values cannot upset.

/// Zero when there are no values.
pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0_usize), |(sum, count), v| (sum + v, count + 1));
    sum / count.max(1) as f64
}

/// Zero when there are no values. Reorders them.
pub fn median(values: &mut [f32]) -> f32 {
    match values.len() {
        0 => 0.0,
        count => *values.select_nth_unstable_by(count / 2, f32::total_cmp).1,
    }
}

/// The median, and the standard deviation as the median distance from it implies.
pub fn centre_and_spread(mut values: Vec<f32>) -> (f32, f32) {
    const DEVIATIONS_PER_SIGMA: f32 = 0.6745;
    let centre = median(&mut values);
    for value in &mut values {
        *value = (*value - centre).abs();
    }
    (centre, median(&mut values) / DEVIATIONS_PER_SIGMA)
}

/// The lowest and highest of the finite values, once the share `tail` is left out at each end.
pub fn value_range(values: &[f32], tail: f32) -> (f32, f32) {
    let mut measured: Vec<f32> = values.iter().copied().filter(|v| v.is_finite()).collect();
    let Some(last) = measured.len().checked_sub(1) else { return (0.0, 0.0) };
    let skipped = ((last as f32 * tail) as usize).min(last / 2);
    let mut ranked = |rank| *measured.select_nth_unstable_by(rank, f32::total_cmp).1;
    (ranked(skipped), ranked(last - skipped))
}

/// The range and the root mean square of levelled values, of those that are finite.
pub fn roughness(levelled: &[f32]) -> (f64, f64) {
    let (low, high) = value_range(levelled, 0.0);
    let squares = levelled.iter().filter(|v| v.is_finite()).map(|v| f64::from(*v).powi(2));
    (f64::from(high) - f64::from(low), mean(squares).sqrt())
}

/// The greatest of 1, 2 or 5 times a power of ten that is no greater.
pub fn round_down(most: f64) -> f64 {
    let decade = 10_f64.powf(most.log10().floor());
    [5.0, 2.0].into_iter().find(|multiple| multiple * decade <= most).unwrap_or(1.0) * decade
}
