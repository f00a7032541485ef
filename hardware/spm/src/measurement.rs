//! Images and spectra, with the settings they were taken at.

use serde::{Deserialize, Serialize};

use crate::{Channel, Point, Settings, Timestamp, Unit};

#[derive(Clone, Debug, PartialEq)]
pub enum Measurement {
    Image(Image),
    Spectrum(Spectrum),
}

/// Further entries for a saved file's header, as keys and values.
pub type Header = Vec<(String, String)>;

impl Measurement {
    pub fn header_mut(&mut self) -> &mut Header {
        match self {
            Self::Image(image) => &mut image.header,
            Self::Spectrum(spectrum) => &mut spectrum.header,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub settings: Settings,
    pub started: Timestamp,
    pub simulated: bool,
    pub planes: Vec<Plane>,
    pub header: Header,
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
    /// Of a Z sweep, each point's distance from where the tip was held; otherwise empty.
    #[serde(default)]
    pub z_offsets_m: Vec<f32>,
    #[serde(default)]
    pub header: Header,
}

impl Spectrum {
    /// What was swept: its unit, and its value at each point.
    pub fn axis(&self) -> (Unit, &[f32]) {
        match self.z_offsets_m.as_slice() {
            [] => (Unit::Volts, &self.bias_v),
            offsets_m => (Unit::Meters, offsets_m),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    pub channel: Channel,
    pub values: Vec<f32>,
}
