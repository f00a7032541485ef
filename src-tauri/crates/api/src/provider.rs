//! Language models: their keys and downloads, and the tools as others call them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProviderRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ProviderResponse {}
