//! A script unrolled into a flat list, so that a number says how far it has got.

use safety::Refusal;
use script::{Change, Conditioning, Placing, Routine, Script, Step};
use spm::{Action, Meters, Point, Quantity, Seconds};

const MOST_TASKS: usize = 50_000;
const MOST_SURVEY_FRAMES: u64 = 400;

/// None but the last leaves Z held.
#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    /// Settings and then one step that measures or waits, or one that cannot be taken back.
    Plain(Script),
    /// A survey's frame, so many widths to the right of the present one and heights above it.
    Tile {
        rightward: f64,
        upward: f64,
    },
    /// Ends a survey.
    Rank,
    FindFlat(Meters),
    /// Moves to a place in the frame, as [`spm::Frame::point_at`] takes it.
    Visit {
        rightward: f64,
        upward: f64,
    },
    /// Begins a round of a series, which lies within `depth` others.
    Round {
        number: u32,
        depth: usize,
        every: Option<Seconds>,
        tracked: bool,
    },
    /// Ends a tracked series with another reference.
    Release,
    Settle {
        drift_per_minute: Meters,
        within: Seconds,
    },
    CheckTip,
    ConditionTip(Conditioning),
}

impl Task {
    pub fn is_irreversible(&self) -> bool {
        match self {
            Self::Plain(script) => script.0.iter().any(is_irreversible),
            other => matches!(other, Self::ConditionTip(_)),
        }
    }
}

fn is_irreversible(step: &Step) -> bool {
    match step {
        Step::Pulse { .. } => true,
        Step::Do(action) => action.kind().is_irreversible(),
        _ => step.body().is_some_and(|body| body.0.iter().any(is_irreversible)),
    }
}

/// Each step, followed by those that it holds.
pub fn every_step(script: &Script) -> Vec<&Step> {
    let with_body = |step| {
        let held = Step::body(step).map(every_step).unwrap_or_default();
        std::iter::once(step).chain(held)
    };
    script.0.iter().flat_map(with_body).collect()
}

pub fn holds_a_routine(script: &Script) -> bool {
    every_step(script).iter().any(|step| matches!(step, Step::Routine(_)))
}

pub fn of(script: &Script) -> Result<Vec<Task>, Refusal> {
    let mut unrolling = Unrolling::default();
    unrolling.script(script)?;
    unrolling.is_held = false;
    unrolling.cut();
    Ok(unrolling.tasks)
}

#[derive(Default)]
struct Unrolling {
    tasks: Vec<Task>,
    /// The next plain task, so far.
    steps: Vec<Step>,
    size: usize,
    is_held: bool,
    is_tracked: bool,
    depth: usize,
}

type Unrolled = Result<(), Refusal>;

fn refuse(reason: impl Into<String>) -> Unrolled {
    Err(Refusal::because(reason))
}

