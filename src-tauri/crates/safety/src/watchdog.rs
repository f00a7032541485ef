//! Polls the instrument on a task of its own: readings for the front ends, and watch rules.

mod devices;

use std::sync::Arc;

use api::{Connection, Event};
use record::{RuleId, RunId};
use script::Response;
use spm::{Feedback, Readings, Seconds};
use tokio::task::JoinSet;

use crate::gate::Trip;
use crate::{Error, Executor};

pub const WATCH_FIRED: &str = "A watch rule fired";
const POLL: Seconds = Seconds(0.05);
const POLLS_PER_EVENT: u64 = 4;
const RETRY: Seconds = Seconds(1.0);

/// Runs until it is dropped.
pub async fn watch(executor: Arc<Executor>) {
    let clock = &executor.station.clock;
    let _devices = JoinSet::from_iter([devices::watch(executor.clone())]);
    let mut guard = Guard::default();
    let (mut lost, mut had_tripped) = (None, None);
    for poll in 0_u64.. {
        let earlier = executor.doing().action;
        match executor.instrument().readings().await {
            Ok(readings) => {
                if lost.take().is_some() {
                    let identity = executor.instrument().identity().clone();
                    executor.emit(Event::Connection(Connection::Connected(identity)));
                }
                if had_tripped.replace(readings.has_tripped()) == Some(false)
                    && readings.has_tripped()
                    && executor.heed_trip()
                {
                    // The run may be between two plans, where nothing else would send it.
                    guard.responses.spawn(fire(executor.clone(), Response::Withdraw, vec![], None));
                }
                if poll % POLLS_PER_EVENT == 0 {
                    executor.emit(Event::Readings { at: clock.now(), readings });
                }
                if let Err(error) = guard.enforce(&executor, &readings, earlier) {
                    tracing::error!(%error, "a watch rule could not be enforced");
                    clock.sleep(RETRY).await;
                }
            }
            Err(error) => {
                if lost.replace(error.clone()).as_ref() != Some(&error) {
                    executor.emit(Event::Connection(Connection::Lost(error.to_string())));
                }
                clock.sleep(RETRY).await;
            }
        }
        clock.sleep(POLL).await;
    }
}

#[derive(Default)]
struct Guard {
    /// The rules whose condition held at the last poll.
    tripped: Vec<Option<RuleId>>,
    /// Each on a task of its own, so that polling goes on and a withdrawal can overtake a stop.
    responses: JoinSet<()>,
    withdrawing: bool,
}

impl Guard {
    /// A rule fires when its condition comes true. One that withdraws also fires again for as
    /// long as its condition holds and the tip is not withdrawn.
    fn enforce(
        &mut self,
        executor: &Arc<Executor>,
        readings: &Readings,
        earlier: Option<spm::ActionKind>,
    ) -> Result<(), Error> {
        while self.responses.try_join_next().is_some() {}
        self.withdrawing &= !self.responses.is_empty();
        let doing = executor.doing();
        // The readings were taken at some moment between these two.
        let actions: Vec<_> = earlier.into_iter().chain(doing.action).collect();
        let mut trips = executor.gate(&doing.suspended)?.tripped(readings, &actions);
        let known = std::mem::replace(&mut self.tripped, trips.iter().map(|it| it.rule).collect());
        let left_engaged = readings.feedback != Feedback::Withdrawn && !self.withdrawing;
        trips.retain(|it| {
            !known.contains(&it.rule) || it.response == Response::Withdraw && left_engaged
        });
        if let Some(response) = trips.iter().map(|trip| trip.response).max() {
            self.withdrawing |= response == Response::Withdraw;
            self.responses.spawn(fire(executor.clone(), response, trips, doing.run));
        }
        Ok(())
    }
}

async fn fire(executor: Arc<Executor>, response: Response, trips: Vec<Trip>, run: Option<RunId>) {
    let respond = async {
        match response {
            Response::Withdraw => executor.withdraw().await.map(drop),
            Response::Stop => executor.stop().await.map(drop),
            Response::Alert => Ok(()),
        }
    };
    let announce = async {
        // Lets the instrument hear first.
        tokio::task::yield_now().await;
        for trip in &trips {
            let text = format!("{WATCH_FIRED}: {}.", trip.fact);
            executor.emit(Event::Alarm(text.clone()));
            executor.notice(run, &text);
            executor.station.journal.count_acted(trip.rule.as_slice())?;
        }
        Ok(())
    };
    let (responded, announced) = tokio::join!(respond, announce);
    if let Err(error) = responded.and(announced) {
        tracing::error!(%error, "a watch rule could not be carried out");
        executor.station.clock.sleep(RETRY).await;
    }
}
