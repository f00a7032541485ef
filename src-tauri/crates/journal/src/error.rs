//! What can go wrong, worded for the operator.

use std::io;
use std::path::PathBuf;

use record::{EntryId, MemoId, MemoState, RuleId, RunId};
use rusqlite::ErrorCode;
use rusqlite::ffi::{SQLITE_IOERR_SHMSIZE, SQLITE_IOERR_WRITE};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "Another Tipwright is already writing to {0}. Close it, or choose another folder with --data."
    )]
    InUse(PathBuf),
    #[error("Cannot use {path}: {cause}.")]
    File { path: PathBuf, cause: io::Error },
    #[error("{0} was written by a newer Tipwright and has been left as it is. Update Tipwright.")]
    Newer(PathBuf),
    #[error(
        "{0} is in an older format, and cannot be updated while an earlier Tipwright has it open."
    )]
    Older(PathBuf),
    #[error("{0} is not a Tipwright journal and has been left as it is.")]
    Foreign(PathBuf),
    #[error(
        "The journal ({file} in the data folder) is damaged and has been left as it is: {0}. \
         Put a backup in place of the whole data folder, or choose another folder with --data.",
        file = crate::database::FILE
    )]
    Damaged(String),
    #[error(
        "The journal cannot be written because the disk is full. Free some space and try again."
    )]
    DiskFull,
    #[error("The journal cannot be written: a quota is used up, or the disk is failing.")]
    DiskRefused,
    #[error(
        "The journal cannot be opened, because its folder is read-only or a write to it was cut off. Copy the folder somewhere writable, and start Tipwright on the copy."
    )]
    Unwritable,
    #[error("The journal is open for reading only.")]
    ReadOnly,
    #[error("There is no run {0}.")]
    NoRun(RunId),
    #[error("Run {0} has already ended.")]
    RunEnded(RunId),
    #[error("There is no rule {0}.")]
    NoRule(RuleId),
    #[error("There is no entry {0}.")]
    NoEntry(EntryId),
    #[error("Entry {0} has not been brought back.")]
    NotBroughtBack(EntryId),
    #[error("At most {most} entries can be brought back. Put one away first.", most = crate::Journal::MOST_BROUGHT_BACK)]
    ContextFull,
    #[error("No stretch of work is called \"{0}\".")]
    NoStretch(String),
    #[error("A stretch of work is already called \"{0}\". Resume it, or choose another name.")]
    StretchExists(String),
    #[error("There is no memo {0}.")]
    NoMemo(MemoId),
    #[error("Memo {0} is {1}, so nothing was changed.")]
    MemoIs(MemoId, MemoState),
    #[error("The journal cannot record `{0}`, because it holds a number that is not finite.")]
    NotFinite(String),
    #[error("The import gave way to other work. Import again to add what is missing.")]
    GaveWay,
    #[error("The search by meaning failed: {0}.")]
    Search(String),
    #[error("The journal failed: {0}.")]
    Database(String),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error().map(|error| error.extended_code) {
            // The index of the log is the first file to need room.
            Some(SQLITE_IOERR_SHMSIZE) => return Self::DiskFull,
            Some(SQLITE_IOERR_WRITE) => return Self::DiskRefused,
            _ => {}
        }
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::DiskFull), _) => Self::DiskFull,
            (Some(ErrorCode::ReadOnly), _) => Self::Unwritable,
            (Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase), _)
            | (_, rusqlite::Error::FromSqlConversionFailure(..)) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Database(error.to_string()),
        }
    }
}

impl From<rusqlite_migration::Error> for Error {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self::Database(other.to_string()),
        }
    }
}
