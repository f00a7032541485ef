//! A rule as it is kept: its text, where it came from and what has happened to it.

use serde::{Deserialize, Serialize};
use spm::Timestamp;

use crate::{RunId, id, named};

id! {
    /// Never reused.
    RuleId
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleRecord {
    pub id: RuleId,
    /// In the rule language.
    pub rule: String,
    /// What the operator said, verbatim; empty for a rule that was typed as it is.
    pub words: String,
    pub scope: Scope,
    pub state: RuleState,
    /// Its sample or tip has changed since. It still binds until the operator decides.
    pub under_review: bool,
    /// The run it was taught in.
    pub run: Option<RunId>,
    /// The address of the instrument it was taught on.
    pub instrument: String,
    /// It has been in force while a real instrument was connected.
    pub met_hardware: bool,
    /// How many times it refused, changed, held or interrupted a plan.
    pub acted: u32,
    /// Oldest first.
    pub history: Vec<RuleEvent>,
}

impl RuleRecord {
    pub fn binds(&self, simulated: bool) -> bool {
        self.state == RuleState::Pinned || (self.state == RuleState::HardwareOnly && !simulated)
    }
}

named! {
    /// What a rule is about, and so when it comes up for review.
    pub enum Scope {
        Microscope,
        Sample,
        Tip,
    }
}

named! {
    pub enum RuleState {
        /// Awaits the operator. Plans that it would affect wait too.
        Proposed,
        Pinned,
        /// Removed while on a simulator, so it still binds real instruments.
        HardwareOnly,
        Retired,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleEvent {
    pub at: Timestamp,
    pub change: RuleChange,
    pub run: Option<RunId>,
}

named! {
    pub enum RuleChange {
        Proposed,
        /// Added, confirmed, or kept after a review.
        Pinned,
        /// Set aside for one run.
        Suspended,
        UpForReview,
        RetiredOnSimulator,
        Retired,
    }
}
