//! Bringing records into the archive and taking them out: the buttons and how the work is going.

use api::{ArchiveRequest, Dialog, Request};
use egui::Ui;

use super::View;
use crate::Call;
use crate::design::tokens::Palette;
use crate::design::{icon, text, widgets};

const METER_WIDTH: f32 = 160.0;
const MOST_PROBLEMS: usize = 5;

pub fn archive_ui(ui: &mut Ui, view: &mut View) {
    let archive = &view.state.archive;
    widgets::card(ui, |ui| {
        text::strong(ui, "Archive");
        text::caption(
            ui,
            "Import notebooks (.md, .txt), conversations (.jsonl) and the headers of .sxm and .dat files.",
        );
        ui.horizontal_wrapped(|ui| {
            choice_ui(ui, icon::IMPORT, "Import files", Dialog::Import, view);
            choice_ui(ui, icon::FOLDER, "Import a folder", Dialog::ImportFolder, view);
            choice_ui(ui, icon::EYE, "Watch a folder", Dialog::Watch, view);
            choice_ui(ui, icon::EXPORT, "Export all", Dialog::Export(None), view);
            choice_ui(ui, icon::COPY, "Back up", Dialog::Backup, view);
        });
        if let Some(folder) = &archive.watched {
            let watching =
                |ui: &mut Ui| drop(text::muted(ui, format!("Watching {}", folder.display())));
            widgets::row(ui, watching, |ui| {
                if ui.add(widgets::quiet_button(ui, "Stop watching")).clicked() {
                    view.calls.send_once(Request::Archive(ArchiveRequest::Watch(None)));
                }
            });
        }
        progress_ui(ui, view);
        if let Some(report) = &archive.imported {
            text::muted(ui, report.counts());
            report.notes.iter().take(MOST_PROBLEMS).for_each(|note| drop(text::caption(ui, note)));
            report
                .problems
                .iter()
                .take(MOST_PROBLEMS)
                .for_each(|problem| widgets::error(ui, problem));
            if let more @ 1.. = report.problems.len().saturating_sub(MOST_PROBLEMS) {
                text::caption(ui, format!("And {}.", text::count(more, "other problem")));
            }
        }
    });
}

pub fn choice_ui(ui: &mut Ui, symbol: &str, label: &str, choice: Dialog, view: &mut View) {
    let (call, button) = (Call::Dialog(choice), widgets::button(widgets::labelled(symbol, label)));
    if ui.add_enabled(!view.calls.awaits(call.clone()), button).clicked() {
        view.calls.send(call);
    }
}

pub fn progress_ui(ui: &mut Ui, view: &View) {
    if let Some(progress) = &view.state.archive.progress {
        ui.horizontal(|ui| {
            let fraction = progress.done as f32 / progress.total.max(1) as f32;
            widgets::meter(ui, METER_WIDTH, fraction, Palette::of(ui).accent);
            text::caption(ui, &progress.task);
        });
    }
}
