//! What a read-only look at an instrument turns up.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub topic: String,
    pub verdict: Verdict,
    pub text: String,
}

/// In the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Tipwright cannot work with the instrument until this is put right.
    Fails,
    Works,
    /// The instrument lacks it, and the rest works without.
    Missing,
    /// No read can tell: somebody at the instrument must.
    ToConfirm,
}

impl Verdict {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Fails => "Does not work",
            Self::Works => "Works",
            Self::Missing => "Not available",
            Self::ToConfirm => "Confirm on site",
        }
    }
}

impl Finding {
    pub fn fails(topic: &str, text: impl Into<String>) -> Self {
        Self { topic: topic.into(), verdict: Verdict::Fails, text: text.into() }
    }

    pub fn works(topic: &str, text: impl Into<String>) -> Self {
        Self { verdict: Verdict::Works, ..Self::fails(topic, text) }
    }

    pub fn missing(topic: &str, text: impl Into<String>) -> Self {
        Self { verdict: Verdict::Missing, ..Self::fails(topic, text) }
    }

    pub fn to_confirm(topic: &str, text: impl Into<String>) -> Self {
        Self { verdict: Verdict::ToConfirm, ..Self::fails(topic, text) }
    }
}
