//! Contaminated patches, some tens of nanometres across and crowded with lumps.

use rand::Rng;

use super::scatter::Scatter;
use super::steps::Terrace;
use crate::physics::{Place, bell, smoothstep};

const LARGEST_PATCH_NM: f64 = 55.0;
const PATCHES: Scatter = Scatter::new(140.0, 0.6, LARGEST_PATCH_NM);
/// The ground is clean this far around the place where the simulator starts.
const CLEAN_START_NM: f64 = 45.0;
const LUMPS: Scatter = Scatter::new(2.8, 0.75, 0.1);
const TALLEST_LUMP_NM: f64 = 0.3;

pub struct Dirt {
    patches: Scatter,
    lumps: Scatter,
}

impl Dirt {
    pub fn new(rng: &mut impl Rng) -> Self {
        Self { patches: PATCHES.seeded(rng.random()), lumps: LUMPS.seeded(rng.random()) }
    }

    /// From 0 outside a patch to 1 well inside it.
    pub fn thickness(&self, at: Place) -> f64 {
        let mut thickness = 0.0;
        self.patches.near(at, LARGEST_PATCH_NM, |patch| {
            let radius_nm = LARGEST_PATCH_NM * (0.55 + 0.45 * patch.size);
            if patch.centre.length_nm() > radius_nm + CLEAN_START_NM {
                thickness = smoothstep(2.0 * (1.0 - (at - patch.centre).length_nm() / radius_nm));
            }
        });
        thickness
    }

    /// The clean relief with whatever lies on it.
    pub fn covering_nm(&self, relief_nm: f64, at: Place, terrace: &Terrace, blur: f64) -> f64 {
        let thickness = self.thickness(at);
        if thickness == 0.0 {
            return relief_nm;
        }
        let room = 0.25 + 0.75 * smoothstep((terrace.clearance_nm - 2.0) / 3.0);
        let mut covered_nm = relief_nm;
        self.lumps.near(at, 1.0 + 1.2 * blur, |lump| {
            // Towards the rim the lumps thin out, the largest first.
            let presence = smoothstep(4.0 * (1.25 * thickness - lump.size));
            let width_nm = (0.36 * blur).hypot(0.15 + 0.5 * lump.size);
            let cover = presence * bell((at - lump.centre).length_nm(), width_nm);
            let top_nm = TALLEST_LUMP_NM * room * (0.3 + 0.7 * lump.size);
            covered_nm += cover * (top_nm - covered_nm).max(0.0);
        });
        covered_nm
    }
}
