//! The controller's own tip protection: asking whether it stands guard, and heeding a trip.

use api::Event;
use spm::Readings;

use super::Executor;
use crate::bench::Bench;
use crate::gate::guard;
use crate::{Order, Refusal};

pub(super) const TRIPPED: &str =
    "SafeTip tripped: the current passed its threshold, and the controller retracted the tip.";

impl Executor {
    /// Work that nobody watches is refused unless SafeTip is armed and able to trip.
    pub(crate) fn require_safe_tip(&self, bench: &Bench) -> Result<(), Refusal> {
        let threshold = guard(bench.safe_tip, self.station.rulebook.preamp_range());
        threshold
            .map(drop)
            .map_err(|fact| Refusal::because(format!("Unattended work is refused: {fact}.")))
    }

    /// Heeds a trip that the plan did not begin with, and says whether there is one.
    pub(super) fn look_for_trip(&self, expected: &Bench, readings: &Readings) -> bool {
        let is_new = readings.has_tripped() && !expected.safe_tip.is_some_and(|it| it.tripped);
        if is_new {
            self.heed_trip();
        }
        is_new
    }

    /// Ends the run as a withdrawal does: the controller may be set to bring the tip back.
    /// Says whether that is news to a run, so that a withdrawal has yet to be sent.
    pub(crate) fn heed_trip(&self) -> bool {
        let (run, is_known) = {
            let mut doing = self.doing.lock();
            (doing.run, std::mem::replace(&mut doing.safe_tip_tripped, true))
        };
        if run.is_some() {
            self.station.controls.raise(Order::Withdraw);
        }
        if run.is_none() || !is_known {
            self.emit(Event::Alarm(TRIPPED.into()));
        }
        run.is_some() && !is_known
    }
}
