//! Instrument drivers and the protocols they speak.

mod clock;
pub mod devices;
pub mod nanonis;
pub mod red_panda;
pub mod serial;

pub use clock::TokioClock;
