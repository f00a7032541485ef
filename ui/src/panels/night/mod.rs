//! Work that goes on by itself: procedures, the permission, rehearsal, alerts and the report.

mod alerts;
mod permission;
mod procedures;
mod work;

use api::{Event, NightRequest, NightResponse, Request, Response, Span};
use egui::{TextEdit, Ui};

use super::{Answer, Panel, View, form};
use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched, State};

const OVERVIEW: Request = Request::Night(NightRequest::Overview);

const TABS: [(Tab, &str); 3] =
    [(Tab::Work, "Work"), (Tab::Permission, "Permission"), (Tab::Morning, "Alerts and report")];

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Work,
    Permission,
    Morning,
}

#[derive(Default)]
pub struct Night {
    tab: Tab,
    overview: Fetched,
    unfinished: usize,
    work: work::Work,
    permission: permission::Form,
    procedures: procedures::Form,
    alerts: alerts::Alerts,
    report_run: String,
    report: Option<Result<String, String>>,
}

impl Panel for Night {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let overview = self.overview.get(OVERVIEW, view.calls).cloned();
        widgets::page(ui, "night", |ui| {
            form::tabs_ui(ui, "Night", &mut self.tab, &TABS, |_| ());
            match overview {
                Some(Ok(Response::Night(NightResponse::Overview(overview)))) => {
                    self.tab_ui(ui, &overview, view);
                }
                Some(Err(error)) => widgets::error(ui, &error.message),
                _ => {}
            }
        });
    }

    fn reset(&mut self, calls: &mut Calls) {
        self.overview.refresh();
        self.overview.get(OVERVIEW, calls);
    }

    fn event(&mut self, event: &Event, calls: &mut Calls) {
        if matches!(event, Event::Run(_)) {
            self.reset(calls);
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Answer, _: &mut Calls) -> bool {
        let Request::Night(request) = asked else { return false };
        let outcome = match answer {
            Ok(Response::Night(response)) => Ok(Some(response)),
            Ok(_) => Ok(None),
            Err(error) => Err(error.message.clone()),
        };
        if let Ok(Some(NightResponse::Overview(overview))) = outcome {
            self.unfinished = overview.unfinished.len();
        }
        if self.overview.take(asked, answer) {
            return true;
        }
        if *request != NightRequest::Spoiled {
            self.overview.refresh();
        }
        match request {
            NightRequest::Rehearse { .. } | NightRequest::Start { .. } => {
                self.work.take(request, outcome);
            }
            NightRequest::Permit(_) => {
                self.tab = if outcome.is_ok() { Tab::Work } else { self.tab };
                self.permission.error = outcome.err();
            }
            NightRequest::Save { .. } => self.procedures.take(outcome.err()),
            NightRequest::SetWebhook(_) | NightRequest::TestAlert => self.alerts.take(outcome),
            NightRequest::ShowReport(_) => {
                self.report = Some(outcome.map(|response| match response {
                    Some(NightResponse::Report(file)) => file.display().to_string(),
                    _ => String::new(),
                }));
            }
            _ => return false,
        }
        true
    }

    fn waiting(&self, _: &State) -> usize {
        self.unfinished
    }
}

impl Night {
    fn tab_ui(&mut self, ui: &mut Ui, overview: &api::Overview, view: &mut View) {
        let granted = overview.permission.as_ref();
        match self.tab {
            Tab::Work => {
                work::unfinished_ui(ui, overview, view);
                self.work.ui(ui, overview, view);
                if granted.is_some() {
                    self.permission.ui(ui, granted, view);
                }
                self.procedures.ui(ui, &overview.procedures, &mut self.work, view);
            }
            Tab::Permission => self.permission.ui(ui, granted, view),
            Tab::Morning => {
                self.alerts.ui(ui, overview.has_webhook, view);
                widgets::card(ui, |ui| self.report_ui(ui, view));
            }
        }
    }

    fn report_ui(&mut self, ui: &mut Ui, view: &mut View) {
        text::strong(ui, "Report");
        text::caption(
            ui,
            "One HTML page that needs no other file. Unattended work writes its own.",
        );
        widgets::controls(ui, |ui| {
            short_field(ui, &mut self.report_run, "Run, or empty for the last night");
            let span = match self.report_run.trim() {
                "" => Some(Span::Night),
                number => number.parse().ok().map(|run| Span::Run(api::RunId(run))),
            };
            let request = span.map(NightRequest::ShowReport);
            send_button(ui, widgets::labelled(icon::FILE, "Open the report"), request, view);
        });
        match &self.report {
            Some(Ok(file)) => {
                widgets::callout(ui, Palette::of(ui).good, icon::CHECK, &format!("Wrote {file}"));
                if ui
                    .add(widgets::quiet_button(ui, widgets::labelled(icon::COPY, "Copy its path")))
                    .clicked()
                {
                    ui.ctx().copy_text(file.clone());
                }
            }
            Some(Err(cause)) => widgets::error(ui, cause),
            None => {}
        }
    }
}

/// What came of a request: the response if it was one of the night's, or the cause of its failure.
type Outcome<'a> = Result<Option<&'a NightResponse>, String>;

/// Disabled without a request, and while the same one is under way.
fn send_button(ui: &mut Ui, label: String, request: Option<NightRequest>, view: &mut View) {
    let request = request.map(Request::Night).filter(|request| !view.calls.awaits(request.clone()));
    let clicked = ui.add_enabled(request.is_some(), widgets::button(label)).clicked();
    if let Some(request) = request.filter(|_| clicked) {
        view.calls.send(request);
    }
}

fn short_field(ui: &mut Ui, value: &mut String, hint: &str) -> egui::Response {
    const WIDTH: f32 = 370.0;
    let edit = widgets::field(TextEdit::singleline(value).font(Font::Code.id()), hint);
    ui.add(edit.desired_width(WIDTH).min_size(egui::vec2(WIDTH, 0.0)))
}

/// A row of a grid: a name, its field, and what to put in it.
fn field_row(ui: &mut Ui, name: &str, value: &mut String, hint: &str, help: &str) {
    let label = text::muted(ui, name);
    short_field(ui, value, hint).labelled_by(label.id);
    text::caption(ui, help);
    ui.end_row();
}
