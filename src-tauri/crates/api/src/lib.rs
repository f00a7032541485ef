//! All that a front end knows: it sends a [`Request`], gets a [`Response`] or an [`Error`], and
//! follows [`Event`]s. No I/O; builds for wasm.

mod archive;
mod devices;
mod doctor;
mod event;
mod gallery;
mod long_term;
mod memory;
mod night;
mod provider;
mod question;
mod request;
mod rules;
mod setup;
mod working;

pub use archive::{ArchiveRequest, Choice, ImportReport, Progress};
pub use devices::*;
pub use doctor::*;
pub use event::{Activity, Connection, Event, ModelState, Snapshot, Update};
pub use gallery::*;
pub use long_term::{LongTermRequest, LongTermResponse, MemoView, MemoryStages, SleepReport};
pub use memory::{Compression, Hit, MemoryStats, Recalled};
pub use night::*;
pub use provider::*;
pub use question::{Answer, ApprovalLevel, Ask, PlanView, Question, QuestionId, Recovery};
pub use record::*;
pub use request::{Error, ErrorKind, ModeChoice, Request, Response, RunDetail, RunReport};
pub use rules::{Example, RuleBook, RuleReview, RuleView};
pub use setup::*;
pub use spm;
pub use working::*;
