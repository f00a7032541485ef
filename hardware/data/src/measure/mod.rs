//! What an operator would read off an image or a spectrum.

mod conductance;
mod envelope;
mod lattice;
mod report;
mod spots;
mod stability;
mod terraces;
mod tip;

use serde::Serialize;
use spm::{Degrees, Frame, Meters};

pub use conductance::{Conductance, Onset};
pub use lattice::{Lattice, Symmetry};
pub use tip::{Tip, Verdict};

use crate::field::Field;
use crate::level::{self, remove_tilt};
use crate::stats::{roughness, value_range};
use crate::{DataFile, Error, Region, Selection, Signal, Value};
use terraces::Terraces;

/// Every number is in SI units without a prefix. What the data does not show is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measurements {
    pub simulated: bool,
    pub channel: String,
    pub region: Region,
    /// The share of the pixels or points that hold a value. The others count for nothing.
    pub measured_share: f64,
    /// From the lowest value to the highest; in an image, after levelling.
    pub range: Option<Value>,
    pub rms_roughness: Option<Value>,
    pub lattice: Option<Lattice>,
    /// For an image of heights.
    pub topography: Option<Topography>,
    /// For a sweep of the current against the bias.
    pub conductance: Option<Conductance>,
    /// For a sweep of the current against Z. In electronvolts, the one exception to SI.
    pub barrier_ev: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Topography {
    /// The rise of the plane that levelling removed, to the image's right and to its top.
    pub tilt: Option<[Degrees; 2]>,
    /// Between successive terraces, from the lowest.
    pub step_heights: Vec<Meters>,
    /// Patches free of steps and adsorbates, largest first, in the scanner's coordinates.
    pub flat_regions: Vec<Frame>,
    pub tip: Tip,
}

impl DataFile {
    pub fn measure(&self, selection: &Selection) -> Result<Measurements, Error> {
        let signal = self.select(selection)?;
        let field = self.field(signal, selection.region);
        let values = field.as_ref().map_or(&signal.values, |field| &field.values);
        let measured = values.iter().filter(|value| value.is_finite()).count();
        let mut found = Measurements {
            simulated: self.header.simulated,
            channel: signal.label(),
            region: selection.region,
            measured_share: measured as f64 / values.len().max(1) as f64,
            range: None,
            rms_roughness: None,
            lattice: None,
            topography: None,
            conductance: None,
            barrier_ev: None,
        };
        match field {
            _ if measured == 0 => {}
            Some(mut field) => {
                let slopes = remove_tilt(&mut field.values, field.width);
                let (range, rms) = roughness(&field.values);
                found.range = Some(signal.value(range));
                found.rms_roughness = Some(signal.value(rms));
                let retrace = self.levelled_retrace(signal, selection.region);
                found.lattice = lattice::find(&field, retrace.as_ref());
                found.topography =
                    self.is_height(signal).then(|| topography(field, slopes, retrace.as_ref()));
            }
            None => {
                let (low, high) = value_range(&signal.values, 0.0);
                found.range = Some(signal.value(f64::from(high) - f64::from(low)));
                let swept = |unit: &str| {
                    let swept = self.channels.first()?;
                    (swept.unit == unit && signal.unit == "A").then_some(&swept.values)
                };
                found.conductance = swept("V").and_then(|bias| conductance::of(bias, values));
                found.barrier_ev = swept("m").and_then(|z| conductance::barrier_ev(z, values));
            }
        }
        Ok(found)
    }

    /// The same channel, scanned the other way.
    fn levelled_retrace(&self, signal: &Signal, region: Region) -> Option<Field> {
        let retrace = self.channels.iter().find(|other| {
            (&other.name, &other.tags) == (&signal.name, &signal.tags)
                && other.direction != signal.direction
        });
        let mut field = self.field(retrace?, region)?;
        remove_tilt(&mut field.values, field.width);
        Some(field)
    }
}

fn topography(mut levelled: Field, mut slopes: (f32, f32), retrace: Option<&Field>) -> Topography {
    let angle = |rise_m: f32, run_m: f32| Degrees(f64::from(rise_m.atan2(run_m).to_degrees()));
    let smoothed = levelled.smoothed();
    let filled = envelope::filled(&smoothed);
    let (is_corrugated, mut relief) = (filled.is_some(), filled.unwrap_or(smoothed));
    // A corrugation or contamination hides from levelling which slopes belong to steps.
    let of_plane = |field: &Field| level::slopes(&field.values, field.width);
    let of_terraces = |field: &Field| Terraces::of(field).slopes();
    for residual in [of_plane, of_terraces] {
        let (across, down) = residual(&relief);
        slopes = (slopes.0 + across, slopes.1 + down);
        relief.untilt(across, down);
        levelled.untilt(across, down);
    }
    let terraces = Terraces::of(&relief);
    let steps = terraces.steps();
    Topography {
        tilt: levelled.pitch_m().map(|pitch| [angle(slopes.0, pitch.0), angle(-slopes.1, pitch.1)]),
        step_heights: steps.iter().map(|step| Meters(step.height_m().into())).collect(),
        flat_regions: terraces.flat_regions(),
        tip: tip::judge(tip::Views {
            levelled: &levelled,
            relief: &relief,
            is_corrugated,
            retrace,
            steps: &steps,
        }),
    }
}
