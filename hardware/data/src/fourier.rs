//! The two-dimensional Fourier transform, for finding lattices and registering images.

use std::sync::Arc;

pub use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftDirection, FftPlannerScalar};

/// Transforms of one size, planned once. Values run row after row, and so do frequencies, from zero
/// up through the positive ones to the negative ones.
pub struct Fourier {
    /// Along the rows, and along the columns.
    forward: [Arc<dyn Fft<f32>>; 2],
    inverse: [Arc<dyn Fft<f32>>; 2],
}

impl Fourier {
    /// Any size will do; powers of two are fastest.
    pub fn new(width: usize, height: usize) -> Self {
        let mut planner = FftPlannerScalar::new();
        let mut plan = |direction| [width, height].map(|side| planner.plan_fft(side, direction));
        Self { forward: plan(FftDirection::Forward), inverse: plan(FftDirection::Inverse) }
    }

    /// The spectrum of an image of `width` columns that is no larger than the transform. Its edges
    /// are faded out with a Hann window, and it is padded with zeros, as are its unmeasured pixels.
    pub fn of_image(&self, values: &[f32], width: usize) -> Vec<Complex32> {
        let hann = |size: usize| {
            let weight = move |index: usize| {
                (std::f32::consts::PI * (index as f32 + 0.5) / size as f32).sin().powi(2)
            };
            (0..size).map(weight)
        };
        let (columns, rows) = (self.forward[0].len(), self.forward[1].len());
        let mut spectrum = vec![Complex32::default(); columns * rows];
        let across: Vec<_> = hann(width).collect();
        let lines = values.chunks(width.max(1));
        let faded = hann(lines.len()).zip(lines);
        for (padded, (down, line)) in spectrum.chunks_mut(columns.max(1)).zip(faded) {
            for ((padded, value), across) in padded.iter_mut().zip(line).zip(&across) {
                padded.re = if value.is_finite() { value * across * down } else { 0.0 };
            }
        }
        self.forward(&mut spectrum);
        spectrum
    }

    /// # Panics
    /// If there are not `width` × `height` values.
    pub fn forward(&self, values: &mut [Complex32]) {
        transform(&self.forward, values);
    }

    /// Undoes [`Self::forward`], scale included.
    pub fn inverse(&self, spectrum: &mut [Complex32]) {
        transform(&self.inverse, spectrum);
        let scale = (spectrum.len() as f32).recip();
        for value in spectrum {
            *value *= scale;
        }
    }
}

fn transform([rows, columns]: &[Arc<dyn Fft<f32>>; 2], values: &mut [Complex32]) {
    assert_eq!(values.len(), rows.len() * columns.len(), "the transform is of another size");
    let mut turned = values.to_vec();
    rows.process(values);
    transpose(values, &mut turned, rows.len());
    columns.process(&mut turned);
    transpose(&turned, values, columns.len());
}

fn transpose(from: &[Complex32], to: &mut [Complex32], width: usize) {
    /// Rows taken together, so that each line of the cache is used up before it is dropped.
    const BAND: usize = 8;
    let height = from.len() / width.max(1);
    for (band, rows) in from.chunks(BAND * width.max(1)).enumerate() {
        for (x, column) in to.chunks_mut(height).enumerate() {
            for (to, from) in column[band * BAND..].iter_mut().zip(rows[x..].iter().step_by(width))
            {
                *to = *from;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wave_lands_in_its_bin_and_comes_back() {
        let (width, height) = (12, 10);
        let turns =
            |index: usize| (index % width) as f32 * 2.0 / 12.0 + (index / width) as f32 * 0.3;
        let wave = |index| Complex32::cis(std::f32::consts::TAU * turns(index));
        let mut values: Vec<_> = (0..width * height).map(wave).collect();
        let fourier = Fourier::new(width, height);
        fourier.forward(&mut values);
        assert!((values[3 * width + 2].re - 120.0).abs() < 1e-2);
        fourier.inverse(&mut values);
        assert!(values.iter().enumerate().all(|(index, back)| (back - wave(index)).norm() < 1e-4));
    }
}
