//! Memory: its size, compressing it and undoing that, and exactly what a model is given.

use api::{Compression, MemoryStats, Request};
use egui::Ui;

use super::long_term::long_term_ui;
use super::{Panel, View};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};

#[derive(Default)]
pub struct Memory;

impl Panel for Memory {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        memory_ui(ui, view);
    }
}

fn memory_ui(ui: &mut Ui, view: &mut View) {
    let stats = view.state.memory;
    widgets::page(ui, "memory", |ui| {
        let heading = |ui: &mut Ui| {
            text::title(ui, "Memory");
            text::caption(
                ui,
                "Compressing leaves one summary a run. The details stay in the archive.",
            );
        };
        widgets::row(ui, heading, |ui| {
            if ui.add(widgets::primary_button(ui, compress_label(view))).clicked() {
                view.calls.send_once(Request::Compress);
            }
            let undo = widgets::button(widgets::labelled(icon::UNDO, "Undo"));
            if ui.add_enabled(stats.can_undo, undo).clicked() {
                view.calls.send_once(Request::UndoCompression);
            }
        });
        widgets::card(ui, |ui| stats_ui(ui, stats));
        if let Some(compression) = &view.state.compression {
            widgets::card(ui, |ui| compression_ui(ui, compression));
        }
        widgets::card(ui, |ui| long_term_ui(ui, view));
        widgets::card(ui, |ui| context_ui(ui, view));
    });
}

pub fn compress_label(view: &View) -> String {
    let is_working = view.calls.awaits(Request::Compress);
    widgets::labelled(icon::COMPRESS, if is_working { "Compressing…" } else { "Compress" })
}

pub fn budget_meter_ui(ui: &mut Ui, width: f32, stats: MemoryStats) {
    let palette = Palette::of(ui);
    let used = stats.active_tokens as f32 / stats.budget_tokens.max(1) as f32;
    widgets::meter(ui, width, used, if used < 0.8 { palette.accent } else { palette.caution });
}

fn stats_ui(ui: &mut Ui, stats: MemoryStats) {
    let figures = [
        ("Active tokens", stats.active_tokens),
        ("Runs", stats.runs),
        ("Active entries", stats.active_entries),
        ("Archived entries", stats.archived_entries),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (name, value)) in columns.iter_mut().zip(figures) {
            ui.spacing_mut().item_spacing.y = 0.0;
            text::overline(ui, name);
            ui.label(Font::Figure.text(value.to_string()));
        }
    });
    budget_meter_ui(ui, ui.available_width(), stats);
    text::caption(
        ui,
        format!("Finished runs are compressed by themselves past {} tokens.", stats.budget_tokens),
    );
}

fn compression_ui(ui: &mut Ui, Compression { runs, fallbacks, before, after }: &Compression) {
    let palette = Palette::of(ui);
    let was_undone = after.archived_entries < before.archived_entries;
    let verb = if was_undone { "Restored" } else { "Compressed" };
    text::strong(ui, format!("{verb} {}", text::count(runs.len(), "run")));
    let most = before.active_tokens.max(after.active_tokens).max(1) as f32;
    let width = ui.available_width() - 260.0;
    egui::Grid::new("before and after").spacing([space::M, space::XS]).show(ui, |ui| {
        for (name, stats, tone) in
            [("Before", before, palette.faint), ("After", after, palette.good)]
        {
            text::caption(ui, name);
            widgets::meter(ui, width, stats.active_tokens as f32 / most, tone);
            text::strong(ui, text::count(stats.active_tokens as usize, "token"));
            text::caption(ui, format!("{} active", stats.active_entries));
            ui.end_row();
        }
    });
    if *fallbacks > 0 {
        let runs = text::count(*fallbacks as usize, "run");
        text::caption(
            ui,
            format!("For {runs}, the summary has the journal's facts and no text from the model."),
        );
    }
}

fn context_ui(ui: &mut Ui, view: &mut View) {
    let context = view.state.context.as_ref();
    widgets::row(
        ui,
        |ui| drop(text::strong(ui, "What the model is given")),
        |ui| {
            if let Some(Ok(context)) = context
                && ui
                    .add(widgets::quiet_button(ui, widgets::labelled(icon::COPY, "Copy")))
                    .clicked()
            {
                ui.ctx().copy_text(context.clone());
            }
        },
    );
    match context {
        None => view.calls.send_once(Request::Context),
        Some(Err(cause)) => widgets::error(ui, cause),
        Some(Ok(context)) if context.is_empty() => drop(text::muted(ui, "Nothing yet.")),
        Some(Ok(context)) => text::code(ui, context),
    }
}
