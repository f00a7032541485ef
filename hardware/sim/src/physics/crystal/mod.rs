//! The surfaces, computed from the seed wherever they are asked for.
//!
//! On the metals, steps stay several nanometres apart and whatever lies near them is low, so the
//! height changes by less than 0.36 nm over any 2 nm. A short move with Z held at 100 MΩ relies on
//! that.

mod copper;
mod dirt;
mod gold;
mod lattice;
mod scatter;
mod silicon;
mod states;
mod steps;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Place;
use super::tunnelling::Tunnelling;
use dirt::Dirt;
use lattice::Lattice;
use scatter::Scatter;
pub use states::States;
use steps::Steps;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
pub enum Surface {
    /// Au(111), with its herringbone and a few adsorbates.
    #[default]
    #[strum(serialize = "au111")]
    Gold,
    /// Cu(111), with CO molecules.
    #[strum(serialize = "cu111")]
    Copper,
    /// Si(111)-7×7, with missing adatoms and a few clusters.
    #[strum(serialize = "si111")]
    Silicon,
}

impl Surface {
    pub(super) fn work_function_ev(self) -> f64 {
        match self {
            Self::Gold => 5.3,
            Self::Copper => 4.9,
            Self::Silicon => 4.6,
        }
    }
}

/// How a surface is looked at, which decides what it seems to be.
#[derive(Clone, Copy)]
pub struct Sight<'a> {
    /// How many times broader than a sharp one the tip is.
    pub blur: f64,
    pub gap_nm: f64,
    pub tunnelling: &'a Tunnelling,
}

impl Sight<'_> {
    /// The height that mimics `factor` times the usual density of states.
    fn apparent_nm(&self, factor: f64) -> f64 {
        factor.ln() / self.tunnelling.decay_per_nm
    }
}

pub struct Crystal {
    pub surface: Surface,
    steps: Steps,
    lattice: Lattice,
    /// Adsorbates, molecules or clusters.
    guests: Scatter,
    dirt: Dirt,
}

impl Crystal {
    pub fn new(surface: Surface, seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let (step_nm, spacing_nm, guests) = match surface {
            Surface::Gold => (0.2355, 0.288, gold::ADSORBATES),
            Surface::Copper => (0.208, 0.255, copper::MOLECULES),
            Surface::Silicon => (0.314, silicon::CELL_NM, silicon::CLUSTERS),
        };
        Self {
            surface,
            lattice: Lattice::new(spacing_nm, &mut rng),
            steps: Steps::new(step_nm, &mut rng),
            guests: guests.seeded(rng.random()),
            dirt: Dirt::new(&mut rng),
        }
    }

    /// The height at which the current would be that of contact. It follows the atoms and the
    /// states at this bias alike, as a topograph does.
    pub fn height_nm(&self, at: Place, sight: Sight) -> f64 {
        let terrace = self.steps.terrace(at, sight.blur);
        let relief_nm = match self.surface {
            Surface::Gold => gold::relief_nm(self, at, &terrace, sight),
            Surface::Copper => copper::relief_nm(self, at, &terrace, sight),
            Surface::Silicon => silicon::relief_nm(self, at, &terrace, sight),
        };
        terrace.height_nm + self.dirt.covering_nm(relief_nm, at, &terrace, sight.blur)
    }

    /// The height of the bare terraces.
    pub fn terrace_nm(&self, at: Place) -> f64 {
        self.steps.terrace(at, 1.0).height_nm
    }

    pub fn is_contaminated(&self, at: Place) -> bool {
        self.dirt.thickness(at) > 0.0
    }
}
