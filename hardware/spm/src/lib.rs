//! The vocabulary of a scanning probe microscope: quantities, actions, readings, measurements and
//! the [`Instrument`] trait. No I/O; builds for wasm.

mod action;
mod clock;
pub mod device;
mod envelope;
mod finding;
mod geometry;
mod instrument;
mod measurement;
mod quantity;
mod state;
mod sweep;
mod tuning;

pub use action::{Action, ActionKind, Direction};
pub use clock::{Clock, Timestamp};
pub use envelope::Envelope;
pub use finding::{Finding, Verdict};
pub use geometry::{Frame, Point};
pub use instrument::{Capabilities, Channel, Identity, Instrument, InstrumentError, Observer};
pub use measurement::{Header, Image, Measurement, Plane, Rows, ScanDirection, Spectrum, Trace};
pub use quantity::{
    Amps, Degrees, Hertz, Meters, MetersPerSecond, Ohms, Quantity, Seconds, Unit, Volts,
    VoltsPerSecond, about_equal, prefix_exponent,
};
pub use state::{Feedback, Readings, ScanSettings, Settings, State};
pub use sweep::{Acquisition, Sweep, ZSweep};
pub use tuning::{
    Channels, Gains, LockIn, LockInChange, PointTiming, Recorded, SafeTip, SafeTipChange, Stored,
    Tuning,
};

/// Keeps a field that says nothing out of what is stored.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
