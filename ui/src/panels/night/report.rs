//! Opening the report of a run or of the last night.

use api::{NightRequest, NightResponse, RunId, Span};
use egui::Ui;

use super::{Outcome, send_button};
use crate::design::tokens::Palette;
use crate::design::{icon, widgets};
use crate::panels::{View, form};

#[derive(Default)]
pub struct Report {
    run: String,
    /// The page's path, or why there is none.
    written: Option<Result<String, String>>,
}

impl Report {
    pub fn take(&mut self, outcome: Outcome) {
        self.written = match outcome {
            Ok(Some(NightResponse::Report(file))) => Some(Ok(file.display().to_string())),
            other => other.err().map(Err),
        };
    }

    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let about = "One HTML page that needs no other file. Unattended work writes its own.";
        form::section_ui(ui, "Report", about, |ui| {
            let help = "Its number, or empty for the last night";
            form::explained_ui(ui, "Run", &mut self.run, "", form::SHORT, help);
            let span = match self.run.trim() {
                "" => Some(Span::Night),
                number => number.parse().ok().map(|run| Span::Run(RunId(run))),
            };
            let label = widgets::labelled(icon::FILE, "Open the report");
            send_button(ui, label, span.map(NightRequest::ShowReport), view);
            match &self.written {
                Some(Ok(file)) => {
                    widgets::callout(
                        ui,
                        Palette::of(ui).good,
                        icon::CHECK,
                        &format!("Wrote {file}"),
                    );
                    form::copy_ui(ui, file);
                }
                Some(Err(cause)) => widgets::error(ui, cause),
                None => {}
            }
        });
    }
}
