//! Measurement files, their exports, and what can be measured from them. Bytes in, bytes out: it
//! opens nothing, and builds for wasm.

mod color_range;
mod crop;
pub mod dat;
mod describe;
mod error;
mod export;
mod field;
mod file;
mod fourier;
mod header;
mod headline;
mod level;
mod measure;
mod read;
mod register;
mod selection;
mod stats;
pub mod sxm;

pub use color_range::ColorRange;
pub use crop::thinned;
pub use describe::describe;
pub use error::Error;
pub use export::Export;
pub use file::{DataFile, Format, Header, Shape, Signal, Value};
pub use level::level;
pub use measure::{Conductance, Lattice, Measurements, Onset, Symmetry, Tip, Topography, Verdict};
pub use read::{MAX_FILE_BYTES, read, read_some};
pub use register::Registration;
pub use selection::{Region, Selection};
pub use stats::{round_down, value_range};
