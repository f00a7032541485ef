//! The tip over the sample: where it is, what flows, and what happens when they touch.

use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use spm::Direction;

use super::Place;
use super::feedback::{Loop, PREAMPLIFIER_RANGE_A};
use super::noise::Noise;
use super::sample::Sample;
use super::tip::{Tip, TipState};
use super::tunnelling::Tunnelling;

pub const SCAN_RANGE_NM: f64 = 1000.0;
/// Z runs from minus this to plus this; greater is further from the sample.
pub const Z_LIMIT_NM: f64 = 150.0;

const BIAS_LIMIT_V: f64 = 10.0;
/// The time that the bias output spends at zero on its way to the other sign.
const ZERO_CROSSING_S: f64 = 5e-3;
/// A crash is over once the tip is this far clear; touching again is another.
const CLEAR_NM: f64 = 0.1;
const COARSE_STEP_NM: f64 = 60.0;
/// How far a coarse step throws the tip about.
const COARSE_SHAKE_NM: f64 = 5.0;
/// A pulse can change the tip from the first voltage on, and is sure to from the second.
const PULSE_THRESHOLDS_V: (f64, f64) = (2.0, 5.0);
const PULSE_REACH_NM: f64 = 2.0;

pub struct Junction {
    /// The operator's switch.
    pub feedback_on: bool,
    /// Set by a sweep, pulse or poke for as long as it holds Z.
    pub held: bool,
    pub crashes: u32,
    pub tip_changes: u32,
    sample: Sample,
    tip: Tip,
    place: Place,
    z_nm: f64,
    /// The Z at which the tip would touch here.
    ground_nm: f64,
    /// What the coarse motor and the tip's length add to the sample's height.
    lift_nm: f64,
    touching: bool,
    setpoint_a: f64,
    tunnelling: Tunnelling,
    control: Loop,
    // Three streams, so that how often someone looks changes neither the data nor the luck.
    luck: Pcg64Mcg,
    recorded_noise: Noise,
    watched_noise: Noise,
}

/// What the controller's inputs show at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub z_nm: f64,
    pub current_a: f64,
}

impl Junction {
    /// Tunnelling at 1 V and 100 pA, with a sharp tip at the origin.
    pub fn new(seed: u64) -> Self {
        let mut luck = Pcg64Mcg::seed_from_u64(seed);
        let (sample, tip, setpoint_a) = (Sample::new(luck.random()), Tip::SHARP, 100e-12);
        let tunnelling = Tunnelling::new(1.0, tip.barrier_ev);
        let gap_nm = tunnelling.gap_nm(setpoint_a);
        let ground_nm = tip.sense_nm(&sample, Place::default(), gap_nm);
        Self {
            feedback_on: true,
            held: false,
            crashes: 0,
            tip_changes: 0,
            sample,
            tip,
            place: Place::default(),
            z_nm: ground_nm + gap_nm,
            ground_nm,
            lift_nm: 0.0,
            touching: false,
            setpoint_a,
            tunnelling,
            control: Loop::new(tunnelling, setpoint_a),
            recorded_noise: Noise::new(luck.random()),
            watched_noise: Noise::new(luck.random()),
            luck,
        }
    }

    pub fn bias_v(&self) -> f64 {
        self.tunnelling.bias_v
    }

    pub fn setpoint_a(&self) -> f64 {
        self.setpoint_a
    }

    pub fn place(&self) -> Place {
        self.place
    }

    pub fn z_nm(&self) -> f64 {
        self.z_nm
    }

    pub fn gap_nm(&self) -> f64 {
        self.z_nm - self.ground_nm
    }

    pub fn tip_state(&self) -> TipState {
        self.tip.state
    }

    pub fn regulating(&self) -> bool {
        self.feedback_on && !self.held
    }

    /// Whether the loop would find the surface before Z is much past the middle of its range.
    pub fn surface_in_reach(&self) -> bool {
        self.ground_nm > -COARSE_STEP_NM / 2.0
    }

    /// A reading that goes into an image.
    pub fn record(&mut self) -> Reading {
        let shake_nm = self.recorded_noise.shake_nm(self.tip.state == TipState::Crashed);
        let Reading { z_nm, current_a } = self.shaken(shake_nm);
        Reading { z_nm, current_a: self.recorded_noise.amplify_a(current_a) }
    }

    /// A point of a spectrum, whose long integration averages most of the noise away.
    pub fn integrate(&mut self) -> Reading {
        const NOISE_LEFT: f64 = 0.03;
        let (quiet, noisy) = (self.shaken(0.0), self.record());
        let quiet_a = quiet.current_a.clamp(-PREAMPLIFIER_RANGE_A, PREAMPLIFIER_RANGE_A);
        Reading { current_a: quiet_a + NOISE_LEFT * (noisy.current_a - quiet_a), ..quiet }
    }

    /// A reading for someone who polls.
    pub fn watch(&mut self) -> Reading {
        let shake_nm = self.watched_noise.shake_nm(self.tip.state == TipState::Crashed);
        let Reading { z_nm, current_a } = self.shaken(shake_nm);
        Reading { z_nm, current_a: self.watched_noise.amplify_a(current_a) }
    }

    /// A closed loop takes a vibration up in Z; an open one shows it in the current.
    fn shaken(&self, shake_nm: f64) -> Reading {
        let (in_z_nm, in_gap_nm) =
            if self.regulating() { (shake_nm, 0.0) } else { (0.0, shake_nm) };
        let current_a = self.tunnelling.current_a(self.gap_nm() - in_gap_nm);
        Reading { z_nm: self.z_nm + in_z_nm, current_a }
    }

