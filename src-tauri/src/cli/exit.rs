//! Exit codes.

use std::process::ExitCode;

use api::{Error, ErrorKind, NightResponse, ProviderResponse, Response, Status};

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
    /// A response may tell of work that went wrong.
    pub fn of(response: &Response) -> Self {
        let is_done = match response {
            Response::Finished(report) => return report.status.into(),
            Response::Night(NightResponse::Rehearsal(rehearsal)) => return rehearsal.status.into(),
            Response::Night(NightResponse::Delivered(all)) => {
                all.iter().all(|it| it.failure.is_none())
            }
            Response::Provider(ProviderResponse::Tested(test)) => test.calls_tools,
            Response::Examined(examination) => examination.is_usable(),
            Response::Imported(report) => report.problems.is_empty(),
            _ => true,
        };
        if is_done { Self::Done } else { Self::Failed }
    }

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
