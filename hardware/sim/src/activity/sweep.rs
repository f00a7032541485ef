//! Spectroscopy: sweeps of the bias and of Z.

use super::{Activity, Bench, Kind, Step};
use crate::physics::{Junction, NM_PER_M};

/// A spectroscopy module's settings.
#[derive(Clone, Debug)]
pub struct SweepPlan {
    /// [`Kind::Sweep`] or [`Kind::ZSweep`].
    pub kind: Kind,
    pub is_open: bool,
    pub channels: Vec<u32>,
    /// In volts, or in metres from the offset.
    pub start: f64,
    pub end: f64,
    pub points: u32,
    pub sweeps: u32,
    pub settling_s: f64,
    pub integration_s: f64,
    /// Positive retracts.
    pub z_offset_nm: f64,
    pub hold_z: bool,
    /// Whether what was swept is put back afterwards.
    pub reset: bool,
    pub run_lock_in: bool,
}

impl SweepPlan {
    pub fn new(kind: Kind, channel: u32, start: f64, end: f64) -> Self {
        Self {
            kind,
            is_open: false,
            channels: vec![channel],
            start,
            end,
            points: 256,
            sweeps: 1,
            settling_s: 5e-3,
            integration_s: 15e-3,
            z_offset_nm: 0.0,
            hold_z: true,
            reset: true,
            run_lock_in: false,
        }
    }

    pub fn value(&self, point: usize) -> f64 {
        self.start + (self.end - self.start) * point as f64 / f64::from(self.points - 1)
    }
}

pub struct Sweep {
    plan: SweepPlan,
    resting_bias_v: f64,
    /// How far this sweep has moved Z.
    lift_nm: f64,
    measured: usize,
}

impl Sweep {
    pub fn new(plan: SweepPlan, junction: &Junction) -> Self {
        Self { plan, resting_bias_v: junction.bias_v(), lift_nm: 0.0, measured: 0 }
    }

    fn lift_to(&mut self, lift_nm: f64, junction: &mut Junction) {
        junction.set_z(junction.z_nm() + lift_nm - self.lift_nm);
        self.lift_nm = lift_nm;
    }
}

impl Activity for Sweep {
    fn kind(&self) -> Kind {
        self.plan.kind
    }

    fn begin(&mut self, Bench { junction, spectrum, .. }: &mut Bench) {
        spectrum.clear();
        junction.held = self.plan.hold_z;
        self.lift_to(self.plan.z_offset_nm, junction);
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        let SweepPlan { points, sweeps, settling_s, integration_s, .. } = self.plan;
        (self.measured < points as usize * sweeps as usize)
            .then(|| Step::in_place(junction, settling_s + integration_s))
    }

    fn take(&mut self, step: Step, bench: &mut Bench) {
        let points = self.plan.points as usize;
        let (earlier_sweeps, point) = (self.measured / points, self.measured % points);
        let value = self.plan.value(point);
        if self.plan.kind == Kind::ZSweep {
            let lift_nm = self.plan.z_offset_nm + value * NM_PER_M;
            self.lift_to(lift_nm, &mut bench.junction);
        } else {
            bench.junction.set_bias(value);
        }
        bench.junction.wait(step.time_s);
        let reading = bench.junction.integrate();
        let was_on = bench.modulator.on;
        bench.modulator.on |= self.plan.run_lock_in;
        let latest = bench.inputs(reading);
        bench.modulator.on = was_on;
        match bench.spectrum.get_mut(point) {
            Some(mean) => *mean = mean.averaged(latest, earlier_sweeps as u32 + 1),
            None => bench.spectrum.push(latest),
        }
        self.measured += 1;
    }

    fn end(&mut self, junction: &mut Junction) {
        let is_of_z = self.plan.kind == Kind::ZSweep;
        if self.plan.reset && !is_of_z {
            junction.set_bias(self.resting_bias_v);
        }
        if self.plan.reset || !is_of_z {
            self.lift_to(0.0, junction);
        }
        junction.held = false;
    }
}
