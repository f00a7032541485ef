//! The sample, the tip and the junction between them. Lengths are in nanometres throughout.

mod feedback;
mod gold;
mod junction;
mod noise;
mod place;
mod sample;
mod tip;
mod tunnelling;

pub use junction::{Junction, Reading, SCAN_RANGE_NM, Z_LIMIT_NM};
pub use place::Place;
pub use tip::TipState;

pub const NM_PER_M: f64 = 1e9;
