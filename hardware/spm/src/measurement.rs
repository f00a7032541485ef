//! Images and spectra, with the settings they were taken at.

use serde::{Deserialize, Serialize};

use crate::{Channel, Point, Settings, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub enum Measurement {
    Image(Image),
    Spectrum(Spectrum),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub settings: Settings,
    pub started: Timestamp,
    pub simulated: bool,
    pub planes: Vec<Plane>,
}

/// One channel in one direction: SI values, row after row from the frame's top left corner,
/// whichever way the tip travelled. A pixel that was not measured is NaN.
#[derive(Clone, Debug, PartialEq)]
pub struct Plane {
    pub channel: Channel,
    pub direction: ScanDirection,
    pub values: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanDirection {
    Forward,
    Backward,
}

/// Finished rows of the forward topography, reported while a scan runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    /// Counted from the top of the frame.
    pub first: u32,
    /// A whole number of rows, every value finite.
    pub heights_m: Vec<f32>,
}

/// The measured points of a sweep. One that was stopped early has fewer than were asked for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spectrum {
    /// The settings at which the tip was stabilised.
    pub settings: Settings,
    pub position: Point,
    pub started: Timestamp,
    pub simulated: bool,
    pub bias_v: Vec<f32>,
    /// The current comes first.
    pub traces: Vec<Trace>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub channel: Channel,
    pub values: Vec<f32>,
}
