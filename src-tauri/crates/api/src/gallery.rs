//! Saved and opened measurements, and where on the sample they lie.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GalleryRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GalleryResponse {}
