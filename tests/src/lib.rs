//! What the scenarios and benchmarks share: the real service on the real simulator and SQLite,
//! and a model that follows a script.
#![allow(clippy::unwrap_used, reason = "a failure here is a failed test")]

pub mod nights;
pub mod oracle;
mod recorder;
mod rig;
mod scripted;

pub use recorder::Recorder;
pub use rig::{Rig, Setup, serve};
pub use scripted::{Move, Scripted};

/// The rule that operators teach first.
pub const WRAP: &str = "wrap bias with setpoint 10 pA when setpoint > 10 pA";

/// Takes one variant out of a [`api::Response`], or fails the test.
#[macro_export]
macro_rules! get {
    ($variant:ident, $response:expr) => {
        match $response {
            api::Response::$variant(value) => value,
            other => panic!("expected {}, got {other:?}", stringify!($variant)),
        }
    };
}
