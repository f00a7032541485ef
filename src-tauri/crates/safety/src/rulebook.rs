//! The operator's rules as state: adding, proposing, confirming, retiring and sharing them.

use api::{RuleBook, RuleReview, RuleView};
use journal::{Journal, NewRule};
use record::{Body, RuleChange, RuleId, RuleRecord, RuleState, RunId, Scope, Subject};
use script::Rule;
use spm::{Amps, Identity};

use crate::gate::built_in_words;
use crate::{Gate, review, rule_file};

/// Every write is checked against all of them, and every context lists them.
const MAX_RULES: usize = 500;

#[derive(Clone)]
pub struct Rulebook {
    journal: Journal,
    preamp_range: Amps,
    is_range_stated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Lesson {
    pub rule: Rule,
    /// The operator's own, verbatim.
    pub words: String,
    pub scope: Scope,
}

/// The instrument that the operator is working on.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub address: &'a str,
    /// `None` until it has been connected to.
    pub simulated: Option<bool>,
}

#[derive(Debug, thiserror::Error)]
pub enum RuleError {
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error(transparent)]
    Syntax(#[from] script::Error),
    #[error("There is no rule {0}.")]
    Unknown(RuleId),
    #[error("There can be at most {MAX_RULES} rules.")]
    TooMany,
    #[error("The file holds no rule.")]
    NoneInFile,
}

impl Rulebook {
    pub fn new(journal: Journal, preamp_range: Amps) -> Self {
        Self { journal, preamp_range, is_range_stated: false }
    }

    /// A range that the operator wrote down needs no confirming, unlike the default.
    pub fn with_range_stated(self, is_range_stated: bool) -> Self {
        Self { is_range_stated, ..self }
    }

    pub(crate) fn is_range_stated(&self) -> bool {
        self.is_range_stated
    }

    pub fn preamp_range(&self) -> Amps {
        self.preamp_range
    }

    pub(crate) fn gate(
        &self,
        instrument: &Identity,
        suspended: &[RuleId],
    ) -> Result<Gate, journal::Error> {
        let gate = Gate::new(instrument.capabilities.clone(), self.preamp_range);
        let records = self.journal.rules()?.into_iter();
        let binding =
            records.filter(|it| it.binds(instrument.simulated) && !suspended.contains(&it.id));
        Ok(binding.fold(gate, |gate, record| gate.with_rule(record.id, &record.rule)))
    }

    pub fn book(&self) -> Result<RuleBook, journal::Error> {
        let view = |record: RuleRecord| {
            let rule = record.rule.parse::<Rule>();
            let unreadable =
                || "This cannot be read, and refuses every write until it is removed.".into();
            RuleView {
                meaning: rule.as_ref().map_or_else(|_| unreadable(), Rule::meaning),
                enforced: rule.as_ref().map_or(true, Rule::is_enforced),
                record,
            }
        };
        let rules = self.journal.rules()?.into_iter().map(view).collect();
        Ok(RuleBook { rules, built_in: built_in_words(self.preamp_range) })
    }

    pub fn find(&self, id: RuleId) -> Result<RuleRecord, RuleError> {
        self.journal
            .rules()?
            .into_iter()
            .find(|record| record.id == id)
            .ok_or(RuleError::Unknown(id))
    }

    pub fn review(&self, rule: &Rule) -> Result<RuleReview, journal::Error> {
        let records = self.journal.rules()?;
        let pinned = records.iter().filter(|record| record.state != RuleState::Proposed);
        let others = pinned.filter_map(|record| Some((record.id, record.rule.parse().ok()?)));
        Ok(review::review(rule, others, self.preamp_range))
    }

