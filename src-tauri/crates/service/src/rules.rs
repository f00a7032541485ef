//! The operator's own edits to the rules. No tool reaches these.

use api::{Answer, Ask, Error, Question, RuleBook, RuleId, RuleReview, Scope};
use safety::Lesson;

use crate::Core;
use crate::errors::{failed, of_rules, of_syntax};

impl Core {
    pub(crate) fn rules(&self) -> Result<RuleBook, Error> {
        self.rulebook.book().map_err(failed)
    }

    pub(crate) fn review_rule(&self, text: &str) -> Result<RuleReview, Error> {
        self.rulebook.review(&text.parse().map_err(of_syntax)?).map_err(failed)
    }

    pub(crate) fn add_rule(&self, text: &str, scope: Scope) -> Result<RuleBook, Error> {
        let lesson = Lesson { rule: text.parse().map_err(of_syntax)?, words: String::new(), scope };
        self.rulebook.add(&[lesson], self.place()).map_err(of_rules)?;
        self.rules()
    }

    pub(crate) fn confirm_rule(&self, id: RuleId, scope: Option<Scope>) -> Result<RuleBook, Error> {
        self.rulebook.confirm(id, scope, None).map_err(of_rules)?;
        if self.place().simulated == Some(false) {
            self.journal().mark_rules_met_hardware().map_err(failed)?;
        }
        self.rules()
    }

    pub(crate) async fn remove_rule(&self, id: RuleId) -> Result<RuleBook, Error> {
        let record = self.rulebook.find(id).map_err(of_rules)?;
        // Only the instrument can say whether it is real, and so how far the removal reaches.
        if self.place().simulated.is_none() && safety::guards_hardware(&record, self.place()) {
            self.executor().await?;
        }
        self.rulebook.remove(id, self.place()).map_err(of_rules)?;
        self.rules()
    }

    /// If the removal fails, both rules bind, and the stricter wins.
    pub(crate) async fn edit_rule(
        &self,
        id: RuleId,
        text: &str,
        scope: Option<Scope>,
    ) -> Result<RuleBook, Error> {
        let old = self.rulebook.find(id).map_err(of_rules)?;
        let rule = text.parse::<script::Rule>().map_err(of_syntax)?;
        if rule.to_string() == old.rule {
            return self.confirm_rule(id, scope);
        }
        // A proposal that is being asked about is reworded in its run, and keeps the words said.
        let open = self.desk.live().question;
        if let Some(Question { id: question, run, ask: Ask::Rule { id: asked, words, .. } }) = open
            && asked == id
        {
            let lesson = Lesson { rule, words, scope: scope.unwrap_or(old.scope) };
            let reworded = self.rulebook.propose(&lesson, self.place(), run).map_err(of_rules)?;
            self.desk.answer(question, Answer::Instead(reworded.id))?;
            return self.rules();
        }
        self.add_rule(text, scope.unwrap_or(old.scope))?;
        self.remove_rule(id).await
    }

    pub(crate) fn import_rules(&self, text: &str) -> Result<RuleBook, Error> {
        self.rulebook.import(text, self.place()).map_err(of_rules)?;
        self.rules()
    }
}
