//! The current across the gap: `I = G₀ · ∫ρ(E) dE · exp(−2κd)`, with `d` measured from contact.

use super::Surface;
use super::crystal::States;

const CONDUCTANCE_QUANTUM_S: f64 = 7.748e-5;
/// κ for a barrier of 1 eV.
const KAPPA_PER_NM: f64 = 5.123;
/// The bias at which the barrier has fallen to half.
const BARRIER_HALVED_V: f64 = 8.0;

/// The junction at one bias.
#[derive(Clone, Copy, Debug)]
pub struct Tunnelling {
    pub bias_v: f64,
    /// The signed current at contact, beyond which it grows no more.
    pub contact_a: f64,
    /// 2κ.
    pub decay_per_nm: f64,
    pub states: States,
}

impl Tunnelling {
    /// The barrier is the mean of the two work functions.
    pub fn new(surface: Surface, bias_v: f64, tip_work_function_ev: f64) -> Self {
        let states = States::new(surface, bias_v);
        let barrier_ev = 0.5 * (surface.work_function_ev() + tip_work_function_ev);
        let barrier_ev = barrier_ev / (1.0 + (bias_v / BARRIER_HALVED_V).powi(2));
        Self {
            bias_v,
            contact_a: CONDUCTANCE_QUANTUM_S * states.usual_v,
            decay_per_nm: 2.0 * KAPPA_PER_NM * barrier_ev.sqrt(),
            states,
        }
    }

    pub fn current_a(&self, gap_nm: f64) -> f64 {
        self.contact_a * (-self.decay_per_nm * gap_nm.max(0.0)).exp()
    }

    /// The gap at which `current_a` flows: negative if even contact gives less.
    pub fn gap_nm(&self, current_a: f64) -> f64 {
        (self.contact_a / current_a).abs().ln() / self.decay_per_nm
    }
}
