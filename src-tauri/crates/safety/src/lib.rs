//! Everything between a script and the instrument.
//!
//! The `Gate` turns a script into a `Plan` or refuses it. The [`Executor`] runs nothing but
//! plans, and checks each step again before it sends it. [`submit`] joins the two with the
//! operator's approval, and is the only way in for scripts. Routines come in by a [`Mandate`].

mod approval;
mod bench;
mod consent;
mod controls;
mod executor;
mod fitting;
mod gate;
mod ground;
mod inherited;
mod mandate;
pub mod permission;
mod preamp;
mod recovery;
mod review;
mod rule_file;
mod rulebook;
mod submission;
mod watchdog;

use std::sync::Arc;

pub use approval::{NOTHING_WRITTEN, not_begun};
pub use controls::{Controls, Order};
pub use executor::{Executor, Purpose, Report, Station};
pub use gate::Refusal;
use gate::{Gate, Plan};
pub use ground::spoiled;
pub use mandate::{Deed, Mandate, Outline};
pub use recovery::{dismiss_recovery, recovery};
pub use rulebook::{Lesson, Place, RuleError, Rulebook, SIMULATOR, guards_hardware};
pub use submission::{Author, Operator, Submission, preview, submit};
pub use watchdog::{WATCH_FIRED, watch};

/// Where events for the front ends go.
pub type Events = Arc<dyn Fn(api::Event) + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Journal(#[from] journal::Error),
    #[error(transparent)]
    Instrument(#[from] spm::InstrumentError),
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// Stop or Withdraw could not prove that it worked.
    #[error("{0}")]
    Unconfirmed(String),
}
