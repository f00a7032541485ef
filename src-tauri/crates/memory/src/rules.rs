//! Rules in words, for a model and for the operator.

use record::{RuleRecord, RuleState, Scope};
use script::Rule;

use crate::text::{counted, hang, one_line};

const MOST_WORDS_BYTES: usize = 400;

/// The rule byte for byte, with all that bears on whether it binds.
pub fn line(record: &RuleRecord) -> String {
    let is_note = matches!(record.rule.parse(), Ok(Rule::Note(_)));
    let scope = format!("for this {}", record.scope);
    let remarks = [
        (is_note, "not enforced"),
        (record.state == RuleState::Proposed, "pending, not yet confirmed"),
        (record.state == RuleState::HardwareOnly, "on real instruments only"),
        (record.scope != Scope::Microscope, &scope),
        (record.under_review, "up for review"),
    ];
    let remarks: Vec<_> = remarks.iter().filter(|(holds, _)| *holds).map(|(_, is)| *is).collect();
    match remarks.join("; ").as_str() {
        "" => format!("Rule {}: {}", record.id, hang(&record.rule)),
        remarks => format!("Rule {} ({remarks}): {}", record.id, hang(&record.rule)),
    }
}

/// The rule, what it means, where it came from and how often it acted.
pub fn story(record: &RuleRecord) -> String {
    let mut lines = vec![line(record)];
    let rule = record.rule.parse::<Rule>().ok();
    lines.extend(rule.as_ref().map(Rule::meaning));
    if !record.words.is_empty() {
        lines.push(format!("In your words: \"{}\"", one_line(&record.words, MOST_WORDS_BYTES)));
    }
    let origin = record.run.map_or("Added directly.".into(), |run| format!("Taught in run {run}."));
    let binds = record.state != RuleState::Proposed && !matches!(rule, Some(Rule::Note(_)));
    lines.push(match (binds, record.acted as usize) {
        (false, _) => origin,
        (true, 0) => format!("{origin} It is in force and has not had to act yet."),
        (true, acted) => {
            format!("{origin} It is in force and has acted {}.", counted(acted, "time"))
        }
    });
    lines.join("\n  ")
}
