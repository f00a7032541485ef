//! Pacing for loops that poll the controller.

use spm::{Clock, InstrumentError, Seconds, Timestamp};

const FIRST_PAUSE: Seconds = Seconds(0.001);
const LONGEST_PAUSE: Seconds = Seconds(0.05);

/// Polls quickly at first, since most changes take a moment, and then at leisure.
pub struct Patience<'a> {
    clock: &'a dyn Clock,
    since: Timestamp,
    pause: Seconds,
}

impl<'a> Patience<'a> {
    pub fn new(clock: &'a dyn Clock) -> Self {
        Self { clock, since: clock.now(), pause: FIRST_PAUSE }
    }

    pub fn waited(&self) -> Seconds {
        Seconds::between(self.since, self.clock.now())
    }

    pub async fn pause(&mut self) {
        self.clock.sleep(self.pause).await;
        self.pause = (self.pause * 2.0).min(LONGEST_PAUSE);
    }

    /// Pauses, or once `limit` has passed reports the `problem` with a write that was sent.
    pub async fn pause_within(
        &mut self,
        limit: Seconds,
        problem: &str,
    ) -> Result<(), InstrumentError> {
        if self.waited() >= limit {
            let text = format!("{limit} after the request was sent, {problem}");
            return Err(InstrumentError::Unanswered(text));
        }
        self.pause().await;
        Ok(())
    }
}
