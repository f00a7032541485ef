//! The Au(111) surface, computed from the seed wherever it is asked for.
//!
//! Steps stay several nanometres apart and adsorbates low, so the height changes by less than
//! 0.36 nm over any 2 nm. A short move with Z held at 100 MΩ relies on that.

use std::f64::consts::{FRAC_PI_3, FRAC_PI_6, PI, TAU};

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;

use super::Place;

const STEP_HEIGHT_NM: f64 = 0.2355;
const TERRACE_WIDTH_NM: f64 = 48.0;
/// The width that a sharp tip gives a step.
const STEP_WIDTH_NM: f64 = 0.9;
/// Waves that bend the steps: amplitude in terraces, wavelength in nm, and the angle of travel from
/// the uphill direction.
const MEANDERS: [(f64, f64, f64); 5] = [
    (0.4, 210.0, 0.25),
    (0.3, 170.0, 1.4),
    (0.09, 67.0, 2.0),
    (0.022, 23.0, 1.3),
    (0.006, 7.7, 1.8),
];

const ATOM_SPACING_NM: f64 = 0.288;
/// The height of the atoms at a gap of 0.2 nm, and the gap over which it falls by a factor of e.
const CORRUGATION_NM: f64 = 0.02;
const CORRUGATION_DECAY_NM: f64 = 0.085;

const PAIR_PERIOD_NM: f64 = 6.3;
/// Between the two ridges of a pair lies the narrower, hcp-stacked stripe.
const HCP_WIDTH_NM: f64 = 2.3;
const RIDGE_HEIGHT_NM: f64 = 0.018;
const RIDGE_WIDTH_NM: f64 = 0.55;
const ELBOW_SPACING_NM: f64 = 15.0;

/// The surface is tiled with cells that each hold one adsorbate at most.
const CELL_NM: f64 = 9.0;
const OCCUPIED_CELLS: f64 = 0.16;
const ADSORBATE_HEIGHT_NM: f64 = 0.085;
const ADSORBATE_RADIUS_NM: f64 = 0.36;

pub struct Gold {
    seed: u64,
    /// A close-packed direction of the lattice, and the two equivalent ones.
    axes: [Place; 3],
    uphill: Place,
    meanders: [Wave; MEANDERS.len()],
    /// Puts the origin well inside a terrace, with a step in sight.
    origin_level: f64,
}

struct Wave {
    amplitude: f64,
    per_nm: Place,
    phase: f64,
}

impl Gold {
    pub fn new(seed: u64) -> Self {
        let mut rng = Pcg64Mcg::seed_from_u64(seed);
        let lattice_rad = rng.random_range(0.0..FRAC_PI_3);
        let uphill_rad = rng.random_range(0.2..1.2);
        let meanders = MEANDERS.map(|(amplitude, wavelength_nm, angle_rad)| Wave {
            amplitude,
            per_nm: Place::polar(TAU / wavelength_nm, uphill_rad + angle_rad),
            phase: rng.random_range(0.0..TAU),
        });
        Self {
            seed,
            axes: [0.0, 2.0, 4.0].map(|turns| Place::polar(1.0, lattice_rad + turns * FRAC_PI_3)),
            uphill: Place::polar(1.0 / TERRACE_WIDTH_NM, uphill_rad),
            origin_level: 0.68 - meanders.iter().map(|w| w.amplitude * w.phase.sin()).sum::<f64>(),
            meanders,
        }
    }

    /// The height that a tip `blur` times as broad as a sharp one senses from `gap_nm` away.
    pub fn height_nm(&self, at: Place, blur: f64, gap_nm: f64) -> f64 {
        let (level, slope_per_nm) = self.level(at);
        let nearest_step = level.round();
        let past_step_nm = (level - nearest_step) / slope_per_nm.max(1e-9);
        let climbed = smoothstep(0.5 + past_step_nm / (STEP_WIDTH_NM * blur));
        let clear_of_step = smoothstep(past_step_nm.abs() / 1.2);
        STEP_HEIGHT_NM * (nearest_step - 1.0 + climbed)
            + clear_of_step * self.herringbone_nm(at, level.floor() as i64)
            + self.adsorbate_nm(at, blur)
            + self.atoms_nm(at, gap_nm) / blur.powi(3)
    }

