//! Each panel, driven as an operator would, over the real service and the simulator.
#![allow(clippy::unwrap_used, reason = "the helpers are test code too")]

mod bars;
mod bench;
mod conversation;
mod devices;
mod memory;
mod night;
mod recall;
mod rules;
mod runs;
mod settings;
mod window;
