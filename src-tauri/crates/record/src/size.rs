//! The size of active memory at one moment.

use serde::{Deserialize, Serialize};
use spm::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemorySize {
    pub at: Timestamp,
    pub runs: u32,
    pub tokens: u32,
    pub budget_tokens: u32,
    /// Set if a compression, or undoing one, led here: the tokens just before it.
    pub tokens_before: Option<u32>,
    pub is_undo: bool,
}
