//! LightMem's three stages. Turns are read from the journal, filtered (`sensory`), grouped by topic
//! (`topics`), made into memos in batches (`short_term`, `wording`), and compared (`update`).
//!
//! Every stage keeps its buffer in the journal and moves it on in one transaction, so the work can
//! be dropped at any moment and taken up by another process.

mod kinds;
mod relevant;
mod review;
mod sensory;
pub(crate) mod sentences;
mod short_term;
mod sleep;
pub(crate) mod terms;
pub mod topics;
mod update;
mod vectors;
mod wording;

pub(crate) use relevant::Line;
pub(crate) use sleep::Sleeping;
pub use sleep::{Depth, SleepError, Stages};
