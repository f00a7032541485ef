//! The clock that the application runs on.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use spm::{Clock, Seconds, Timestamp};

/// Wall time at creation plus tokio's monotonic time, so it follows `tokio::time::pause` and never
/// runs backwards.
#[derive(Debug)]
pub struct TokioClock {
    wall_start: SystemTime,
    real_start: Instant,
    tokio_start: tokio::time::Instant,
    missed_s: AtomicU64,
}

impl TokioClock {
    pub fn new() -> Self {
        Self {
            wall_start: SystemTime::now(),
            real_start: Instant::now(),
            tokio_start: tokio::time::Instant::now(),
            missed_s: AtomicU64::new(0),
        }
    }

    /// The whole seconds by which the wall clock has got ahead of monotonic time, which stands
    /// still while the computer is suspended.
    fn missed(&self) -> Duration {
        let wall = self.wall_start.elapsed().unwrap_or_default();
        let lead_s = wall.saturating_sub(self.real_start.elapsed()).as_secs();
        Duration::from_secs(self.missed_s.fetch_max(lead_s, Ordering::Relaxed).max(lead_s))
    }
}

impl Default for TokioClock {
    fn default() -> Self {
        Self::new()
    }
}

#[async_trait::async_trait]
impl Clock for TokioClock {
    fn now(&self) -> Timestamp {
        let now = self.wall_start + self.tokio_start.elapsed() + self.missed();
        Timestamp::try_from(now).unwrap_or(Timestamp::MAX)
    }

    async fn sleep(&self, time: Seconds) {
        tokio::time::sleep(time.duration()).await;
    }
}
