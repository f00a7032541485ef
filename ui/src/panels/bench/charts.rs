//! The strip charts and the spectrum.

use api::spm::Readings;
use egui::{Color32, Ui};
use egui_plot::{AxisHints, GridInput, GridMark, Line, Plot};

use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::state::{Sample, State};

const STRIP_S: f64 = 60.0;
const TICK_SPACING: f32 = 28.0;

/// A plot in the window's style. It sets the style of `ui`, from which the axes take theirs.
pub fn plot<'a>(ui: &mut Ui, key: impl egui::AsIdSalt, tick_spacing: f32) -> Plot<'a> {
    let palette = Palette::of(ui);
    ui.style_mut().text_styles.insert(egui::TextStyle::Body, Font::Caption.id());
    ui.visuals_mut().override_text_color = Some(palette.muted);
    let axis = |hints: AxisHints<'a>| {
        vec![hints.label_spacing(8.0..=16.0).formatter(|mark, _| label(&mark))]
    };
    Plot::new(key)
        .grid_color(palette.border)
        .cursor_color(palette.faint)
        .custom_x_axes(axis(AxisHints::new_x()))
        .custom_y_axes(axis(AxisHints::new_y().min_thickness(28.0)))
        .grid_spacing(tick_spacing..=tick_spacing * 2.0)
        .x_grid_spacer(|axis| ticks(&axis))
        .y_grid_spacer(|axis| ticks(&axis))
}

fn label(mark: &GridMark) -> String {
    let decimals = (-mark.step_size.log10() - 1e-6).ceil().max(0.0) as usize;
    format!("{:.decimals$}", mark.value).replace('-', "−")
}

/// Evenly spaced, at the finest of 1, 2 or 5 times a power of ten that leaves room for labels.
fn ticks(axis: &GridInput) -> Vec<GridMark> {
    const MOST: usize = 100;
    let decade = 10_f64.powf(axis.base_step_size.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * decade);
    let step = steps.into_iter().find(|step| *step >= axis.base_step_size).unwrap_or(10.0 * decade);
    let multiples = (axis.bounds.0 / step).ceil() as i64..=(axis.bounds.1 / step).floor() as i64;
    multiples.take(MOST).map(|n| GridMark { value: n as f64 * step, step_size: step }).collect()
}

pub fn current_ui(ui: &mut Ui, state: &State) {
    let tone = Palette::of(ui).accent;
    strip_ui(ui, state, ("Current", "pA"), tone, |readings| readings.current.0 * 1e12);
}

pub fn z_ui(ui: &mut Ui, state: &State) {
    strip_ui(ui, state, ("Z", "nm"), Palette::of(ui).good, |readings| readings.z.0 * 1e9);
}

fn strip_ui(
    ui: &mut Ui,
    state: &State,
    (name, unit): (&str, &str),
    tone: Color32,
    value: fn(&Readings) -> f64,
) {
    ui.horizontal(|ui| {
        text::strong(ui, name);
        text::caption(ui, format!("{unit} over the last minute"));
    });
    let trace = &state.bench.trace;
    let point = |sample: &Sample| {
        let age_s = trace.back()?.at.duration_since(sample.at).as_secs_f64();
        (age_s <= STRIP_S).then(|| [-age_s, value(&sample.readings)])
    };
    let points: Vec<[f64; 2]> = trace.iter().filter_map(point).collect();
    let tone = if state.readings_are_fresh() { tone } else { Palette::of(ui).faint };
    plot(ui, name, TICK_SPACING)
        .include_x(-STRIP_S)
        .include_x(0.0)
        .set_margin_fraction(egui::vec2(0.0, 0.15))
        .show_axes([false, true])
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .show(ui, |plot| {
            plot.line(Line::new(name, points).color(tone).width(1.2).allow_band(false));
        });
}

pub fn spectrum_ui(ui: &mut Ui, state: &State) {
    let latest = state.bench.spectrum.as_ref();
    let Some((spectrum, current)) = latest.and_then(|s| Some((s, s.traces.first()?))) else {
        text::strong(ui, "Spectrum");
        return widgets::empty(ui, ui.available_height(), icon::SPECTRUM, "No spectrum yet");
    };
    ui.horizontal(|ui| {
        text::strong(ui, "Spectrum").on_hover_text(format!(
            "At {:.3}, stabilised at {}",
            spectrum.position, spectrum.settings
        ));
        text::caption(ui, "pA against V");
        widgets::simulated_chip(ui, spectrum.simulated);
    });
    let pairs = spectrum.bias_v.iter().zip(&current.values);
    let points: Vec<[f64; 2]> =
        pairs.map(|(&volts, &amps)| [volts.into(), f64::from(amps) * 1e12]).collect();
    let line = Line::new("Current", points).color(Palette::of(ui).caution).width(1.5);
    plot(ui, spectrum.started, TICK_SPACING).show(ui, |plot| plot.line(line));
}
