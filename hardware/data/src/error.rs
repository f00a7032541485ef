//! Why a file cannot be read, measured or exported.

/// Each message is a clause, to follow words such as "Cannot read scan.sxm: ".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("it is not a Nanonis .sxm, Nanonis .dat or Gwyddion .gsf file")]
    Foreign,
    #[error("it is a Createc file; only the .dat files of Nanonis are supported")]
    Createc,
    #[error("{what} is over the limit of {} MiB", limit_bytes >> 20)]
    TooLarge { what: &'static str, limit_bytes: usize },
    #[error("the file is cut short: {0}")]
    Truncated(String),
    #[error("its header has no {0}")]
    Missing(&'static str),
    #[error("{0}")]
    Malformed(String),
    /// The file is sound, and does not hold what was asked of it.
    #[error("{0}")]
    Unsuitable(String),
    /// The source's own complaint.
    #[error("{0}")]
    Unreadable(String),
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

impl Error {
    pub(crate) fn unexpected(place: &str, found: &str, expected: &str) -> Self {
        let found: String = found.trim().chars().take(40).collect();
        Self::Malformed(format!("{place} is {found:?}, which is not {expected}"))
    }
}
