//! Polls the instrument on a task of its own: readings for the front ends, and watch rules.

use api::{Connection, Event};
use record::RuleId;
use script::Response;
use spm::{Feedback, Readings, Seconds};

use crate::gate::Trip;
use crate::{Error, Executor};

const POLL: Seconds = Seconds(0.05);
const POLLS_PER_EVENT: u64 = 4;
const RETRY: Seconds = Seconds(1.0);

/// Runs until it is dropped.
pub async fn watch(executor: &Executor) {
    let clock = &executor.station.clock;
    let mut tripped = Vec::new();
    let mut lost = None;
    for poll in 0_u64.. {
        let earlier = executor.doing().action;
        match executor.instrument().readings().await {
            Ok(readings) => {
                if lost.take().is_some() {
                    let identity = executor.instrument().identity().clone();
                    executor.emit(Event::Connection(Connection::Connected(identity)));
                }
                if poll % POLLS_PER_EVENT == 0 {
                    executor.emit(Event::Readings { at: clock.now(), readings });
                }
                if let Err(error) = enforce(executor, &readings, earlier, &mut tripped).await {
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

/// A rule fires when its condition comes true. One that withdraws also fires again for as long
/// as its condition holds and the tip is not withdrawn.
async fn enforce(
    executor: &Executor,
    readings: &Readings,
    earlier: Option<spm::ActionKind>,
    tripped: &mut Vec<Option<RuleId>>,
) -> Result<(), Error> {
    let doing = executor.doing();
    // The readings were taken at some moment between these two.
    let actions: Vec<_> = earlier.into_iter().chain(doing.action).collect();
    let trips = executor.gate(&doing.suspended)?.tripped(readings, &actions);
    let known = std::mem::replace(tripped, trips.iter().map(|trip| trip.rule).collect());
    let due = |trip: &Trip| {
        let still_engaged =
            trip.response == Response::Withdraw && readings.feedback != Feedback::Withdrawn;
        still_engaged || !known.contains(&trip.rule)
    };
    let fired: Vec<Trip> = trips.into_iter().filter(due).collect();
    let respond = async {
        match fired.iter().map(|trip| trip.response).max() {
            Some(Response::Withdraw) => executor.withdraw().await.map(drop),
            Some(Response::Stop) => executor.stop().await.map(drop),
            Some(Response::Alert) | None => Ok(()),
        }
    };
    let announce = async {
        // Lets the instrument hear first.
        tokio::task::yield_now().await;
        for trip in &fired {
            let text = format!("A watch rule fired: {}.", trip.fact);
            executor.emit(Event::Alarm(text.clone()));
            executor.notice(doing.run, &text);
            executor.station.journal.count_acted(trip.rule.as_slice())?;
        }
        Ok(())
    };
    let (responded, announced) = tokio::join!(respond, announce);
    responded.and(announced)
}
