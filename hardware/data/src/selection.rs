//! Choosing the channel and the part of a file to measure or export.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use spm::{Frame, Point, ScanDirection};

use crate::field::Field;
use crate::{DataFile, Error, Format, Shape, Signal};

/// A half, a quarter, or the middle half of each side, of the image as it is shown.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Region {
    #[default]
    Whole,
    Top,
    Bottom,
    Left,
    Right,
    TopLeft,
    TopRight,
    BottomLeft,
    BottomRight,
    Center,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// As [`DataFile::channel`] takes it. By default the topography or, at constant height, a
    /// channel with contrast; in a sweep, the current.
    pub channel: Option<String>,
    pub region: Region,
}

impl Region {
    /// The columns and the rows, neither of them empty.
    pub(crate) fn window(self, pixels: usize, lines: usize) -> (Range<usize>, Range<usize>) {
        let (all, first, middle, last) = ((0, 4), (0, 2), (1, 3), (2, 4));
        let (across, down) = match self {
            Self::Whole => (all, all),
            Self::Top => (all, first),
            Self::Bottom => (all, last),
            Self::Left => (first, all),
            Self::Right => (last, all),
            Self::TopLeft => (first, first),
            Self::TopRight => (last, first),
            Self::BottomLeft => (first, last),
            Self::BottomRight => (last, last),
            Self::Center => (middle, middle),
        };
        let quarters =
            |(from, to): (usize, usize), size: usize| size * from / 4..(size * to).div_ceil(4);
        (quarters(across, pixels), quarters(down, lines))
    }
}

/// The part of a frame of `pixels` by `lines` that these columns and rows cover.
pub(crate) fn part_of(
    frame: Frame,
    (pixels, lines): (usize, usize),
    columns: &Range<usize>,
    rows: &Range<usize>,
) -> Frame {
    let share = |count: usize, size: usize| count as f64 / size as f64;
    let middle = |range: &Range<usize>, size| share(range.start + range.end, 2 * size) - 0.5;
    Frame {
        center: frame.point_at(middle(columns, pixels), -middle(rows, lines)),
        width: frame.width * share(columns.len(), pixels),
        height: frame.height * share(rows.len(), lines),
        angle: frame.angle,
    }
}

impl DataFile {
    /// Where the middle of a pixel lies on the sample, counting from the top left.
    pub fn point_at(&self, column: usize, row: usize) -> Option<Point> {
        let Shape::Image { pixels, lines } = self.shape else { return None };
        let pixel =
            part_of(self.header.frame?, (pixels, lines), &(column..column + 1), &(row..row + 1));
        Some(pixel.center)
    }

    /// The channel that is named, or else the usual one.
    pub fn select(&self, selection: &Selection) -> Result<&Signal, Error> {
        if selection.region != Region::Whole && matches!(self.shape, Shape::Sweep { .. }) {
            return Err(Error::Unsuitable("a sweep has no regions".to_owned()));
        }
        let wanted = selection.channel.as_deref();
        wanted.map_or_else(|| self.usual_channel(), |name| self.channel(name)).ok_or_else(|| {
            let (wanted, names) = (wanted.unwrap_or_default(), self.channel_names().join(", "));
            Error::Unsuitable(format!("it has no channel {wanted:?}, only {names}"))
        })
    }

    fn usual_channel(&self) -> Option<&Signal> {
        let (skipped, preferred) = match self.shape {
            Shape::Image { .. } => (0, &["Z", "Frequency Shift", "Current"][..]),
            Shape::Sweep { .. } => (1, &["Current"][..]),
        };
        let varies = |signal: &&Signal| {
            let mut measured = signal.values.iter().filter(|value| value.is_finite());
            measured.next().is_some_and(|first| measured.any(|value| value != first))
        };
        let rank = |signal: &&Signal| {
            let place = preferred.iter().position(|name| *name == signal.name);
            (
                !varies(signal),
                place.unwrap_or(usize::MAX),
                signal.direction == ScanDirection::Backward,
            )
        };
        self.channels.iter().skip(skipped).min_by_key(rank).or(self.channels.first())
    }

    /// An oscillation's amplitude is in metres too, and is no height.
    pub fn is_height(&self, signal: &Signal) -> bool {
        signal.unit == "m" && (signal.name == "Z" || self.format == Format::Gsf)
    }

    /// A copy of a region of an image's channel. `None` for a sweep.
    pub(crate) fn field(&self, signal: &Signal, region: Region) -> Option<Field> {
        let Shape::Image { pixels, lines } = self.shape else { return None };
        let (columns, rows) = region.window(pixels, lines);
        let row = |y: usize| signal.values.get(y * pixels..(y + 1) * pixels)?.get(columns.clone());
        Some(Field {
            values: rows.clone().map(row).collect::<Option<Vec<_>>>()?.concat(),
            width: columns.len(),
            height: rows.len(),
            frame: self.header.frame.map(|frame| part_of(frame, (pixels, lines), &columns, &rows)),
        })
    }
}
