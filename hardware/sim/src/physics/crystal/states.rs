//! The sample's electronic states between the Fermi level and a bias, which carry the current.
//! Densities count that of a metal's bulk as 1, so their integrals are in volts.

use super::Surface;
use crate::physics::smoothstep;

/// ħ²/2mₑ.
const KINETIC_EV_NM2: f64 = 0.0381;
/// Shares of the states are taken no nearer to zero than this, where they are 0/0.
const LEAST_BIAS_V: f64 = 1e-5;
const STEP_REFLECTION: f64 = 0.7;
const STEP_RIPPLE_REACH_NM: f64 = 14.0;
const POINT_SCATTERING: f64 = 0.9;
/// CO's frustrated translation and rotation: the energy, and the share added to the conductance.
const CO_MODES: [(f64, f64); 2] = [(0.004, 0.06), (0.035, 0.12)];
const THERMAL_WIDTH_V: f64 = 0.4e-3;

/// A Shockley surface state: a step in the density of states, with a shoulder.
#[derive(Clone, Copy)]
struct Shockley {
    onset_v: f64,
    /// In electron masses.
    mass: f64,
    density: f64,
}

const GOLD: Shockley = Shockley { onset_v: -0.48, mass: 0.26, density: 0.45 };
const COPPER: Shockley = Shockley { onset_v: -0.44, mass: 0.4, density: 0.9 };

#[derive(Clone, Copy, Debug, Default)]
pub struct States {
    /// On clean ground, with the sign of the bias.
    pub usual_v: f64,
    pub(super) bonds: Bonds,
    waves: Waves,
    bias_v: f64,
}

/// What silicon's dangling bonds carry, as shares of a typical adatom's states.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bonds {
    pub faulted: f64,
    pub unfaulted: f64,
    /// Of the adatoms next to a corner hole over the others.
    pub corner_gain: f64,
    pub rest: f64,
}

/// The surface state's wave numbers at the two ends of the window of energies.
#[derive(Clone, Copy, Debug, Default)]
struct Waves {
    fermi_per_nm: f64,
    bias_per_nm: f64,
    /// The share of the usual states that lies in each unit of the wave number's square.
    share_nm2: f64,
}

impl States {
    pub fn new(surface: Surface, bias_v: f64) -> Self {
        let probed_v = bias_v.abs().max(LEAST_BIAS_V).copysign(bias_v);
        let states = match surface {
            Surface::Gold => GOLD.states(probed_v),
            Surface::Copper => COPPER.states(probed_v),
            Surface::Silicon => silicon(probed_v),
        };
        Self { usual_v: states.usual_v * bias_v / probed_v, bias_v: probed_v, ..states }
    }

    /// The share that a step adds: the integral over the window of −r·J₀(2kx).
    pub(super) fn ripples_from_step(&self, distance_nm: f64) -> f64 {
        if distance_nm > STEP_RIPPLE_REACH_NM {
            return 0.0;
        }
        let distance_nm = distance_nm.max(1e-3);
        let fading = smoothstep(1.5 * (1.0 - distance_nm / STEP_RIPPLE_REACH_NM));
        let integral = |per_nm: f64| per_nm * libm::j1(2.0 * per_nm * distance_nm) / distance_nm;
        -STEP_REFLECTION * fading * self.waves.over_window(integral)
    }

    /// The same for a molecule, around which the density goes as cos(2kr)/kr.
    pub(super) fn ripples_from_point(&self, distance_nm: f64) -> f64 {
        let distance_nm = distance_nm.max(1e-3);
        let integral = |per_nm: f64| (2.0 * per_nm * distance_nm).sin();
        POINT_SCATTERING * self.waves.over_window(integral) / (distance_nm * (distance_nm + 0.3))
    }

    /// The share that exciting CO's vibrations adds.
    pub(super) fn inelastic_share(&self) -> f64 {
        let size_v = self.bias_v.abs();
        let added_v =
            |(energy_v, share): (f64, f64)| share * ramp_v(size_v - energy_v, THERMAL_WIDTH_V);
        CO_MODES.into_iter().map(added_v).sum::<f64>() / size_v
    }
}

impl Waves {
    fn over_window(&self, integral: impl Fn(f64) -> f64) -> f64 {
        self.share_nm2 * (integral(self.bias_per_nm) - integral(self.fermi_per_nm))
    }
}

impl Shockley {
    fn states(self, bias_v: f64) -> States {
        let (window_v, kinetic_ev_nm2) =
            (self.below_v(bias_v) - self.below_v(0.0), KINETIC_EV_NM2 / self.mass);
        let per_nm = |energy_v: f64| (self.above_onset_v(energy_v) / kinetic_ev_nm2).sqrt();
        let waves = Waves {
            fermi_per_nm: per_nm(0.0),
            bias_per_nm: per_nm(bias_v),
            share_nm2: self.density * kinetic_ev_nm2 / window_v,
        };
        States { usual_v: window_v / (1.0 + self.density), waves, ..States::default() }
    }

    fn above_onset_v(self, energy_v: f64) -> f64 {
        const ONSET_WIDTH_V: f64 = 0.012;
        ramp_v(energy_v - self.onset_v, ONSET_WIDTH_V)
    }

    fn below_v(self, energy_v: f64) -> f64 {
        const SHOULDER_DENSITY: f64 = 0.35;
        const SHOULDER_WIDTH_V: f64 = 0.2;
        let above_v = self.above_onset_v(energy_v);
        let shoulder_v = SHOULDER_WIDTH_V * (1.0 - (-above_v / SHOULDER_WIDTH_V).exp());
        energy_v + self.density * above_v + SHOULDER_DENSITY * shoulder_v
    }
}

/// Adatoms have a filled state at −0.3 V and an empty one at +0.5 V, rest atoms a filled one at
/// −0.8 V. Between them little conducts, so a small bias brings the tip very close.
fn silicon(bias_v: f64) -> States {
    const GAP_DENSITY: f64 = 1e-3;
    let peak_v = |centre_v: f64, width_v: f64| {
        let below = |energy_v: f64| 1.0 / (1.0 + ((centre_v - energy_v) / width_v).exp());
        (below(bias_v) - below(0.0)).abs()
    };
    let band_v = |past_edge_v: f64| ramp_v(past_edge_v, 0.08).powi(2);
    let even_v = GAP_DENSITY * bias_v.abs()
        + 0.16 * peak_v(0.5, 0.06)
        + 0.3 * (band_v(bias_v - 0.8) + band_v(-bias_v - 1.2));
    let (filled_v, rest_v) = (0.08 * peak_v(-0.3, 0.04), peak_v(-0.8, 0.06));
    let usual_v = even_v + filled_v + 0.06 * rest_v;
    let filled_share = filled_v / usual_v;
    // The stacking fault and the corner holes leave their neighbours with more of the charge.
    let bonds = Bonds {
        faulted: 1.0 + 0.6 * filled_share.sqrt(),
        unfaulted: 1.0 - 0.35 * filled_share.sqrt(),
        corner_gain: 1.0 + 0.5 * filled_share.sqrt(),
        rest: 0.045 * rest_v / usual_v,
    };
    States { usual_v: usual_v.copysign(bias_v), bonds, ..States::default() }
}

/// Zero below zero and `excess_v` above it, with the corner rounded.
fn ramp_v(excess_v: f64, width_v: f64) -> f64 {
    excess_v.max(0.0) + width_v * (-excess_v.abs() / width_v).exp().ln_1p()
}
