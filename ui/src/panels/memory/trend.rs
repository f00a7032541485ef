//! Tokens against the budget over time, with the compressions marked.

use api::MemorySize;
use egui::Ui;
use egui_plot::{AxisHints, GridMark, HoverPosition, Line, LineStyle, Points};

use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::charts;

const SHARE_OF_WINDOW: f32 = 0.24;
const TIME_LABELS: usize = 4;

/// The points are evenly spaced, so that a weekend takes no room from the work.
pub fn trend_ui(ui: &mut Ui, sizes: &[MemorySize]) {
    let (palette, height) = (Palette::of(ui), ui.ctx().content_rect().height() * SHARE_OF_WINDOW);
    if sizes.len() < 2 {
        return widgets::empty(
            ui,
            height,
            icon::MEMORY,
            "Memory's size is drawn here as runs add to it.",
        );
    }
    let (mut tokens, mut budget, mut compressions, mut undoings) = (vec![], vec![], vec![], vec![]);
    for (index, size) in sizes.iter().enumerate() {
        let point = |tokens: u32| [index as f64, f64::from(tokens)];
        tokens.extend(size.tokens_before.into_iter().chain([size.tokens]).map(point));
        budget.push(point(size.budget_tokens));
        let marks = if size.is_undo { &mut undoings } else { &mut compressions };
        marks.extend(size.tokens_before.map(|_| point(size.tokens)));
    }
    let legend = [
        (palette.accent, "Active tokens".to_owned(), true),
        (palette.caution, "Budget".to_owned(), true),
        (palette.good, text::count(compressions.len(), "compression"), !compressions.is_empty()),
        (palette.muted, format!("{} undone", undoings.len()), !undoings.is_empty()),
    ];
    let at = |x: f64| sizes.get(x.round() as usize);
    let step = sizes.len().div_ceil(TIME_LABELS);
    let mark = move |index: usize| GridMark { value: index as f64, step_size: step as f64 };
    let marks: Vec<_> = (step / 2..sizes.len() - 1).step_by(step).map(mark).collect();
    let time = AxisHints::new_x().label_spacing(8.0..=16.0).formatter(|mark, _| {
        at(mark.value).map(|size| text::date_and_time(size.at)).unwrap_or_default()
    });
    ui.scope(|ui| {
        charts::fixed(charts::plot(ui, "trend", charts::TICK_SPACING))
            .height(height)
            .include_y(0.0)
            .set_margin_fraction(egui::vec2(0.01, 0.06))
            .custom_x_axes(vec![time])
            .x_grid_spacer(move |_| marks.clone())
            .label_formatter(|place| match place {
                HoverPosition::NearDataPoint { position, .. } => at(position.x).map(describe),
                HoverPosition::Elsewhere { .. } => None,
            })
            .show(ui, |plot| {
                plot.line(
                    Line::new("budget", budget)
                        .color(palette.caution)
                        .style(LineStyle::dashed_dense()),
                );
                plot.line(
                    Line::new("tokens", tokens)
                        .color(palette.accent)
                        .width(1.6)
                        .allow_band(false)
                        .fill(0.0)
                        .fill_alpha(0.12),
                );
                plot.points(Points::new("undone", undoings).color(palette.muted).radius(4.0));
                plot.points(
                    Points::new("compressed", compressions).color(palette.good).radius(4.0),
                );
            });
    });
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = space::XS;
        for (tone, name, _) in legend.into_iter().filter(|(.., is_drawn)| *is_drawn) {
            widgets::swatch(ui, tone);
            text::caption(ui, name);
            ui.add_space(space::S);
        }
    });
}

fn describe(size: &MemorySize) -> String {
    let verb = if size.is_undo { "Restored" } else { "Compressed" };
    let change =
        size.tokens_before.map(|before| format!("\n{verb} from {before}")).unwrap_or_default();
    let (when, runs) = (text::date_and_time(size.at), text::count(size.runs as usize, "run"));
    format!("{when}, after {runs}\n{} of {} tokens{change}", size.tokens, size.budget_tokens)
}
