//! The window's panels, in egui.
//!
//! [`App`] folds what its [`Transport`] delivers into one state, and draws that. A panel reads the
//! state and queues calls; it never waits. In the Tauri window all this runs as wasm.

mod app;
mod design;
#[cfg(test)]
mod fixtures;
mod panels;
mod state;
mod transport;
#[cfg(target_arch = "wasm32")]
mod web;

pub use app::App;
pub use transport::{Call, Incoming, Transport};
