//! Looks out for what no plan can foresee: Z running out, a lasting overload, a lost link.

use std::convert::Infallible;

use spm::{ActionKind, Feedback, Readings, Seconds, Timestamp};

use super::Mandate;
use crate::bench::saturated;

const POLL: Seconds = Seconds(0.1);
/// Shorter spells are a pulse, a feature under the tip, or a hiccup on the link.
const LASTING: Seconds = Seconds(3.0);
/// The share of Z's range, at either end, that counts as its limit.
const Z_RESERVE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Danger {
    #[error("Z has nearly reached its retracted limit.")]
    ZRetracted,
    #[error("Z has nearly reached its extended limit.")]
    ZExtended,
    #[error("The preamplifier has been overloaded for several seconds.")]
    Overload,
}

/// A condition, and since when it has held.
#[derive(Default)]
struct Spell(Option<Timestamp>);

impl Spell {
    fn has_lasted(&mut self, holds: bool, now: Timestamp) -> bool {
        self.0 = self.0.or(Some(now)).filter(|_| holds);
        self.0.is_some_and(|since| Seconds::between(since, now) >= LASTING)
    }
}

impl Mandate<'_> {
    /// Does the work with the sentry beside it.
    pub async fn guarding<T>(&self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            done = work => done,
            never = self.stand_guard() => match never {},
        }
    }

    async fn stand_guard(&self) -> Infallible {
        let (instrument, clock) = (self.executor.instrument(), &self.executor.station.clock);
        let (mut peril, mut silence, mut is_lost) = (Spell::default(), Spell::default(), false);
        loop {
            clock.sleep(POLL).await;
            let readings = instrument.readings().await;
            let was_lost = is_lost;
            is_lost = silence.has_lasted(readings.is_err(), clock.now());
            if let (Err(error), true) = (&readings, is_lost && !was_lost) {
                self.alert(format!(
                    "The link is lost, so the instrument's state is unknown: {error}"
                ));
            } else if was_lost && !is_lost {
                self.executor.notice(Some(self.run), "The link is back.");
            }
            let danger = readings.ok().and_then(|readings| self.danger_in(&readings));
            if peril.has_lasted(danger.is_some(), clock.now()) {
                self.course.lock().danger = danger;
                // It raises its own alarm if it fails, and the end of the run tries again.
                self.withdraw_once().await.ok();
            }
        }
    }

    fn danger_in(&self, readings: &Readings) -> Option<Danger> {
        let range = &self.executor.instrument().identity().capabilities;
        let reserve = (range.z_highest - range.z_lowest) * Z_RESERVE;
        let approaches = self.executor.doing().action == Some(ActionKind::Approach);
        let regulates = readings.feedback == Feedback::On && !approaches;
        if regulates && readings.z > range.z_highest - reserve {
            Some(Danger::ZRetracted)
        } else if regulates && readings.z < range.z_lowest + reserve {
            Some(Danger::ZExtended)
        } else {
            let preamp_range = self.executor.station.rulebook.preamp_range();
            saturated(readings.current, preamp_range).then_some(Danger::Overload)
        }
    }
}
