//! The style that all plots share.

use egui::Ui;
use egui_plot::{AxisHints, GridInput, GridMark, HoverPosition, Plot};

use crate::design::tokens::{Font, Palette};

pub const TICK_SPACING: f32 = 28.0;

/// A plot in the window's style. It sets the style of `ui`, from which the axes take theirs.
pub fn plot<'a>(ui: &mut Ui, key: impl egui::AsIdSalt, tick_spacing: f32) -> Plot<'a> {
    let palette = Palette::of(ui);
    ui.style_mut().text_styles.insert(egui::TextStyle::Body, Font::Caption.id());
    ui.visuals_mut().override_text_color = Some(palette.muted);
    let axis = |hints: AxisHints<'a>| {
        vec![hints.label_spacing(8.0..=16.0).formatter(|mark, _| label(&mark))]
    };
    Plot::new(key)
        .min_size(egui::Vec2::splat(24.0))
        .grid_color(palette.border)
        .cursor_color(palette.faint)
        .custom_x_axes(axis(AxisHints::new_x()))
        .custom_y_axes(axis(AxisHints::new_y().min_thickness(28.0)))
        .grid_spacing(tick_spacing..=tick_spacing * 2.0)
        .x_grid_spacer(|axis| ticks(&axis))
        .y_grid_spacer(|axis| ticks(&axis))
}

/// Without panning or zooming.
pub fn fixed(plot: Plot) -> Plot {
    plot.allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
}

/// Names the values under the pointer. Each axis has an SI unit and the factor that it is drawn at.
pub fn with_readout<'a>(plot: Plot<'a>, axes: [(&'a str, f64); 2]) -> Plot<'a> {
    plot.label_formatter(move |hover| {
        let (HoverPosition::NearDataPoint { position, .. } | HoverPosition::Elsewhere { position }) = hover;
        let value = |drawn: f64, (unit, factor): (&str, f64)| data::Value { value: drawn / factor, unit: unit.into() };
        Some(format!("{:.4}\n{:.4}", value(position.x, axes[0]), value(position.y, axes[1])))
    })
}

/// A unit with the prefix that keeps an axis's numbers short.
pub struct Scale {
    /// From the unit without a prefix.
    pub factor: f64,
    pub unit: String,
}

impl Scale {
    pub fn fitting(unit: &str, values: impl Iterator<Item = f64>) -> Self {
        const PREFIXES: [(&str, f64); 6] =
            [("", 1.0), ("m", 1e3), ("µ", 1e6), ("n", 1e9), ("p", 1e12), ("f", 1e15)];
        let largest = values.map(f64::abs).fold(0.0, f64::max);
        let fitting =
            PREFIXES.into_iter().find(|(_, factor)| largest * factor >= 0.5 && !unit.is_empty());
        let (prefix, factor) = fitting.unwrap_or(PREFIXES[0]);
        Self { factor, unit: format!("{prefix}{unit}") }
    }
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