    pub fn set_bias(&mut self, bias_v: f64) {
        if bias_v * self.bias_v() < 0.0 {
            self.retune(0.0);
            self.wait(ZERO_CROSSING_S);
        }
        self.retune(bias_v.clamp(-BIAS_LIMIT_V, BIAS_LIMIT_V));
    }

    pub fn set_setpoint(&mut self, setpoint_a: f64) {
        self.setpoint_a = setpoint_a;
        self.retune(self.bias_v());
    }

    fn retune(&mut self, bias_v: f64) {
        self.tunnelling = Tunnelling::new(bias_v, self.tip.barrier_ev);
        self.control = Loop::new(self.tunnelling, self.setpoint_a);
    }

    pub fn set_z(&mut self, z_nm: f64) {
        self.z_nm = z_nm.clamp(-Z_LIMIT_NM, Z_LIMIT_NM);
        if self.gap_nm() < 0.0 && !self.touching {
            self.crash();
        }
        self.touching &= self.gap_nm() < CLEAR_NM;
    }

    pub fn withdraw(&mut self) {
        self.feedback_on = false;
        self.set_z(Z_LIMIT_NM);
    }

    /// Lets the loop work while the tip stands still.
    pub fn wait(&mut self, time_s: f64) {
        self.follow(self.ground_nm, time_s);
    }

    /// A step short enough for the ground along it to count as straight.
    pub fn travel(&mut self, to: Place, time_s: f64) {
        self.place = to;
        self.follow(self.sense_ground_nm(), time_s);
    }

    fn follow(&mut self, ground_nm: f64, time_s: f64) {
        let z_nm = if self.regulating() {
            ground_nm + self.control.gap_after_nm(self.gap_nm(), ground_nm - self.ground_nm, time_s)
        } else {
            self.z_nm
        };
        self.ground_nm = ground_nm;
        self.set_z(z_nm);
    }

    fn sense_ground_nm(&self) -> f64 {
        self.lift_nm + self.tip.sense_nm(&self.sample, self.place, self.gap_nm())
    }

    /// Makes this the height of the ground here, whatever has just changed in the tip or sample.
    fn rebase(&mut self, ground_nm: f64) {
        self.lift_nm += ground_nm - self.sense_ground_nm();
        self.ground_nm = ground_nm;
    }

    pub fn coarse_step(&mut self, direction: Direction) {
        if self.gap_nm() < COARSE_SHAKE_NM && !self.touching {
            self.crash();
        }
        let step_nm = COARSE_STEP_NM * self.luck.random_range(0.7..1.0);
        let (x, y, rise) = match direction {
            Direction::XPlus => (1.0, 0.0, 0.0),
            Direction::XMinus => (-1.0, 0.0, 0.0),
            Direction::YPlus => (0.0, 1.0, 0.0),
            Direction::YMinus => (0.0, -1.0, 0.0),
            Direction::ZPlus => (0.0, 0.0, -1.0),
            Direction::ZMinus => (0.0, 0.0, 1.0),
        };
        self.sample.slide(Place::new(x, y) * step_nm);
        self.rebase(self.ground_nm + rise * step_nm);
        self.set_z(self.z_nm);
    }

    /// The gamble of a voltage pulse.
    pub fn zap(&mut self, bias_v: f64) {
        let (possible_v, certain_v) = PULSE_THRESHOLDS_V;
        let chance = (bias_v.abs() - possible_v) / (certain_v - possible_v);
        if self.gap_nm() < PULSE_REACH_NM && self.luck.random::<f64>() < chance {
            self.reshape(0.1 * bias_v.abs());
        }
    }

    /// The gamble of a controlled dip, which does nothing unless it reaches the sample.
    pub fn dip(&mut self, depth_nm: f64) {
        let indentation_nm = depth_nm - self.gap_nm();
        if indentation_nm > 0.0 {
            self.reshape(0.25 + 0.3 * indentation_nm);
        }
    }

    /// Drops part of the tip on the sample, which shifts the loop's Z by 0.12 nm or more.
    fn reshape(&mut self, mound_nm: f64) {
        let mound_nm = (mound_nm * self.luck.random_range(0.7..1.2)).min(1.5);
        self.sample.mark(self.place, mound_nm);
        self.scatter(2, mound_nm * 0.5);
        let tip = Tip::reshaped(&mut self.luck);
        // A different barrier changes the working gap, which must not hide the change in length.
        let regap_nm = self.gap_nm() * ((self.tip.barrier_ev / tip.barrier_ev).sqrt() - 1.0);
        self.tip = tip;
        self.tip_changes += 1;
        self.retune(self.bias_v());
        // Only a loop that is about to take over can make room for a longer tip.
        let longer = self.feedback_on && self.luck.random_bool(0.5);
        let length_nm = self.luck.random_range(0.12..0.4) + regap_nm.abs().min(0.5);
        let shift_nm = if longer { length_nm } else { -length_nm };
        self.z_nm += shift_nm.max(0.0);
        self.rebase(self.ground_nm + shift_nm);
    }

    fn crash(&mut self) {
        self.touching = true;
        self.crashes += 1;
        self.tip_changes += 1;
        self.scatter(6, 1.1);
        self.sample.mark(self.place, -self.luck.random_range(0.8..1.5));
        self.tip = Tip::crashed(&mut self.luck);
        self.retune(self.bias_v());
        self.ground_nm = self.sense_ground_nm();
    }

    fn scatter(&mut self, pieces: u32, tallest_nm: f64) {
        for _ in 0..pieces {
            let away =
                Place::polar(self.luck.random_range(4.0..12.0), self.luck.random::<f64>() * TAU);
            self.sample.mark(self.place + away, tallest_nm * self.luck.random_range(0.3..1.0));
        }
    }
}
