//! The tip over the sample: where it is, what flows, and what happens when they touch.

mod damage;

use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64Mcg;
use spm::{Direction, Seconds};

use super::Place;
use super::drift::Drift;
use super::feedback::{Gains, Loop, PREAMPLIFIER_RANGE_A, Ringing};
use super::noise::Noise;
use super::sample::Sample;
use super::tip::{Tip, TipState};
use super::tunnelling::Tunnelling;
use crate::Config;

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

pub struct Junction {
    /// The operator's switch.
    pub feedback_on: bool,
    /// Set by a sweep, pulse or poke for as long as it holds Z.
    pub held: bool,
    pub crashes: u32,
    pub tip_changes: u32,
    sample: Sample,
    tip: Tip,
    tip_life: Option<Seconds>,
    /// The time near the sample that is left until the tip changes by itself.
    tip_lasts_s: f64,
    /// Where the scanner is told to be.
    place: Place,
    drift: Drift,
    z_nm: f64,
    /// The Z at which the tip would touch here.
    ground_nm: f64,
    /// What the coarse motor and the tip's length add to the sample's height.
    lift_nm: f64,
    touching: bool,
    setpoint_a: f64,
    tunnelling: Tunnelling,
    gains: Gains,
    control: Loop,
    ringing: Ringing,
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
    /// Tunnelling at 1 V and 100 pA at the origin.
    pub fn new(Config { seed, surface, tip, conditions, .. }: Config) -> Self {
        let mut luck = Pcg64Mcg::seed_from_u64(seed);
        let sample = Sample::new(surface, luck.random());
        let (recorded_noise, watched_noise) =
            (Noise::new(luck.random()), Noise::new(luck.random()));
        let drift = Drift::new(&conditions, luck.random());
        let (tip, setpoint_a, gains) = (Tip::new(tip, &mut luck), 100e-12, Gains::default());
        let tunnelling = Tunnelling::new(surface, 1.0, tip.work_function_ev);
        let gap_nm = tunnelling.gap_nm(setpoint_a);
        let ground_nm = tip.sense_nm(&sample, Place::default(), gap_nm, &tunnelling);
        let mut junction = Self {
            feedback_on: true,
            held: false,
            crashes: 0,
            tip_changes: 0,
            sample,
            tip,
            tip_life: conditions.tip_life,
            tip_lasts_s: f64::INFINITY,
            place: Place::default(),
            drift,
            z_nm: ground_nm + gap_nm,
            ground_nm,
            lift_nm: 0.0,
            touching: false,
            setpoint_a,
            tunnelling,
            gains,
            control: Loop::new(&tunnelling, setpoint_a, gains),
            ringing: Ringing::default(),
            luck,
            recorded_noise,
            watched_noise,
        };
        junction.draw_tip_life();
        junction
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

    /// Where the tip really is, in the coordinates that the scanner had at the start.
    pub fn on_sample(&self) -> Place {
        self.drift.on_sample(self.place)
    }

    pub fn jolt(&mut self, by: Place) {
        self.drift.shift = self.drift.shift + by;
        self.rebase(self.ground_nm);
    }

    /// How far the sample has drifted in the scanner's coordinates.
    pub fn drifted(&self) -> Place {
        self.drift.shift
    }

    /// Whether the tip would be over a contaminated patch if the scanner were there.
    pub fn is_contaminated(&self, place: Place) -> bool {
        self.sample.is_contaminated(self.drift.on_sample(place))
    }

    pub fn gains(&self) -> Gains {
        self.gains
    }

    /// Too little gain smears an image. Too much rings, and in the end taps the sample.
    pub fn set_gains(&mut self, Gains { p_nm, i_nm_per_s }: Gains) {
        self.gains = Gains { p_nm: p_nm.max(0.0), i_nm_per_s: i_nm_per_s.max(0.0) };
        self.retune(self.bias_v());
    }

    /// What would flow here at another bias and gap, before noise and the preamplifier. The gap is
    /// as [`Self::gap_nm`] gives it now, so that gap stands for the present Z at any bias.
    pub fn current_at_a(&self, bias_v: f64, gap_nm: f64) -> f64 {
        let tunnelling = self.tunnelling_at(bias_v);
        let ground_nm = self.ground_at_nm(gap_nm, &tunnelling);
        tunnelling.current_a(self.ground_nm + gap_nm - ground_nm)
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
        let shake_nm = self.recorded_noise.shake_nm(self.tip.state.hops());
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
        let shake_nm = self.watched_noise.shake_nm(self.tip.state.hops());
        let Reading { z_nm, current_a } = self.shaken(shake_nm);
        Reading { z_nm, current_a: self.watched_noise.amplify_a(current_a) }
    }

    /// A closed loop takes a vibration up in Z; an open one shows it in the current.
    fn shaken(&self, shake_nm: f64) -> Reading {
        let (in_z_nm, in_gap_nm) =
            if self.regulating() { (shake_nm, 0.0) } else { (0.0, shake_nm) };
        let swing_nm = self.ringing.swing_nm();
        let current_a = self.tunnelling.current_a(self.gap_nm() + swing_nm - in_gap_nm);
        Reading { z_nm: self.z_nm + swing_nm + in_z_nm, current_a }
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
        self.tunnelling = self.tunnelling_at(bias_v);
        self.control = Loop::new(&self.tunnelling, self.setpoint_a, self.gains);
        self.ground_nm = self.sense_ground_nm();
    }

    fn tunnelling_at(&self, bias_v: f64) -> Tunnelling {
        Tunnelling::new(self.sample.surface(), bias_v, self.tip.work_function_ev)
    }

    pub fn set_z(&mut self, z_nm: f64) {
        self.z_nm = z_nm.clamp(-Z_LIMIT_NM, Z_LIMIT_NM);
        let closest_nm = |junction: &Self| junction.gap_nm() - junction.ringing.amplitude_nm;
        if closest_nm(self) < 0.0 && !self.touching {
            self.crash();
        }
        self.touching &= closest_nm(self) < CLEAR_NM;
    }

    pub fn withdraw(&mut self) {
        self.feedback_on = false;
        self.set_z(Z_LIMIT_NM);
    }

    /// Lets time pass while the scanner stands still. An hour costs no more than a moment.
    pub fn wait(&mut self, time_s: f64) {
        if time_s > 0.0 {
            self.travel(self.place, time_s);
        }
    }

    /// A step short enough for the ground along it to count as straight.
    pub fn travel(&mut self, to: Place, time_s: f64) {
        self.place = to;
        self.drift.pass(to, time_s);
        self.age(time_s);
        let (ground_nm, mut z_nm) = (self.sense_ground_nm(), self.z_nm);
        if self.regulating() {
            let rise_nm = ground_nm - self.ground_nm;
            z_nm = ground_nm + self.control.gap_after_nm(self.gap_nm(), rise_nm, time_s);
            self.ringing.pass(self.gains, z_nm - self.z_nm, time_s);
        } else {
            self.ringing = Ringing::default();
        }
        self.ground_nm = ground_nm;
        self.set_z(z_nm);
    }

    fn sense_ground_nm(&self) -> f64 {
        self.ground_at_nm(self.gap_nm(), &self.tunnelling)
    }

    fn ground_at_nm(&self, gap_nm: f64, tunnelling: &Tunnelling) -> f64 {
        let height_nm = self.tip.sense_nm(&self.sample, self.on_sample(), gap_nm, tunnelling);
        self.lift_nm + self.drift.rise_nm + height_nm
    }

    /// Makes this the height of the ground here, whatever has just changed in the tip or sample.
    fn rebase(&mut self, ground_nm: f64) {
        self.ground_nm = ground_nm;
        self.lift_nm += ground_nm - self.sense_ground_nm();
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
        self.drift.disturb();
        self.sample.slide(Place::new(x, y) * step_nm);
        self.rebase(self.ground_nm + rise * step_nm);
        self.set_z(self.z_nm);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The range of the currents along a line that climbs a step, as a factor, and whether it crashed.
    fn line_with(gains: Gains, nm_per_s: f64) -> (f64, bool) {
        let mut junction = Junction::new(Config::default());
        junction.set_gains(gains);
        let (mut least_a, mut most_a) = (f64::INFINITY, 0.0_f64);
        for pixel in 0..1000 {
            junction.travel(Place::new(0.1, 0.1) * f64::from(pixel), 0.14 / nm_per_s);
            let current_a = junction.record().current_a;
            (least_a, most_a) = (least_a.min(current_a), most_a.max(current_a));
        }
        (most_a / least_a, junction.crashes > 0)
    }

    #[test]
    fn too_little_gain_lags_too_much_rings_and_either_ends_in_a_crash() {
        let with =
            |i_nm_per_s, nm_per_s| line_with(Gains { i_nm_per_s, ..Gains::default() }, nm_per_s);
        assert!(matches!(with(200.0, 100.0), (..1.6, false)));
        assert!(matches!(with(10.0, 100.0), (4.0.., false)));
        assert!(matches!(with(1500.0, 100.0), (4.0.., false)));
        assert!(with(0.01, 1000.0).1 && with(20e3, 100.0).1);
    }

    #[test]
    fn the_current_at_another_bias_is_what_flows_there_with_z_held() {
        let mut junction = Junction::new(Config::default().with_options("si111").unwrap());
        junction.held = true;
        let foretold_a = junction.current_at_a(-0.9, junction.gap_nm());
        junction.set_bias(-0.9);
        assert!((junction.shaken(0.0).current_a / foretold_a - 1.0).abs() < 1e-3);
    }
}
