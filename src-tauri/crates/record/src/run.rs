//! A run: one operator message and all that follows from it.

use serde::{Deserialize, Serialize};
use spm::Timestamp;

use crate::{id, named};

id! {
    /// Counts from 1 in a data folder.
    RunId
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub mode: Mode,
    pub status: Status,
    /// The operator's message, verbatim.
    pub request: String,
    /// The address it ran on, such as `sim` or `nanonis://stm-pc:6501`.
    pub instrument: String,
    pub simulated: bool,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    /// Its details are in the archive and a summary stands for them.
    pub compressed: bool,
}

named! {
    pub enum Mode {
        /// It called `act`.
        Agent,
        Chat,
    }
}

named! {
    pub enum Status {
        Running,
        Done,
        Refused,
        NeedsInput,
        Stopped,
        Failed,
        /// Its process ended before the run did.
        Interrupted,
    }
}
