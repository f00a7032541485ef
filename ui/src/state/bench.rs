//! What the instrument has measured since the window opened.

use std::collections::VecDeque;

use api::Body;
use api::spm::{ActionKind, Frame, Readings, Rows, ScanDirection, ScanSettings, Timestamp};
use data::{DataFile, Format, Header, Shape, Signal};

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
    /// `scan` is growing, and none of its rows were missed.
    pub is_following_scan: bool,
    /// As the instrument reported it on connecting, or after the last write.
    pub next_frame: Option<Frame>,
}

pub struct Sample {
    pub at: Timestamp,
    pub readings: Readings,
}

pub struct Scan {
    pub settings: ScanSettings,
    /// The forward topography, which is all that comes line by line.
    pub data: DataFile,
}

impl Scan {
    fn new(settings: ScanSettings, simulated: bool) -> Self {
        let (pixels, lines) = (settings.pixels as usize, settings.lines as usize);
        let heights = Signal {
            name: "Z".into(),
            unit: "m".into(),
            direction: ScanDirection::Forward,
            tags: Vec::new(),
            values: vec![f32::NAN; pixels * lines],
        };
        let header = Header { frame: Some(settings.frame), simulated, ..Header::default() };
        let (format, shape) = (Format::Sxm, Shape::Image { pixels, lines });
        Self { settings, data: DataFile { format, header, shape, channels: vec![heights] } }
    }

    pub fn lines_done(&self) -> usize {
        let row_starts = self.data.channels[0].values.iter().step_by(self.settings.pixels as usize);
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
        self.scan =
            (settings.pixels.min(settings.lines) > 0).then(|| Scan::new(settings, simulated));
        self.next_frame = Some(settings.frame);
        self.is_following_scan = true;
        self.scan_revision += 1;
    }

    pub(super) fn follow(&mut self, entry: &Body) {
        if let Body::Outcome { action, read_back, .. } = entry {
            self.next_frame = read_back.map(|settings| settings.scan.frame);
            self.is_following_scan &= action.kind() != ActionKind::Scan;
        }
    }

    pub(super) fn add_rows(&mut self, rows: &Rows) {
        let Some(scan) = self.scan.as_mut().filter(|_| self.is_following_scan) else { return };
        let start = rows.first as usize * scan.settings.pixels as usize;
        if let Some(place) =
            scan.data.channels[0].values.get_mut(start..start + rows.heights_m.len())
        {
            place.copy_from_slice(&rows.heights_m);
            self.scan_revision += 1;
        }
    }
}
