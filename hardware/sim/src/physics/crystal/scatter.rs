//! Things strewn over an endless plane, which is tiled with cells that each hold one at most.

use rand::Rng;
use rand_pcg::Pcg64Mcg;

use crate::physics::Place;

#[derive(Clone, Copy)]
pub struct Scatter {
    cell_nm: f64,
    occupied_share: f64,
    /// Nothing lies nearer than this to the edge of its cell.
    margin_nm: f64,
    seed: u64,
}

pub struct Spot {
    pub centre: Place,
    /// Between 0 and 1, for whatever differs from one to the next.
    pub size: f64,
}

impl Scatter {
    pub const fn new(cell_nm: f64, occupied_share: f64, margin_nm: f64) -> Self {
        Self { cell_nm, occupied_share, margin_nm, seed: 0 }
    }

    pub fn seeded(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Hands `visit` all within `reach_nm`, and perhaps a few more.
    pub fn near(&self, at: Place, reach_nm: f64, mut visit: impl FnMut(Spot)) {
        let beyond_nm = (reach_nm - self.margin_nm).max(0.0);
        let cell = |nm: f64| (nm / self.cell_nm).floor() as i64;
        let cells = |nm: f64| cell(nm - beyond_nm)..cell(nm + beyond_nm) + 1;
        for column in cells(at.x_nm) {
            cells(at.y_nm).filter_map(|row| self.spot(column, row)).for_each(&mut visit);
        }
    }

    fn spot(&self, column: i64, row: i64) -> Option<Spot> {
        let mut rng = self.rng_for(column, row);
        (rng.random::<f64>() < self.occupied_share).then(|| {
            let room_nm = self.cell_nm - 2.0 * self.margin_nm;
            let mut within = |cell: i64| {
                cell as f64 * self.cell_nm + self.margin_nm + room_nm * rng.random::<f64>()
            };
            Spot { centre: Place::new(within(column), within(row)), size: rng.random() }
        })
    }

    /// The same numbers whenever the same pair is asked for.
    pub fn rng_for(&self, first: i64, second: i64) -> Pcg64Mcg {
        let mix = |key: u64, part: i64| {
            let mixed = (key ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            (mixed ^ mixed >> 32).wrapping_mul(0xbf58_476d_1ce4_e5b9).rotate_left(32)
        };
        Pcg64Mcg::new(u128::from(mix(mix(self.seed, first), second)) << 1)
    }
}
