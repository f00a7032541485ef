//! Putting a rule to the operator.

use api::{Answer, Ask};
use record::{Body, RuleId, RuleState, Scope, Status, Subject};
use safety::{Lesson, Order, Report, RuleError};
use script::Rule;

use crate::Agent;

impl Agent<'_> {
    /// The rule is on the books as proposed before the operator is asked, so that the actions it
    /// affects wait even if no answer ever comes.
    pub async fn teach(&self, rule: Rule) -> Report {
        self.teach_about(Scope::Microscope, rule).await
    }

    /// Proposes the rules that fit a new sample or tip. The declaration stands whatever becomes
    /// of them, and so does its status.
    pub(crate) async fn teach_fitting(
        &self,
        rules: Vec<(Subject, Rule)>,
        mut declared: Report,
    ) -> Report {
        for (subject, rule) in rules {
            let scope = if subject == Subject::Tip { Scope::Tip } else { Scope::Sample };
            declared.text += &format!("\n{}", self.teach_about(scope, rule).await.text);
        }
        declared
    }

    async fn teach_about(&self, scope: Scope, rule: Rule) -> Report {
        self.propose(scope, rule).await.unwrap_or_else(|error| Report::new(Status::Failed, error))
    }

    async fn propose(&self, about: Scope, rule: Rule) -> Result<Report, RuleError> {
        let review = self.rulebook.review(&rule)?;
        let lesson = Lesson { rule, words: self.request.to_owned(), scope: about };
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
            // A rule that a declaration brought is about what was declared.
            Answer::YesFor(scope) => (about == Scope::Microscope).then_some(scope),
            Answer::Instead(other) => {
                // Pinned first, so that what the proposal holds back is never left unguarded.
                let reworded = self.rulebook.find(other)?.rule;
                let meaning = reworded.parse::<Rule>()?.meaning();
                let report = self.pin(other, None, &reworded, &meaning)?;
                if record.state == RuleState::Proposed && other != id {
                    self.rulebook.remove(id, self.place)?;
                }
                return Ok(report);
            }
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
        self.pin(id, scope, &rule, &explanation)
    }

    fn pin(
        &self,
        id: RuleId,
        scope: Option<Scope>,
        rule: &str,
        explanation: &str,
    ) -> Result<Report, RuleError> {
        self.rulebook.confirm(id, scope, Some(self.run))?;
        self.record(Body::Learned { id, rule: rule.to_owned() })?;
        Ok(Report::new(Status::Done, format!("Pinned as rule {id}: {rule}\n{explanation}")))
    }
}
