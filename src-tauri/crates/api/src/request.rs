//! What a front end can ask for, and what it gets back.

use record::{Entry, Mode, RuleId, Run, RunId, Scope, Status, TokenUse};
use serde::{Deserialize, Serialize};

use crate::{
    Answer, ApprovalLevel, ArchiveRequest, Compression, DeviceRequest, DeviceResponse, Examination,
    GalleryRequest, GalleryResponse, HitFilter, ImportReport, LongTermRequest, LongTermResponse,
    MemoryStats, NightRequest, NightResponse, PlanView, ProviderRequest, ProviderResponse,
    QuestionId, Recalled, RuleBook, RuleReview, SetupRequest, SetupResponse, Snapshot,
    WorkingRequest, WorkingResponse,
};

/// Each names the [`Response`] it gets; the rest get [`Response::Done`].
/// Requests may overlap: a run is answered when it ends, and others work meanwhile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// [`Response::Snapshot`]. Touches neither the instrument nor a model.
    Snapshot,
    /// Connects, if need be, and starts the readings. Writes nothing.
    Connect,
    /// Where the instrument would scan now: [`Response::Frame`]. Only reads.
    NextFrame,
    /// Tests an instrument, spelt as for `--instrument`, or else the one in use, by reading only:
    /// [`Response::Examined`]. A connection that fails is a finding, and no error.
    Examine {
        instrument: Option<String>,
    },
    /// Downloads and loads the model now, so that the first message need not wait for it.
    LoadModel,

    /// One run: [`Response::Finished`].
    Say {
        text: String,
        mode: ModeChoice,
    },
    /// One run with no model, with the named rules set aside for it: [`Response::Finished`].
    Do {
        script: String,
        suspend: Vec<RuleId>,
    },
    /// The plan that `Do` would ask about: [`Response::Plan`]. Writes and records nothing.
    DryRun {
        script: String,
        suspend: Vec<RuleId>,
    },
    Answer {
        question: QuestionId,
        answer: Answer,
    },
    /// Holds a scan where it is, and otherwise the run before its next step.
    Pause,
    Resume,
    /// Ends the run and all motion: [`Response::Verified`].
    Stop,
    /// Stops and retracts the tip: [`Response::Verified`].
    Withdraw,
    /// Stops a run, if there is one, and returns once it is safe to exit.
    Shutdown,
    /// Runs the script of [`Snapshot::recovery`]: [`Response::Finished`].
    Recover,
    DismissRecovery,
    SetApprovalLevel(ApprovalLevel),

    /// The newest `limit` runs before `before`, oldest first: [`Response::Runs`].
    Runs {
        before: Option<RunId>,
        limit: u32,
    },
    /// [`Response::Run`].
    Run(RunId),

    /// [`Response::Rules`].
    Rules,
    /// What a rule would mean, without adding it: [`Response::Review`].
    ReviewRule {
        rule: String,
    },
    /// [`Response::Rules`], like the three after it.
    AddRule {
        rule: String,
        scope: Scope,
    },
    /// Pins a proposed rule, or keeps one that is up for review.
    ConfirmRule {
        id: RuleId,
        scope: Option<Scope>,
    },
    RemoveRule(RuleId),
    /// New wording is added as a rule of its own, and then the old rule is removed.
    EditRule {
        id: RuleId,
        rule: String,
        scope: Option<Scope>,
    },
    /// Adds all the rules of a file's text, or none.
    ImportRules {
        text: String,
    },
    /// [`Response::Text`].
    ExportRules,

    /// [`Response::Memory`].
    MemoryStats,
    /// [`Response::Compressed`], like the one after it.
    Compress,
    UndoCompression,
    /// The rules and memory as a model gets them: [`Response::Text`].
    Context,
    /// [`Response::Hits`], best first.
    Recall {
        query: String,
        filter: HitFilter,
        limit: u32,
    },
    Working(WorkingRequest),
    Archive(ArchiveRequest),
    LongTerm(LongTermRequest),
    Setup(SetupRequest),
    Provider(ProviderRequest),
    Night(NightRequest),
    Gallery(GalleryRequest),
    Device(DeviceRequest),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Done,
    Snapshot(Box<Snapshot>),
    Finished(RunReport),
    Plan(PlanView),
    Frame(spm::Frame),
    /// What was read back, in words.
    Verified(String),
    Runs(Vec<Run>),
    Run(RunDetail),
    Rules(RuleBook),
    Review(RuleReview),
    Memory(MemoryStats),
    Compressed(Compression),
    Hits(Recalled),
    Imported(ImportReport),
    Watched(Option<std::path::PathBuf>),
    LongTerm(LongTermResponse),
    Working(WorkingResponse),
    Setup(SetupResponse),
    Provider(ProviderResponse),
    Night(NightResponse),
    Gallery(GalleryResponse),
    Examined(Examination),
    Device(DeviceResponse),
    Text(String),
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum ModeChoice {
    /// The run is an agent run if the model acts.
    #[default]
    Auto,
    Agent,
    /// The model cannot act.
    Chat,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunReport {
    pub run: RunId,
    pub mode: Mode,
    pub status: Status,
    pub reply: String,
    pub simulated: bool,
    /// If a model that counts them was asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tokens: Option<TokenUse>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunDetail {
    pub run: Run,
    /// Active and archived alike, oldest first.
    pub entries: Vec<Entry>,
}
