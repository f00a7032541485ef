//! The stored vocabulary: runs, entries and rules as the journal keeps them. No I/O; builds for wasm.
//!
//! These types are a storage format. Add to them freely, but a rename needs a migration.

mod entry;
mod memo;
mod night;
mod rule;
mod run;
mod size;
mod stretch;
mod tokens;

pub use entry::{Body, Entry, EntryId, IncidentKind, Outcome, PlannedStep, Subject};
pub use memo::{Memo, MemoId, MemoKind, MemoState, Origin, Topic, Turn, Wording};
pub use night::{Area, Bounds, FindingKind, Parameter, Parking, Permission, Procedure, Spoiled};
pub use rule::{RuleChange, RuleEvent, RuleId, RuleRecord, RuleState, Scope};
pub use run::{Mode, Run, RunId, Status};
pub use size::MemorySize;
pub use stretch::Stretch;
pub use tokens::TokenUse;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub u32);

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

/// An enum that is stored, sent and shown under the same snake_case names.
macro_rules! named {
    ($item:item) => {
        #[derive(
            Clone,
            Copy,
            Debug,
            PartialEq,
            Eq,
            Hash,
            serde::Serialize,
            serde::Deserialize,
            strum::Display,
            strum::EnumString,
            strum::IntoStaticStr,
        )]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $item
    };
}

pub(crate) use {id, named};