    /// A smooth field whose whole part numbers the terrace, and the size of its gradient.
    fn level(&self, at: Place) -> (f64, f64) {
        let (mut level, mut gradient) = (self.origin_level + self.uphill.dot(at), self.uphill);
        for wave in &self.meanders {
            let (sin, cos) = (wave.per_nm.dot(at) + wave.phase).sin_cos();
            level += wave.amplitude * sin;
            gradient = gradient + wave.per_nm * (wave.amplitude * cos);
        }
        (level, gradient.length_nm())
    }

    /// Pairs of ridges that turn by 120° at each elbow, where one is pointed and the other rounded.
    /// Each terrace has one of three orientations.
    fn herringbone_nm(&self, at: Place, terrace: i64) -> f64 {
        let mut rng = self.rng_for(terrace, i64::MIN);
        let axis = self.axes[rng.random_range(0..3)];
        let at = at.along(axis) + Place::new(rng.random(), rng.random()) * 30.0;
        // The ridges run along ⟨112⟩, 30° to either side of the close-packed axis.
        let across_nm = |roundness: f64| {
            let zigzag = ((1.0 - roundness) * (PI * at.x_nm / ELBOW_SPACING_NM).sin()).asin();
            at.y_nm * FRAC_PI_6.cos() + zigzag * ELBOW_SPACING_NM / PI * FRAC_PI_6.sin()
        };
        let bump = |offset_nm: f64, width_nm: f64| {
            let from_crest_nm = offset_nm - PAIR_PERIOD_NM * (offset_nm / PAIR_PERIOD_NM).round();
            (-0.5 * (from_crest_nm / width_nm).powi(2)).exp()
        };
        let (pointed_nm, rounded_nm) = (across_nm(0.001), across_nm(0.06));
        let ridges =
            bump(pointed_nm, RIDGE_WIDTH_NM) + bump(rounded_nm - HCP_WIDTH_NM, RIDGE_WIDTH_NM);
        let hcp = bump((pointed_nm + rounded_nm - HCP_WIDTH_NM) / 2.0, RIDGE_WIDTH_NM);
        RIDGE_HEIGHT_NM * (ridges + 0.15 * hcp)
    }

    fn adsorbate_nm(&self, at: Place, blur: f64) -> f64 {
        let (column, row) = ((at.x_nm / CELL_NM).floor(), (at.y_nm / CELL_NM).floor());
        let mut rng = self.rng_for(column as i64, row as i64);
        if rng.random::<f64>() > OCCUPIED_CELLS {
            return 0.0;
        }
        let mut within = || rng.random_range(0.25..0.75);
        let centre = Place::new(column + within(), row + within()) * CELL_NM;
        let height_nm = ADSORBATE_HEIGHT_NM * rng.random_range(0.55..1.0);
        let radii = (at - centre).length_nm() / (ADSORBATE_RADIUS_NM * blur);
        height_nm * (-0.5 * radii * radii).exp()
    }

    fn atoms_nm(&self, at: Place, gap_nm: f64) -> f64 {
        let height_nm = CORRUGATION_NM * (-(gap_nm - 0.2).max(0.0) / CORRUGATION_DECAY_NM).exp();
        let per_nm = TAU / (ATOM_SPACING_NM * FRAC_PI_6.cos());
        let rows: f64 = self.axes.iter().map(|axis| (per_nm * at.along(*axis).y_nm).cos()).sum();
        // The three waves add up to between -1.5 and 3.
        height_nm * rows / 4.5
    }

    fn rng_for(&self, first: i64, second: i64) -> Pcg64Mcg {
        let mix = |key: u64, part: i64| (key ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Pcg64Mcg::seed_from_u64(mix(mix(self.seed, first).rotate_left(32), second))
    }
}

fn smoothstep(share: f64) -> f64 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
