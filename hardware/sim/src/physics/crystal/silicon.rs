//! Si(111)-7×7: twelve adatoms and six rest atoms in a cell, whose currents add.

use rand::Rng;

use super::scatter::Scatter;
use super::states::Bonds;
use super::steps::Terrace;
use super::{Crystal, Sight};
use crate::physics::{Place, bell};

pub const CELL_NM: f64 = 2.688;
/// The faulted half's atoms, in sevenths of the cell's edges from a corner hole. The other half is
/// their mirror image in the short diagonal.
const SITES: [(f64, f64, Site); 9] = [
    (1.0, 1.0, Site::Corner),
    (5.0, 1.0, Site::Corner),
    (1.0, 5.0, Site::Corner),
    (3.0, 1.0, Site::Centre),
    (1.0, 3.0, Site::Centre),
    (3.0, 3.0, Site::Centre),
    (5.0 / 3.0, 5.0 / 3.0, Site::Rest),
    (11.0 / 3.0, 5.0 / 3.0, Site::Rest),
    (5.0 / 3.0, 11.0 / 3.0, Site::Rest),
];
const SEVENTH: f64 = 1.0 / 7.0;
const BOND_RADIUS_NM: f64 = 0.185;
/// The current in a corner hole as a share of that over an adatom, which makes it 0.17 nm deep.
const FLOOR: f64 = 0.03;
const MISSING_ADATOMS: f64 = 0.01;

pub const CLUSTERS: Scatter = Scatter::new(9.0, 0.16, 2.25);
const CLUSTER_HEIGHT_NM: f64 = 0.17;
const CLUSTER_RADIUS_NM: f64 = 0.36;

/// An adatom next to a corner hole, one between two of those, or a rest atom.
#[derive(Clone, Copy, PartialEq)]
enum Site {
    Corner,
    Centre,
    Rest,
}

pub fn relief_nm(crystal: &Crystal, at: Place, terrace: &Terrace, sight: Sight) -> f64 {
    // Each terrace has its own registry.
    let shift = (terrace.number * 3).rem_euclid(7) as f64 / 7.0;
    let (along, rows) = crystal.lattice.coordinates(at);
    let states = states_at(crystal, (along + shift, rows + shift), sight);
    let mut relief_nm = sight.apparent_nm(FLOOR + states);
    let radius_nm = CLUSTER_RADIUS_NM * sight.blur;
    crystal.guests.near(at, 4.0 * radius_nm, |spot| {
        let cover = bell((at - spot.centre).length_nm(), radius_nm);
        let top_nm = CLUSTER_HEIGHT_NM * (0.7 + 0.3 * spot.size);
        relief_nm += cover * top_nm - (3.0 * cover).min(1.0).powi(2) * relief_nm.min(0.0);
    });
    relief_nm
}

/// The states of the bonds in reach, as a share of those over a typical adatom.
fn states_at(crystal: &Crystal, (along, rows): (f64, f64), sight: Sight) -> f64 {
    let Bonds { faulted, unfaulted, corner_gain, rest } = sight.tunnelling.states.bonds;
    let radius_nm = BOND_RADIUS_NM * sight.blur;
    let (reach, falloff) = (4.0 * radius_nm / CELL_NM, -0.5 * (CELL_NM / radius_nm).powi(2));
    let cells = |at: f64| (at - reach).floor() as i64..(at + reach).floor() as i64 + 1;
    let mut states = 0.0;
    for (column, row) in cells(along).flat_map(|column| cells(rows).map(move |row| (column, row))) {
        let (along, rows) = (along - column as f64, rows - row as f64);
        let halves = [(faulted, (along, rows)), (unfaulted, (1.0 - rows, 1.0 - along))];
        for (half, (adatom, (along, rows))) in (0..).zip(halves) {
            let weights = [corner_gain * adatom, adatom, rest];
            for (site, &(u, v, kind)) in (0..).zip(&SITES) {
                let (u, v) = (along - u * SEVENTH, rows - v * SEVENTH);
                let squared = u * u + u * v + v * v;
                let is_missing = || {
                    let mut rng =
                        crystal.guests.rng_for(column << 5 | half << 4 | site, row ^ i64::MIN);
                    kind != Site::Rest && rng.random::<f64>() < MISSING_ADATOMS
                };
                if squared < reach * reach && !is_missing() {
                    states += weights[kind as usize] * (falloff * squared).exp();
                }
            }
        }
    }
    states / sight.blur
}
