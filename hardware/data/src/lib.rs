//! Measurement files, their exports, and what can be measured from them. Bytes in, bytes out: no
//! I/O, and it builds for wasm.

pub mod dat;
mod describe;
mod error;
mod file;
mod header;
mod headline;
mod level;
mod read;
pub mod sxm;

pub use describe::describe;
pub use error::Error;
pub use file::{DataFile, Format, Header, Shape, Signal, Value};
pub use level::level;
pub use read::{MAX_FILE_BYTES, read};
