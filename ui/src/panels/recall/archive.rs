//! Bringing records into the archive and taking them out: the buttons and how the work is going.

use api::{ArchiveRequest, Dialog, Request};
use egui::Ui;

use crate::design::{icon, text, widgets};
use crate::panels::{View, form, progress};

const MOST_PROBLEMS: usize = 5;

pub fn archive_ui(ui: &mut Ui, view: &mut View) {
    let archive = &view.state.archive;
    let about = "Import notebooks (.md, .txt), conversations (.jsonl) and the headers of .sxm and .dat files.";
    form::section_ui(ui, "Archive", about, |ui| {
        ui.horizontal_wrapped(|ui| {
            view.dialog_ui(ui, icon::IMPORT, "Import files", Dialog::Import);
            view.dialog_ui(ui, icon::FOLDER, "Import a folder", Dialog::ImportFolder);
            view.dialog_ui(ui, icon::EYE, "Watch a folder", Dialog::Watch);
            view.dialog_ui(ui, icon::EXPORT, "Export all", Dialog::Export(None));
            view.dialog_ui(ui, icon::COPY, "Back up", Dialog::Backup);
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
        progress::work_ui(ui, view);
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
