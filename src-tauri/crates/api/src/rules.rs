//! Rules as the operator reviews them.

use record::RuleRecord;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleBook {
    /// All but the retired ones, oldest first.
    pub rules: Vec<RuleView>,
    /// The protection that is always in force, in words.
    pub built_in: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleView {
    pub record: RuleRecord,
    pub meaning: String,
    /// False for a note.
    pub enforced: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleReview {
    pub rule: String,
    pub meaning: String,
    /// Worked out by the gate. A note has none.
    pub examples: Vec<Example>,
    /// Contradictions and overlaps with the rules in force, in words.
    pub conflicts: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    pub script: String,
    /// It runs just as written.
    pub allowed: bool,
    /// What the gate does with it.
    pub verdict: String,
}
