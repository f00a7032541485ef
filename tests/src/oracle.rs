//! Random rule sets against random scripts, judged from the simulator's log of writes.
//!
//! The judge states what each rule means in its own terms. It shares the parser with the product
//! and nothing else: no comparison, no geometry and no part of the gate.

mod cases;
mod judge;
mod limits;
mod literal;
mod regions;
mod trial;

pub use cases::Case;
pub use judge::Judge;
pub use trial::{Tally, Verdict};
