//! A measurement in one line, for the journal.

use spm::{Amps, Image, Measurement, Meters, Quantity, ScanDirection, Spectrum};

use crate::level;
use crate::stats::roughness;

/// Measured facts with their units. Heights are those of the levelled forward topography.
pub fn describe(measurement: &Measurement) -> String {
    match measurement {
        Measurement::Image(image) => describe_image(image),
        Measurement::Spectrum(spectrum) => describe_spectrum(spectrum),
    }
}

fn describe_image(image: &Image) -> String {
    let mut forward = image.planes.iter().filter(|p| p.direction == ScanDirection::Forward);
    let Some(topography) = forward.find(|plane| plane.channel.name == "Z") else {
        return "no topography recorded".to_owned();
    };
    let (width, lines) = (image.settings.scan.pixels.max(1) as usize, image.settings.scan.lines);
    let mut heights = topography.values.clone();
    let finished = heights.chunks(width).filter(|row| row.iter().all(|z| z.is_finite())).count();
    let mut facts = Vec::new();
    if finished < lines as usize {
        facts.push(format!("{finished} of {lines} lines"));
    }
    if finished > 0 {
        level(&mut heights, width);
        let (range, roughness) = roughness(&heights);
        facts.push(format!("height range {:.3}", Meters(range)));
        facts.push(format!("rms roughness {:.3}", Meters(roughness)));
    }
    facts.join(", ")
}

fn describe_spectrum(spectrum: &Spectrum) -> String {
    let currents = spectrum.traces.first().map_or(&[][..], |trace| &trace.values);
    let (unit, swept) = spectrum.axis();
    let mut points = swept.iter().zip(currents);
    let count = points.len();
    let point = |(at, current): (&f32, &f32)| {
        format!(
            "{:.3} at {:.4}",
            Amps(f64::from(*current)),
            Quantity { value: f64::from(*at), unit }
        )
    };
    match (points.next().map(point), points.next_back().map(point)) {
        (Some(first), Some(last)) => format!("{count} points, {first}, {last}"),
        (Some(only), None) => format!("1 point, {only}"),
        (None, _) => "0 points".to_owned(),
    }
}
