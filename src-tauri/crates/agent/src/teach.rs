//! Putting a rule to the operator.

use api::{Answer, Ask};
use record::{Body, RuleState, Scope, Status};
use safety::{Lesson, Order, Report, RuleError};
use script::Rule;

use crate::Agent;

impl Agent<'_> {
    /// The rule is on the books as proposed before the operator is asked, so that the actions it
    /// affects wait even if no answer ever comes.
    pub async fn teach(&self, rule: Rule) -> Report {
        self.propose(rule).await.unwrap_or_else(|error| Report::new(Status::Failed, error))
    }

    async fn propose(&self, rule: Rule) -> Result<Report, RuleError> {
        let review = self.rulebook.review(&rule)?;
        let lesson = Lesson { rule, words: self.request.to_owned(), scope: Scope::Microscope };
        let record = self.rulebook.propose(&lesson, self.place, self.run)?;
        let (id, rule) = (record.id, record.rule);
        if record.state == RuleState::Pinned {
            return Ok(Report::new(Status::Done, format!("That is already rule {id}: {rule}")));
        }
        self.record(Body::Proposal { id, rule: rule.clone() })?;
        let explanation =
            [vec![review.meaning.clone()], review.conflicts.clone()].concat().join("\n");
        let ask = Ask::Rule { id, words: lesson.words, review };
        let scope = match self.operator.ask(self.run, ask).await {
            Answer::Yes | Answer::BlanketYes => None,
            Answer::YesFor(scope) => Some(scope),
            // A stop is no opinion on the rule.
            Answer::No if self.controls.order() < Order::Stop => {
                if record.state == RuleState::Proposed {
                    self.rulebook.remove(id, self.place)?;
                }
                return Ok(Report::new(Status::Stopped, format!("Not pinned: {rule}")));
            }
            Answer::No | Answer::Unattended => {
                let text = format!(
                    "Proposed as rule {id}: {rule}\n{explanation}\n\
                     Confirm or remove it; until then, whatever it affects waits."
                );
                return Ok(Report::new(Status::NeedsInput, text));
            }
        };
        self.rulebook.confirm(id, scope, Some(self.run))?;
        self.record(Body::Learned { id, rule: rule.clone() })?;
        Ok(Report::new(Status::Done, format!("Pinned as rule {id}: {rule}\n{explanation}")))
    }
}
