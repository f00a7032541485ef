//! The saved procedures, and the form that saves another.

use api::{NightRequest, Parameter, Procedure, ProcedureSource, RunId};
use egui::Ui;

use super::send_button;
use super::work::Work;
use crate::design::tokens::Font;
use crate::design::{icon, text, widgets};
use crate::panels::{View, form};

#[derive(Default)]
pub struct Form {
    name: String,
    run: String,
    parameters: String,
    replace: bool,
    /// The procedure whose Remove has been clicked once.
    removing: Option<String>,
    error: Option<String>,
}

impl Form {
    pub fn take(&mut self, error: Option<String>) {
        match error {
            Some(_) => self.error = error,
            None => *self = Self::default(),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, saved: &[Procedure], work: &mut Work, view: &mut View) {
        widgets::card(ui, |ui| {
            text::strong(ui, "Procedures");
            saved.iter().for_each(|procedure| self.saved_ui(ui, procedure, work, view));
            text::overline(ui, "Save one");
            for (name, typed, hint, help) in [
                ("Name", &mut self.name, "", "One word"),
                ("From run", &mut self.run, "the script above", "A past run's number"),
                (
                    "Parameters",
                    &mut self.parameters,
                    "none",
                    "Such as bias=-1 V; n=24, for $bias and $n",
                ),
            ] {
                form::explained_ui(ui, name, typed, hint, form::LONG, help);
            }
            widgets::controls(ui, |ui| {
                let request = self.request(&work.script);
                send_button(ui, widgets::labelled(icon::PLUS, "Save"), request, view);
                widgets::checkbox(
                    ui,
                    &mut self.replace,
                    Font::Body.text("Replace one of that name"),
                );
            });
            self.error.iter().for_each(|cause| widgets::error(ui, cause));
        });
    }

    fn saved_ui(&mut self, ui: &mut Ui, procedure: &Procedure, work: &mut Work, view: &mut View) {
        let name = &procedure.name;
        let summary = |ui: &mut Ui| {
            text::strong(ui, name);
            text::muted(ui, procedure.script.replace('\n', "; "));
        };
        widgets::row(ui, summary, |ui| {
            if self.removing.as_ref() == Some(name) {
                let request = NightRequest::Remove { name: name.clone() };
                send_button(
                    ui,
                    widgets::labelled(icon::TRASH, "Remove for good"),
                    Some(request),
                    view,
                );
            } else if widgets::icon_button(ui, icon::TRASH, "Remove", false).clicked() {
                self.removing = Some(name.clone());
            }
            if ui.add(widgets::button("Use")).clicked() {
                work.choose(procedure);
            }
        });
    }

    fn request(&self, script: &str) -> Option<NightRequest> {
        let source = match self.run.trim() {
            "" if script.trim().is_empty() => return None,
            "" => ProcedureSource::Script(script.to_owned()),
            number => ProcedureSource::Run(RunId(number.parse().ok()?)),
        };
        let parameter = |text: &str| {
            let (name, value) = text.split_once('=').unwrap_or((text, ""));
            Parameter { name: name.trim().to_owned(), value: value.to_owned() }
        };
        let given = self.parameters.split(';').filter(|text| !text.trim().is_empty());
        let (name, parameters) = (self.name.trim().to_owned(), given.map(parameter).collect());
        Some(NightRequest::Save { name, source, parameters, replace: self.replace })
    }
}
