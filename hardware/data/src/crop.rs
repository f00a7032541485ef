//! Smaller images from larger ones.

use std::ops::Range;

use crate::selection::part_of;
use crate::{DataFile, Error, Header, Shape, Signal};

impl DataFile {
    /// These columns and rows of every channel, at their own place on the sample.
    pub fn cropped(&self, columns: &Range<usize>, rows: &Range<usize>) -> Result<Self, Error> {
        let Shape::Image { pixels, lines } = self.shape else {
            return Err(Error::Unsuitable("a sweep has no regions".to_owned()));
        };
        if columns.is_empty() || rows.is_empty() || columns.end > pixels || rows.end > lines {
            return Err(Error::Unsuitable("the region is not within the image".to_owned()));
        }
        let crop = |signal: &Signal| {
            let kept = signal.values.chunks(pixels).take(rows.end).skip(rows.start);
            let values = kept.filter_map(|row| row.get(columns.clone())).flatten().copied();
            Signal { values: values.collect(), ..signal.clone() }
        };
        let frame = self.header.frame.map(|frame| part_of(frame, (pixels, lines), columns, rows));
        Ok(Self {
            format: self.format,
            header: Header { frame, ..self.header.clone() },
            shape: Shape::Image { pixels: columns.len(), lines: rows.len() },
            channels: self.channels.iter().map(crop).collect(),
        })
    }
}

/// Evenly spaced pixels of an image, at most `most` each way, and how many a row then has.
pub fn thinned(values: &[f32], (pixels, lines): (usize, usize), most: usize) -> (Vec<f32>, usize) {
    let picks = |count: usize| {
        let kept = count.min(most);
        (0..kept).map(move |index| ((index as f64 + 0.5) * count as f64 / kept as f64) as usize)
    };
    let places =
        picks(lines).flat_map(|row| picks(pixels).map(move |column| row * pixels + column));
    (places.map(|place| values.get(place).copied().unwrap_or(f32::NAN)).collect(), pixels.min(most))
}
