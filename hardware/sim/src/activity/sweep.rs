//! Bias spectroscopy.

use super::{Activity, Bench, Kind, Step};
use crate::physics::Junction;

/// The spectroscopy module's settings.
#[derive(Clone, Copy, Debug)]
pub struct SweepPlan {
    pub start_v: f64,
    pub end_v: f64,
    pub points: u32,
    /// Positive retracts.
    pub z_offset_nm: f64,
    pub hold_z: bool,
    pub reset_bias: bool,
}

impl SweepPlan {
    pub const SETTLING_S: f64 = 5e-3;
    pub const INTEGRATION_S: f64 = 15e-3;

    pub fn bias_v(&self, point: usize) -> f64 {
        self.start_v + (self.end_v - self.start_v) * point as f64 / f64::from(self.points - 1)
    }
}

pub struct BiasSweep {
    plan: SweepPlan,
    resting_bias_v: f64,
    point: usize,
}

impl BiasSweep {
    pub fn new(plan: SweepPlan, junction: &Junction) -> Self {
        Self { plan, resting_bias_v: junction.bias_v(), point: 0 }
    }
}

impl Activity for BiasSweep {
    fn kind(&self) -> Kind {
        Kind::Sweep
    }

    fn begin(&mut self, Bench { junction, spectrum, .. }: &mut Bench) {
        spectrum.clear();
        junction.held = self.plan.hold_z;
        junction.set_z(junction.z_nm() + self.plan.z_offset_nm);
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        let time_s = SweepPlan::SETTLING_S + SweepPlan::INTEGRATION_S;
        (self.point < self.plan.points as usize).then(|| Step::in_place(junction, time_s))
    }

    fn take(&mut self, step: Step, Bench { junction, spectrum, .. }: &mut Bench) {
        junction.set_bias(self.plan.bias_v(self.point));
        junction.wait(step.time_s);
        spectrum.push(junction.integrate());
        self.point += 1;
    }

    fn end(&mut self, junction: &mut Junction) {
        if self.plan.reset_bias {
            junction.set_bias(self.resting_bias_v);
        }
        junction.set_z(junction.z_nm() - self.plan.z_offset_nm);
        junction.held = false;
    }
}
