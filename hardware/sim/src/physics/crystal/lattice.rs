//! A hexagonal lattice with a site at the origin.

use std::f64::consts::{FRAC_PI_3, TAU};

use rand::Rng;

use super::Sight;
use crate::physics::Place;

/// The distance between rows, as a share of that between neighbours.
pub const ROW_SHARE: f64 = 0.866_025_403_784_438_6;
/// The height of a metal's atoms at a gap of 0.2 nm, and the gap over which it falls by a factor of e.
const CORRUGATION_NM: f64 = 0.02;
const CORRUGATION_DECAY_NM: f64 = 0.085;
/// A quarter of the vibration: not worth computing.
const UNSEEN_NM: f64 = 2e-4;

pub struct Lattice {
    spacing_nm: f64,
    /// A close-packed direction, and the two equivalent ones.
    pub axes: [Place; 3],
}

impl Lattice {
    pub fn new(spacing_nm: f64, rng: &mut impl Rng) -> Self {
        let angle_rad = rng.random_range(0.0..FRAC_PI_3);
        let axes = [0.0, 2.0, 4.0].map(|turns| Place::polar(1.0, angle_rad + turns * FRAC_PI_3));
        Self { spacing_nm, axes }
    }

    /// In multiples of two lattice vectors 60° apart.
    pub fn coordinates(&self, at: Place) -> (f64, f64) {
        let at = at.along(self.axes[0]) * self.spacing_nm.recip();
        let rows = at.y_nm / ROW_SHARE;
        (at.x_nm - 0.5 * rows, rows)
    }

    pub fn site_near(&self, at: Place) -> Place {
        let (along, rows) = self.coordinates(at);
        (self.axes[0] * along.round() - self.axes[2] * rows.round()) * self.spacing_nm
    }

    /// The corrugation of a close-packed metal.
    pub fn atoms_nm(&self, at: Place, Sight { blur, gap_nm, .. }: Sight) -> f64 {
        let height_nm = CORRUGATION_NM * (-(gap_nm - 0.2).max(0.0) / CORRUGATION_DECAY_NM).exp();
        if height_nm < UNSEEN_NM {
            return 0.0;
        }
        let (along, rows) = self.coordinates(at);
        let waves: f64 = [along, rows, along + rows].iter().map(|n| (TAU * n).cos()).sum();
        // The three waves add up to between -1.5 and 3.
        height_nm * waves / (4.5 * blur.powi(3))
    }
}
