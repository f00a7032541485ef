//! What a run cost at its language model.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::{Body, Entry};

/// As the model's provider counts them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TokenUse {
    pub input: u64,
    /// The part of `input` that was read from a cache.
    pub cached: u64,
    /// With any hidden reasoning.
    pub output: u64,
}

impl TokenUse {
    /// `None` if the run of these entries asked no model that counts.
    pub fn among(entries: &[Entry]) -> Option<Self> {
        entries.iter().rev().find_map(|entry| match entry.body {
            Body::Tokens(tokens) => Some(tokens),
            _ => None,
        })
    }
}

impl AddAssign for TokenUse {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.cached = self.cached.saturating_add(more.cached);
        self.output = self.output.saturating_add(more.output);
    }
}

impl fmt::Display for TokenUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tokens in", self.input)?;
        if self.cached > 0 {
            write!(f, " ({} cached)", self.cached)?;
        }
        write!(f, ", {} out", self.output)
    }
}
