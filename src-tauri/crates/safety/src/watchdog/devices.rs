//! Watch rules on the readings of devices. They go on while the microscope cannot be read.

use std::collections::HashMap;
use std::sync::Arc;

use record::RuleId;
use script::Response;
use spm::{Feedback, Seconds};

use super::{RETRY, fire};
use crate::gate::{Sight, uses_the_tip};
use crate::{Error, Executor};

const POLL: Seconds = Seconds(0.25);

/// Runs until it is dropped.
pub async fn watch(executor: Arc<Executor>) {
    let station = &executor.station;
    station.devices.first_readings().await;
    let mut sights = HashMap::new();
    loop {
        if let Err(error) = enforce(&executor, &mut sights).await {
            tracing::error!(%error, "a watch on a device could not be enforced");
            station.clock.sleep(RETRY).await;
        }
        station.clock.sleep(POLL).await;
    }
}

/// A watch fires when it trips or goes blind. One that withdraws fires again for as long as it is
/// tripped and the tip is engaged.
async fn enforce(
    executor: &Arc<Executor>,
    sights: &mut HashMap<Option<RuleId>, Sight>,
) -> Result<(), Error> {
    let doing = executor.doing();
    let watches: Vec<_> = executor.gate(&doing.suspended)?.device_watches().collect();
    let earlier = std::mem::take(sights);
    sights.extend(watches.iter().map(|(sight, trip)| (trip.rule, *sight)));
    let at_work = doing.action.is_some_and(uses_the_tip);
    let (mut sternest, mut trips) = (Response::Alert, Vec::new());
    for (sight, trip) in watches {
        let was = earlier.get(&trip.rule).copied();
        let is_news = was != Some(sight);
        // A tip that is safe already is left alone, so that a run can put the cause right.
        let response = match (sight, trip.response) {
            (Sight::Clear, _) => continue,
            (Sight::Tripped, Response::Withdraw) => match executor.instrument().readings().await {
                Ok(now) if now.feedback != Feedback::Withdrawn || at_work => Response::Withdraw,
                Err(_) if is_news => Response::Withdraw,
                _ if is_news => Response::Alert,
                _ => continue,
            },
            _ if !is_news => continue,
            (_, Response::Stop | Response::Withdraw) if at_work => Response::Stop,
            (Sight::Tripped, Response::Stop) if was.is_some() => Response::Stop,
            _ => Response::Alert,
        };
        sternest = sternest.max(response);
        trips.push(trip);
    }
    if !trips.is_empty() {
        fire(executor.clone(), sternest, trips, doing.run).await;
    }
    Ok(())
}
