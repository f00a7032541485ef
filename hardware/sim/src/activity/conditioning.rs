//! Pulses and pokes.

use super::{Activity, Bench, Kind, Step};
use crate::physics::Junction;

pub struct Pulse {
    pub bias_v: f64,
    pub width_s: f64,
    pub hold_z: bool,
    pub resting_bias_v: f64,
    pub done: bool,
}

impl Activity for Pulse {
    fn kind(&self) -> Kind {
        Kind::Pulse
    }

    fn begin(&mut self, Bench { junction, .. }: &mut Bench) {
        junction.held = self.hold_z;
        junction.set_bias(self.bias_v);
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        (!self.done).then(|| Step::in_place(junction, self.width_s))
    }

    fn take(&mut self, step: Step, Bench { junction, .. }: &mut Bench) {
        self.done = true;
        junction.wait(step.time_s);
        junction.zap(junction.bias_v());
    }

    fn end(&mut self, junction: &mut Junction) {
        junction.set_bias(self.resting_bias_v);
        junction.held = false;
    }
}

/// The tip shaper's dip and return, as one step.
pub struct Poke {
    pub depth_nm: f64,
    /// The strongest voltage applied on the way.
    pub bias_v: f64,
    pub time_s: f64,
    pub restore_feedback: bool,
    pub done: bool,
}

impl Activity for Poke {
    fn kind(&self) -> Kind {
        Kind::Poke
    }

    fn begin(&mut self, Bench { junction, .. }: &mut Bench) {
        junction.held = true;
        junction.feedback_on &= self.restore_feedback;
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        (!self.done).then(|| Step::in_place(junction, self.time_s))
    }

    fn take(&mut self, _: Step, Bench { junction, .. }: &mut Bench) {
        self.done = true;
        let changes_before = junction.tip_changes;
        junction.dip(self.depth_nm);
        if junction.tip_changes == changes_before {
            junction.zap(self.bias_v);
        }
    }

    fn end(&mut self, junction: &mut Junction) {
        junction.held = false;
    }
}
