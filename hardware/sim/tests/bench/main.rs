//! The real driver against the simulator, on tokio's paused clock.

#![allow(clippy::unwrap_used, reason = "the helpers of tests may panic too")]

mod actions;
mod conditions;
mod faults;
mod physics;
mod rig;
mod stopping;
mod surfaces;
mod tcp;
