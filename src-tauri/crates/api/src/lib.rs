//! All that a front end knows: it sends a [`Request`], gets a [`Response`] or an [`Error`], and
//! follows [`Event`]s. No I/O; builds for wasm.

mod archive;
mod devices;
mod dialog;
mod doctor;
mod error;
mod event;
mod gallery;
mod long_term;
mod memory;
mod night;
mod provider;
mod question;
mod request;
mod rules;
mod setup;
mod working;

pub use archive::*;
pub use devices::*;
pub use dialog::*;
pub use doctor::*;
pub use error::*;
pub use event::*;
pub use gallery::*;
pub use long_term::*;
pub use memory::*;
pub use night::*;
pub use provider::*;
pub use question::*;
pub use record::*;
pub use request::*;
pub use rules::*;
pub use setup::*;
pub use spm;
pub use working::*;
