//! Why a request got no response.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// For the operator. A script error has further lines that point at the place.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The request itself is wrong: bad syntax, an unknown number, too large.
    Usage,
    /// The gate said no.
    Refused,
    /// It needs an answer first, such as a unit.
    NeedsInput,
    Failed,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string() }
    }
}

pub fn failed(message: impl Display) -> Error {
    Error::new(ErrorKind::Failed, message)
}

pub fn usage(message: impl Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}
