//! When to count memory's tokens again, so that the gauge keeps up with a run.

use std::ops::RangeInclusive;

use api::Request;

use super::Calls;

/// Counting takes longer as a run grows, and gets at most about this share of the time.
const SHARE_OF_TIME: f64 = 0.1;
const REST_S: RangeInclusive<f64> = 1.0..=60.0;

#[derive(Default)]
pub struct Gauge {
    is_behind: bool,
    asked_s: Option<f64>,
    due_s: f64,
}

impl Gauge {
    pub fn fall_behind(&mut self) {
        self.is_behind = true;
    }

    pub fn catch_up(&mut self, now_s: f64, calls: &mut Calls) {
        if self.is_behind && now_s >= self.due_s && !calls.awaits(Request::MemoryStats) {
            calls.send(Request::MemoryStats);
            *self = Self { is_behind: false, asked_s: Some(now_s), due_s: now_s + REST_S.start() };
        }
    }

    pub fn counted(&mut self, now_s: f64) {
        if let Some(asked_s) = self.asked_s.take() {
            let rest_s = (now_s - asked_s) / SHARE_OF_TIME;
            self.due_s = asked_s + rest_s.clamp(*REST_S.start(), *REST_S.end());
        }
    }
}
