//! Serial ports, and the devices beside the microscope.

use serde::{Deserialize, Serialize};
use spm::device::DeviceState;

/// A device is set by a script step, like the microscope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceRequest {
    /// Opens none of them.
    Ports,
    Profiles,
    /// Waits until each device has been asked once. [`crate::Event::Device`] tells the rest.
    List,
    /// Lists it in `settings.toml`, if it answers as its profile says.
    Add {
        name: String,
        profile: String,
        address: String,
    },
    /// Reads a listed device afresh.
    Test {
        name: String,
    },
    /// Reads a device without listing it.
    Try {
        profile: String,
        address: String,
    },
    Remove {
        name: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceResponse {
    Ports(Vec<SerialPort>),
    Profiles(Vec<DeviceProfile>),
    /// All of them, also after adding or removing one.
    Devices(Vec<DeviceState>),
    /// Of a device that answered; one that did not is an error.
    Tested(Box<DeviceState>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SerialPort {
    /// Such as `serial://COM3`, for `--instrument` or a device.
    pub address: String,
    /// The vendor's and the product's number, as in `1fb9:0301`.
    pub usb_id: Option<String>,
    /// May be empty.
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceProfile {
    pub name: String,
    /// Or what is wrong with its file.
    pub title: Result<String, String>,
}
