//! A compression before it is made, and after.

use api::{Compression, CompressionPreview, Request};
use egui::Ui;

use crate::design::tokens::{Palette, space};
use crate::design::{text, widgets};
use crate::panels::View;

const MOST_RUNS: usize = 20;
/// Beside the bars.
const LABELS_WIDTH: f32 = 320.0;

pub fn preview_ui(ui: &mut Ui, preview: &CompressionPreview, view: &mut View) {
    let CompressionPreview { runs, before, estimated_tokens } = preview;
    if runs.is_empty() {
        text::muted(
            ui,
            "No finished run is left to compress. Past the budget, it happens by itself.",
        );
        return;
    }
    let heading = |ui: &mut Ui| {
        text::strong(ui, format!("Preview: {} to compress", text::count(runs.len(), "run")));
        text::caption(ui, "Rules stay as they are, and every detail stays in the archive.");
    };
    widgets::row(ui, heading, |ui| {
        let label = format!("{} now", super::compress_label(view).trim_end_matches('…'));
        view.send_ui(ui, widgets::primary_button(ui, label), Some(Request::Compress));
    });
    let now = ("Now", before.active_tokens, format!("{} tokens", before.active_tokens));
    bars_ui(ui, [now, ("After", *estimated_tokens, format!("about {estimated_tokens} tokens"))]);
    ui.spacing_mut().item_spacing.y = 2.0;
    for (index, run) in runs.iter().rev().take(MOST_RUNS).enumerate() {
        let header = |ui: &mut Ui| {
            text::strong(ui, format!("Run {}", run.run));
            text::caption(ui, format!("{} tokens become {}", run.tokens, run.summary_tokens));
        };
        match index {
            0 => {
                ui.horizontal(header);
                text::code(ui, &run.summary);
            }
            _ => widgets::fold(ui, run.run, header, |ui| text::code(ui, &run.summary)),
        }
    }
    if let more @ 1.. = runs.len().saturating_sub(MOST_RUNS) {
        text::caption(ui, format!("And {}.", text::count(more, "older run")));
    }
}

pub fn done_ui(ui: &mut Ui, done: &Compression) {
    let Compression { runs, fallbacks, before, after } = done;
    let verb = if done.is_undo() { "Restored" } else { "Compressed" };
    text::strong(ui, format!("{verb} {}", text::count(runs.len(), "run")));
    let bars = [("Before", before), ("After", after)].map(|(name, stats)| {
        let (tokens, entries) = (stats.active_tokens, stats.active_entries);
        (name, tokens, format!("{tokens} tokens, active entries: {entries}"))
    });
    bars_ui(ui, bars);
    if *fallbacks > 0 {
        let runs = text::count(*fallbacks as usize, "run");
        text::caption(
            ui,
            format!("For {runs}, the summary has the journal's facts and no text from the model."),
        );
    }
}

fn bars_ui(ui: &mut Ui, bars: [(&str, u32, String); 2]) {
    let (palette, width) = (Palette::of(ui), ui.available_width() - LABELS_WIDTH);
    let most = bars[0].1.max(bars[1].1).max(1) as f32;
    egui::Grid::new(bars[0].0).min_col_width(48.0).spacing([space::M, space::XS]).show(ui, |ui| {
        for ((name, tokens, words), tone) in bars.into_iter().zip([palette.faint, palette.good]) {
            text::caption(ui, name);
            widgets::meter(ui, width, tokens as f32 / most, tone);
            text::caption(ui, words);
            ui.end_row();
        }
    });
}
