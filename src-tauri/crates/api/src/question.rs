//! What the operator is asked before anything is written or pinned.

use record::{PlannedStep, RuleId, RunId, Scope};
use serde::{Deserialize, Serialize};
use spm::{Ohms, Seconds};

use crate::RuleReview;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct QuestionId(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// An answer names this, and so binds the run to exactly what was shown.
    pub id: QuestionId,
    pub run: RunId,
    pub ask: Ask,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    Plan(PlanView),
    Rule { id: RuleId, words: String, review: RuleReview },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The operator saw the question and agreed.
    Yes,
    /// `Yes` to a rule, which is about the sample or tip.
    YesFor(Scope),
    /// The operator reworded the proposed rule, and agreed to this one in its place.
    Instead(RuleId),
    /// Agreed unseen, as `--yes` does. Not enough for [`PlanView::needs_own_approval`].
    BlanketYes,
    No,
    /// Nobody is there. A plan is dropped; a rule stays proposed.
    Unattended,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanView {
    pub script: String,
    pub steps: Vec<PlannedStep>,
    /// The controller's settings that the steps depend on and the script does not name.
    #[serde(default)]
    pub inherited: Vec<String>,
    pub duration: Seconds,
    /// `None` if the tip stays withdrawn throughout.
    pub lowest_resistance: Option<Ohms>,
    /// Why only the operator's own yes will do; empty if a blanket one is enough.
    pub needs_own_approval: Vec<String>,
    /// The rules that are set aside for this run.
    pub suspended: Vec<String>,
    pub simulated: bool,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ApprovalLevel {
    /// Nothing is written except by Stop and Withdraw.
    ReadOnly,
    #[default]
    EachPlan,
    /// Plans with nothing irreversible that leave the loop closed run unasked.
    AutoRoutine,
}

/// What a run that ended badly left behind. Nothing is done about it until the operator says so.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recovery {
    pub run: RunId,
    /// The last step that was sent, and what is known of its outcome.
    pub step: String,
    /// Takes back the temporary values that may still be in force; `None` if there are none.
    pub script: Option<String>,
}
