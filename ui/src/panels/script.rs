//! A script to try against the rules or to run, with chosen rules suspended for that one run.

use std::collections::BTreeSet;

use api::{Request, RuleId};
use egui::Ui;

use super::editor::{Dialect, Editor};
use super::{Panel, View, review};
use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};

const HINT: &str =
    "# For example\nframe size 20 nm\nwith setpoint 50 pA: scan\nspectrum -1 V to 1 V";

#[derive(Default)]
pub struct Script {
    text: String,
    suspended: BTreeSet<RuleId>,
}

impl Panel for Script {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::page(ui, "script", |ui| {
            let heading = |ui: &mut Ui| {
                text::title(ui, "Script");
                text::caption(ui, "Runs as written, with no model. A dry run writes nothing.");
            };
            widgets::row(ui, heading, |_| ());
            widgets::card(ui, |ui| {
                let id = egui::Id::unique("script");
                let mut editor = Editor { id, text: &mut self.text, dialect: Dialect::Script };
                editor.field_ui(ui, |edit| widgets::field(edit.desired_rows(8), HINT));
                editor.advice_ui(ui);
                self.suspensions_ui(ui, view);
                widgets::controls(ui, |ui| self.buttons_ui(ui, view));
            });
            let suspended = Vec::from_iter(self.suspended.iter().copied());
            match view.state.dry_run_of(&self.text, &suspended).filter(|_| !view.state.is_busy()) {
                None => {}
                Some(Err(cause)) => widgets::error(ui, cause),
                Some(Ok(plan)) => {
                    let heading = widgets::labelled(icon::CHECK, "The gate allows this plan");
                    let tone = Palette::of(ui).good;
                    widgets::toned_card(ui, tone, &heading, |ui| review::plan_ui(ui, plan, 320.0));
                }
            }
        });
    }
}

impl Script {
    fn suspensions_ui(&mut self, ui: &mut Ui, view: &View) {
        let is_simulated = view.state.is_simulated();
        let enforced = view.state.rules.rules.iter().filter(|rule| rule.enforced);
        let binding: Vec<_> =
            enforced.map(|r| &r.record).filter(|r| r.binds(is_simulated)).collect();
        self.suspended.retain(|id| binding.iter().any(|record| record.id == *id));
        if !binding.is_empty() {
            text::overline(ui, "Suspend for one run");
        }
        for record in binding {
            let mut is_suspended = self.suspended.remove(&record.id);
            widgets::checkbox(ui, &mut is_suspended, Font::Code.text(&record.rule));
            self.suspended.extend(is_suspended.then_some(record.id));
        }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, view: &mut View) {
        if self.text.trim().is_empty() {
            ui.disable();
        }
        let (script, suspend) = (self.text.clone(), self.suspended.iter().copied().collect());
        let tries = ui.add(widgets::button(widgets::labelled(icon::EYE, "Dry run"))).clicked();
        let run = widgets::primary_button(ui, widgets::labelled(icon::PLAY, "Run"));
        if ui.add_enabled(!view.state.is_busy(), run).clicked() {
            view.calls.send_once(Request::Do { script, suspend });
            // Each suspension is the operator's choice for one run.
            self.suspended.clear();
        } else if tries {
            view.calls.send_once(Request::DryRun { script, suspend });
        }
    }
}
