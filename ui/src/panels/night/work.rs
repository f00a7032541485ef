//! What to run, its rehearsal, and the runs that wait to be resumed.

use api::{
    NightRequest, NightResponse, Overview, Parameter, Procedure, Rehearsal, Request, Status,
};
use egui::Ui;

use super::{Outcome, send_button};
use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::panels::editor::{Dialect, Editor};
use crate::panels::{View, form};

const HINT: &str = "# For example\nsettle below 200 pm per min within 1 h\n\
                    track 24 times every 30 min: { scan; spectrum -1 V to 1 V at 5 nm, 5 nm }";

/// Older ones come into view as these are resumed or abandoned.
const MOST_UNFINISHED: usize = 2;

#[derive(Default)]
pub struct Work {
    pub script: String,
    /// In place of the script, with the values as they are being edited.
    procedure: Option<Procedure>,
    is_newly_chosen: bool,
    unattended: bool,
    /// Shown only beside the work that it was about.
    answered: Option<((api::Work, bool), Result<Rehearsal, String>)>,
}

impl Work {
    pub fn choose(&mut self, procedure: &Procedure) {
        (self.procedure, self.is_newly_chosen) = (Some(procedure.clone()), true);
    }

    pub fn take(&mut self, request: &NightRequest, outcome: Outcome) {
        let (NightRequest::Rehearse { work, unattended }
        | NightRequest::Start { work, unattended }) = request
        else {
            return;
        };
        let answer = outcome.map(|response| match response {
            Some(NightResponse::Rehearsal(rehearsal)) => Some(rehearsal.clone()),
            _ => None,
        });
        self.answered = answer.transpose().map(|answer| ((work.clone(), *unattended), answer));
    }

    fn chosen(&self) -> Option<api::Work> {
        match &self.procedure {
            Some(Procedure { name, parameters, .. }) => {
                Some(api::Work::Procedure { name: name.clone(), values: parameters.clone() })
            }
            None => {
                (!self.script.trim().is_empty()).then(|| api::Work::Script(self.script.clone()))
            }
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, overview: &Overview, view: &mut View) {
        widgets::card(ui, |ui| {
            if std::mem::take(&mut self.is_newly_chosen) {
                ui.scroll_to_cursor(Some(egui::Align::Center));
            }
            self.source_ui(ui);
            let label = "Unattended: rest on the permission, and park at the end";
            widgets::checkbox(ui, &mut self.unattended, Font::Body.text(label));
            if self.unattended && overview.permission.is_none() {
                let message = "No permission is in force. Grant one on the next tab.";
                widgets::callout(ui, Palette::of(ui).caution, icon::LOCK, message);
            }
            widgets::controls(ui, |ui| self.buttons_ui(ui, view));
            match &self.answered {
                Some(((api::Work::Rest(_), _), Err(cause))) => widgets::error(ui, cause),
                Some((asked, _))
                    if Some(asked) != self.chosen().map(|it| (it, self.unattended)).as_ref() => {}
                Some((_, Ok(rehearsal))) => rehearsal_ui(ui, rehearsal),
                Some((_, Err(cause))) => widgets::error(ui, cause),
                None => {}
            }
        });
    }

    fn source_ui(&mut self, ui: &mut Ui) {
        let Some(procedure) = &mut self.procedure else {
            text::strong(ui, "Work");
            text::caption(ui, "Routines and procedures run with no model, and can be resumed.");
            let id = ui.make_persistent_id("work");
            let mut editor = Editor { id, text: &mut self.script, dialect: Dialect::Script };
            editor.field_ui(ui, |edit| widgets::field(edit.desired_rows(4), HINT));
            editor.advice_ui(ui);
            return;
        };
        let (heading, mut closes) = (format!("Procedure {}", procedure.name), false);
        widgets::row(
            ui,
            |ui| drop(text::strong(ui, heading)),
            |ui| closes = ui.add(widgets::quiet_button(ui, "Write a script instead")).clicked(),
        );
        text::well(ui, |ui| text::code(ui, &procedure.script));
        for Parameter { name, value } in &mut procedure.parameters {
            form::entry_ui(ui, name, value, "", form::LONG);
        }
        self.procedure.take_if(|_| closes);
    }

    fn buttons_ui(&self, ui: &mut Ui, view: &mut View) {
        let (work, unattended) = (self.chosen(), self.unattended);
        let rehearses =
            view.calls.awaits_any(|it| matches!(it, Request::Night(NightRequest::Rehearse { .. })));
        let rehearse = work
            .clone()
            .filter(|_| !rehearses)
            .map(|work| NightRequest::Rehearse { work, unattended });
        send_button(ui, widgets::labelled(icon::SIMULATED, "Rehearse"), rehearse, view);
        let start = widgets::primary_button(ui, widgets::labelled(icon::PLAY, "Start"));
        if ui.add_enabled(work.is_some() && !view.state.is_busy(), start).clicked()
            && let Some(work) = work
        {
            view.calls.send_once(Request::Night(NightRequest::Start { work, unattended }));
        }
        if rehearses {
            text::caption(ui, "Rehearsing on a simulator…");
        }
    }
}

fn rehearsal_ui(ui: &mut Ui, rehearsal: &Rehearsal) {
    let Rehearsal { status, duration, interventions, trouble, reply } = rehearsal;
    let palette = Palette::of(ui);
    let is_smooth = *status == Status::Done && trouble.is_empty();
    let tone = if is_smooth { palette.good } else { palette.caution };
    let heading =
        format!("Rehearsed on a simulator: {} after {}", text::words(status), duration.roughly());
    widgets::toned_card(ui, tone, &heading, |ui| {
        text::overline(ui, "Rule interventions");
        if interventions.is_empty() {
            text::muted(ui, "None.");
        }
        interventions.iter().for_each(|line| text::prose(ui, line, palette.text));
        trouble.iter().for_each(|line| widgets::callout(ui, palette.caution, icon::WARNING, line));
        text::overline(ui, "Outcome");
        let news = reply.lines().filter(|line| !interventions.iter().any(|told| told == line));
        text::prose(ui, &news.collect::<Vec<_>>().join("\n"), palette.text);
        text::caption(ui, "Nothing was written to the instrument. A real tip may fare worse.");
    });
}

pub fn unfinished_ui(ui: &mut Ui, overview: &Overview, view: &mut View) {
    for waiting in overview.unfinished.iter().rev().take(MOST_UNFINISHED) {
        let (run, is_free) = (waiting.run, !view.state.is_busy());
        let heading =
            format!("Run {run} ended after {} of {} steps", waiting.steps_done, waiting.steps);
        widgets::toned_card(ui, Palette::of(ui).caution, &heading, |ui| {
            text::code(ui, &waiting.script);
            widgets::controls(ui, |ui| {
                let resume = |unattended| NightRequest::Start {
                    work: api::Work::Rest(Some(run)),
                    unattended,
                };
                let is_permitted = is_free && overview.permission.is_some();
                let choices = [
                    (icon::PLAY, "Resume", is_free.then(|| resume(false))),
                    (icon::NIGHT, "Resume unattended", is_permitted.then(|| resume(true))),
                    (icon::TRASH, "Abandon", Some(NightRequest::Abandon(run))),
                ];
                for (symbol, label, request) in choices {
                    send_button(ui, widgets::labelled(symbol, label), request, view);
                }
            });
        });
    }
}
