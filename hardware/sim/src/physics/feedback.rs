//! The feedback loop: an integrator that moves Z at a rate proportional to `ln(|I| / setpoint)`.
//!
//! The logarithm is linear in the gap, so the loop is solved exactly over a step of any length.
//! It knows nothing of crashes. It only chases its setpoint, into the sample if that is the way.

use super::tunnelling::Tunnelling;

pub const PREAMPLIFIER_RANGE_A: f64 = 10e-9;
/// The loop cannot tell smaller currents apart, which limits how fast it searches.
const NOISE_FLOOR_A: f64 = 50e-15;
const GAIN_NM_PER_S: f64 = 1e3;
/// How fast Z retracts from a current that saturates the preamplifier.
const OVERLOAD_NM_PER_S: f64 = 20e3;
/// A saturated reading falls at least this far short of a setpoint at the top of the range.
const LEAST_SHORTFALL: f64 = -0.01;

/// The loop at one bias and setpoint.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    decay_per_nm: f64,
    target_nm: f64,
    /// The error signal when no current can be seen, and when the preamplifier saturates.
    least_error: f64,
    greatest_error: f64,
}

impl Loop {
    pub fn new(tunnelling: Tunnelling, setpoint_a: f64) -> Self {
        let setpoint_a = setpoint_a.abs().max(f64::MIN_POSITIVE);
        Self {
            decay_per_nm: tunnelling.decay_per_nm,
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
            return drift(gap_nm, GAIN_NM_PER_S * error, time_s);
        }

        // Outside the range of the error signal, Z moves at a fixed rate until it is back within.
        let nearest_nm = self.target_nm - self.greatest_error / self.decay_per_nm;
        let furthest_nm = self.target_nm - self.least_error / self.decay_per_nm;
        let entry_nm = gap_nm.clamp(nearest_nm, furthest_nm);
        let search_nm_per_s = GAIN_NM_PER_S * self.least_error;
        let mut left_s = time_s;
        if entry_nm != gap_nm {
            let z_nm_per_s = if gap_nm < entry_nm { OVERLOAD_NM_PER_S } else { search_nm_per_s };
            let needed_s = (entry_nm - gap_nm) / (z_nm_per_s - rising_nm_per_s);
            if !(0.0..time_s).contains(&needed_s) {
                return drift(gap_nm, z_nm_per_s, time_s);
            }
            left_s -= needed_s;
        }

        // Within it, the gap relaxes to the lag that keeps Z up with the ground.
        let rate_per_s = GAIN_NM_PER_S * self.decay_per_nm;
        let settled_nm = self.target_nm - rising_nm_per_s / rate_per_s;
        let relaxed_nm = settled_nm + (entry_nm - settled_nm) * (-rate_per_s * left_s).exp();
        let least_nm = nearest_nm.min(drift(entry_nm, OVERLOAD_NM_PER_S, left_s));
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
