//! Questions while nobody is expected: one that gets no answer is a no.

use api::{Answer, ApprovalLevel, Ask, Event, RunId};
use safety::Operator;
use spm::{Clock, Seconds};

use crate::desk::Desk;

/// For an operator who has heard the alert to come and answer.
const PATIENCE: Seconds = Seconds(600.0);

pub struct Vigil<'a> {
    pub desk: &'a Desk,
    pub clock: &'a dyn Clock,
}

#[async_trait::async_trait]
impl Operator for Vigil<'_> {
    async fn ask(&self, run: RunId, ask: Ask) -> Answer {
        let wait = PATIENCE.roughly();
        let alarm =
            format!("Run {run} waits for your approval. Without it in {wait}, the answer is no.");
        self.desk.emit(Event::Alarm(alarm));
        let give_up = async {
            self.clock.sleep(PATIENCE).await;
            if let Some(question) = self.desk.live().question {
                // An answer that comes at this very moment stands.
                self.desk.answer(question.id, Answer::Unattended).ok();
            }
            std::future::pending().await
        };
        tokio::select! {
            answer = self.desk.ask(run, ask) => answer,
            never = give_up => never,
        }
    }

    fn approval_level(&self) -> ApprovalLevel {
        self.desk.approval_level()
    }
}
