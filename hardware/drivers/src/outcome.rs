//! How the carrying out of one action can end, for any microscope.

use spm::InstrumentError;

/// Why a job ended early.
pub enum Early {
    Cancelled,
    Failed(InstrumentError),
}

impl From<InstrumentError> for Early {
    fn from(error: InstrumentError) -> Self {
        Self::Failed(error)
    }
}

pub type Outcome<T = ()> = Result<T, Early>;

pub fn refuse<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(InstrumentError::Rejected(reason.into()).into())
}

/// A job that was cancelled has not failed, and adds nothing.
pub fn unless_cancelled<T: Default>(outcome: Outcome<T>) -> Result<T, InstrumentError> {
    match outcome {
        Ok(value) => Ok(value),
        Err(Early::Cancelled) => Ok(T::default()),
        Err(Early::Failed(error)) => Err(error),
    }
}
