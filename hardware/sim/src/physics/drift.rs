//! What moves the tip over the sample unasked: thermal drift, and the piezo's creep.
//! Both are solved exactly, so an hour costs as little as a millisecond.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::{NM_PER_M, Place};
use crate::Conditions;

/// The drift of Z, as a share of that sideways.
const VERTICAL_SHARE: f64 = 0.1;
/// The drift that the coarse motor sets off falls by a factor of e in this time.
const SETTLING_S: f64 = 600.0;
/// One relaxation for each decade adds up to creep that is logarithmic in time.
const CREEP_TIMES_S: [f64; 5] = [1.0, 10.0, 100.0, 1e3, 1e4];

pub struct Drift {
    /// How far the sample has moved in the scanner's coordinates.
    pub shift: Place,
    pub rise_nm: f64,
    steady: Velocity,
    disturbed: Velocity,
    /// The share of `disturbed` that is left.
    unrest: f64,
    creep_share: f64,
    crept: [Place; CREEP_TIMES_S.len()],
}

struct Velocity {
    per_s: Place,
    rise_nm_per_s: f64,
}

impl Drift {
    pub fn new(conditions: &Conditions, seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let mut velocity = |m_per_s: f64| {
            let (nm_per_s, seeded_rad) = (m_per_s * NM_PER_M, rng.random_range(0.0..TAU));
            let heading_rad = conditions.heading.map_or(seeded_rad, |angle| angle.0.to_radians());
            let vertical_share = if rng.random() { VERTICAL_SHARE } else { -VERTICAL_SHARE };
            let per_s = Place::polar(nm_per_s, heading_rad);
            Velocity { per_s, rise_nm_per_s: vertical_share * nm_per_s }
        };
        Self {
            shift: Place::default(),
            rise_nm: 0.0,
            steady: velocity(conditions.drift.0),
            disturbed: velocity(conditions.disturbed_drift.0),
            unrest: if conditions.starts_disturbed { 1.0 } else { 0.0 },
            creep_share: conditions.creep,
            crept: Default::default(),
        }
    }

    pub fn disturb(&mut self) {
        self.unrest = 1.0;
    }

    /// Lets time pass with the scanner told to be at `commanded`.
    pub fn pass(&mut self, commanded: Place, time_s: f64) {
        let calmed = self.unrest * relaxed(time_s / SETTLING_S);
        self.unrest -= calmed;
        for (velocity, time_s) in [(&self.steady, time_s), (&self.disturbed, calmed * SETTLING_S)] {
            self.shift = self.shift + velocity.per_s * time_s;
            self.rise_nm += velocity.rise_nm_per_s * time_s;
        }
        for (crept, creep_s) in self.crept.iter_mut().zip(CREEP_TIMES_S) {
            *crept = *crept + (commanded * self.creep_share - *crept) * relaxed(time_s / creep_s);
        }
    }

    /// Where the tip is on the sample, in the coordinates that the scanner had at the start.
    pub fn on_sample(&self, commanded: Place) -> Place {
        self.crept.iter().fold(commanded - self.shift, |place, crept| place + *crept)
    }
}

/// The share of an exponential approach that is done after so many time constants.
fn relaxed(constants: f64) -> f64 {
    // The series spares a scan six exponentials for each pixel.
    if constants < 0.01 { constants * (1.0 - 0.5 * constants) } else { -(-constants).exp_m1() }
}
