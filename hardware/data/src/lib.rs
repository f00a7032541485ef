//! Measurement files and image levelling. Bytes in, bytes out: no I/O, and it builds for wasm.

pub mod dat;
mod describe;
mod header;
mod level;
pub mod sxm;

pub use describe::describe;
pub use level::level;
