//! The Red Panda, an open-hardware STM on a USB serial port.
//!
//! Its firmware checks nothing, acknowledges nothing and reads no command while it scans. So the
//! driver asks for the status after every command, and works in pieces of half a second at most.

mod calibration;
mod driver;
mod feedback;
mod job;
mod link;
mod measure;
mod notebook;

pub use calibration::{Calibration, MIDDLE, Z_FARTHEST, Z_NEAREST};
pub use driver::RedPanda;
pub use link::WHO_ARE_YOU;
