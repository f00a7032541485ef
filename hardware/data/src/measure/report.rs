//! Measurements in words, a line for each.

use std::fmt;

use spm::Frame;

use super::{Conductance, Measurements, Topography};
use crate::{Region, Value};

impl fmt::Display for Measurements {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Measured on {}", self.channel)?;
        if self.region != Region::Whole {
            write!(f, ", {} region", self.region)?;
        }
        f.write_str(if self.simulated { " (simulated):" } else { ":" })?;
        let Some(range) = &self.range else { return f.write_str(" it holds no values") };
        if self.measured_share < 1.0 {
            line(f, "Complete", format!("{}%", (self.measured_share * 100.0).floor()))?;
        }
        line(f, "Range", format!("{range:.3}"))?;
        if let Some(roughness) = &self.rms_roughness {
            line(f, "Roughness", format!("{roughness:.3} rms after levelling"))?;
            list(
                f,
                "Lattice",
                self.lattice.map(|l| format!("{}, period {:.3}", l.symmetry, l.period)),
            )?;
        }
        if let Some(barrier_ev) = self.barrier_ev {
            line(f, "Barrier", format!("{barrier_ev:.2} eV"))?;
        }
        match (&self.topography, &self.conductance) {
            (Some(topography), _) => topography_lines(f, topography),
            (_, Some(conductance)) => conductance_lines(f, conductance),
            _ if self.rms_roughness.is_some() => {
                line(f, "Tip", "unsure (this channel is not a height)")
            }
            _ => Ok(()),
        }
    }
}

fn topography_lines(f: &mut fmt::Formatter<'_>, topography: &Topography) -> fmt::Result {
    let Topography { tilt, step_heights, flat_regions, tip } = topography;
    if let Some([right, up]) = tilt {
        line(f, "Tilt", format!("{:.3} deg to the right, {:.3} deg to the top", right.0, up.0))?;
    }
    list(f, "Step heights", step_heights.iter().map(|height| format!("{height:.3}")))?;
    let region = |Frame { width, height, center, .. }: &Frame| {
        format!("{width:.3} × {height:.3} at {center:.4}")
    };
    list(f, "Flat regions", flat_regions.iter().map(region))?;
    line(f, "Tip", format!("{} ({})", tip.verdict, tip.evidence.join("; ")))
}

fn conductance_lines(f: &mut fmt::Formatter<'_>, conductance: &Conductance) -> fmt::Result {
    let Conductance { didv_s, onset, clipped_points, .. } = conductance;
    let siemens =
        |value_s: f64| format!("{:.3}", Value { value: value_s * 1e9, unit: "nS".to_owned() });
    let extreme = |pick| siemens(didv_s.iter().copied().reduce(pick).unwrap_or_default());
    let (least, most): (fn(_, _) -> _, fn(_, _) -> _) = (f64::min, f64::max);
    line(f, "dI/dV", format!("{} to {}", extreme(least), extreme(most)))?;
    if *clipped_points > 0 {
        line(f, "Clipped", format!("{clipped_points} points, left out"))?;
    }
    let onset = onset
        .map(|o| format!("{:.3}, from {} to {}", o.bias, siemens(o.below_s), siemens(o.above_s)));
    list(f, "Onset", onset)
}

fn list(
    f: &mut fmt::Formatter<'_>,
    name: &str,
    items: impl IntoIterator<Item = String>,
) -> fmt::Result {
    let items: Vec<_> = items.into_iter().collect();
    line(f, name, if items.is_empty() { "none found".to_owned() } else { items.join("; ") })
}

fn line(f: &mut fmt::Formatter<'_>, name: &str, text: impl fmt::Display) -> fmt::Result {
    write!(f, "\n  {name:<14}{text}")
}
