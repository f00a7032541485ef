//! How far long work beside the runs has come.

use api::{ModelState, Progress};
use egui::Ui;

use super::View;
use crate::design::tokens::Palette;
use crate::design::{text, widgets};

const METER_WIDTH: f32 = 120.0;

pub fn work_ui(ui: &mut Ui, view: &View) {
    if let Some(Progress { task, done, total }) = &view.state.archive.progress {
        ui.horizontal(|ui| meter_ui(ui, *done, *total, task));
    }
}

/// Goes on within a line.
pub fn download_ui(ui: &mut Ui, state: &ModelState) {
    if let ModelState::Downloading { file, done_bytes, total_bytes } = state {
        let [done_mb, total_mb] = [done_bytes, total_bytes].map(|bytes| bytes / 1_000_000);
        meter_ui(ui, *done_bytes, *total_bytes, &format!("{done_mb} of {total_mb} MB, {file}"));
    }
}

fn meter_ui(ui: &mut Ui, done: u64, total: u64, words: &str) {
    widgets::meter(ui, METER_WIDTH, done as f32 / total.max(1) as f32, Palette::of(ui).accent);
    text::caption(ui, words);
}
