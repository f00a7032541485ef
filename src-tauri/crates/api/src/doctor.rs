//! A first, read-only contact with an instrument.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DoctorRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DoctorResponse {}
