//! The ground that a script measures, which work on the tip must keep away from.

use script::{FrameChange, Placing, Step};
use spm::{Action, Frame, Meters, Point};

use crate::stance::Stance;
use crate::tasks::{Task, every_step};

/// The frames that the tasks scan from `stance` on, and the places of their spectra as frames of no
/// size. Until the tracked series ends, all lie `drift` from where the script has them.
pub fn ground(tasks: &[Task], stance: Stance, mut drift: Point) -> Vec<Frame> {
    let Stance { settings, mut tip } = stance.shifted(drift);
    let (mut frame, mut ground) = (settings.scan.frame, Vec::new());
    for task in tasks {
        let steps = match *task {
            Task::Plain(ref script) => every_step(script),
            Task::Tile { rightward, upward } => {
                ground.push(Frame { center: frame.point_at(rightward, upward), ..frame });
                continue;
            }
            Task::Visit { .. } => {
                ground.push(frame);
                tip = frame.center;
                continue;
            }
            Task::Round { tracked: true, .. } => {
                ground.push(frame);
                continue;
            }
            Task::Release => {
                drift = Point::default();
                continue;
            }
            _ => continue,
        };
        for step in steps {
            match *step {
                Step::Frame(FrameChange { size, center, angle, .. }) => {
                    let side = size.map(|size| Meters(size.applied_to(frame.size().0)));
                    frame = Frame {
                        center: center.map_or(frame.center, |center| center + drift),
                        width: side.unwrap_or(frame.width),
                        height: side.unwrap_or(frame.height),
                        angle: angle.unwrap_or(frame.angle),
                    };
                }
                Step::Do(Action::Scan) => {
                    ground.push(frame);
                    tip = frame.center;
                }
                Step::Do(Action::Move(place)) => tip = place + drift,
                Step::Spectrum { placing: Placing { at, .. }, .. } => {
                    tip = at.map_or(tip, |place| place + drift);
                    ground.push(spot(tip, frame));
                }
                Step::ZSpectrum { .. } => ground.push(spot(tip, frame)),
                _ => {}
            }
        }
    }
    ground.dedup();
    ground
}

fn spot(center: Point, like: Frame) -> Frame {
    Frame { center, width: Meters(0.0), height: Meters(0.0), ..like }
}
