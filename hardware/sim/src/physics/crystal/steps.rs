//! A staircase of terraces with meandering edges.

use std::f64::consts::TAU;

use rand::Rng;

use crate::physics::{Place, smoothstep};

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

pub struct Steps {
    height_nm: f64,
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

/// The staircase at one place.
pub struct Terrace {
    pub number: i64,
    pub height_nm: f64,
    /// To the nearest step; rough beyond a few nanometres.
    pub clearance_nm: f64,
}

impl Steps {
    pub fn new(height_nm: f64, rng: &mut impl Rng) -> Self {
        let uphill_rad = rng.random_range(0.2..1.2);
        let meanders = MEANDERS.map(|(amplitude, wavelength_nm, angle_rad)| Wave {
            amplitude,
            per_nm: Place::polar(TAU / wavelength_nm, uphill_rad + angle_rad),
            phase: rng.random_range(0.0..TAU),
        });
        Self {
            height_nm,
            uphill: Place::polar(1.0 / TERRACE_WIDTH_NM, uphill_rad),
            origin_level: 0.68 - meanders.iter().map(|w| w.amplitude * w.phase.sin()).sum::<f64>(),
            meanders,
        }
    }

    pub fn terrace(&self, at: Place, blur: f64) -> Terrace {
        let (level, slope_per_nm) = self.level(at);
        let nearest_step = level.round();
        let past_step_nm = (level - nearest_step) / slope_per_nm.max(1e-9);
        let climbed = smoothstep(0.5 + past_step_nm / (STEP_WIDTH_NM * blur));
        Terrace {
            number: level.floor() as i64,
            height_nm: self.height_nm * (nearest_step - 1.0 + climbed),
            clearance_nm: past_step_nm.abs(),
        }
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
}
