//! An entry: one thing that was said, thought, sent or observed.

use std::fmt;

use serde::{Deserialize, Serialize};
use spm::{Action, Settings, Timestamp};

use crate::{FindingKind, RuleId, RunId, TokenUse, id, named};

id! {
    /// Grows with time across all runs.
    EntryId
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub id: EntryId,
    pub run: Option<RunId>,
    pub at: Timestamp,
    pub archived: bool,
    pub body: Body,
}

#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Body {
    /// The operator's own words.
    Operator {
        text: String,
    },
    /// A model's prose before a call. Never a source of facts.
    Thought {
        text: String,
    },
    Call {
        tool: String,
        argument: String,
    },
    /// What a tool told the model. It may quote the model, so it is no source of facts either.
    Observation {
        tool: String,
        text: String,
    },
    /// The run's answer. Never a source of facts.
    Reply {
        text: String,
    },
    /// The gate built these steps from this script.
    Plan {
        script: String,
        steps: Vec<PlannedStep>,
    },
    /// The gate built no plan, and nothing was written.
    Refusal {
        script: String,
        reason: String,
    },
    /// The answer to the plan before it.
    Approval {
        granted: bool,
        by: String,
    },
    /// Committed before a write is sent.
    Intent {
        action: Action,
        /// The rule or protection that inserted the step.
        inserted_by: Option<String>,
        /// Takes back the temporary values that may be in force once this write is sent.
        undo: Vec<Action>,
    },
    /// How the write of the intent before it ended.
    Outcome {
        action: Action,
        outcome: Outcome,
        /// Measured facts or the cause of trouble; may be empty.
        detail: String,
        /// What the instrument reported afterwards, if it could be read.
        read_back: Option<Settings>,
        /// The saved measurement, relative to the data folder, with `/` between parts.
        file: Option<String>,
    },
    /// A write to a device beside the microscope: once before it is sent, and once with its outcome.
    Device {
        step: String,
        outcome: Option<Outcome>,
        detail: String,
    },
    /// The result of a `read` step or of looking at the readings.
    Reading {
        text: String,
        settings: Settings,
    },
    /// A `log` step. Kept verbatim through compression.
    Log {
        text: String,
    },
    /// The operator named a new sample or tip.
    Declaration {
        subject: Subject,
        name: String,
    },
    /// A rule was put to the operator in this run.
    Proposal {
        id: RuleId,
        rule: String,
    },
    /// The operator confirmed that rule.
    Learned {
        id: RuleId,
        rule: String,
    },
    Incident {
        incident: IncidentKind,
        /// The step before it.
        step: String,
        evidence: String,
        /// A rule that would have refused that step.
        offer: Option<String>,
    },
    /// Something that code observed or did: a stop, a watch rule firing, a suspension.
    Notice {
        text: String,
    },
    /// What the run cost at its model, in all.
    Tokens(TokenUse),
    /// What a routine made of its measurements, or of its run.
    Finding {
        about: FindingKind,
        text: String,
        /// The measurements that it is about, relative to the data folder.
        files: Vec<String>,
    },
    /// Stands for a compressed run.
    Summary {
        text: String,
    },
    /// A turn, a note or a data file's header from outside. Its entry has the time it was written,
    /// belongs to no run, and is archived from the start.
    Imported {
        /// The conversation or section. Turns that follow each other in one are read together.
        thread: String,
        /// What its source calls it, such as a message id or a line number.
        reference: String,
        /// May be empty.
        speaker: String,
        text: String,
        /// The file it was read from.
        source: String,
        /// Its source marks it as coming from the simulator.
        simulated: bool,
        /// Its source gave no date. `None` if version 0.1.0 imported it, which did not record that.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        is_time_guessed: Option<bool>,
        /// What had become of it in the data folder that exported it, such as a correction.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        caveat: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedStep {
    pub text: String,
    /// The rule or protection that inserted the step; `None` if the script asked for it.
    pub inserted_by: Option<String>,
}

named! {
    pub enum Outcome {
        /// Read back as asked.
        Confirmed,
        /// Read back as something else.
        Mismatched,
        /// Sent, but nobody knows whether it was done.
        Unconfirmed,
        /// Not done: the instrument rejected it or could not be reached.
        Failed,
        /// Not sent: the gate's last check said no.
        Refused,
        /// Cut short by Stop, Withdraw or a watch rule.
        Stopped,
    }
}

named! {
    pub enum Subject {
        Sample,
        Tip,
    }
}

named! {
    pub enum IncidentKind {
        Overload,
        Crash,
        #[strum(to_string = "tip change")]
        TipChange,
    }
}

impl Body {
    /// The stored name of the variant.
    pub fn kind(&self) -> &'static str {
        self.into()
    }
}

/// The entry as people and models read it, and as it is searched. Prose is printed verbatim.
impl fmt::Display for Body {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator { text }
            | Self::Thought { text }
            | Self::Observation { text, .. }
            | Self::Reply { text }
            | Self::Reading { text, .. }
            | Self::Log { text }
            | Self::Notice { text }
            | Self::Finding { text, .. }
            | Self::Imported { text, .. }
            | Self::Summary { text } => f.write_str(text),
            Self::Tokens(tokens) => tokens.fmt(f),
            Self::Call { tool, argument } => write!(f, "{tool}({argument})"),
            Self::Plan { steps, .. } => {
                let steps: Vec<String> = steps.iter().map(ToString::to_string).collect();
                f.write_str(&steps.join("\n"))
            }
            Self::Refusal { script, reason } => write!(f, "{script}: refused. {reason}"),
            Self::Approval { granted: true, by } => write!(f, "approved by {by}"),
            Self::Approval { granted: false, by } => write!(f, "not approved by {by}"),
            Self::Intent { action, inserted_by, .. } => {
                write!(f, "{action}")?;
                inserted_by.iter().try_for_each(|cause| write!(f, "  # {cause}"))
            }
            Self::Outcome { action, outcome, detail, file, .. } => {
                write!(f, "{action}: {outcome}")?;
                if !detail.is_empty() {
                    write!(f, "; {detail}")?;
                }
                file.iter().try_for_each(|file| write!(f, "; saved as {file}"))
            }
            Self::Device { step, outcome: None, detail } => write!(f, "{step}: sending ({detail})"),
            Self::Device { step, outcome: Some(outcome), detail } => {
                write!(f, "{step}: {outcome}; {detail}")
            }
            Self::Declaration { subject, name } => write!(f, "the {subject} is now {name}"),
            Self::Proposal { id, rule } => write!(f, "proposed rule {id}: {rule}"),
            Self::Learned { id, rule } => write!(f, "learned rule {id}: {rule}"),
            Self::Incident { incident, step, evidence, offer } => {
                write!(f, "{incident} after `{step}`: {evidence}")?;
                offer
                    .iter()
                    .try_for_each(|rule| write!(f, ". `{rule}` would have refused that step"))
            }
        }
    }
}

impl fmt::Display for PlannedStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        self.inserted_by.iter().try_for_each(|cause| write!(f, "  # {cause}"))
    }
}
