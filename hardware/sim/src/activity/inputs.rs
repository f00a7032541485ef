//! What the controller makes of the junction: its recorded inputs, the lock-in and SafeTip.

use std::f64::consts::SQRT_2;

use super::{Bench, Step};
use crate::physics::{NM_PER_M, PREAMPLIFIER_RANGE_A, Reading};

/// The cosines of four phases, evenly spread over half a period.
const PHASES: [f64; 4] = [0.923_879_5, 0.382_683_4, -0.382_683_4, -0.923_879_5];
/// The share of the current's noise that falls within the lock-in's band.
const NOISE_IN_BAND: f64 = 0.02;
/// SafeTip looks at least this often while a held tip travels.
const GUARDED_STRIDE_NM: f64 = 0.05;

/// One pixel, or one point of a sweep.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs {
    pub z_m: f32,
    pub current_a: f32,
    pub bias_v: f32,
    /// The rms current at the lock-in's frequency.
    pub in_phase_a: f32,
}

impl Inputs {
    /// The mean of `count` readings, of which this was the mean of all but the `latest`.
    pub fn averaged(self, latest: Self, count: u32) -> Self {
        let mean = |earlier: f32, latest: f32| earlier + (latest - earlier) / count as f32;
        Self {
            current_a: mean(self.current_a, latest.current_a),
            in_phase_a: mean(self.in_phase_a, latest.in_phase_a),
            ..latest
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Modulator {
    pub on: bool,
    /// Otherwise it is wired to an output that leads nowhere.
    pub on_bias: bool,
    pub peak_v: f64,
    pub hz: f64,
}

impl Default for Modulator {
    fn default() -> Self {
        Self { on: false, on_bias: true, peak_v: 0.01 * SQRT_2, hz: 973.0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct SafeTip {
    pub armed: bool,
    pub threshold_a: f64,
    pub tripped: bool,
}

impl Default for SafeTip {
    fn default() -> Self {
        Self { armed: false, threshold_a: 5e-9, tripped: false }
    }
}

impl Bench {
    pub fn inputs(&self, reading: Reading) -> Inputs {
        Inputs {
            z_m: (reading.z_nm / NM_PER_M) as f32,
            current_a: reading.current_a as f32,
            bias_v: self.junction.bias_v() as f32,
            in_phase_a: self.in_phase_a(reading) as f32,
        }
    }

    /// The first harmonic, which is dI/dV times the rms modulation, broadened by that modulation.
    fn in_phase_a(&self, reading: Reading) -> f64 {
        let Self { junction, modulator, .. } = self;
        if !(modulator.on && modulator.on_bias) {
            return 0.0;
        }
        let current_a = |cosine: f64| {
            let bias_v = junction.bias_v() + modulator.peak_v * cosine;
            let current_a = junction.current_at_a(bias_v, junction.gap_nm());
            current_a.clamp(-PREAMPLIFIER_RANGE_A, PREAMPLIFIER_RANGE_A)
        };
        let peak_a = PHASES.map(|cosine| current_a(cosine) * cosine).iter().sum::<f64>() / 2.0;
        peak_a / SQRT_2 + NOISE_IN_BAND * (reading.current_a - current_a(0.0))
    }

    /// Returns false if SafeTip tripped on the way, which it sees between pixels too.
    pub fn travel_guarded(&mut self, Step { to, time_s }: Step) -> bool {
        let from = self.junction.place();
        let is_at_risk = self.safe_tip.armed && !self.junction.regulating();
        let strides = if is_at_risk {
            ((to - from).length_nm() / GUARDED_STRIDE_NM).ceil().max(1.0)
        } else {
            1.0
        };
        for stride in 1..strides as u32 {
            self.junction
                .travel(from + (to - from) * (f64::from(stride) / strides), time_s / strides);
            if self.is_overloaded() {
                self.safe_tip.tripped = true;
                return false;
            }
        }
        self.junction.travel(to, time_s / strides);
        true
    }

    /// Whether SafeTip is armed and the current is past its threshold.
    pub fn is_overloaded(&mut self) -> bool {
        self.safe_tip.armed && self.junction.watch().current_a.abs() > self.safe_tip.threshold_a
    }
}
