//! The tip's apex, and what it does to an image.

use std::f64::consts::TAU;

use rand::Rng;

use super::Place;
use super::sample::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TipState {
    Sharp,
    /// Features are widened, and the barrier is lower.
    Blunt,
    /// Every feature is repeated at one offset.
    Double,
    /// Blunt, double and unstable at once.
    Crashed,
}

pub struct Tip {
    pub state: TipState,
    pub barrier_ev: f64,
    blur: f64,
    second_apex: Option<Place>,
}

impl Tip {
    pub const SHARP: Self =
        Self { state: TipState::Sharp, barrier_ev: 4.8, blur: 1.0, second_apex: None };

    /// The outcome of a pulse or a poke, which owes nothing to what the tip was before.
    pub fn reshaped(rng: &mut impl Rng) -> Self {
        match rng.random::<f64>() {
            ..0.55 => Self::SHARP,
            ..0.8 => Self::blunt(rng),
            _ => Self { state: TipState::Double, second_apex: Some(apex(rng)), ..Self::SHARP },
        }
    }

    pub fn crashed(rng: &mut impl Rng) -> Self {
        Self { state: TipState::Crashed, second_apex: Some(apex(rng)), ..Self::blunt(rng) }
    }

    fn blunt(rng: &mut impl Rng) -> Self {
        Self {
            state: TipState::Blunt,
            barrier_ev: rng.random_range(3.2..4.2),
            blur: rng.random_range(1.5..2.0),
            second_apex: None,
        }
    }

    /// The height of the sample as this tip senses it. Two apexes add their currents.
    pub fn sense_nm(&self, sample: &Sample, at: Place, gap_nm: f64) -> f64 {
        const DECAY_PER_NM: f64 = 22.0;
        let first_nm = sample.height_nm(at, self.blur, gap_nm);
        self.second_apex.map_or(first_nm, |offset| {
            let second_nm = sample.height_nm(at + offset, self.blur, gap_nm) - 0.015;
            let lesser_share = (-DECAY_PER_NM * (first_nm - second_nm).abs()).exp();
            first_nm.max(second_nm) + lesser_share.ln_1p() / DECAY_PER_NM
        })
    }
}

fn apex(rng: &mut impl Rng) -> Place {
    Place::polar(rng.random_range(1.5..3.0), rng.random_range(0.0..TAU))
}
