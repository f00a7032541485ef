//! The preamplifier's range. It is often set by a switch that the controller cannot see, yet the
//! limits on the current all follow from it, so the operator confirms it before a live instrument
//! is written to.

use spm::Finding;

use crate::{Executor, Plan};

impl Executor {
    /// What the operator's own approval of a plan would confirm, unless that is settled.
    pub(crate) fn unconfirmed_range(&self) -> Result<Option<String>, journal::Error> {
        let (station, range) = (&self.station, self.station.rulebook.preamp_range());
        let is_settled = self.instrument().identity().simulated
            || station.rulebook.is_range_stated()
            || station.journal.value(&self.range_key())? == Some(range.to_string());
        Ok((!is_settled).then(|| {
            format!(
                "the preamplifier's range is taken to be {range}, and your yes confirms that; \
                 if its switch says otherwise, state the range in Settings, or as \
                 `preamp_range` in settings.toml"
            )
        }))
    }

    /// For a plan that has been approved. If this cannot be kept, the next plan asks again.
    pub(crate) fn keep_confirmed_range(&self, plan: &Plan) {
        let kept = self.unconfirmed_range().and_then(|unconfirmed| {
            if plan.approvals().all(|reason| Some(reason) != unconfirmed.as_ref()) {
                return Ok(());
            }
            let range = self.station.rulebook.preamp_range().to_string();
            self.station.journal.set_value(&self.range_key(), &range)
        });
        if let Err(error) = kept {
            tracing::error!(%error, "the preamplifier's confirmed range could not be kept");
        }
    }

    pub fn preamp_finding(&self) -> Result<Finding, journal::Error> {
        let (topic, range) = ("Preamplifier", self.station.rulebook.preamp_range());
        Ok(match self.unconfirmed_range()? {
            None => Finding::works(topic, format!("Its range is given as {range}.")),
            Some(_) => Finding::to_confirm(
                topic,
                format!(
                    "Its range is not read, and is taken to be {range}. The first plan asks you \
                     to confirm that, unless it is stated in Settings, or as `preamp_range` in \
                     settings.toml."
                ),
            ),
        })
    }

    fn range_key(&self) -> String {
        format!("preamp_range_confirmed {}", self.station.address)
    }
}
