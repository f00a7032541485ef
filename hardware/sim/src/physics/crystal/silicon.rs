//! Si(111)-7×7: twelve adatoms and six rest atoms in a cell, whose currents add.

use rand::Rng;

use super::lattice::ROW_SHARE;
use super::scatter::Scatter;
use super::states::Bonds;
use super::steps::Terrace;
use super::{Crystal, Sight};
use crate::physics::{Place, bell};

pub const CELL_NM: f64 = 2.688;
/// The faulted half's atoms, in sevenths of the cell's edges from a corner hole. The other half is
/// their mirror image in the short diagonal.
const CORNER_ADATOMS: [(f64, f64); 3] = [(1.0, 1.0), (5.0, 1.0), (1.0, 5.0)];
const CENTRE_ADATOMS: [(f64, f64); 3] = [(3.0, 1.0), (1.0, 3.0), (3.0, 3.0)];
const REST_ATOMS: [(f64, f64); 3] =
    [(5.0 / 3.0, 5.0 / 3.0), (11.0 / 3.0, 5.0 / 3.0), (5.0 / 3.0, 11.0 / 3.0)];
const BOND_RADIUS_NM: f64 = 0.185;
/// The current in a corner hole as a share of that over an adatom, which makes it 0.17 nm deep.
const FLOOR: f64 = 0.03;
const MISSING_ADATOMS: f64 = 0.015;

pub const CLUSTERS: Scatter = Scatter::new(9.0, 0.16, 2.25);
const CLUSTER_HEIGHT_NM: f64 = 0.17;
const CLUSTER_RADIUS_NM: f64 = 0.36;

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
    let reach = 4.0 * radius_nm / CELL_NM;
    let cells = |at: f64| (at - reach).floor() as i64..(at + reach).floor() as i64 + 1;
    let mut states = 0.0;
    for (column, row) in cells(along).flat_map(|column| cells(rows).map(move |row| (column, row))) {
        let (along, rows) = (along - column as f64, rows - row as f64);
        let mut rng = crystal.guests.rng_for(column, row ^ i64::MIN);
        for (adatom, (along, rows)) in
            [(faulted, (along, rows)), (unfaulted, (1.0 - rows, 1.0 - along))]
        {
            let bond = |(u, v): (f64, f64)| {
                let (u, v) = (along - u / 7.0, rows - v / 7.0);
                bell(CELL_NM * Place::new(u + 0.5 * v, ROW_SHARE * v).length_nm(), radius_nm)
            };
            let mut present = |site: &(f64, f64)| {
                if rng.random::<f64>() < MISSING_ADATOMS { 0.0 } else { bond(*site) }
            };
            let corners: f64 = CORNER_ADATOMS.iter().map(&mut present).sum();
            let centres: f64 = CENTRE_ADATOMS.iter().map(&mut present).sum();
            let rests: f64 = REST_ATOMS.into_iter().map(bond).sum();
            states += adatom * (corner_gain * corners + centres) + rest * rests;
        }
    }
    states / sight.blur
}