impl Unrolling {
    fn script(&mut self, script: &Script) -> Unrolled {
        script.0.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Unrolled {
        match step {
            Step::Routine(_) if self.is_held => refuse("A routine needs feedback on."),
            Step::Routine(routine) => self.routine(routine),
            Step::For { setting, series, body } => series.values().try_for_each(|value| {
                let value = Quantity { value, unit: setting.unit() };
                // Joined to a change of the other setting, the gate might put this one second.
                self.cut();
                self.step(&Step::Set(*setting, Change::To(value)))?;
                self.cut();
                self.script(body)
            }),
            _ => {
                self.grow()?;
                // It may have to be skipped, and the settings before it must not be.
                if is_irreversible(step) {
                    self.cut();
                }
                self.steps.push(step.clone());
                match step {
                    Step::Do(Action::FeedbackOff) => self.is_held = true,
                    Step::Do(Action::FeedbackOn | Action::Withdraw | Action::Approach) => {
                        self.is_held = false;
                    }
                    _ => {}
                }
                let only_prepares =
                    matches!(step, Step::Set(..) | Step::Frame(_) | Step::Do(Action::Move(_)));
                if !only_prepares {
                    self.cut();
                }
                Ok(())
            }
        }
    }

    fn routine(&mut self, routine: &Routine) -> Unrolled {
        let middle = |index: u32, count: u32| f64::from(index) - f64::from(count - 1) / 2.0;
        let cells = |columns: u32, rows: u32| {
            (0..rows).flat_map(move |row| {
                // To and fro, so that the tip never crosses the whole width.
                let column = move |n: u32| if row % 2 == 0 { n } else { columns - 1 - n };
                (0..columns).map(move |n| (middle(column(n), columns), -middle(row, rows)))
            })
        };
        match *routine {
            Routine::Survey { columns, rows } => {
                if u64::from(columns) * u64::from(rows) > MOST_SURVEY_FRAMES {
                    return refuse(format!("A survey has {MOST_SURVEY_FRAMES} frames at most."));
                }
                for (rightward, upward) in cells(columns, rows) {
                    self.push(Task::Tile { rightward, upward })?;
                }
                self.push(Task::Rank)
            }
            Routine::FindFlat { size } => self.push(Task::FindFlat(size)),
            Routine::Line { from, to, points, ref body } => (0..points).try_for_each(|n| {
                let share = f64::from(n) / f64::from((points - 1).max(1));
                self.step(&Step::Do(Action::Move(from + (to - from) * share)))?;
                self.script(body)
            }),
            Routine::Grid { columns, rows, ref body } => {
                cells(columns, rows).try_for_each(|(x, y)| {
                    let (rightward, upward) = (x / f64::from(columns), y / f64::from(rows));
                    self.push(Task::Visit { rightward, upward })?;
                    self.script(body)
                })
            }
            Routine::Repeat { tracked: true, .. } | Routine::Settle { .. } if self.is_tracked => {
                refuse("`track` cannot hold another `track`, or a `settle`.")
            }
            Routine::Repeat { times, every, tracked, ref body } => {
                let (depth, was_tracked) = (self.depth, self.is_tracked);
                (self.depth, self.is_tracked) = (depth + 1, was_tracked || tracked);
                for number in 0..times {
                    self.push(Task::Round { number, depth, every, tracked })?;
                    self.script(body)?;
                }
                (self.depth, self.is_tracked) = (depth, was_tracked);
                if tracked { self.push(Task::Release) } else { Ok(()) }
            }
            Routine::Settle { drift_per_minute, within } => {
                self.push(Task::Settle { drift_per_minute, within })
            }
            Routine::CheckTip => self.push(Task::CheckTip),
            Routine::ConditionTip(conditioning) => self.push(Task::ConditionTip(conditioning)),
        }
    }

    fn push(&mut self, task: Task) -> Unrolled {
        if self.is_held {
            return refuse("Within a routine, `feedback off` needs its `feedback on`.");
        }
        self.cut();
        self.grow()?;
        self.tasks.push(task);
        Ok(())
    }

    /// While Z is held, the steps stay one plan, which knows its way back.
    fn cut(&mut self) {
        if !self.is_held && !self.steps.is_empty() {
            self.tasks.push(Task::Plain(Script(std::mem::take(&mut self.steps))));
        }
    }

    fn grow(&mut self) -> Unrolled {
        self.size += 1;
        match self.size {
            ..=MOST_TASKS => Ok(()),
            _ => refuse(format!("The script would have over {MOST_TASKS} steps.")),
        }
    }
}

/// The script with every position in it moved along with the sample.
pub fn shifted(script: &Script, drift: Point) -> Script {
    let mut script = script.clone();
    shift(&mut script, drift);
    script
}

fn shift(script: &mut Script, drift: Point) {
    for step in &mut script.0 {
        match step {
            Step::Do(Action::Move(point))
            | Step::Frame(script::FrameChange { center: Some(point), .. })
            | Step::Spectrum { placing: Placing { at: Some(point), .. }, .. } => {
                *point = *point + drift;
            }
            Step::For { body, .. }
            | Step::With { body, .. }
            | Step::WithLockIn { body, .. }
            | Step::WithHeight { body, .. } => shift(body, drift),
            _ => {}
        }
    }
}
