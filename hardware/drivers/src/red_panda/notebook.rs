//! The settings that the board cannot hold or report, kept from one start to the next.

use std::path::Path;

use serde::{Deserialize, Serialize};
use spm::{Amps, Degrees, Frame, Meters, MetersPerSecond, Point, ScanSettings, Volts};

use super::Calibration;

const FIRST_SIZE: Meters = Meters(50e-9);
const FIRST_PIXELS: u32 = 128;
const FIRST_SPEED: MetersPerSecond = MetersPerSecond(100e-9);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notes {
    pub setpoint: Amps,
    /// As last asked for. They stand for the board's codes only while those are their nearest.
    pub bias: Volts,
    pub tip: Point,
    pub scan: ScanSettings,
}

impl Notes {
    /// Without a readable file, those of a first start.
    pub fn load(file: Option<&Path>, calibration: &Calibration) -> Self {
        let text = file.and_then(|file| std::fs::read_to_string(file).ok());
        let notes = text.and_then(|text| toml::from_str::<Self>(&text).ok());
        let fits = |notes: &Self| {
            let actions = [spm::Action::Setpoint(notes.setpoint), spm::Action::Frame(notes.scan)];
            let ScanSettings { pixels, lines, speed, .. } = notes.scan;
            actions.into_iter().all(|action| calibration.envelope().admit(action).is_ok())
                && [pixels, lines].iter().all(|count| (1..=2048).contains(count))
                && speed.0 > 0.0
        };
        notes.filter(fits).unwrap_or_else(|| {
            let (center, size) = (Point::default(), FIRST_SIZE);
            let frame = Frame { center, width: size, height: size, angle: Degrees(0.0) };
            let (pixels, lines) = (FIRST_PIXELS, FIRST_PIXELS);
            let scan = ScanSettings { frame, pixels, lines, speed: FIRST_SPEED };
            Self { setpoint: calibration.setpoint, bias: Volts(0.0), tip: center, scan }
        })
    }

    pub fn save(&self, file: &Path) {
        let text = toml::to_string(self).map_err(std::io::Error::other);
        if let Err(error) = text.and_then(|text| std::fs::write(file, text)) {
            tracing::warn!(%error, "the setpoint and the frame will not outlast this start");
        }
    }
}
