//! Rules, kept as text, with all that has happened to each.

use record::{RuleChange, RuleEvent, RuleId, RuleRecord, RuleState, RunId, Scope};
use rusqlite::{Row, params};

use crate::sql::{Sql, parsed};
use crate::{Change, Error, Journal, Result, Write};

#[derive(Clone, Debug)]
pub struct NewRule {
    pub rule: String,
    pub words: String,
    pub scope: Scope,
    /// It awaits the operator instead of being pinned at once.
    pub proposed: bool,
    pub run: Option<RunId>,
    pub instrument: String,
    pub met_hardware: bool,
}

impl Journal {
    /// All but the retired ones, oldest first.
    pub fn rules(&self) -> Result<Vec<RuleRecord>> {
        self.read(|db| {
            let sql = "SELECT * FROM rules WHERE state <> 'retired' ORDER BY id";
            let mut rules = db.all(sql, [], rule)?;
            for rule in &mut rules {
                let sql = "SELECT * FROM rule_events WHERE rule = ? ORDER BY id";
                rule.history = db.all(sql, [rule.id.0], event)?;
            }
            Ok(rules)
        })
    }

    /// Adds all of them or none.
    pub fn add_rules(&self, rules: &[NewRule]) -> Result<Vec<RuleId>> {
        self.write(|write| {
            write.changes.push(Change::Rules);
            rules.iter().map(|rule| write.add_rule(rule)).collect()
        })
    }

    /// Adds the change to the rule's history and applies it. A retired rule stays retired.
    pub fn change_rule(&self, id: RuleId, change: RuleChange, run: Option<RunId>) -> Result<()> {
        let (state, under_review) = match change {
            RuleChange::Pinned => (Some(RuleState::Pinned), Some(false)),
            RuleChange::UpForReview => (None, Some(true)),
            RuleChange::RetiredOnSimulator => (Some(RuleState::HardwareOnly), None),
            RuleChange::Retired => (Some(RuleState::Retired), None),
            RuleChange::Proposed | RuleChange::Suspended => (None, None),
        };
        self.write(|write| {
            let changed = write.db.change(
                "UPDATE rules SET state = coalesce(?, state), under_review = coalesce(?, under_review)
                 WHERE id = ? AND state <> 'retired'",
                params![state.map(<&str>::from), under_review, id.0],
            )?;
            write.announce_rules(changed).ok_or(Error::NoRule(id))?;
            write.add_rule_event(id, change, run)
        })
    }

    pub fn set_rule_scope(&self, id: RuleId, scope: Scope) -> Result<()> {
        self.write(|write| {
            let sql = "UPDATE rules SET scope = ? WHERE id = ? AND state <> 'retired'";
            let changed = write.db.change(sql, params![scope.to_string(), id.0])?;
            write.announce_rules(changed).ok_or(Error::NoRule(id))
        })
    }

    /// Adds one to the count of each rule, for each time that it is named.
    pub fn count_acted(&self, rules: &[RuleId]) -> Result<()> {
        self.write(|write| {
            let sql = "UPDATE rules SET acted = acted + 1 WHERE id = ?";
            let changed = rules.iter().map(|id| write.db.change(sql, [id.0])).sum::<Result<_>>()?;
            write.announce_rules(changed);
            Ok(())
        })
    }

    /// Notes that the rules now in force have bound a real instrument. Proposed ones have not.
    pub fn mark_rules_met_hardware(&self) -> Result<()> {
        self.write(|write| {
            let sql = "UPDATE rules SET met_hardware = 1
                       WHERE state IN ('pinned', 'hardware_only') AND NOT met_hardware";
            let changed = write.db.change(sql, [])?;
            write.announce_rules(changed);
            Ok(())
        })
    }
}

impl Write<'_> {
    fn add_rule(&self, new: &NewRule) -> Result<RuleId> {
        let (state, change) = match new.proposed {
            true => (RuleState::Proposed, RuleChange::Proposed),
            false => (RuleState::Pinned, RuleChange::Pinned),
        };
        let id = RuleId(self.db.insert(
            "INSERT INTO rules (rule, words, scope, state, run, instrument, met_hardware)
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![
                new.rule,
                new.words,
                new.scope.to_string(),
                state.to_string(),
                new.run.map(|run| run.0),
                new.instrument,
                new.met_hardware
            ],
        )?);
        self.add_rule_event(id, change, new.run)?;
        Ok(id)
    }

    fn add_rule_event(&self, id: RuleId, change: RuleChange, run: Option<RunId>) -> Result<()> {
        let sql = "INSERT INTO rule_events (rule, at, change, run) VALUES (?, ?, ?, ?)";
        let row = params![id.0, self.now.to_string(), change.to_string(), run.map(|run| run.0)];
        self.db.change(sql, row).map(drop)
    }

    /// `None` if there is nothing to announce.
    fn announce_rules(&mut self, changed_rows: usize) -> Option<()> {
        (changed_rows > 0).then(|| self.changes.push(Change::Rules))
    }
}

fn rule(row: &Row) -> rusqlite::Result<RuleRecord> {
    Ok(RuleRecord {
        id: RuleId(row.get("id")?),
        rule: row.get("rule")?,
        words: row.get("words")?,
        scope: parsed(row, "scope")?,
        state: parsed(row, "state")?,
        under_review: row.get("under_review")?,
        run: row.get::<_, Option<u32>>("run")?.map(RunId),
        instrument: row.get("instrument")?,
        met_hardware: row.get("met_hardware")?,
        acted: row.get("acted")?,
        history: Vec::new(),
    })
}

fn event(row: &Row) -> rusqlite::Result<RuleEvent> {
    Ok(RuleEvent {
        at: parsed(row, "at")?,
        change: parsed(row, "change")?,
        run: row.get::<_, Option<u32>>("run")?.map(RunId),
    })
}
