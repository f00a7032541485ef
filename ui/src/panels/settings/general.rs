//! The memory budget, the theme, and where things are.

use api::{SettingValues, setting};
use egui::{Theme, Ui};

use crate::design::{text, widgets};
use crate::panels::View;
use crate::panels::form::{self, Outcome};

pub struct Form {
    budget: String,
}

impl From<&SettingValues> for Form {
    fn from(values: &SettingValues) -> Self {
        Self { budget: super::value(values, setting::BUDGET_TOKENS) }
    }
}

impl Form {
    pub fn ui(&mut self, ui: &mut Ui, file: &str, saved: &Outcome, view: &mut View) {
        let about =
            "Past this many tokens, finished runs are compressed. A long history is held to less.";
        form::section_ui(ui, "Memory", about, |ui| {
            form::entry_ui(ui, "Budget in tokens", &mut self.budget, "8000", form::SHORT);
            let change = super::saving([(setting::BUDGET_TOKENS, self.budget.clone())]);
            widgets::controls(ui, |ui| super::save_ui(ui, "Save budget", Some(change), view));
            form::outcome_ui(ui, saved);
        });
        form::section_ui(
            ui,
            "Appearance",
            "Kept for this user, whichever data folder is open.",
            |ui| {
                let mut theme = ui.ctx().theme();
                form::line_ui(ui, "Theme", |ui, _| {
                    widgets::segmented(
                        ui,
                        &mut theme,
                        &[(Theme::Dark, "Dark"), (Theme::Light, "Light")],
                    );
                });
                if theme != ui.ctx().theme() {
                    ui.ctx().set_theme(theme);
                }
            },
        );
        let Some(status) = &view.state.status else { return };
        let folder = &status.data_folder;
        let about = "Another program can read the journal over MCP while this window is open.";
        form::section_ui(ui, "Files and other programs", about, |ui| {
            let mcp = format!("tipwright --data \"{folder}\" mcp");
            for (name, words) in [
                ("Journal and scans", folder.as_str()),
                ("Settings file", file),
                ("MCP command", mcp.as_str()),
            ] {
                form::line_ui(ui, name, |ui, _| {
                    widgets::row(
                        ui,
                        |ui| drop(text::caption(ui, words)),
                        |ui| form::copy_ui(ui, words),
                    );
                });
            }
        });
    }
}
