//! What was measured or read, as the few words that the embedded model acts on.

use data::{Lattice, Measurements, Symmetry, Verdict};
use models::{ABSENT, Facts, Topic};
use spm::{Frame, Meters, State};

/// Wider stripes are a reconstruction, such as the herringbone of gold, and show no atoms.
const WIDEST_ROWS: Meters = Meters(1e-9);

pub fn of_measurements(found: &Measurements) -> Facts {
    let mut facts = Facts::new();
    let mut note = |topic, fact: Option<String>| {
        facts.insert(topic, fact.unwrap_or_else(|| ABSENT.to_owned()));
    };
    if let Some(conductance) = &found.conductance {
        note(Topic::Onset, conductance.onset.map(|onset| format!("{:.3}", onset.bias)));
    }
    if let (Some(topography), Some(roughness)) = (&found.topography, roughness(found)) {
        let highest = topography.step_heights.iter().copied().reduce(Meters::max);
        let square = |Frame { width, height, center, .. }: &Frame| {
            format!("{:.3} at {center:.4}", width.min(*height))
        };
        note(Topic::Roughness, Some(format!("{roughness:.3}")));
        note(Topic::Steps, highest.map(|height| format!("{height:.3}")));
        note(Topic::Flat, topography.flat_regions.first().map(square));
        let is_atomic = |it: &Lattice| it.symmetry != Symmetry::Stripes || it.period < WIDEST_ROWS;
        let symmetry = found.lattice.filter(is_atomic).map(|lattice| lattice.symmetry);
        // Narrow stripes may be rows of atoms, or a vibration.
        if symmetry != Some(Symmetry::Stripes) {
            note(Topic::Lattice, symmetry.map(|symmetry| symmetry.to_string()));
        }
        if topography.tip.verdict != Verdict::Unsure {
            note(Topic::Tip, Some(topography.tip.verdict.to_string()));
        }
    }
    facts
}

/// Only a height has one.
pub fn roughness(found: &Measurements) -> Option<Meters> {
    found.topography.as_ref().and(found.rms_roughness.as_ref()).map(|rms| Meters(rms.value))
}

pub fn of_state(State { readings, scan, .. }: &State) -> Facts {
    let mut facts = Facts::from([
        (Topic::Bias, readings.bias.to_string()),
        (Topic::Current, readings.current.abs().to_string()),
        (Topic::Z, readings.z.to_string()),
        (Topic::Size, scan.frame.width.to_string()),
        (Topic::Feedback, readings.feedback.to_string()),
    ]);
    // An AFM's setpoint is no current.
    facts.extend((!readings.afm).then(|| (Topic::Setpoint, readings.setpoint.to_string())));
    facts
}
