//! A simulated microscope that speaks the Nanonis protocol.
//!
//! A tunnel junction and its feedback loop (`physics`) are moved by scans, sweeps and the like
//! (`activity`), which a `controller` starts on requests that the `server` reads from a stream.
//! `testing` reaches past the protocol, for tests alone.

mod activity;
mod config;
mod controller;
mod outages;
mod physics;
pub mod serial;
mod server;
mod simulator;
mod testing;

pub use config::{Conditions, Config, ParseOptionError, ParseSpeedError, Speed};
pub use physics::{Surface, TipState};
pub use server::Server;
pub use simulator::Simulator;
pub use testing::{Fault, Knob, Occurrence, Truth, Unwatched, Write};
