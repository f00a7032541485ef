//! The feedback loop: proportional and integral control of Z on `ln(|I| / setpoint)`.
//!
//! The logarithm is linear in the gap, so the loop is solved exactly over a step of any length.
//! It knows nothing of crashes. It only chases its setpoint, into the sample if that is the way.

use std::f64::consts::TAU;

use super::tunnelling::Tunnelling;

pub const PREAMPLIFIER_RANGE_A: f64 = 10e-9;
/// The loop cannot tell smaller currents apart, which limits how fast it searches.
const NOISE_FLOOR_A: f64 = 50e-15;
/// Z hunts for a current that it cannot see, and flees one that saturates the preamplifier, faster
/// than the integral gain alone would move it: by these factors.
const SEARCH_BOOST: f64 = 5.0;
const OVERLOAD_BOOST: f64 = 100.0;
/// A saturated reading falls at least this far short of a setpoint at the top of the range.
const LEAST_SHORTFALL: f64 = -0.01;

/// The scanner's resonance, and how fast it dies away with no gain.
const RESONANCE_HZ: f64 = 2310.0;
const DAMPING_PER_S: f64 = 600.0;
/// Either gain alone makes the loop oscillate from here on.
const CRITICAL: Gains = Gains { p_nm: 0.1, i_nm_per_s: 1200.0 };

/// Z for each factor of e by which the current is off, and Z's speed for the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gains {
    pub p_nm: f64,
    pub i_nm_per_s: f64,
}

impl Default for Gains {
    /// A bandwidth of about 650 Hz.
    fn default() -> Self {
        Self { p_nm: 0.003, i_nm_per_s: 200.0 }
    }
}

/// The scanner's resonance, which the loop feeds as its gains grow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ringing {
    pub amplitude_nm: f64,
    turns: f64,
}

impl Ringing {
    /// Lets `time_s` pass, at the start of which the loop moved Z by `jolt_nm`.
    pub fn pass(&mut self, gains: Gains, jolt_nm: f64, time_s: f64) {
        const QUIET_LOAD: f64 = 0.3;
        const HUM_NM: f64 = 0.006;
        const OSCILLATION_NM: f64 = 0.3;
        const LARGEST_JOLT_NM: f64 = 0.1;
        let load = gains.p_nm / CRITICAL.p_nm + gains.i_nm_per_s / CRITICAL.i_nm_per_s;
        if load < QUIET_LOAD {
            self.amplitude_nm = 0.0;
            return;
        }
        let feeding = load.min(1.0).powi(4);
        let steady_nm = HUM_NM * feeding + OSCILLATION_NM * (load - 1.0).max(0.0).sqrt();
        let struck_nm = self.amplitude_nm.max(feeding * jolt_nm.abs().min(LARGEST_JOLT_NM));
        let left = (-DAMPING_PER_S * (1.0 - load).abs().max(0.05) * time_s).exp();
        self.amplitude_nm = steady_nm + (struck_nm - steady_nm) * left;
        self.turns = (self.turns + RESONANCE_HZ * time_s).fract();
    }

    pub fn swing_nm(&self) -> f64 {
        if self.amplitude_nm == 0.0 { 0.0 } else { self.amplitude_nm * (TAU * self.turns).sin() }
    }
}

/// The loop at one bias and setpoint.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    decay_per_nm: f64,
    target_nm: f64,
    gain_nm_per_s: f64,
    /// How fast an error dies away.
    rate_per_s: f64,
    /// The error signal when no current can be seen, and when the preamplifier saturates.
    least_error: f64,
    greatest_error: f64,
}

impl Loop {
    pub fn new(tunnelling: &Tunnelling, setpoint_a: f64, gains: Gains) -> Self {
        let (decay_per_nm, gain_nm_per_s) = (tunnelling.decay_per_nm, gains.i_nm_per_s.max(1e-9));
        let setpoint_a = setpoint_a.abs().max(f64::MIN_POSITIVE);
        Self {
            decay_per_nm,
            gain_nm_per_s,
            rate_per_s: gain_nm_per_s * decay_per_nm / (1.0 + gains.p_nm * decay_per_nm),
            target_nm: tunnelling.gap_nm(setpoint_a),
            least_error: (NOISE_FLOOR_A / setpoint_a).ln(),
            greatest_error: (PREAMPLIFIER_RANGE_A / setpoint_a).ln(),
        }
    }

    /// The gap after `time_s`, during which the ground under the tip rises steadily by `rise_nm`.
    pub fn gap_after_nm(&self, gap_nm: f64, rise_nm: f64, time_s: f64) -> f64 {
        if time_s <= 0.0 {
            return gap_nm - rise_nm;
        }
        let rising_nm_per_s = rise_nm / time_s;
        let drift = |gap_nm: f64, z_nm_per_s: f64, time_s: f64| {
            gap_nm + (z_nm_per_s - rising_nm_per_s) * time_s
        };
        if let Some(error) = self.stuck_error() {
            return drift(gap_nm, SEARCH_BOOST * self.gain_nm_per_s * error, time_s);
        }

        // Outside the range of the error signal, Z moves at a fixed rate until it is back within.
        let nearest_nm = self.target_nm - self.greatest_error / self.decay_per_nm;
        let furthest_nm = self.target_nm - self.least_error / self.decay_per_nm;
        let entry_nm = gap_nm.clamp(nearest_nm, furthest_nm);
        let search_nm_per_s = SEARCH_BOOST * self.gain_nm_per_s * self.least_error;
        let overload_nm_per_s = OVERLOAD_BOOST * self.gain_nm_per_s;
        let mut left_s = time_s;
        if entry_nm != gap_nm {
            let z_nm_per_s = if gap_nm < entry_nm { overload_nm_per_s } else { search_nm_per_s };
            let needed_s = (entry_nm - gap_nm) / (z_nm_per_s - rising_nm_per_s);
            if !(0.0..time_s).contains(&needed_s) {
                return drift(gap_nm, z_nm_per_s, time_s);
            }
            left_s -= needed_s;
        }

        // Within it, the gap relaxes to the lag that keeps Z up with the ground.
        let settled_nm = self.target_nm - rising_nm_per_s / self.rate_per_s;
        let relaxed_nm = settled_nm + (entry_nm - settled_nm) * (-self.rate_per_s * left_s).exp();
        let least_nm = nearest_nm.min(drift(entry_nm, overload_nm_per_s, left_s));
        let most_nm = furthest_nm.max(drift(entry_nm, search_nm_per_s, left_s));
        relaxed_nm.clamp(least_nm, most_nm)
    }

    /// The error signal, when no gap can bring it to zero.
    fn stuck_error(&self) -> Option<f64> {
        let unreachable = self.least_error >= 0.0 || self.target_nm == f64::NEG_INFINITY;
        if self.greatest_error <= -LEAST_SHORTFALL {
            Some(self.greatest_error.min(LEAST_SHORTFALL))
        } else {
            unreachable.then_some(self.least_error)
        }
    }
}
