//! One write to a device: checked again, journalled, sent and read back.

use record::{Body, Outcome};
use spm::device::{DeviceWrite, Surroundings, Written};
use spm::{Header, InstrumentError};

use super::{Abort, Executor, Pass};
use crate::bench::Bench;
use crate::gate::Step;

impl Executor {
    /// The devices' readings, each after a semicolon, to follow the microscope's.
    pub(super) fn device_readings(&self) -> String {
        self.station.devices.surroundings().lines().iter().map(|it| format!("; {it}")).collect()
    }
}

/// Each device's identity and readings, for a measurement's file.
pub(super) fn header(surroundings: &Surroundings) -> Header {
    let mut header = Header::new();
    for device in &surroundings.0 {
        let key = |name: &str| format!("Device>{}>{name}", device.name);
        header.extend(device.identity.clone().map(|identity| (key("Identity"), identity)));
        header.extend(device.readings.iter().map(|reading| match &reading.value {
            Ok(amount) => {
                (format!("{} ({})", key(&reading.name), amount.unit), format!("{:E}", amount.value))
            }
            Err(_) => (key(&reading.name), "unknown".to_owned()),
        }));
    }
    header
}

impl Pass<'_> {
    pub(super) async fn set_device(
        &mut self,
        write: &DeviceWrite,
        step: &Step,
        expected: &Bench,
    ) -> Result<(), Abort> {
        let (station, run) = (&self.executor.station, self.run);
        let entry = |outcome, detail| Body::Device { step: write.to_string(), outcome, detail };
        let gate = self.executor.gate_of_the_run()?;
        let checked = match gate.check_device(write, expected) {
            Ok(()) => gate.check_stored(write, &*station.devices).await,
            refused => refused,
        };
        if let Err(refusal) = checked {
            station.journal.count_acted(refusal.rule.as_slice())?;
            station.journal.append(run, entry(Some(Outcome::Refused), refusal.reason.clone()))?;
            return Err(refusal.into());
        }
        let surroundings = station.devices.surroundings();
        let device = surroundings.setting(&write.setting).map_err(Abort::Refused)?.0;
        let place =
            format!("{}, {}", device.name, if device.simulated { "simulated" } else { "live" });
        station.journal.append(run, entry(None, place.clone()))?;

        let (outcome, detail) = match station.devices.set(write).await {
            Ok(Written::ReadBack { before, after, as_asked }) => (
                if as_asked { Outcome::Confirmed } else { Outcome::Mismatched },
                format!("it was {before} and reads back as {after}"),
            ),
            Ok(Written::Blind) => (
                Outcome::Unconfirmed,
                "it cannot be read back, so where it started and where it is are unknown".into(),
            ),
            Err(InstrumentError::Unanswered(why)) => (Outcome::Unconfirmed, why),
            Err(error) => (Outcome::Failed, error.to_string()),
        };
        let ending = entry(Some(outcome), format!("{detail} ({place})"));
        self.lines.outcome(step, outcome, ending.to_string());
        station.journal.append(run, ending)?;
        match outcome {
            Outcome::Confirmed => Ok(()),
            _ => Err(Abort::Failed(format!(
                "`{write}` is not confirmed, and will not be sent again."
            ))),
        }
    }
}
