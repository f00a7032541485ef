//! What a front end is told without asking.

use record::{Entry, Run, RunId};
use serde::{Deserialize, Serialize};
use spm::device::DeviceState;
use spm::{Identity, Readings, Rows, ScanSettings, Seconds, Timestamp};

use crate::{ApprovalLevel, ImportReport, MemoryStats, Question, QuestionId, Recovery};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// New settings are in force. All that was known of the instrument and the model is void.
    Reopened(Box<Snapshot>),
    Connection(Connection),
    /// About five a second while connected.
    Readings {
        at: Timestamp,
        readings: Readings,
    },
    /// A device was asked for its readings.
    Device(Box<DeviceState>),
    Model(ModelState),
    Activity(Activity),
    /// A run started or ended.
    Run(Run),
    /// The journal grew.
    Entry(Entry),
    /// More of what the model is writing. The next entry of the run replaces it.
    Delta {
        run: RunId,
        text: String,
    },
    Asked(Question),
    /// The question was answered or its run ended.
    Closed(QuestionId),
    ScanStarted(ScanSettings),
    ScanRows(Rows),
    /// Ask for the rules again.
    RulesChanged,
    Memory(MemoryStats),
    /// A compression or a sleep that nobody asked for failed, or had to do without something.
    Setback(String),
    /// `None` once it has ended.
    Progress(Option<Progress>),
    /// From the watched folder.
    Imported(ImportReport),
    Recovery(Option<Recovery>),
    ApprovalLevel(ApprovalLevel),
    /// The operator must look: a watch rule fired, or a stop could not be confirmed.
    Alarm(String),
}

/// How far some long work beside the runs has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub task: String,
    pub done: u64,
    pub total: u64,
}

/// An ordered feed from which a front end in another process keeps its own copy of the state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Update {
    /// Comes first, and again whenever events were missed.
    Reset(Box<Snapshot>),
    Event(Box<Event>),
}

/// What a front end that has just started, or missed events, needs in order to draw.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// The address, such as `sim`.
    pub instrument: String,
    pub connection: Connection,
    /// `local`, `none`, or a remote model's name.
    pub model: String,
    /// Conversation leaves this process.
    pub model_is_remote: bool,
    pub model_state: ModelState,
    pub activity: Activity,
    pub question: Option<Question>,
    pub recovery: Option<Recovery>,
    pub approval_level: ApprovalLevel,
    pub data_folder: String,
}

impl Snapshot {
    pub fn has_model(&self) -> bool {
        self.model != "none"
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Connection {
    NotConnected,
    Connected(Identity),
    /// Readings are stale, for this reason.
    Lost(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ModelState {
    NotLoaded,
    Downloading { file: String, done_bytes: u64, total_bytes: u64 },
    Loading,
    Ready,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Activity {
    Idle,
    Thinking,
    AwaitingAnswer,
    /// Step `number`, counted from 1, of `count`.
    Executing {
        step: String,
        number: usize,
        count: usize,
        time_left: Seconds,
    },
    /// Pause was asked for, and a step that cannot be held is finishing.
    Pausing,
    Paused,
    Stopping,
}
