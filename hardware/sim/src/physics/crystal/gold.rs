//! Au(111): the herringbone, adsorbates, and the surface state's ripples along steps.

use std::f64::consts::PI;

use rand::Rng;

use super::lattice::ROW_SHARE;
use super::scatter::Scatter;
use super::steps::Terrace;
use super::{Crystal, Sight};
use crate::physics::{Place, bell, smoothstep};

const PAIR_PERIOD_NM: f64 = 6.3;
/// Between the two ridges of a pair lies the narrower, hcp-stacked stripe.
const HCP_WIDTH_NM: f64 = 2.3;
const RIDGE_HEIGHT_NM: f64 = 0.018;
const RIDGE_WIDTH_NM: f64 = 0.55;
const ELBOW_SPACING_NM: f64 = 15.0;

pub const ADSORBATES: Scatter = Scatter::new(9.0, 0.16, 2.25);
const ADSORBATE_HEIGHT_NM: f64 = 0.085;
const ADSORBATE_RADIUS_NM: f64 = 0.36;

pub fn relief_nm(crystal: &Crystal, at: Place, terrace: &Terrace, sight: Sight) -> f64 {
    let (radius_nm, mut adsorbate_nm) = (ADSORBATE_RADIUS_NM * sight.blur, 0.0);
    crystal.guests.near(at, 4.0 * radius_nm, |spot| {
        let height_nm = ADSORBATE_HEIGHT_NM * (0.55 + 0.45 * spot.size);
        adsorbate_nm += height_nm * bell((at - spot.centre).length_nm(), radius_nm);
    });
    let ripples = sight.tunnelling.states.ripples_from_step(terrace.clearance_nm) / sight.blur;
    smoothstep(terrace.clearance_nm / 1.2) * herringbone_nm(crystal, at, terrace.number, sight.blur)
        + adsorbate_nm
        + sight.apparent_nm(1.0 + ripples)
        + crystal.lattice.atoms_nm(at, sight)
}

/// Pairs of ridges that turn by 120° at each elbow, where one is pointed and the other rounded.
/// Each terrace has one of three orientations.
fn herringbone_nm(crystal: &Crystal, at: Place, terrace: i64, blur: f64) -> f64 {
    let width_nm = RIDGE_WIDTH_NM * blur.sqrt();
    let mut rng = crystal.guests.rng_for(terrace, i64::MIN);
    let axis = crystal.lattice.axes[rng.random_range(0..3)];
    let at = at.along(axis) + Place::new(rng.random(), rng.random()) * 30.0;
    let swing = (PI * at.x_nm / ELBOW_SPACING_NM).sin();
    // The ridges run along ⟨112⟩, 30° to either side of the close-packed axis.
    let across_nm = |roundness: f64| {
        at.y_nm * ROW_SHARE + 0.5 * ((1.0 - roundness) * swing).asin() * ELBOW_SPACING_NM / PI
    };
    let ridge = |offset_nm: f64| {
        bell(offset_nm - PAIR_PERIOD_NM * (offset_nm / PAIR_PERIOD_NM).round(), width_nm)
    };
    let (pointed_nm, rounded_nm) = (across_nm(0.001), across_nm(0.06));
    let hcp = ridge((pointed_nm + rounded_nm - HCP_WIDTH_NM) / 2.0);
    RIDGE_HEIGHT_NM * (ridge(pointed_nm) + ridge(rounded_nm - HCP_WIDTH_NM) + 0.15 * hcp)
}
