//! The vocabulary of a scanning probe microscope: quantities, actions, readings, measurements and
//! the [`Instrument`] trait. No I/O; builds for wasm.

mod action;
mod clock;
mod geometry;
mod instrument;
mod measurement;
mod quantity;
mod state;

pub use action::{Action, ActionKind, Direction, Sweep};
pub use clock::{Clock, Timestamp};
pub use geometry::{Frame, Point};
pub use instrument::{Capabilities, Channel, Identity, Instrument, InstrumentError, Observer};
pub use measurement::{Image, Measurement, Plane, Rows, ScanDirection, Spectrum, Trace};
pub use quantity::{
    Amps, Degrees, Meters, MetersPerSecond, Ohms, Quantity, Seconds, Unit, Volts, VoltsPerSecond,
    about_equal,
};
pub use state::{Feedback, Readings, ScanSettings, Settings, State};
