//! Submitting one script, and getting past faults on the link.

use record::{Entry, Status};
use safety::{Deed, Purpose, Report};
use script::Script;
use spm::{Action, ActionKind, Feedback, Seconds};

use super::{Crew, Halt, Work};
use crate::deed;
use crate::stance::{Stance, only};

/// For the link to come back, on top of the time that a scan left running may take.
const LINK_PATIENCE: Seconds = Seconds(30.0 * 60.0);
const MOST_FAULTS_IN_A_ROW: u32 = 5;

pub enum Attempt {
    Done(Deed),
    /// A fault cut it short, and the instrument is ready again.
    Broken(Vec<Entry>),
}

impl Crew<'_> {
    /// The script, from `stance`.
    pub async fn attempt(
        &mut self,
        stance: Stance,
        script: &Script,
        purpose: Purpose,
    ) -> Work<Attempt> {
        self.submit(&stance.then(script, &self.present), purpose).await
    }

    pub(super) async fn submit(&mut self, script: &Script, purpose: Purpose) -> Work<Attempt> {
        let was_engaged = self.is_engaged();
        let deed = self.submit_and_read(script, purpose).await?;
        if deed.report.status == Status::Done {
            self.faults_in_a_row = 0;
            return Ok(Attempt::Done(deed));
        }
        if let Some(anchor) = &mut self.progress.anchor {
            anchor.is_stale = true;
        }
        if was_engaged && !self.is_engaged() {
            self.engage_again(deed.report, deed::withdrew(&deed.entries)).await?;
        }
        Ok(Attempt::Broken(deed.entries))
    }

    /// Comes back only with success, or with a fault that may pass.
    async fn submit_and_read(&mut self, script: &Script, purpose: Purpose) -> Work<Deed> {
        let deed = self.mandate.submit(script, purpose).await?;
        if deed.report.status != Status::Done {
            self.faults_in_a_row += 1;
            let may_pass = deed.report.status == Status::Failed && !deed::shows_harm(&deed.entries);
            if !may_pass
                || self.faults_in_a_row > MOST_FAULTS_IN_A_ROW
                || self.mandate.is_called_off()
            {
                return Err(Halt(deed.report));
            }
        }
        self.read().await?;
        Ok(deed)
    }

    /// Takes back only a withdrawal of our own, and only where the permission names approaching.
    async fn engage_again(&mut self, fault: Report, is_ours: bool) -> Work {
        let is_withdrawn = self.present.settings.feedback == Feedback::Withdrawn;
        let may =
            self.mandate.permitted()?.is_some_and(|it| it.actions.contains(&ActionKind::Approach));
        if !(is_withdrawn && is_ours && may) {
            return Err(Halt(fault));
        }
        while !self.is_engaged() {
            self.submit_and_read(&only(Action::FeedbackOn), Purpose::Work).await?;
        }
        Ok(())
    }

    fn is_engaged(&self) -> bool {
        self.present.settings.feedback == Feedback::On
    }

    async fn read(&mut self) -> Work {
        let patience = LINK_PATIENCE + self.present.settings.scan.duration();
        self.present = Stance::of(&self.mandate.steady_state(patience).await?);
        Ok(())
    }
}
