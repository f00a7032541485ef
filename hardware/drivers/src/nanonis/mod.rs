//! The Nanonis TCP programming interface: its [`protocol`], and the [`Nanonis`] driver over it.

mod connector;
mod doctor;
mod driver;
mod job;
mod link;
mod patience;
mod pause;
pub mod protocol;
mod read;
mod signals;
mod state;

pub use connector::{Connector, Stream, Tcp};
pub use driver::Nanonis;
