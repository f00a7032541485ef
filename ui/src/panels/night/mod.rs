//! Work that goes on by itself: procedures, the permission, rehearsal, alerts and the report.

mod alerts;
mod permission;
mod procedures;
mod report;
mod work;

use api::{Event, NightRequest, NightResponse, Request, Response};
use egui::Ui;

use super::{Panel, Reply, View, form};
use crate::design::widgets;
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
    report: report::Report,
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

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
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
            NightRequest::ShowReport(_) => self.report.take(outcome),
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
                self.report.ui(ui, view);
            }
        }
    }
}

/// What came of a request: the response if it was one of the night's, or the cause of its failure.
type Outcome<'a> = Result<Option<&'a NightResponse>, String>;

fn send_button(ui: &mut Ui, label: String, request: Option<NightRequest>, view: &mut View) {
    view.send_ui(ui, widgets::button(label), request.map(Request::Night));
}
