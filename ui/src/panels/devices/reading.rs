//! One reading of a device, now and over the last hour.

use std::collections::VecDeque;

use api::spm::Timestamp;
use api::spm::device::{Amount, DeviceReading};
use egui::Ui;
use egui_plot::Line;

use crate::design::text;
use crate::design::tokens::{Font, Palette};
use crate::panels::charts;

const TRACE_MINUTES: f64 = 60.0;
const MOST_SAMPLES: usize = 4000;
const PLOT_HEIGHT: f32 = 96.0;

/// A sample without a value breaks the line.
pub type Trace = VecDeque<(Timestamp, Option<Amount>)>;

pub fn extend(trace: &mut Trace, at: Timestamp, amount: Option<Amount>) {
    trace.push_back((at, amount));
    let is_old = |(then, _): &(Timestamp, _)| minutes(at, *then) > TRACE_MINUTES;
    while trace.len() > MOST_SAMPLES || trace.front().is_some_and(is_old) {
        trace.pop_front();
    }
}

pub fn reading_ui(ui: &mut Ui, reading: &DeviceReading, trace: Option<&Trace>, is_fresh: bool) {
    let palette = Palette::of(ui);
    text::caption(ui, &reading.name);
    match &reading.value {
        Ok(amount) => {
            let tone = if is_fresh { palette.text } else { palette.faint };
            ui.label(Font::Title.text(amount.to_string()).color(tone));
        }
        Err(why) => {
            ui.label(Font::Title.text("unknown").color(palette.caution));
            // Otherwise the device's own problem says why.
            if is_fresh {
                text::caption(ui, why);
            }
        }
    }
    let Some((trace, (now, _))) = trace.and_then(|trace| Some((trace, trace.back()?))) else {
        return;
    };
    let Some(latest) = trace.iter().rev().find_map(|(_, amount)| amount.as_ref()) else { return };
    // A pressure is drawn in multiples of its decade, or its axis would be all zeros.
    let is_tiny = latest.value != 0.0 && latest.value.abs() < 1e-3;
    let decade = if is_tiny { latest.value.abs().log10().floor() as i32 } else { 0 };
    let point = |(at, amount): &(Timestamp, Option<Amount>)| {
        let value = amount.as_ref()?.value_in(&latest.unit)?;
        Some([-minutes(*now, *at), value / 10_f64.powi(decade)])
    };
    let points: Vec<_> = trace.iter().map(point).collect();
    let scale = if is_tiny { format!("1e{decade} ") } else { String::new() };
    ui.scope(|ui| {
        charts::fixed(charts::plot(ui, &reading.name, charts::TICK_SPACING))
            .height(PLOT_HEIGHT)
            .include_x(-1.0)
            .include_x(0.0)
            .show_axes([false, true])
            .show(ui, |plot| {
                for stretch in points.split(Option::is_none) {
                    let stretch: Vec<[f64; 2]> = stretch.iter().flatten().copied().collect();
                    plot.line(Line::new(&reading.name, stretch).color(palette.accent).width(1.2));
                }
            });
    });
    let span_minutes = trace.front().map_or(0.0, |(first, _)| minutes(*now, *first)).max(1.0);
    text::caption(ui, format!("{scale}{} over the last {span_minutes:.0} min", latest.unit));
}

fn minutes(now: Timestamp, then: Timestamp) -> f64 {
    now.duration_since(then).as_secs_f64() / 60.0
}
