//! Moves of the scanner and of the coarse motor.

use spm::Direction;

use super::{Activity, Bench, Kind, Step};
use crate::physics::{Junction, Place};

const STRIDE_NM: f64 = 0.25;
const COARSE_STEP_S: f64 = 1e-3;
/// The time for one coarse step and one search of the Z range.
const APPROACH_CYCLE_S: f64 = 0.2;

/// A straight move.
pub struct Travel {
    pub to: Place,
    pub nm_per_s: f64,
}

impl Activity for Travel {
    fn kind(&self) -> Kind {
        Kind::Move
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        let from = junction.place();
        let to = from.towards(self.to, STRIDE_NM);
        (from != self.to).then(|| Step { time_s: (to - from).length_nm() / self.nm_per_s, to })
    }

    fn take(&mut self, step: Step, bench: &mut Bench) {
        bench.junction.travel(step.to, step.time_s);
    }
}

pub struct Coarse {
    pub direction: Direction,
    pub steps_left: u16,
}

impl Activity for Coarse {
    fn kind(&self) -> Kind {
        Kind::Coarse
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        (self.steps_left > 0).then(|| Step::in_place(junction, COARSE_STEP_S))
    }

    fn take(&mut self, step: Step, bench: &mut Bench) {
        self.steps_left -= 1;
        bench.junction.coarse_step(self.direction);
        bench.junction.wait(step.time_s);
    }
}

/// Steps in, withdrawn, until the loop can reach the surface, and then closes it.
#[derive(Default)]
pub struct Approach {
    landed: bool,
}

impl Activity for Approach {
    fn kind(&self) -> Kind {
        Kind::Approach
    }

    fn begin(&mut self, bench: &mut Bench) {
        bench.junction.withdraw();
    }

    fn next(&self, junction: &Junction) -> Option<Step> {
        (!self.landed).then(|| Step::in_place(junction, APPROACH_CYCLE_S))
    }

    fn take(&mut self, step: Step, Bench { junction, .. }: &mut Bench) {
        self.landed = junction.surface_in_reach();
        if self.landed {
            junction.feedback_on = true;
            junction.wait(step.time_s);
        } else {
            junction.coarse_step(Direction::ZMinus);
        }
    }
}
