//! Instrument drivers and the protocols they speak.

mod clock;
pub mod devices;
pub mod nanonis;
mod outcome;
pub mod red_panda;
pub mod serial;

pub use clock::TokioClock;

/// The name that our simulated instruments, and no others, give when they are asked.
pub const SIMULATOR_NAME: &str = "Tipwright simulator";
