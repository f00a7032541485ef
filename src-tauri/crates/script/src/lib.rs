//! The two small languages of the bench: scripts, which say what to do, and rules, which say what
//! may be done. Parsing is `str::parse` and printing is `Display`. No I/O; builds for wasm.

mod device;
mod error;
mod grammar;
mod meaning;
pub mod prose;
mod routine;
mod rule;
pub mod spelling;
mod step;
mod terminal;

pub use device::DeviceBound;
pub use error::{Error, Problem};
pub use grammar::{DEVICE_AMOUNT, DEVICE_NAME, MAX_BYTES, MAX_NESTING};
pub use routine::{Conditioning, Routine};
pub use rule::{Bound, Comparison, Condition, Need, Pace, Region, Response, Rule, Signal};
pub use step::{Change, FrameChange, Placing, Script, Series, Setting, Step};
pub use terminal::{Language, Terminal, expected};
