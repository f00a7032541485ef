//! One pass through a plan: its steps in turn, for as long as the orders allow.

use api::{Activity, Event};
use record::{Body, RunId, Subject};
use spm::Seconds;

use super::report::Lines;
use super::{Executor, Hands, Station};
use crate::bench::Bench;
use crate::gate::{Op, Step};
use crate::{Error, Gate, Order, Plan, ground};

/// Why a plan ended before its last step.
pub(super) enum Abort {
    Ordered,
    /// Somebody changed this on the instrument's own panel.
    Yielded(String),
    Refused(String),
    Failed(String),
    /// A write may still be on its way, so no state can be trusted to last.
    InDoubt(String),
}

impl<E: Into<Error>> From<E> for Abort {
    fn from(error: E) -> Self {
        match error.into() {
            Error::Refused(refusal) => Self::Refused(refusal.reason),
            other => Self::Failed(other.to_string()),
        }
    }
}

pub(super) struct Pass<'a> {
    pub executor: &'a Executor,
    pub hands: &'a mut Hands,
    pub run: Option<RunId>,
    /// The mildest order that ends it. The way back from an open loop goes on through a Stop.
    pub ends_at: Order,
    /// The gate that built the plan.
    pub planned_by: &'a Gate,
    /// Its pulses and pokes are meant to change the tip, so that is no incident.
    pub is_repair: bool,
    pub has_changed_the_tip: bool,
    pub lines: Lines,
}

impl<'a> Pass<'a> {
    pub fn new(
        executor: &'a Executor,
        hands: &'a mut Hands,
        run: Option<RunId>,
        ends_at: Order,
        planned_by: &'a Gate,
    ) -> Self {
        Self {
            executor,
            hands,
            run,
            ends_at,
            planned_by,
            is_repair: false,
            has_changed_the_tip: false,
            lines: Lines::default(),
        }
    }

    pub async fn through(&mut self, plan: &Plan) -> Result<(), Abort> {
        let (count, mut time_left) = (plan.steps().len(), plan.duration());
        let mut expected = plan.start();
        for (number, step) in (1..).zip(plan.steps()) {
            // Z drifts while it is held, so a pause waits until the loop is closed again.
            if !expected.is_held() {
                self.hold_while_paused().await?;
            }
            self.heed_orders()?;
            let activity =
                Activity::Executing { step: step.op.to_string(), number, count, time_left };
            self.executor.emit(Event::Activity(activity));
            if self.executor.station.controls.order() == Order::Pause {
                self.executor.emit(Event::Activity(Activity::Pausing));
            }
            self.step(step, expected).await?;
            expected = &step.after;
            time_left = (time_left - step.duration).max(Seconds(0.0));
        }
        Ok(())
    }

    async fn step(&mut self, step: &Step, expected: &Bench) -> Result<(), Abort> {
        let Station { journal, rulebook, clock, controls, .. } = &self.executor.station;
        match &step.op {
            Op::Write(action) => return self.write(*action, step, expected).await,
            Op::Device(write) => return self.set_device(write, step, expected).await,
            Op::Wait(time) => {
                let ended = async {
                    let heeded = |order| order == Order::Pause || order >= self.ends_at;
                    while controls.until(heeded).await == Order::Pause {
                        if !expected.is_held() {
                            self.executor.emit(Event::Activity(Activity::Paused));
                        }
                        controls.until(|order| order != Order::Pause).await;
                    }
                };
                tokio::select! {
                    () = clock.sleep(*time) => {}
                    () = ended => return Err(Abort::Ordered),
                }
                self.lines.step(step, format!("waited {time}"));
            }
            Op::Read => {
                if let Some(run) = self.run {
                    let (reading, _) = self.executor.read(run).await?;
                    self.lines.step(step, reading);
                }
            }
            Op::Log(text) => {
                journal.append(self.run, Body::Log { text: text.clone() })?;
                self.lines.step(step, format!("logged: {text}"));
            }
            Op::Declare(subject, name, rules) => {
                let words = rulebook.declare(*subject, name, self.run)?;
                if *subject == Subject::Sample {
                    ground::forget(journal, self.executor.address())?;
                }
                let fitting = &mut self.executor.doing.lock().fitting;
                fitting.retain(|(earlier, _)| earlier != subject);
                fitting.extend(rules.iter().map(|rule| (*subject, rule.clone())));
                self.lines.step(step, words);
            }
        }
        Ok(())
    }

    async fn hold_while_paused(&mut self) -> Result<(), Abort> {
        let controls = &self.executor.station.controls;
        if controls.order() == Order::Pause {
            let (state, _) = self.executor.look(self.hands).await?;
            let activity = if state.busy { Activity::Pausing } else { Activity::Paused };
            self.executor.emit(Event::Activity(activity));
            controls.until(|order| order != Order::Pause).await;
        }
        Ok(())
    }

    pub fn heed_orders(&self) -> Result<(), Abort> {
        if self.executor.station.controls.order() >= self.ends_at {
            Err(Abort::Ordered)
        } else {
            Ok(())
        }
    }
}
