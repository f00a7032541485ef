//! Scanning: each line forward and back, one step a pixel.

use spm::ScanSettings;

use super::{Activity, Bench, Inputs, Kind, Step, Travel};
use crate::physics::{Junction, NM_PER_M, Place};

/// The latest frame, in the order in which it was measured.
#[derive(Clone, Default)]
pub struct FrameStore {
    pub pixels: usize,
    pub lines: usize,
    pub upward: bool,
    readings: Vec<Inputs>,
}

impl FrameStore {
    pub fn blank(pixels: u32, lines: u32) -> Self {
        Self { pixels: pixels as usize, lines: lines as usize, ..Self::default() }
    }

    /// One direction's pixels from the top left, with NaN for those not yet measured.
    pub fn plane(&self, forward: bool, value: impl Fn(&Inputs) -> f32) -> Vec<f32> {
        let mut plane = vec![f32::NAN; self.pixels * self.lines];
        for (line, readings) in self.readings.chunks(2 * self.pixels).enumerate() {
            let row = &mut plane[self.row(line) * self.pixels..][..self.pixels];
            let values = readings.iter().map(&value);
            if forward {
                row.iter_mut().zip(values).for_each(|(pixel, value)| *pixel = value);
            } else {
                let values = values.skip(self.pixels);
                row.iter_mut().rev().zip(values).for_each(|(pixel, value)| *pixel = value);
            }
        }
        plane
    }

    fn row(&self, line: usize) -> usize {
        if self.upward { self.lines - 1 - line } else { line }
    }
}

pub struct Raster {
    /// The move to the first pixel, until it is over.
    lead_in: Option<Travel>,
    first_pixel: Place,
    pixel_step: Place,
    line_step: Place,
    settings: ScanSettings,
    upward: bool,
    measured: usize,
}

impl Raster {
    pub fn new(settings: ScanSettings, upward: bool) -> Self {
        let (pixels, lines) = (f64::from(settings.pixels), f64::from(settings.lines));
        let slow_sign = if upward { 1.0 } else { -1.0 };
        let centre_of = |pixel: f64, line: f64| {
            let (across, along) = ((pixel + 0.5) / pixels - 0.5, (line + 0.5) / lines - 0.5);
            Place::from(settings.frame.point_at(across, slow_sign * along))
        };
        let first_pixel = centre_of(0.0, 0.0);
        Self {
            lead_in: Some(Travel { to: first_pixel, nm_per_s: settings.speed.0 * NM_PER_M }),
            first_pixel,
            pixel_step: centre_of(1.0, 0.0) - first_pixel,
            line_step: centre_of(0.0, 1.0) - first_pixel,
            settings,
            upward,
            measured: 0,
        }
    }

    fn lead_in_step(&self, junction: &Junction) -> Option<Step> {
        self.lead_in.as_ref()?.next(junction)
    }
}

impl Activity for Raster {
    fn kind(&self) -> Kind {
        Kind::Scan
    }

    fn begin(&mut self, bench: &mut Bench) {
        let blank = FrameStore::blank(self.settings.pixels, self.settings.lines);
        bench.frame = FrameStore { upward: self.upward, ..blank };
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        self.lead_in_step(junction).or_else(|| {
            let round_trip = 2 * self.settings.pixels as usize;
            let (line, position) = (self.measured / round_trip, self.measured % round_trip);
            let pixel = position.min(round_trip - 1 - position);
            let to =
                self.first_pixel + self.pixel_step * pixel as f64 + self.line_step * line as f64;
            let length_nm = (to - junction.place()).length_nm().max(self.pixel_step.length_nm());
            let time_s = length_nm / (self.settings.speed.0 * NM_PER_M);
            (line < self.settings.lines as usize).then_some(Step { time_s, to })
        })
    }

    fn take(&mut self, step: Step, bench: &mut Bench) {
        let leading_in = self.lead_in_step(&bench.junction).is_some();
        if !bench.travel_guarded(step) {
            return;
        }
        if !leading_in {
            self.lead_in = None;
            let reading = bench.junction.record();
            bench.frame.readings.push(bench.inputs(reading));
            self.measured += 1;
        }
    }
}
