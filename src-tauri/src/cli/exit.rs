//! Exit codes, and the errors that the command line itself raises.

use std::process::ExitCode;

use api::{Error, ErrorKind, Status};

use super::output::note;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    Usage = 2,
    Refused = 3,
    NeedsInput = 4,
}

impl Exit {
    pub fn report(error: &Error) -> Self {
        note(error);
        match error.kind {
            ErrorKind::Failed => Self::Failed,
            ErrorKind::Usage => Self::Usage,
            ErrorKind::Refused => Self::Refused,
            ErrorKind::NeedsInput => Self::NeedsInput,
        }
    }
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        match status {
            Status::Done => Self::Done,
            Status::Refused => Self::Refused,
            Status::NeedsInput => Self::NeedsInput,
            Status::Running | Status::Stopped | Status::Failed | Status::Interrupted => {
                Self::Failed
            }
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

pub fn failed(message: impl Into<String>) -> Error {
    Error { kind: ErrorKind::Failed, message: message.into() }
}

pub fn usage(message: impl Into<String>) -> Error {
    Error { kind: ErrorKind::Usage, message: message.into() }
}
