//! What changes the tip and marks the sample: pulses, pokes, crashes and chance.

use std::f64::consts::TAU;

use rand::Rng;
use rand_distr::Exp1;

use super::Junction;
use crate::physics::tip::Tip;
use crate::physics::{Place, Surface, TipState};

/// A pulse can change the tip from the first voltage on, and is sure to from the second.
const PULSE_THRESHOLDS_V: (f64, f64) = (2.0, 5.0);
/// Further out, neither a pulse nor chance changes the tip.
const REACH_NM: f64 = 2.0;
/// The chance that a change leaves the tip sharp. Silicon or contamination under it halves it.
const SHARP_AFTER_POKE: f64 = 0.5;
const SHARP_AFTER_PULSE: f64 = 0.4;
const SHARP_BY_ITSELF: f64 = 0.1;
/// Anything gentler leaves a crashed tip as bad as it was.
const STRONG_PULSE_V: f64 = 4.0;
const STRONG_POKE_NM: f64 = 1.5;

impl Junction {
    /// The gamble of a voltage pulse.
    pub fn zap(&mut self, bias_v: f64) {
        let ((possible_v, certain_v), size_v) = (PULSE_THRESHOLDS_V, bias_v.abs());
        let chance = (size_v - possible_v) / (certain_v - possible_v);
        if self.gap_nm() < REACH_NM && self.luck.random::<f64>() < chance {
            self.reshape(0.1 * size_v, SHARP_AFTER_PULSE, size_v >= STRONG_PULSE_V);
        }
    }

    /// The gamble of a controlled dip, which does nothing unless it reaches the sample.
    pub fn dip(&mut self, depth_nm: f64) {
        let indentation_nm = depth_nm - self.gap_nm();
        if indentation_nm > 0.0 {
            // The depth has come over the wire as an `f32`.
            let is_strong = depth_nm > STRONG_POKE_NM - 1e-6;
            self.reshape(0.25 + 0.3 * indentation_nm, SHARP_AFTER_POKE, is_strong);
        }
    }

    /// Gives the tip a new apex of this kind, and leaves the gap as it is. Returns by how much the
    /// new barrier changes the working gap, which must not hide a change in length.
    pub fn set_tip(&mut self, state: TipState) -> f64 {
        let (ground_nm, decay_per_nm) = (self.ground_nm, self.tunnelling.decay_per_nm);
        self.tip = Tip::new(state, &mut self.luck);
        self.tip_changes += 1;
        self.retune(self.bias_v());
        self.rebase(ground_nm);
        (self.gap_nm() * (decay_per_nm / self.tunnelling.decay_per_nm - 1.0)).abs().min(0.5)
    }

    /// Drops part of the tip on the sample, which shifts the loop's Z by 0.12 nm or more.
    fn reshape(&mut self, mound_nm: f64, sharp_chance: f64, is_strong: bool) {
        let is_clean_metal =
            self.sample.surface() != Surface::Silicon && !self.is_contaminated(self.place);
        let sharp_chance = if is_clean_metal { sharp_chance } else { 0.5 * sharp_chance };
        let mound_nm = (mound_nm * self.luck.random_range(0.7..1.2)).min(1.5);
        self.sample.mark(self.on_sample(), mound_nm);
        self.scatter(2, mound_nm * 0.5);
        let state = self.next_state(sharp_chance, is_strong);
        let regap_nm = self.set_tip(state);
        // Only a loop that is about to take over can make room for a longer tip.
        let longer = self.feedback_on && self.luck.random_bool(0.5);
        let length_nm = self.luck.random_range(0.13..0.4) + regap_nm;
        self.lengthen(if longer { length_nm } else { -length_nm });
    }

    fn next_state(&mut self, sharp_chance: f64, is_strong: bool) -> TipState {
        match self.tip.state {
            TipState::Crashed if !is_strong => TipState::Crashed,
            _ => TipState::drawn(sharp_chance, &mut self.luck),
        }
    }

    fn lengthen(&mut self, by_nm: f64) {
        self.z_nm += by_nm.max(0.0);
        self.rebase(self.ground_nm + by_nm);
    }

    /// Lets the tip change by itself, as it may while it is near the sample.
    pub(super) fn age(&mut self, time_s: f64) {
        if self.gap_nm() < REACH_NM {
            self.tip_lasts_s -= time_s;
        }
        if self.tip_lasts_s <= 0.0 {
            self.draw_tip_life();
            let state = self.next_state(SHARP_BY_ITSELF, false);
            self.change_tip(state);
        }
    }

    /// An atom moves at the apex, which shifts Z a little.
    pub fn change_tip(&mut self, state: TipState) {
        let regap_nm = self.set_tip(state);
        let longer = self.regulating() && self.luck.random_bool(0.5);
        let length_nm = self.luck.random_range(0.03..0.1) + regap_nm;
        self.lengthen(if longer { length_nm } else { -length_nm });
    }

    pub(super) fn draw_tip_life(&mut self) {
        self.tip_lasts_s = match self.tip_life {
            Some(life) => life.0 * self.luck.sample::<f64, _>(Exp1),
            None => f64::INFINITY,
        };
    }

    pub(super) fn crash(&mut self) {
        self.touching = true;
        self.crashes += 1;
        self.tip_changes += 1;
        self.scatter(6, 1.1);
        self.sample.mark(self.on_sample(), -self.luck.random_range(0.8..1.5));
        self.tip = Tip::new(TipState::Crashed, &mut self.luck);
        self.retune(self.bias_v());
    }

    fn scatter(&mut self, pieces: u32, tallest_nm: f64) {
        for _ in 0..pieces {
            let away =
                Place::polar(self.luck.random_range(4.0..12.0), self.luck.random::<f64>() * TAU);
            self.sample
                .mark(self.on_sample() + away, tallest_nm * self.luck.random_range(0.3..1.0));
        }
    }
}
