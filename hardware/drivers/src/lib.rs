//! Instrument drivers and the protocols they speak.

mod clock;
pub mod nanonis;

pub use clock::TokioClock;
