//! Settings, connection tests and named stretches of work.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SetupRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SetupResponse {}
