//! Turns a channel's values into colours.

use data::ColorRange;
use egui::{Color32, ColorImage};

/// What any graphics card takes.
const MOST_PIXELS: usize = 2048;

/// All grow evenly in lightness.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ColorMap {
    #[default]
    Inferno,
    Viridis,
    Cividis,
    Grey,
}

impl ColorMap {
    pub const NAMED: [(Self, &str); 4] = [
        (Self::Inferno, "Inferno"),
        (Self::Viridis, "Viridis"),
        (Self::Cividis, "Cividis"),
        (Self::Grey, "Grey"),
    ];

    /// From the lowest to the highest.
    pub fn table(self) -> [Color32; 256] {
        std::array::from_fn(|step| {
            let level = step as f64 / 255.0;
            let color = match self {
                Self::Inferno => colorous::INFERNO.eval_continuous(level),
                Self::Viridis => colorous::VIRIDIS.eval_continuous(level),
                Self::Cividis => colorous::CIVIDIS.eval_continuous(level),
                Self::Grey => colorous::GREYS.eval_continuous(1.0 - level),
            };
            Color32::from_rgb(color.r, color.g, color.b)
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Levelling {
    Plane,
    /// The plane, and then each line's median.
    Lines,
    Raw,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub map: ColorMap,
    pub levelling: Levelling,
    pub range: ColorRange,
}

pub struct Picture {
    /// As they are shown. Levelled ones count from the bottom of the colour scale.
    pub values: Vec<f32>,
    pub width: usize,
    /// The values at the two ends of the colour scale.
    pub ends: (f32, f32),
    pub colors: [Color32; 256],
}

impl Picture {
    pub fn new(values: &[f32], size: (usize, usize), look: Look) -> Self {
        let (mut values, width) = data::thinned(values, size, MOST_PIXELS);
        if look.levelling != Levelling::Raw {
            data::level(&mut values, width);
        }
        if look.levelling == Levelling::Lines {
            for row in values.chunks_mut(width) {
                let (median, _) = data::value_range(row, 0.5);
                row.iter_mut().for_each(|value| *value -= median);
            }
        }
        let mut ends = look.range.ends(&values);
        if look.levelling != Levelling::Raw {
            values.iter_mut().for_each(|value| *value -= ends.0);
            ends = (0.0, ends.1 - ends.0);
        }
        Self { values, width, ends, colors: look.map.table() }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.width, self.values.len() / self.width)
    }

    pub fn image(&self) -> ColorImage {
        let (low, high) = self.ends;
        let color = |value: &f32| {
            // The cast saturates, and makes the NaN of a flat image zero.
            let step = ((value - low) / (high - low) * 255.0) as u8;
            if value.is_finite() { self.colors[usize::from(step)] } else { Color32::TRANSPARENT }
        };
        ColorImage::new(self.size().into(), self.values.iter().map(color).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levelling_by_lines_takes_out_a_jump_between_them_and_keeps_a_bump() {
        let mut values: Vec<f32> =
            (0..400).map(|index| if index < 200 { 0.0 } else { 5.0 }).collect();
        (values[30], values[399]) = (1.0, f32::NAN);
        let look =
            Look { map: ColorMap::Grey, levelling: Levelling::Lines, range: ColorRange::Full };
        let picture = Picture::new(&values, (20, 20), look);
        assert_eq!((picture.ends, picture.values[30], picture.values[300]), ((0.0, 1.0), 1.0, 0.0));
        assert_eq!(picture.image()[(19, 19)], Color32::TRANSPARENT);
    }
}
