//! A named stretch of work: a label on runs, with no journal, memory or rules of its own.

use serde::{Deserialize, Serialize};
use spm::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    pub name: String,
    pub started: Timestamp,
    pub runs: u32,
    /// When its newest run began.
    pub last_run: Option<Timestamp>,
    /// New runs get this label.
    pub is_current: bool,
}
