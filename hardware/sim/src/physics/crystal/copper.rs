//! Cu(111): CO molecules, which a metal tip sees as dips, and ripples around them and along steps.

use super::scatter::Scatter;
use super::steps::Terrace;
use super::{Crystal, Sight};
use crate::physics::{Place, bell, smoothstep};

pub const MOLECULES: Scatter = Scatter::new(6.0, 0.4, 0.5);
const DIP_NM: f64 = 0.045;
const DIP_RADIUS_NM: f64 = 0.3;
/// The rings around a molecule have faded by here.
const RIPPLE_REACH_NM: f64 = 6.0;

pub fn relief_nm(crystal: &Crystal, at: Place, terrace: &Terrace, sight: Sight) -> f64 {
    let states = &sight.tunnelling.states;
    let (mut over_molecule, mut ripples) = (0.0, states.ripples_from_step(terrace.clearance_nm));
    crystal.guests.near(at, RIPPLE_REACH_NM, |spot| {
        // Each stands on top of an atom.
        let distance_nm = (at - crystal.lattice.site_near(spot.centre)).length_nm();
        if distance_nm < RIPPLE_REACH_NM {
            over_molecule += bell(distance_nm, DIP_RADIUS_NM * sight.blur);
            let fading = smoothstep(1.5 * (1.0 - distance_nm / RIPPLE_REACH_NM));
            ripples += fading * states.ripples_from_point(distance_nm);
        }
    });
    let over_molecule = over_molecule.min(1.0);
    let on_metal = 1.0 - over_molecule;
    let excess = on_metal * ripples / sight.blur + over_molecule * states.inelastic_share();
    sight.apparent_nm(1.0 + excess.max(-0.6)) + on_metal * crystal.lattice.atoms_nm(at, sight)
        - DIP_NM * over_molecule
}
