//! The current across the gap: `I = G₀ · ∫ρ(E) dE · exp(−2κd)`, with `d` measured from contact.

const CONDUCTANCE_QUANTUM_S: f64 = 7.748e-5;
/// κ for a barrier of 1 eV.
const KAPPA_PER_NM: f64 = 5.123;
/// The bias at which the barrier has fallen to half.
const BARRIER_HALVED_V: f64 = 8.0;

/// The Shockley surface state of Au(111): a step in the density of states, with a shoulder.
const ONSET_V: f64 = -0.48;
const ONSET_WIDTH_V: f64 = 0.012;
const STEP_DENSITY: f64 = 0.45;
const SHOULDER_DENSITY: f64 = 0.35;
const SHOULDER_WIDTH_V: f64 = 0.2;

/// The junction at one bias.
#[derive(Clone, Copy, Debug)]
pub struct Tunnelling {
    pub bias_v: f64,
    /// The signed current at contact, beyond which it grows no more.
    pub contact_a: f64,
    /// 2κ.
    pub decay_per_nm: f64,
}

impl Tunnelling {
    pub fn new(bias_v: f64, barrier_ev: f64) -> Self {
        let states_v = (states_below_v(bias_v) - states_below_v(0.0)) / (1.0 + STEP_DENSITY);
        let barrier_ev = barrier_ev / (1.0 + (bias_v / BARRIER_HALVED_V).powi(2));
        Self {
            bias_v,
            contact_a: CONDUCTANCE_QUANTUM_S * states_v,
            decay_per_nm: 2.0 * KAPPA_PER_NM * barrier_ev.sqrt(),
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

/// The integral of the sample's density of states, taking that of the bulk as 1.
fn states_below_v(bias_v: f64) -> f64 {
    let excess = (bias_v - ONSET_V) / ONSET_WIDTH_V;
    let above_onset_v = ONSET_WIDTH_V * (excess.max(0.0) + (-excess.abs()).exp().ln_1p());
    let shoulder_v = SHOULDER_WIDTH_V * (1.0 - (-above_onset_v / SHOULDER_WIDTH_V).exp());
    bias_v + STEP_DENSITY * above_onset_v + SHOULDER_DENSITY * shoulder_v
}
