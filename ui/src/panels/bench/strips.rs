//! The current and Z over the last minute.

use api::spm::Readings;
use egui::{Color32, Ui};
use egui_plot::Line;

use crate::design::text;
use crate::design::tokens::Palette;
use crate::panels::charts::{self, Scale};
use crate::state::{Sample, State};

const STRIP_S: f64 = 60.0;
/// Nothing is drawn across a longer time without readings.
const GAP_S: f64 = 3.0;

pub fn current_ui(ui: &mut Ui, state: &State) {
    strip_ui(ui, state, ("Current", "A", 5e-12), Palette::of(ui).accent, |readings| {
        readings.current.0
    });
}

pub fn z_ui(ui: &mut Ui, state: &State) {
    strip_ui(ui, state, ("Z", "m", 1e-11), Palette::of(ui).good, |readings| readings.z.0);
}

/// The axis takes in `least_reach` either side of the last value, so that quiet looks quiet.
fn strip_ui(
    ui: &mut Ui,
    state: &State,
    (name, unit, least_reach): (&str, &str, f64),
    tone: Color32,
    value: fn(&Readings) -> f64,
) {
    let trace = &state.bench.trace;
    let scale = Scale::fitting(unit, trace.iter().map(|sample| value(&sample.readings)));
    ui.horizontal(|ui| {
        text::strong(ui, name);
        text::caption(ui, format!("{} over the last minute", scale.unit));
    });
    let point = |sample: &Sample| {
        let age_s = trace.back()?.at.duration_since(sample.at).as_secs_f64();
        (age_s <= STRIP_S).then(|| [-age_s, value(&sample.readings) * scale.factor])
    };
    let points: Vec<[f64; 2]> = trace.iter().filter_map(point).collect();
    let last = points.last().map_or(0.0, |[_, value]| *value);
    let reach = least_reach * scale.factor;
    let tone = if state.readings_are_fresh() { tone } else { Palette::of(ui).faint };
    let stretches = points.chunk_by(|earlier, later| later[0] - earlier[0] < GAP_S);
    let line = |points: &[[f64; 2]]| {
        Line::new(name, points.to_vec()).color(tone).width(1.2).allow_band(false)
    };
    charts::fixed(charts::plot(ui, name, charts::TICK_SPACING))
        .include_x(-STRIP_S)
        .include_x(0.0)
        .include_y(last - reach)
        .include_y(last + reach)
        .y_axis_min_width(40.0)
        .set_margin_fraction(egui::vec2(0.0, 0.15))
        .show_axes([false, true])
        .show(ui, |plot| stretches.for_each(|points| plot.line(line(points))));
}
