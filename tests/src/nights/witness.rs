//! Notes the simulator's true state while each measurement is taken.

use std::sync::Arc;

use api::{Body, Event, FindingKind, Outcome};
use parking_lot::Mutex;
use sim::{Simulator, TipState};
use spm::{Action, Frame};
use tokio_util::task::AbortOnDropHandle;

use crate::Rig;

#[derive(Clone, Debug)]
pub struct Shot {
    pub file: String,
    /// Of an image: where it lay on the sample when it was half done.
    pub frame: Option<Frame>,
    /// At its start, middle and end.
    pub was_sharp: bool,
    /// It was confirmed, is no routine's own, and was not flagged.
    pub is_offered: bool,
}

pub struct Witness {
    shots: Arc<Mutex<Vec<Shot>>>,
    _task: AbortOnDropHandle<()>,
}

impl Witness {
    pub fn of(rig: &Rig) -> Self {
        let (sim, mut events) = (rig.sim.clone(), rig.service.subscribe());
        let shots = Arc::<Mutex<Vec<Shot>>>::default();
        let seen = shots.clone();
        let task = tokio::spawn(async move {
            let (mut was_sharp, mut halfway) = (true, None);
            loop {
                let Event::Entry(entry) = events.recv().await.unwrap() else { continue };
                let is_sharp = sim.truth().tip == TipState::Sharp;
                match entry.body {
                    Body::Intent { action, .. } => {
                        was_sharp = is_sharp;
                        let watch = || AbortOnDropHandle::new(tokio::spawn(midway(sim.clone())));
                        halfway = (action == Action::Scan).then(watch);
                    }
                    Body::Outcome { outcome, file: Some(file), .. } => {
                        let middle = match halfway.take().filter(AbortOnDropHandle::is_finished) {
                            Some(middle) => Some(middle.await.unwrap()),
                            None => None,
                        };
                        seen.lock().push(Shot {
                            file,
                            frame: middle.map(|(frame, _)| frame),
                            was_sharp: was_sharp
                                && is_sharp
                                && middle.is_none_or(|(_, sharp)| sharp),
                            is_offered: outcome == Outcome::Confirmed,
                        });
                    }
                    Body::Finding { about, files, .. } if about != FindingKind::Result => {
                        let mut seen = seen.lock();
                        let named = seen.iter_mut().filter(|shot| files.contains(&shot.file));
                        named.for_each(|shot| shot.is_offered = false);
                    }
                    _ => {}
                }
            }
        });
        Self { shots, _task: AbortOnDropHandle::new(task) }
    }

    pub fn shots(&self) -> Vec<Shot> {
        self.shots.lock().clone()
    }

    /// See [`errors`].
    pub fn errors(&self) -> Vec<f64> {
        errors(self.shots().iter().filter(|shot| shot.is_offered))
    }
}

async fn midway(sim: Simulator) -> (Frame, bool) {
    let scan = sim.truth().settings.scan;
    tokio::time::sleep((scan.duration() * 0.5).duration()).await;
    let truth = sim.truth();
    let center = scan.frame.center + (truth.on_sample - truth.commanded);
    (Frame { center, ..scan.frame }, truth.tip == TipState::Sharp)
}

/// Of each image, how far its middle lay from the first one's, as a share of the frame.
pub fn errors<'a>(shots: impl Iterator<Item = &'a Shot>) -> Vec<f64> {
    let frames: Vec<Frame> = shots.filter_map(|shot| shot.frame).collect();
    frames.iter().map(|frame| frame.center.distance_to(frames[0].center) / frame.size()).collect()
}
