//! A rectangle of pixels and its place on the sample.

use spm::Frame;

use crate::stats::centre_and_spread;

#[derive(Clone)]
pub struct Field {
    /// Row after row from the top left. What was not measured is not finite.
    pub values: Vec<f32>,
    pub width: usize,
    pub height: usize,
    pub frame: Option<Frame>,
}

impl Field {
    pub fn rows(&self) -> std::slice::Chunks<'_, f32> {
        self.values.chunks(self.width)
    }

    pub fn measured(&self) -> impl Iterator<Item = f32> {
        self.values.iter().copied().filter(|value| value.is_finite())
    }

    /// NaN outside the field.
    pub fn at(&self, x: isize, y: isize) -> f32 {
        let inside = (x as usize) < self.width && (y as usize) < self.height;
        if inside { self.values[y as usize * self.width + x as usize] } else { f32::NAN }
    }

    /// Interpolated between the four nearest pixels.
    pub fn between(&self, x: f32, y: f32) -> f32 {
        let (left, top) = (x.floor() as isize, y.floor() as isize);
        let blend = |from: f32, to: f32, place: f32| from + (to - from) * (place - place.floor());
        let row = |top| blend(self.at(left, top), self.at(left.saturating_add(1), top), x);
        blend(row(top), row(top.saturating_add(1)), y)
    }

    /// The column and row of every pixel.
    pub fn places(&self) -> impl Iterator<Item = (isize, isize)> + use<> {
        let width = self.width as isize;
        (0..self.height as isize).flat_map(move |y| (0..width).map(move |x| (x, y)))
    }

    /// The distance between pixels, across and down.
    pub fn pitch_m(&self) -> Option<(f32, f32)> {
        let frame = self.frame?;
        let pitch = |side: spm::Meters, pixels: usize| (side.0 / pixels as f64) as f32;
        let (across, down) = (pitch(frame.width, self.width), pitch(frame.height, self.height));
        (across.is_normal() && down.is_normal()).then_some((across, down))
    }

    /// The scatter from one pixel of a row to the next, which the relief hardly adds to.
    pub fn noise(&self) -> f32 {
        let bends = self.rows().flat_map(|row| row.windows(3)).map(|z| z[0] - 2.0 * z[1] + z[2]);
        centre_and_spread(bends.filter(|bend| bend.is_finite()).collect()).1 / 6_f32.sqrt()
    }

    /// Subtracts a plane that rises by so much for each pixel across and down.
    pub fn untilt(&mut self, across: f32, down: f32) {
        for ((x, y), value) in self.places().zip(&mut self.values) {
            *value -= across * x as f32 + down * y as f32;
        }
    }

    /// Each pixel blended with its eight neighbours, as far as they were measured.
    pub fn smoothed(&self) -> Self {
        let pass = |field: &Self, (dx, dy): (isize, isize)| {
            let blend = |(x, y)| {
                let (own, sides) =
                    (field.at(x, y), field.at(x - dx, y - dy) + field.at(x + dx, y + dy));
                if sides.is_finite() { 0.5 * own + 0.25 * sides } else { own }
            };
            Self { values: self.places().map(blend).collect(), ..*self }
        };
        pass(&pass(self, (1, 0)), (0, 1))
    }
}
