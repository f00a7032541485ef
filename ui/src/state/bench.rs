//! What the instrument has measured since the window opened.

use std::collections::VecDeque;

use api::spm::{Readings, Rows, ScanSettings, Spectrum, Timestamp};

/// Readings come several times a second, so this long without one is trouble.
const FRESH_FOR_S: f64 = 2.0;
/// About a minute.
const KEPT_READINGS: usize = 300;

#[derive(Default)]
pub struct Bench {
    /// Oldest first.
    pub trace: VecDeque<Sample>,
    pub fresh_until_s: f64,
    pub scan: Option<Scan>,
    /// Changes whenever `scan` does.
    pub scan_revision: u64,
    pub(super) is_following_scan: bool,
    pub spectrum: Option<Spectrum>,
}

pub struct Sample {
    pub at: Timestamp,
    pub readings: Readings,
}

pub struct Scan {
    pub settings: ScanSettings,
    pub simulated: bool,
    /// Row after row from the top; NaN where nothing has been measured.
    pub heights_m: Vec<f32>,
}

impl Scan {
    pub fn lines_done(&self) -> usize {
        let row_starts = self.heights_m.iter().step_by(self.settings.pixels as usize);
        row_starts.filter(|height| !height.is_nan()).count()
    }
}

impl Bench {
    pub fn readings(&self) -> Option<&Readings> {
        self.trace.back().map(|sample| &sample.readings)
    }

    pub(super) fn read(&mut self, at: Timestamp, readings: Readings, now_s: f64) {
        if self.trace.len() == KEPT_READINGS {
            self.trace.pop_front();
        }
        self.trace.push_back(Sample { at, readings });
        self.fresh_until_s = now_s + FRESH_FOR_S;
    }

    pub(super) fn start_scan(&mut self, settings: ScanSettings, simulated: bool) {
        let count = settings.pixels as usize * settings.lines as usize;
        self.scan =
            (count > 0).then(|| Scan { settings, simulated, heights_m: vec![f32::NAN; count] });
        self.is_following_scan = true;
        self.scan_revision += 1;
    }

    pub(super) fn add_rows(&mut self, rows: &Rows) {
        let Some(scan) = self.scan.as_mut().filter(|_| self.is_following_scan) else { return };
        let start = rows.first as usize * scan.settings.pixels as usize;
        if let Some(place) = scan.heights_m.get_mut(start..start + rows.heights_m.len()) {
            place.copy_from_slice(&rows.heights_m);
            self.scan_revision += 1;
        }
    }
}
