//! A measurement in a few bytes.

use api::Thumbnail;
use data::{ColorRange, DataFile, Selection, Shape};

const MOST_PIXELS: usize = 96;

pub fn of(file: &DataFile) -> Result<Thumbnail, data::Error> {
    let signal = file.select(&Selection::default())?;
    Ok(match file.shape {
        Shape::Image { pixels, lines } => {
            let (mut values, width) = data::thinned(&signal.values, (pixels, lines), MOST_PIXELS);
            data::level(&mut values, width);
            Thumbnail::Image { width, levels: levels(&values, ColorRange::default()) }
        }
        Shape::Sweep { points } => {
            let swept = file.channels.iter().take(1).flat_map(|swept| &swept.values);
            let mut pairs: Vec<_> = swept.zip(&signal.values).collect();
            pairs.sort_by(|a, b| a.0.total_cmp(b.0));
            let kept = pairs.into_iter().step_by(points.div_ceil(MOST_PIXELS).max(1));
            let values: Vec<f32> = kept.map(|(_, value)| *value).collect();
            Thumbnail::Curve(levels(&values, ColorRange::Full))
        }
    })
}

fn levels(values: &[f32], range: ColorRange) -> Vec<u8> {
    let (low, high) = range.ends(values);
    // The cast saturates, and makes the NaN of a flat image zero.
    let level = |value: f32| (((value - low) / (high - low) * 254.0) as u8).saturating_add(1);
    values.iter().map(|&value| if value.is_finite() { level(value) } else { 0 }).collect()
}
