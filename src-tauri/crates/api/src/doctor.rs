//! A first, read-only contact with an instrument.

use serde::{Deserialize, Serialize};
use spm::{Finding, Identity, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Examination {
    pub instrument: String,
    /// `None` if no connection was made.
    pub identity: Option<Identity>,
    /// Grouped by verdict.
    pub findings: Vec<Finding>,
}

impl Examination {
    pub fn is_usable(&self) -> bool {
        self.findings.iter().all(|finding| finding.verdict != Verdict::Fails)
    }
}
