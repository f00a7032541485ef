//! Saved and opened measurements, and where on the sample they lie.

use std::ops::Range;
use std::path::PathBuf;

use record::{Mode, Run, RunId, Status};
use serde::{Deserialize, Serialize};
use spm::{Frame, Point, Rows};

/// A `file` is a path, counted from the data folder unless it is absolute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GalleryRequest {
    /// The newest `limit` runs that pass: [`GalleryResponse::Runs`].
    Find { filter: RunFilter, limit: u32 },
    /// The latest scans and spectra of this instrument: [`GalleryResponse::Sites`].
    Sites,
    /// [`GalleryResponse::File`].
    Load { file: String },
    /// [`GalleryResponse::Thumbnail`].
    Thumbnail { file: String },
    /// What `inspect` says of these pixels of an image: [`crate::Response::Text`].
    Measure { file: String, channel: String, columns: Range<usize>, rows: Range<usize> },
    /// To a new `.png`, `.gsf` or `.csv` file: [`crate::Response::Text`].
    Export { file: String, channel: Option<String>, to: PathBuf },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GalleryResponse {
    /// Newest first.
    Runs(Vec<FoundRun>),
    /// Oldest first.
    Sites(Vec<Site>),
    /// The bytes of a file that has been read as a measurement without error.
    File(Vec<u8>),
    Thumbnail(Thumbnail),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunFilter {
    /// Each must be the run's number or occur in its entries, archived or not.
    pub words: String,
    pub mode: Option<Mode>,
    pub status: Option<Status>,
    /// Only runs that saved a measurement.
    pub measured: bool,
    /// The name of a stretch of work.
    pub stretch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FoundRun {
    pub run: Run,
    /// How many measurements it saved.
    pub files: u32,
    /// Its last scan, or failing that its last spectrum.
    pub cover: Option<String>,
    pub stretch: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub run: RunId,
    pub file: String,
    pub place: Place,
    pub simulated: bool,
    /// A sideways coarse move or a new sample has since put other ground under these coordinates.
    pub is_left_behind: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    Frame(Frame),
    Point(Point),
}

/// Levels run from 1 for the lowest to 255 for the highest; 0 was not measured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Thumbnail {
    /// Levelled, row after row from the top left.
    Image { width: usize, levels: Vec<u8> },
    /// From the lowest swept value to the highest.
    Curve(Vec<u8>),
}

/// Scan rows as they travel to a window: the first row's number and then the heights, in
/// little-endian words of four bytes.
pub fn pack_rows(Rows { first, heights_m }: &Rows) -> Vec<u8> {
    let heights = heights_m.iter().map(|height| height.to_le_bytes());
    std::iter::once(first.to_le_bytes()).chain(heights).flatten().collect()
}

pub fn unpack_rows(bytes: &[u8]) -> Option<Rows> {
    let ([first, heights @ ..], []) = bytes.as_chunks() else { return None };
    let heights_m = heights.iter().copied().map(f32::from_le_bytes).collect();
    Some(Rows { first: u32::from_le_bytes(*first), heights_m })
}
