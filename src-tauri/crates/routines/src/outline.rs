//! The course that the tasks are expected to take, for the gate to check and the operator to see.
//! Where measurements will decide, it takes the longest course of pulses and pokes and the shortest
//! of scans.

use record::Spoiled;
use safety::{Outline, Refusal};
use script::{Conditioning, Script, Step};
use spm::{Action, Feedback, Frame, Meters, Point, ScanSettings, Seconds};

use crate::repair::{self, Recipe};
use crate::stance::{Stance, Uses, only};
use crate::survey::{beside, search_scan, square};
use crate::tasks::{Task, every_step};
use crate::tip::{attempt_at, patches_around};
use crate::tracking::reference_scan;
use crate::{Checkpoint, measured};

/// How far a tracked series that has no permission's area may follow its landmark.
const DRIFT_REACH: Meters = Meters(250e-9);
/// The frames around the present one reach this many of its sides beyond it, however it is turned.
const NEIGHBOURS_REACH: f64 = 1.5;
const TASKS_AT_A_STRETCH: usize = 64;

type Drawn = Result<(), Refusal>;

struct Draughtsman<'a, 'b> {
    outline: &'a mut Outline<'b>,
    spoiled: &'a [Spoiled],
    measured: Vec<Frame>,
    /// How the landmark is imaged, within a tracked series.
    reference: Option<Stance>,
    /// When the present round of each series began.
    rounds: Vec<Seconds>,
    has_conditioned: bool,
}

pub async fn draw(
    outline: &mut Outline<'_>,
    tasks: &[Task],
    resumed: Option<&Checkpoint>,
    spoiled: &[Spoiled],
) -> Drawn {
    let mut draughtsman = Draughtsman {
        outline,
        spoiled,
        measured: Vec::new(),
        reference: None,
        rounds: Vec::new(),
        has_conditioned: false,
    };
    let first = resumed.map_or(Ok(0), |checkpoint| draughtsman.resume(checkpoint, tasks))?;
    draughtsman.measured = match resumed {
        Some(checkpoint) => checkpoint.ground(tasks),
        None => measured::ground(tasks, draughtsman.here(), Point::default()),
    };
    for stretch in tasks[first..].chunks(TASKS_AT_A_STRETCH) {
        stretch.iter().try_for_each(|task| draughtsman.task(task))?;
        tokio::task::yield_now().await;
    }
    Ok(())
}

impl Draughtsman<'_, '_> {
    /// Returns the first task that may have to be done.
    fn resume(&mut self, checkpoint: &Checkpoint, all: &[Task]) -> Result<usize, Refusal> {
        let tasks = all.len();
        let Checkpoint { run, next, anchor, stance, .. } = checkpoint;
        if checkpoint.tasks != tasks || *next > tasks {
            let reason = format!("Run {run} was begun by another version, and cannot be resumed.");
            return Err(Refusal::because(reason));
        }
        let was_withdrawn_since = self.here().settings.feedback == Feedback::Withdrawn
            && stance.settings.feedback != Feedback::Withdrawn;
        if was_withdrawn_since && takes_the_tip_for_engaged(&all[*next..]) {
            return Err(Refusal::because(format!(
                "The tip has been withdrawn since run {run}, and the rest would bring it back in. \
                 Approach first, and then resume."
            )));
        }
        self.outline.note(format!("resumes run {run} after {next} of {tasks} steps"));
        let drift = anchor.as_ref().map(|anchor| anchor.drift).unwrap_or_default();
        self.assume(stance.shifted(drift))?;
        if let Some(anchor) = anchor {
            self.reference = Some(anchor.reference.shifted(drift));
            self.look_at_landmark()?;
        }
        Ok(*next)
    }

    fn task(&mut self, task: &Task) -> Drawn {
        let here = self.here();
        let scan = here.settings.scan;
        match *task {
            Task::Plain(ref script) => self.outline.add(script),
            Task::Visit { rightward, upward } => {
                self.outline.add(&only(Action::Move(scan.frame.point_at(rightward, upward))))
            }
            Task::Tile { rightward, upward } => {
                self.excursion(here.scanning(beside(scan, rightward, upward)))
            }
            Task::Rank => Ok(()),
            Task::FindFlat(size) => {
                let search = search_scan(scan, size);
                self.outline.roam(search.frame.size() * NEIGHBOURS_REACH);
                self.excursion(here.scanning(search))?;
                let found = here.scanning(square(scan, scan.frame.center, size));
                self.assume(Stance { tip: scan.frame.center, ..found })
            }
            Task::Round { number, depth, every, tracked } => {
                self.await_round(number, depth, every)?;
                if tracked && self.reference.is_none() {
                    self.reference = Some(here.scanning(reference_scan(scan)));
                    self.look_at_landmark()?;
                    self.foresee_repairs();
                }
                if tracked { self.look_at_landmark() } else { Ok(()) }
            }
            Task::Release => self.look_at_landmark().map(|()| self.reference = None),
            Task::Settle { within, .. } => {
                self.outline.note(format!("settling may take up to {}", within.roughly()));
                (0..2).try_for_each(|_| self.excursion(here.scanning(reference_scan(scan))))
            }
            Task::CheckTip => {
                let patches = patches_around(scan);
                self.outline.roam(patches[0].frame.size() * NEIGHBOURS_REACH);
                let patch = self.first_allowed(&patches)?;
                self.excursion(here.scanning(patch))
            }
            Task::ConditionTip(asked) => self.condition(asked),
        }
    }

