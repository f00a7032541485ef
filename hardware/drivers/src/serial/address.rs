//! Where a device is.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Address {
    /// A port's name, such as `/dev/ttyUSB0` or `COM3`.
    Serial(String),
    /// `HOST:PORT`.
    Tcp(String),
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let has_port = |place: &str| {
            place.rsplit_once(':').is_some_and(|(host, port)| {
                !host.is_empty() && port.parse::<std::num::NonZeroU16>().is_ok()
            })
        };
        match text.split_once("://").filter(|_| !text.contains(char::is_control)) {
            Some(("serial", port)) if !port.is_empty() => Ok(Self::Serial(port.to_owned())),
            Some(("tcp", place)) if has_port(place) => Ok(Self::Tcp(place.to_owned())),
            _ => Err(format!(
                "{text:?} is no address: expected serial://DEVICE, such as serial://COM3 or \
                 serial:///dev/ttyUSB0, or tcp://HOST:PORT"
            )),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Serial(port) => write!(f, "serial://{port}"),
            Self::Tcp(place) => write!(f, "tcp://{place}"),
        }
    }
}

impl TryFrom<String> for Address {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Address> for String {
    fn from(address: Address) -> Self {
        address.to_string()
    }
}
