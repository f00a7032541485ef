//! How far the sample has moved between two images of it.

use spm::{Frame, Point};

use crate::field::Field;
use crate::fourier::{Complex32, Fourier};
use crate::level::remove_tilt;
use crate::stats::centre_and_spread;
use crate::{DataFile, Error, Selection};

/// Below this share of the frame, chance alone makes two images alike.
const LEAST_OVERLAP: f32 = 0.3;
/// Relief wider than the frame over this is tilt, bow and terraces, which pin no place down.
const DETAILS_PER_SIDE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Registration {
    /// In the scanner's coordinates: where a feature is now, less where it was.
    pub drift: Point,
    /// The correlation of the images' detail where they overlap: 1 if they are the same.
    pub likeness: f32,
    /// The likeness at the best shift elsewhere, which a lattice or a straight step makes high.
    pub rival: f32,
}

impl Registration {
    /// Whether the match stands out from what the pattern's own repetition gives.
    pub fn is_distinct(&self) -> bool {
        1.0 - self.likeness < 0.5 * (1.0 - self.rival)
    }
}

impl DataFile {
    /// Finds `reference` in this image. Their frames may differ in their centres alone.
    pub fn register(&self, reference: &Self) -> Result<Registration, Error> {
        let ((then, was), (now, is)) = (detail(reference)?, detail(self)?);
        let same_shape = (then.width, then.height) == (now.width, now.height)
            && was.width.about(is.width)
            && was.height.about(is.height)
            && was.angle.about(is.angle);
        if !same_shape {
            return Err(Error::Unsuitable("the frames differ in size, angle or pixels".into()));
        }
        let correlation = Correlation::of(&then, &now);
        let (across, down, likeness) = correlation.summit();
        let rival = correlation.best_away_from(across, down);
        let (rightward, upward) = (across / now.width as f32, -down / now.height as f32);
        let drift = is.point_at(rightward.into(), upward.into()) - was.center;
        Ok(Registration { drift, likeness, rival })
    }
}

/// The fine relief, evened out so that one tall step cannot outvote all the small features.
fn detail(file: &DataFile) -> Result<(Field, Frame), Error> {
    let selection = Selection::default();
    let field = file.field(file.select(&selection)?, selection.region);
    let (mut field, frame) = field
        .and_then(|field| field.frame.map(|frame| (field, frame)))
        .ok_or_else(|| Error::Unsuitable("only an image with a frame can be registered".into()))?;
    remove_tilt(&mut field.values, field.width);
    let mut field = field.smoothed();
    let reach = (field.width.min(field.height) / DETAILS_PER_SIDE).max(2) as isize;
    let background = blurred(&blurred(&field, reach, (1, 0)), reach, (0, 1));
    field.values.iter_mut().zip(background.values).for_each(|(z, ground)| *z -= ground);
    let (centre, spread) = centre_and_spread(field.measured().collect());
    let scale = (3.0 * spread).max(f32::MIN_POSITIVE);
    field.values.iter_mut().for_each(|z| *z = ((*z - centre) / scale).tanh());
    Ok((field, frame))
}

fn blurred(field: &Field, reach: isize, (dx, dy): (isize, isize)) -> Field {
    let mean = |(x, y)| {
        let near = (-reach..=reach).map(|n| field.at(x + n * dx, y + n * dy));
        let (sum, count) =
            near.filter(|z| z.is_finite()).fold((0.0, 0.0), |(sum, n), z| (sum + z, n + 1.0));
        sum / count
    };
    Field { values: field.places().map(mean).collect(), ..*field }
}

/// For every shift, wrapped around a grid of twice the images' size.
struct Correlation {
    likeness: Vec<f32>,
    overlap: Vec<f32>,
    width: usize,
    height: usize,
}

