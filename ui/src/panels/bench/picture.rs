//! Turns heights into colours.

use egui::{Color32, ColorImage};

use crate::state::Scan;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ColorMap {
    #[default]
    Inferno,
    Viridis,
    Grey,
}

impl ColorMap {
    /// `level` runs from 0 for the lowest to 1 for the highest.
    pub fn color(self, level: f32) -> Color32 {
        let level = f64::from(level.clamp(0.0, 1.0));
        let color = match self {
            Self::Inferno => colorous::INFERNO.eval_continuous(level),
            Self::Viridis => colorous::VIRIDIS.eval_continuous(level),
            Self::Grey => colorous::GREYS.eval_continuous(1.0 - level),
        };
        Color32::from_rgb(color.r, color.g, color.b)
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Look {
    pub map: ColorMap,
    pub is_raw: bool,
    /// Otherwise the scale leaves out the extremes, so that one spike cannot flatten the rest.
    pub is_full_range: bool,
}

pub struct Picture {
    pub image: ColorImage,
    /// The height between the two ends of the colour scale.
    pub span_m: f32,
}

pub fn paint(scan: &Scan, look: Look) -> Picture {
    let size = [scan.settings.pixels as usize, scan.settings.lines as usize];
    let mut heights = scan.heights_m.clone();
    if !look.is_raw {
        data::level(&mut heights, size[0]);
    }
    let (low, high) = range(&heights, if look.is_full_range { 0.0 } else { 0.005 });
    let colors: [Color32; 256] = std::array::from_fn(|step| look.map.color(step as f32 / 255.0));
    let color = |height: f32| {
        // The cast saturates, and makes the NaN of a flat image zero.
        let step = ((height - low) / (high - low) * 255.0) as u8;
        if height.is_nan() { Color32::TRANSPARENT } else { colors[usize::from(step)] }
    };
    Picture {
        image: ColorImage::new(size, heights.into_iter().map(color).collect()),
        span_m: high - low,
    }
}

/// The lowest and highest of the measured heights, once `tail` of them is left out at each end.
fn range(heights: &[f32], tail: f32) -> (f32, f32) {
    let mut measured: Vec<f32> = heights.iter().copied().filter(|h| h.is_finite()).collect();
    let Some(last) = measured.len().checked_sub(1) else { return (0.0, 0.0) };
    let skipped = (last as f32 * tail) as usize;
    let mut ranked = |rank| *measured.select_nth_unstable_by(rank, f32::total_cmp).1;
    (ranked(skipped), ranked(last - skipped))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scale_ignores_a_spike_and_what_is_not_measured() {
        let mut heights: Vec<f32> = (0..1000).map(|index| (index % 10) as f32).collect();
        heights.extend([1e6, f32::NAN]);
        assert_eq!(range(&heights, 0.005), (0.0, 9.0));
        assert_eq!(range(&heights, 0.0), (0.0, 1e6));
        assert_eq!(range(&[f32::NAN], 0.005), (0.0, 0.0));
    }
}
