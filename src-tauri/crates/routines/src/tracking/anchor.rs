//! What a tracked series knows of its landmark, and where it expects it next.

use data::{Registration, Verdict};
use serde::{Deserialize, Serialize};
use spm::{Meters, Point, ScanSettings, Seconds, Timestamp};

use super::RECOGNISED;
use crate::stance::Stance;
use crate::tip::is_bad;

/// Fine enough for a verdict on the tip.
const REFERENCE_PITCH: Meters = Meters(0.32e-9);
const REFERENCE_PIXELS: (f64, f64) = (96.0, 256.0);
/// Of the usual likeness.
const CLOSE: f32 = 0.9;
/// Over a shorter time, a shift is mostly the error of measuring it.
const SHORTEST_BASELINE: Seconds = Seconds(20.0);
/// A new rate counts for half when it was measured over this long.
const HALF_WEIGHT_BASELINE: Seconds = Seconds(60.0);
/// No rate of drift holds for longer.
const LONGEST_FORECAST: Seconds = Seconds(3600.0);
/// Within a round, the landmark is looked at again after this long, unless looking is slow.
const TRUSTED_FOR: Seconds = Seconds(600.0);
const WORK_PER_LOOK: f64 = 4.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    /// The image that all later ones are compared with, and how it was taken.
    pub file: String,
    pub reference: Stance,
    /// As measured at `seen`.
    pub drift: Point,
    seen: Timestamp,
    /// In a second.
    rate: Option<Point>,
    pub usual_likeness: Option<f32>,
    /// A verdict that the landmark gives, and that spare ground did not bear out.
    pub overruled: Option<String>,
    pub has_bad_tip: bool,
    /// In the last reference.
    pub looked_sharp: bool,
    /// The last verdict.
    pub last_words: String,
    /// A fault or an interruption has come between.
    pub is_stale: bool,
    vouched: Timestamp,
    /// When the last of the unverified files was saved.
    #[serde(default)]
    pub last_measured: Option<Timestamp>,
    pub unverified: Mark,
}

/// Where the work stood at the last good reference, and what it has saved since.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub next: usize,
    pub stance: Stance,
    pub files: Vec<String>,
}

/// The same frame, with no more pixels than a reference needs.
pub fn reference_scan(scan: ScanSettings) -> ScanSettings {
    let count = |side: Meters| {
        let pixels = (side / REFERENCE_PITCH).clamp(REFERENCE_PIXELS.0, REFERENCE_PIXELS.1);
        (pixels.ceil() as u32).next_multiple_of(16)
    };
    ScanSettings { pixels: count(scan.frame.width), lines: count(scan.frame.height), ..scan }
}

impl Anchor {
    pub fn new(file: String, reference: Stance, seen: Timestamp, unverified: Mark) -> Self {
        Self {
            file,
            reference,
            drift: Point::default(),
            seen,
            rate: None,
            usual_likeness: None,
            overruled: None,
            has_bad_tip: false,
            looked_sharp: false,
            last_words: String::new(),
            is_stale: false,
            vouched: seen,
            last_measured: None,
            unverified,
        }
    }

    pub fn drift_at(&self, now: Timestamp, ahead: Seconds) -> Point {
        let time = (Seconds::between(self.seen, now) + ahead).min(LONGEST_FORECAST);
        self.drift + self.rate.unwrap_or_default() * time.0
    }

    /// How much of a miss that is seen `at` had built up by the last measurement, if it grew steadily.
    pub fn share_of_miss(&self, at: Timestamp) -> f64 {
        let until = |time| Seconds::between(self.seen, time);
        self.last_measured.map_or(0.0, |measured| (until(measured) / until(at)).clamp(0.0, 1.0))
    }

    /// Returns how far off the forecast was. A jump, such as a new apex gives, is no rate.
    pub fn observe(&mut self, drift: Point, at: Timestamp, is_jump: bool) -> Meters {
        let miss = drift.distance_to(self.drift_at(at, Seconds(0.0)));
        let baseline = Seconds::between(self.seen, at);
        if baseline >= SHORTEST_BASELINE && !is_jump {
            let measured = (drift - self.drift) * baseline.0.recip();
            let weight = baseline / (baseline + HALF_WEIGHT_BASELINE);
            self.rate = Some(self.rate.map_or(measured, |rate| rate + (measured - rate) * weight));
        }
        (self.drift, self.seen) = (drift, at);
        miss
    }

    /// Far from the forecast, a step or a reconstruction elsewhere may pass for the landmark, so the
    /// match must be close and distinct. With a bad tip none is, but its data is flagged anyway
    /// and no drift is taken from it.
    pub fn recognises(&self, found: &Registration, is_far: bool) -> bool {
        let is_close = found.likeness >= CLOSE * self.usual_likeness.unwrap_or(CLOSE);
        found.likeness >= RECOGNISED
            && (!is_far || self.has_bad_tip || is_close && found.is_distinct())
    }

    pub fn doubts(&self, verdict: Verdict) -> bool {
        is_bad(verdict) && self.overruled != Some(verdict.to_string())
    }

    pub fn vouch(&mut self, mark: Mark, now: Timestamp) {
        (self.unverified, self.vouched, self.is_stale) = (mark, now, false);
    }

    pub fn is_due(&self, next: usize, now: Timestamp) -> bool {
        let trusted_for = TRUSTED_FOR.max(self.reference.settings.scan.duration() * WORK_PER_LOOK);
        let is_old = Seconds::between(self.vouched, now) > trusted_for;
        self.is_stale || is_old && next > self.unverified.next
    }
}