impl Correlation {
    /// Normalised over the measured pixels that overlap at each shift, so that neither the edges
    /// nor missing lines pull the answer towards zero.
    fn of(then: &Field, now: &Field) -> Self {
        let fourier = &Fourier::new(2 * now.width, 2 * now.height);
        let moments = |field| [0, 1, 2].map(|power| spectrum(fourier, field, power));
        let ([mask_then, then_1, then_2], [mask_now, now_1, now_2]) = (moments(then), moments(now));
        let product = correlate(fourier, &then_1, &now_1);
        let energy_then = correlate(fourier, &then_2, &mask_now);
        let energy_now = correlate(fourier, &mask_then, &now_2);
        let mut overlap = correlate(fourier, &mask_then, &mask_now);
        overlap.iter_mut().for_each(|pixels| *pixels /= now.values.len() as f32);
        let likeness = |at: usize| product[at] / (energy_then[at] * energy_now[at]).max(1.0).sqrt();
        let likeness = (0..product.len()).map(likeness).collect();
        Self { likeness, overlap, width: 2 * now.width, height: 2 * now.height }
    }

    /// Beyond the width of a detail.
    fn best_away_from(&self, across: f32, down: f32) -> f32 {
        let apart = |place: usize, summit: f32, size: usize| {
            let distance = (place as f32 - summit).rem_euclid(size as f32);
            distance.min(size as f32 - distance) > (size / DETAILS_PER_SIDE) as f32
        };
        let is_elsewhere = |&at: &usize| {
            let (x, y) = (at % self.width, at / self.width);
            self.overlap[at] >= LEAST_OVERLAP
                && (apart(x, across, self.width) || apart(y, down, self.height))
        };
        (0..self.likeness.len())
            .filter(is_elsewhere)
            .map(|at| self.likeness[at])
            .fold(0.0, f32::max)
    }

    /// The best shift in pixels, across and down, with its likeness. Of the equal matches that a
    /// lattice gives, the nearest wins.
    fn summit(&self) -> (f32, f32, f32) {
        let merit = |&at: &usize| self.likeness[at] * self.overlap[at].powf(0.25);
        let candidates = (0..self.likeness.len()).filter(|&at| self.overlap[at] >= LEAST_OVERLAP);
        let Some(best) = candidates.max_by(|a, b| merit(a).total_cmp(&merit(b))) else {
            return (0.0, 0.0, 0.0);
        };
        let (x, y, top) = (best % self.width, best / self.width, self.likeness[best]);
        let at = |x: usize, y: usize| self.likeness[y % self.height * self.width + x % self.width];
        let refined = |place: usize, size: usize, before: f32, after: f32| {
            let vertex = (after - before) / (2.0 * (2.0 * top - before - after)).max(1e-6);
            let wrapped = if place > size / 2 { size } else { 0 };
            place as f32 - wrapped as f32 + vertex.clamp(-0.5, 0.5)
        };
        let across = refined(x, self.width, at(x + self.width - 1, y), at(x + 1, y));
        let down = refined(y, self.height, at(x, y + self.height - 1), at(x, y + 1));
        (across, down, top)
    }
}

/// Of a power of the values, padded with zeros, as are the pixels that were not measured.
fn spectrum(fourier: &Fourier, field: &Field, power: i32) -> Vec<Complex32> {
    let mut cells = vec![Complex32::ZERO; 4 * field.values.len()];
    for (row, values) in cells.chunks_mut(2 * field.width).zip(field.rows()) {
        let measured = row.iter_mut().zip(values).filter(|(_, z)| z.is_finite());
        measured.for_each(|(cell, z)| cell.re = z.powi(power));
    }
    fourier.forward(&mut cells);
    cells
}

fn correlate(fourier: &Fourier, then: &[Complex32], now: &[Complex32]) -> Vec<f32> {
    let mut sums: Vec<_> = then.iter().zip(now).map(|(then, now)| then.conj() * now).collect();
    fourier.inverse(&mut sums);
    sums.iter().map(|sum| sum.re).collect()
}
