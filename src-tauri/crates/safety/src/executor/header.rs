//! What a saved measurement says of its circumstances, beyond what its format asks for.

use record::{RunId, Subject};
use spm::{Action, Measurement};

use super::Station;
use crate::bench::Bench;

/// Keys are the vendor's where it has one, and values are in SI units without a prefix.
pub fn annotate(
    measured: &mut Measurement,
    action: Action,
    bench: &Bench,
    station: &Station,
    run: RunId,
) {
    let mut entries = vec![("Tipwright>Run", run.to_string())];
    for (key, subject) in [("Tipwright>Sample", Subject::Sample), ("Tipwright>Tip", Subject::Tip)] {
        // The measurement is worth more than its label.
        let name =
            station.journal.last_declared(subject, &station.address).unwrap_or_else(|error| {
                tracing::error!(%error, "a declaration could not be read");
                None
            });
        entries.push((key, name.unwrap_or_else(|| "not declared".into())));
    }
    entries.push(("Tipwright>Step", action.to_string()));
    let number = |value: f64| format!("{:E}", value as f32);
    if let Some(lock_in) = bench.tuning.lock_in {
        entries.extend([
            ("Lock-in>Lock-in status", if lock_in.on { "ON" } else { "OFF" }.to_owned()),
            ("Lock-in>Amplitude", number(lock_in.peak().0)),
            ("Lock-in>Frequency (Hz)", number(lock_in.frequency.0)),
            ("Tipwright>Lock-in amplitude (V rms)", number(lock_in.rms.0)),
        ]);
    }
    if let Some(gains) = bench.tuning.gains {
        entries.push(("Z-Controller>P gain", number(gains.p.0)));
        entries.push(("Z-Controller>I gain", number(gains.i.0)));
    }
    let stabilised = bench.stabilised();
    entries.extend(stabilised.into_iter().flat_map(|it| {
        [
            ("Tipwright>Stabilisation bias (V)", number(it.bias.0)),
            ("Tipwright>Stabilisation setpoint (A)", number(it.setpoint.0)),
            ("Tipwright>Height (m)", number(it.height.0)),
        ]
    }));
    let entries = entries.into_iter().map(|(key, value)| (key.to_owned(), value));
    measured.header_mut().extend(entries);
    measured.header_mut().extend(super::devices::header(&station.devices.surroundings()));
}
