//! Serial ports, and the devices beside the microscope.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceRequest {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceResponse {}
