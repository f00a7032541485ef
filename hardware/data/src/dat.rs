//! Nanonis `.dat` spectra: tab-separated text with CRLF line ends.

use std::iter::once;

use spm::{Spectrum, Trace, Unit};

use crate::header::{TIME_FORMAT, cell, comment_lines, nanonis_bytes, noted, number, provenance};

/// The spectrum with the position and the settings at which the tip was stabilised.
pub fn write(spectrum: &Spectrum, comment: &str) -> Vec<u8> {
    let date = spectrum.started.strftime(TIME_FORMAT).to_string();
    let (experiment, swept_title, swept) = match spectrum.axis() {
        (Unit::Meters, offsets_m) => ("Z spectroscopy", "Z rel (m)", offsets_m),
        (_, bias_v) => ("bias spectroscopy", "Bias calc (V)", bias_v),
    };
    let entries = [
        ("Experiment", experiment.to_owned()),
        ("Date", date),
        ("X (m)", number(spectrum.position.x.0)),
        ("Y (m)", number(spectrum.position.y.0)),
        ("Z offset (m)", number(spectrum.z_offsets_m.first().copied().unwrap_or(0.0))),
        ("Z-Ctrl hold", "TRUE".to_owned()),
        ("Bias>Bias (V)", number(spectrum.settings.bias.0)),
        ("Z-Controller>Setpoint", number(spectrum.settings.setpoint.0)),
        ("Z-Controller>Setpoint unit", "A".to_owned()),
    ];
    let is_default = |key: &str| spectrum.header.iter().all(|(noted, _)| noted != key);
    let entries = entries.into_iter().filter(|(key, _)| is_default(key));
    let entries = entries.chain(provenance(spectrum.simulated)).chain(noted(&spectrum.header));
    let mut lines: Vec<_> = entries.map(|(key, value)| format!("{key}\t{value}\t")).collect();
    let comments = comment_lines(comment, spectrum.simulated).zip(1..);
    lines.extend(comments.map(|(line, index)| format!("Comment{index:02}\t{line}\t")));
    lines.extend([String::new(), "[DATA]".to_owned()]);

    let title = |Trace { channel, .. }: &Trace| format!("{} ({})", channel.name, channel.unit);
    let titles = spectrum.traces.iter().map(|trace| cell(&title(trace)));
    lines.push(row(swept_title.to_owned(), titles));
    for (point, at) in swept.iter().enumerate() {
        let value = |trace: &Trace| number(trace.values.get(point).copied().unwrap_or(f32::NAN));
        lines.push(row(number(*at), spectrum.traces.iter().map(value)));
    }
    nanonis_bytes(&(lines.join("\r\n") + "\r\n"))
}

fn row(first: String, rest: impl Iterator<Item = String>) -> String {
    once(first).chain(rest).collect::<Vec<_>>().join("\t")
}