    fn await_round(&mut self, number: u32, depth: usize, every: Option<Seconds>) -> Drawn {
        let began = self.rounds.get(depth).filter(|_| number > 0);
        let rest = began.zip(every).map(|(&began, every)| began + every - self.outline.duration());
        if let Some(rest) = rest.filter(|rest| rest.0 > 0.0) {
            self.outline.add(&Script(vec![Step::Wait(Seconds(rest.0.ceil()))]))?;
        }
        self.rounds.resize(depth, self.outline.duration());
        self.rounds.push(self.outline.duration());
        Ok(())
    }

    fn look_at_landmark(&mut self) -> Drawn {
        let Some(reference) = self.reference else { return Ok(()) };
        self.outline.roam(DRIFT_REACH + reference.settings.scan.frame.size());
        self.excursion(reference)
    }

    /// Says now, and not at three in the morning, that permitted repairs could not be made.
    fn foresee_repairs(&mut self) {
        let Some(bounds) = self.outline.permitted().filter(|bounds| bounds.attempts > 0) else {
            return;
        };
        let recipe = Recipe::of(Conditioning::default(), self.here().settings.bias, Some(bounds));
        if let Err(refusal) = self.spare_ground(&recipe) {
            self.outline.warn(format!("If the tip goes bad, it cannot be repaired. {refusal}"));
        }
    }

    fn condition(&mut self, asked: Conditioning) -> Drawn {
        let here = self.here();
        let recipe = Recipe::of(asked, here.settings.bias, self.outline.permitted());
        // The first may use up the attempts, and a later one may need none.
        let (patch, site) = match (self.spare_ground(&recipe), self.has_conditioned) {
            (Err(_), true) => return Ok(()),
            (found, _) => found?,
        };
        self.has_conditioned = true;
        self.outline.roam(repair::REACH + here.settings.scan.frame.size());
        self.outline.add(&here.scanning(patch).then(&only(Action::Scan), &here))?;
        for made in 0..recipe.attempts {
            let is_allowed = |rung| self.outline.check(&attempt_at(site, rung)).is_ok();
            let Some(rung) = repair::rung(&recipe.ladder, made, is_allowed) else { break };
            self.outline.add(&attempt_at(site, rung))?;
        }
        self.excursion(here.scanning(patch))?;
        self.assume(here)
    }

    /// A patch that may be scanned, and a site at which some rung of the ladder may be used.
    fn spare_ground(&self, recipe: &Recipe) -> Result<(ScanSettings, Point), Refusal> {
        let patches = repair::spare_ground(
            self.here().settings.scan,
            recipe.site,
            self.spoiled,
            &self.measured,
        );
        let patch = self.first_allowed(&patches)?;
        let sites = match recipe.site {
            Some(site) => vec![site],
            None => patches.iter().map(|patch| patch.frame.center).collect(),
        };
        let attempts =
            sites.iter().flat_map(|&site| recipe.ladder.iter().map(move |&it| (site, it)));
        let checked =
            attempts.map(|(site, rung)| self.outline.check(&attempt_at(site, rung)).map(|()| site));
        Ok((patch, first_ok(checked, "Neither a pulse nor a poke is permitted.")?))
    }

    fn first_allowed(&self, patches: &[ScanSettings]) -> Result<ScanSettings, Refusal> {
        let here = self.here();
        let scan_at = |patch| here.scanning(patch).then(&only(Action::Scan), &here);
        let checked =
            patches.iter().map(|&patch| self.outline.check(&scan_at(patch)).map(|()| patch));
        first_ok(checked, "All the ground around the frame is spoiled.")
    }

    /// Scans elsewhere or otherwise, and comes back.
    fn excursion(&mut self, stance: Stance) -> Drawn {
        let home = self.here();
        self.outline.add(&stance.then(&only(Action::Scan), &home))?;
        self.assume(home)
    }

    fn assume(&mut self, stance: Stance) -> Drawn {
        let here = self.here();
        let mut steps = stance.steps_from(&here, Uses { frame: true, place: false });
        // A move that the rules forbid matters only to a later step that needs the place.
        let back = only(Action::Move(stance.tip));
        if self.outline.check(&back).is_ok() {
            steps.splice(..0, back.0);
        }
        self.outline.add(&Script(steps))
    }

    fn here(&self) -> Stance {
        Stance { settings: self.outline.settings(), tip: self.outline.tip() }
    }
}

/// Whether the tasks close the loop before they themselves withdraw or approach.
fn takes_the_tip_for_engaged(tasks: &[Task]) -> bool {
    let steps = tasks.iter().flat_map(|task| match task {
        Task::Plain(script) => every_step(script),
        _ => Vec::new(),
    });
    let mut verdicts = steps.filter_map(|step| match step {
        Step::Do(Action::FeedbackOn) | Step::WithHeight { .. } => Some(true),
        Step::Do(Action::Withdraw | Action::Approach) => Some(false),
        _ => None,
    });
    verdicts.next() == Some(true)
}

/// Or else the first refusal.
fn first_ok<T>(
    options: impl Iterator<Item = Result<T, Refusal>>,
    if_none: &str,
) -> Result<T, Refusal> {
    let mut first = None;
    for option in options {
        match option {
            Ok(value) => return Ok(value),
            Err(refusal) => first = first.or(Some(refusal)),
        }
    }
    Err(first.unwrap_or_else(|| Refusal::because(if_none)))
}
