//! The wire format, for both ends of a connection: the driver and the simulator's server.

mod commands;
mod convert;
mod message;
mod values;
mod wire;

pub use commands::*;
pub use convert::scan_settings;
pub use message::{
    CLOSED_MODULE, Command, MAX_REPLY_BYTES, MAX_REQUEST_BYTES, Message, ReplyError, bare_error,
    decode_reply,
};
pub use values::*;
pub use wire::{LayoutError, Matrix, Names, ShortBool, Tail, Wire};
