//! A first, read-only contact with an instrument.

use serde::{Deserialize, Serialize};
use spm::{Finding, Identity, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DoctorRequest {
    /// Tests an instrument, spelt as for `--instrument`, or else the one in use. A connection that
    /// fails is a finding, and no error.
    Examine { instrument: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DoctorResponse {
    Examined(Examination),
}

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
