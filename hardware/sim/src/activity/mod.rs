//! Things that take time. Each goes in small steps, so that it can be watched, stopped at any
//! point and computed a slice at a time.

mod conditioning;
mod inputs;
mod motion;
mod raster;
mod sweep;

pub use conditioning::{Poke, Pulse};
pub use inputs::{Inputs, Modulator, SafeTip};
pub use motion::{Approach, Coarse, Travel};
pub use raster::{FrameStore, Raster};
pub use sweep::{Sweep, SweepPlan};

use crate::physics::{Junction, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scan,
    Move,
    Sweep,
    ZSweep,
    Pulse,
    Poke,
    Coarse,
    Approach,
}

impl Kind {
    /// SafeTip stands down for what is meant to draw a large current.
    pub fn is_guarded(self) -> bool {
        !matches!(self, Self::Pulse | Self::Poke)
    }
}

/// All that an activity acts on.
pub struct Bench {
    pub junction: Junction,
    pub frame: FrameStore,
    /// The points of the latest sweep.
    pub spectrum: Vec<Inputs>,
    pub modulator: Modulator,
    pub safe_tip: SafeTip,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub time_s: f64,
    /// Where the tip is at its end.
    pub to: Place,
}

impl Step {
    fn in_place(junction: &Junction, time_s: f64) -> Self {
        Self { time_s, to: junction.place() }
    }
}

pub trait Activity: Send {
    fn kind(&self) -> Kind;

    fn begin(&mut self, _: &mut Bench) {}

    /// `None` once it is finished.
    fn next(&self, junction: &Junction) -> Option<Step>;

    fn take(&mut self, step: Step, bench: &mut Bench);

    /// Tidies up, whether it finished or was stopped.
    fn end(&mut self, _: &mut Junction) {}
}

/// The activity in progress, and the simulated time that it has yet to work through.
pub struct Running {
    pub activity: Box<dyn Activity>,
    pub paused: bool,
    owed_s: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Finished,
    /// It has caught up with the clock.
    Waiting,
    Behind,
}

impl Running {
    pub fn new(activity: Box<dyn Activity>) -> Self {
        Self { activity, paused: false, owed_s: 0.0 }
    }

    /// Adds `time_s` to what is owed, and works it off in at most `most_steps`.
    pub fn work(&mut self, bench: &mut Bench, time_s: f64, most_steps: u32) -> Progress {
        self.owed_s += time_s;
        for _ in 0..most_steps {
            match self.activity.next(&bench.junction) {
                None => return Progress::Finished,
                Some(step) if step.time_s > self.owed_s => return Progress::Waiting,
                Some(step) => {
                    self.owed_s -= step.time_s;
                    let had_tripped = bench.safe_tip.tripped;
                    self.activity.take(step, bench);
                    bench.safe_tip.tripped |=
                        self.activity.kind().is_guarded() && bench.is_overloaded();
                    if bench.safe_tip.tripped && !had_tripped {
                        return Progress::Finished;
                    }
                }
            }
        }
        Progress::Behind
    }

    /// Where the tip is, part of the way through a step.
    pub fn place(&self, junction: &Junction) -> Place {
        let from = junction.place();
        self.activity
            .next(junction)
            .map_or(from, |step| from + (step.to - from) * (self.owed_s / step.time_s).min(1.0))
    }
}
