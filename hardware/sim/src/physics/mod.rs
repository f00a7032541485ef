//! The sample, the tip and the junction between them. Lengths are in nanometres throughout.

mod crystal;
mod drift;
mod feedback;
mod junction;
mod noise;
mod place;
mod sample;
mod tip;
mod tunnelling;

pub use crystal::Surface;
pub use feedback::{Gains, PREAMPLIFIER_RANGE_A};
pub use junction::{Junction, Reading, SCAN_RANGE_NM, Z_LIMIT_NM};
pub use place::Place;
pub use tip::TipState;

pub const NM_PER_M: f64 = 1e9;

/// Rises from 0 to 1 as `share` does, with no kink at either end.
fn smoothstep(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}

/// Of height 1 and standard deviation `width_nm`, at this distance from its middle.
fn bell(distance_nm: f64, width_nm: f64) -> f64 {
    let widths = distance_nm / width_nm;
    if widths.abs() < 6.0 { (-0.5 * widths * widths).exp() } else { 0.0 }
}
