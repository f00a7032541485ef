//! A clock for simulating hours on tokio's paused time.

use std::sync::Arc;

use drivers::TokioClock;
use journal::Journal;
use parking_lot::Mutex;
use sim::Simulator;
use spm::{Clock, Seconds, Timestamp};

/// The sleeps of loops that poll. Shorter ones wait for something that is about to happen, and
/// longer ones are waits and timeouts.
const POLLS_S: std::ops::RangeInclusive<f64> = 0.02..=0.11;
const SHARE_OF_THE_QUIET: f64 = 0.15;
const LONGEST_POLL: Seconds = Seconds(5.0);
/// The simulator holds a reply for the length of a poll, and the driver waits three seconds for it.
const LONGEST_HOLD: Seconds = Seconds(1.8);

/// Polling twenty times a second would take nearly all the computing of a simulated night. So the
/// longer the journal has been quiet, the longer this clock makes a poll sleep. The end of a scan
/// is then noticed a few seconds late, and so is anything that a watch rule looks for.
#[derive(Clone)]
pub struct HurriedClock {
    clock: Arc<TokioClock>,
    last_news: Arc<Mutex<Timestamp>>,
    longest: Seconds,
}

impl HurriedClock {
    /// With a simulator that keeps the same time.
    pub fn with_simulator(config: sim::Config) -> (Arc<Self>, Simulator) {
        let clock = Arc::new(TokioClock::new());
        let last_news = Arc::new(Mutex::new(clock.now()));
        let this = Self { clock, last_news, longest: LONGEST_POLL };
        let its_own = Arc::new(Self { longest: LONGEST_HOLD, ..this.clone() });
        (Arc::new(this), Simulator::new(config, its_own))
    }

    pub fn follow(&self, journal: &Journal) {
        let this = self.clone();
        journal.on_change(move |_| *this.last_news.lock() = this.now());
    }
}

#[async_trait::async_trait]
impl Clock for HurriedClock {
    fn now(&self) -> Timestamp {
        self.clock.now()
    }

    async fn sleep(&self, time: Seconds) {
        let last_news = *self.last_news.lock();
        let quiet = Seconds(self.now().duration_since(last_news).as_secs_f64());
        let stretched = time.max((quiet * SHARE_OF_THE_QUIET).min(self.longest));
        self.clock.sleep(if POLLS_S.contains(&time.0) { stretched } else { time }).await;
    }
}