    /// Pins them all or none. One that is already on the books is not added twice.
    pub fn add(&self, lessons: &[Lesson], place: Place<'_>) -> Result<(), RuleError> {
        let mut new = Vec::<NewRule>::new();
        let mut revived = Vec::new();
        let records = self.journal.rules()?;
        for lesson in lessons {
            let row = row(lesson, place, None);
            match records.iter().find(|record| record.rule == row.rule) {
                Some(record) => {
                    revived.extend((record.state != RuleState::Pinned).then_some(record.id));
                }
                None if new.iter().any(|earlier| earlier.rule == row.rule) => {}
                None if records.len() + new.len() >= MAX_RULES => return Err(RuleError::TooMany),
                None => new.push(row),
            }
        }
        self.journal.add_rules(&new)?;
        revived.into_iter().try_for_each(|id| self.confirm(id, None, None))
    }

    /// Puts a rule on the books unconfirmed, or finds it there.
    pub fn propose(
        &self,
        lesson: &Lesson,
        place: Place<'_>,
        run: RunId,
    ) -> Result<RuleRecord, RuleError> {
        let row = NewRule { proposed: true, ..row(lesson, place, Some(run)) };
        let mut records = self.journal.rules()?;
        if let Some(known) = records.iter().position(|record| record.rule == row.rule) {
            return Ok(records.swap_remove(known));
        }
        if records.len() >= MAX_RULES {
            return Err(RuleError::TooMany);
        }
        self.find(self.journal.add_rules(&[row])?[0])
    }

    pub fn confirm(
        &self,
        id: RuleId,
        scope: Option<Scope>,
        run: Option<RunId>,
    ) -> Result<(), RuleError> {
        self.find(id)?;
        if let Some(scope) = scope {
            self.journal.set_rule_scope(id, scope)?;
        }
        Ok(self.journal.change_rule(id, RuleChange::Pinned, run)?)
    }

    /// On a simulator, a rule that guards a real instrument goes on doing so.
    pub fn remove(&self, id: RuleId, place: Place<'_>) -> Result<(), RuleError> {
        let record = self.find(id)?;
        let change = match place.simulated {
            Some(true) | None if guards_hardware(&record, place) => RuleChange::RetiredOnSimulator,
            _ => RuleChange::Retired,
        };
        Ok(self.journal.change_rule(id, change, None)?)
    }

    pub fn import(&self, text: &str, place: Place<'_>) -> Result<(), RuleError> {
        let lessons = rule_file::read(text)?;
        if lessons.is_empty() { Err(RuleError::NoneInFile) } else { self.add(&lessons, place) }
    }

    pub fn export(&self) -> Result<String, journal::Error> {
        let mut records = self.journal.rules()?;
        records.retain(|record| record.state != RuleState::Proposed);
        Ok(rule_file::write(&records))
    }

    /// Records a new sample or tip and brings its rules up for review. They go on binding.
    pub(crate) fn declare(
        &self,
        subject: Subject,
        name: &str,
        run: Option<RunId>,
    ) -> Result<String, journal::Error> {
        let declaration = Body::Declaration { subject, name: name.to_owned() };
        let words = declaration.to_string();
        self.journal.append(run, declaration)?;
        let scope = match subject {
            Subject::Sample => Scope::Sample,
            Subject::Tip => Scope::Tip,
        };
        let mut lines = vec![words];
        for record in self.journal.rules()? {
            if record.scope == scope && record.state != RuleState::Proposed {
                self.journal.change_rule(record.id, RuleChange::UpForReview, run)?;
                lines.push(format!("Keep or remove rule {}: {}", record.id, record.rule));
            }
        }
        Ok(lines.join("\n"))
    }
}

/// The address of the built-in simulator.
pub const SIMULATOR: &str = "sim";

/// Whether a rule has been, or may have been meant to be, in force on a real instrument.
pub fn guards_hardware(record: &RuleRecord, place: Place<'_>) -> bool {
    let taught_elsewhere = ![place.address, SIMULATOR].contains(&record.instrument.as_str());
    record.state != RuleState::Proposed && (record.met_hardware || taught_elsewhere)
}

fn row(lesson: &Lesson, place: Place<'_>, run: Option<RunId>) -> NewRule {
    NewRule {
        rule: lesson.rule.to_string(),
        words: lesson.words.clone(),
        scope: lesson.scope,
        proposed: false,
        run,
        instrument: place.address.to_owned(),
        met_hardware: place.simulated == Some(false),
    }
}
