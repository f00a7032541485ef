//! Pausing a scan. What `Scan.StatusGet` says meanwhile is undocumented, so the driver keeps its
//! own account and judges by whether the tip moves.

use spm::{InstrumentError, Meters, Point, ScanDirection, Seconds};

use super::driver::Nanonis;
use super::link::in_doubt;
use super::patience::Patience;
use super::protocol::{PositionGet, ScanAction, ScanStatusGet, ScanVerb};

const CONFIRM_WITHIN: Seconds = Seconds(2.0);
const SAMPLE_INTERVAL: Seconds = Seconds(0.03);
const STILL_WITHIN: Meters = Meters(0.1e-12);

/// The driver's account of the scan that it is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScanAccount {
    pub running: bool,
    pub paused: bool,
    /// Lets a poll tell that a pause came and went while it was waiting for its answer.
    pauses: u64,
}

impl ScanAccount {
    /// Returns whether there is a scan to pause.
    fn pause(&mut self) -> bool {
        self.paused = self.running;
        self.pauses += 1;
        self.running
    }
}

impl Nanonis {
    pub(super) async fn pause(&self) -> Result<(), InstrumentError> {
        // Noted first, or the scan's poll could take the pause for the end of the frame.
        if !self.scan.lock().pause() {
            return Err(InstrumentError::Rejected("no scan is running".to_owned()));
        }
        let outcome = self.switch_scan(ScanVerb::Pause, "the tip is still moving").await;
        if outcome.is_err() {
            self.scan.lock().paused = false;
        }
        outcome
    }

    pub(super) async fn resume(&self) -> Result<(), InstrumentError> {
        if self.scan.lock().paused {
            self.switch_scan(ScanVerb::Resume, "the tip has not moved").await?;
            self.scan.lock().paused = false;
        }
        Ok(())
    }

    async fn switch_scan(&self, verb: ScanVerb, problem: &str) -> Result<(), InstrumentError> {
        match self.safety.call(ScanAction { verb, upward: false }).await {
            // The tip will tell whether it was done.
            Ok(()) | Err(InstrumentError::Unanswered(_)) => {}
            Err(error) => return Err(error),
        }
        let mut patience = Patience::new(&*self.clock);
        while !self.obeyed(verb).await.map_err(in_doubt)? {
            patience.pause_within(CONFIRM_WITHIN, problem).await?;
        }
        Ok(())
    }

    async fn obeyed(&self, verb: ScanVerb) -> Result<bool, InstrumentError> {
        let moving = self.tip_moves().await?;
        if verb == ScanVerb::Pause {
            return Ok(!moving);
        }
        // A frame that was all but finished leaves no movement to see.
        Ok(moving || !self.safety.call(ScanStatusGet {}).await? && self.frame_is_full().await?)
    }

    /// Takes three samples, since two could straddle the turn at the end of a line.
    async fn tip_moves(&self) -> Result<bool, InstrumentError> {
        let position = || self.safety.call(PositionGet { wait_newest: true });
        let first = Point::from(position().await?);
        for _ in 0..2 {
            self.clock.sleep(SAMPLE_INTERVAL).await;
            if first.distance_to(position().await?.into()) > STILL_WITHIN {
                return Ok(true);
            }
        }
        Ok(false)
    }

    async fn frame_is_full(&self) -> Result<bool, InstrumentError> {
        let heights = self.latest_heights_m(ScanDirection::Backward).await?;
        Ok(heights.iter().all(|height| height.is_finite()))
    }
}
