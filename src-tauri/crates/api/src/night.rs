//! Procedures, unattended work, alerts and reports.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NightRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum NightResponse {}
