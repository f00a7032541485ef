//! What stands between the junction and the numbers that the controller records.

use rand::{Rng, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;

use super::feedback::PREAMPLIFIER_RANGE_A;

const VIBRATION_NM: f64 = 0.8e-3;
const RUMBLE_NM: f64 = 0.9e-3;
/// The share of the rumble left after one sample; it lasts about a line, and shows as streaks.
const RUMBLE_MEMORY: f64 = 0.997;
const RELATIVE_CURRENT_NOISE: f64 = 0.004;
const AMPLIFIER_NOISE_A: f64 = 20e-15;
/// An unstable apex hops between two sites this far apart, on this share of the samples.
const HOP_NM: f64 = 0.03;
const HOP_CHANCE: f64 = 0.003;

pub struct Noise {
    rng: Pcg64Mcg,
    rumble_nm: f64,
    hopped: bool,
}

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self { rng: Pcg64Mcg::seed_from_u64(seed), rumble_nm: 0.0, hopped: false }
    }

    /// The next disturbance of the distance between tip and sample.
    pub fn shake_nm(&mut self, unstable_tip: bool) -> f64 {
        let kick_nm = RUMBLE_NM * (1.0 - RUMBLE_MEMORY * RUMBLE_MEMORY).sqrt();
        self.rumble_nm = self.rumble_nm * RUMBLE_MEMORY + kick_nm * self.normal();
        self.hopped = unstable_tip && self.hopped != self.rng.random_bool(HOP_CHANCE);
        self.rumble_nm + VIBRATION_NM * self.normal() + if self.hopped { HOP_NM } else { 0.0 }
    }

    /// What the preamplifier makes of a current.
    pub fn amplify_a(&mut self, current_a: f64) -> f64 {
        let noisy_a = current_a * (1.0 + RELATIVE_CURRENT_NOISE * self.normal());
        let clipped_a = noisy_a.clamp(-PREAMPLIFIER_RANGE_A, PREAMPLIFIER_RANGE_A);
        clipped_a + AMPLIFIER_NOISE_A * self.normal()
    }

    fn normal(&mut self) -> f64 {
        self.rng.sample(StandardNormal)
    }
}
