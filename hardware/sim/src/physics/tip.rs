//! The tip's apex, what it does to an image, and the odds of what becomes of it.

use std::f64::consts::TAU;

use rand::Rng;

use super::Place;
use super::crystal::Sight;
use super::sample::Sample;
use super::tunnelling::Tunnelling;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum TipState {
    #[default]
    Sharp,
    /// Features are widened, and the barrier is lower.
    Blunt,
    /// Every feature is repeated at one offset.
    Double,
    /// The apex hops between two sites, which streaks the lines.
    Unstable,
    /// Blunt, double and unstable at once.
    Crashed,
}

impl TipState {
    /// The outcome of a change that gives a sharp tip with this chance, and any flaw otherwise.
    pub(super) fn drawn(sharp_chance: f64, rng: &mut impl Rng) -> Self {
        if rng.random_bool(sharp_chance) {
            return Self::Sharp;
        }
        match rng.random::<f64>() {
            ..0.4 => Self::Blunt,
            ..0.75 => Self::Double,
            _ => Self::Unstable,
        }
    }

    pub(super) fn hops(self) -> bool {
        matches!(self, Self::Unstable | Self::Crashed)
    }
}

pub struct Tip {
    pub state: TipState,
    pub work_function_ev: f64,
    blur: f64,
    second_apex: Option<Place>,
}

impl Tip {
    pub fn new(state: TipState, rng: &mut impl Rng) -> Self {
        let mut tip = Self { state, work_function_ev: 4.3, blur: 1.0, second_apex: None };
        if matches!(state, TipState::Blunt | TipState::Crashed) {
            tip.work_function_ev = rng.random_range(1.1..3.1);
            tip.blur = rng.random_range(1.5..2.0);
        }
        if matches!(state, TipState::Double | TipState::Crashed) {
            let offset = Place::polar(rng.random_range(1.5..3.0), rng.random_range(0.0..TAU));
            tip.second_apex = Some(offset);
        }
        tip
    }

    /// The height of the sample as this tip senses it. Two apexes add their currents.
    pub fn sense_nm(
        &self,
        sample: &Sample,
        at: Place,
        gap_nm: f64,
        tunnelling: &Tunnelling,
    ) -> f64 {
        const SECOND_APEX_BEHIND_NM: f64 = 0.015;
        let (sight, decay_per_nm) =
            (Sight { blur: self.blur, gap_nm, tunnelling }, tunnelling.decay_per_nm);
        let first_nm = sample.height_nm(at, sight);
        self.second_apex.map_or(first_nm, |offset| {
            let second_nm = sample.height_nm(at + offset, sight) - SECOND_APEX_BEHIND_NM;
            let lesser_share = (-decay_per_nm * (first_nm - second_nm).abs()).exp();
            first_nm.max(second_nm) + lesser_share.ln_1p() / decay_per_nm
        })
    }
}
