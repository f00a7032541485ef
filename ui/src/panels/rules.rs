//! The rules: each with its origin and history, a field to add one, and the built-in protection.

use api::{Request, RuleId, RuleRecord, RuleState, RuleView, Scope};
use egui::{TextEdit, Ui};

use super::{Link, Panel, View, review};
use crate::Call;
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::State;

pub struct Rules {
    draft: String,
    scope: Scope,
    /// Its removal awaits the operator's second word.
    removing: Option<RuleId>,
}

impl Default for Rules {
    fn default() -> Self {
        Self { draft: String::new(), scope: Scope::Microscope, removing: None }
    }
}

fn awaits_operator(record: &RuleRecord) -> bool {
    record.state == RuleState::Proposed || record.under_review
}

impl Panel for Rules {
    fn waiting(&self, state: &State) -> usize {
        state.rules.rules.iter().filter(|rule| awaits_operator(&rule.record)).count()
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let (palette, book) = (Palette::of(ui), &view.state.rules);
        widgets::page(ui, "rules", |ui| {
            let heading = |ui: &mut Ui| {
                text::title(ui, "Rules");
                text::caption(ui, "Code enforces these, whether or not the model remembers them.");
            };
            widgets::row(ui, heading, |ui| {
                let files = [
                    (icon::EXPORT, "Export", Call::ExportRules),
                    (icon::IMPORT, "Import", Call::ImportRules),
                ];
                for (symbol, name, call) in files {
                    if ui.add(widgets::button(widgets::labelled(symbol, name))).clicked() {
                        view.calls.send_once(call);
                    }
                }
            });
            widgets::card(ui, |ui| self.add_ui(ui, view));
            for rule in &book.rules {
                ui.push_id(rule.record.id, |ui| {
                    widgets::card(ui, |ui| self.rule_ui(ui, rule, view));
                });
            }
            ui.add_space(space::S);
            text::overline(ui, "Built-in protection");
            widgets::card(ui, |ui| {
                for protection in &book.built_in {
                    widgets::note(ui, palette.faint, icon::LOCK, |ui| {
                        text::prose(ui, protection, palette.muted);
                    });
                }
            });
        });
    }
}

impl Rules {
    fn add_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let edit = TextEdit::singleline(&mut self.draft).font(Font::Code.id());
        ui.add(widgets::field(edit, "Add a rule, such as: limit |bias| <= 2 V"));
        let rule = self.draft.trim().to_owned();
        if rule.is_empty() {
            return;
        }
        let latest = view.state.review.as_ref();
        let is_current = latest.is_some_and(|review| review.asked == rule);
        if !is_current {
            view.calls.send_once(Request::ReviewRule { rule: rule.clone() });
        }
        // The last review stays while the next is on its way, so that typing does not flicker.
        match latest.map(|review| &review.answer) {
            None => {}
            Some(Err(cause)) => text::prose(ui, cause, Palette::of(ui).muted),
            Some(Ok(review)) => {
                review::rule_review_ui(ui, review);
                widgets::controls(ui, |ui| {
                    let add =
                        widgets::primary_button(ui, widgets::labelled(icon::PLUS, "Add rule"));
                    if ui.add_enabled(is_current, add).clicked() {
                        view.calls.send_once(Request::AddRule { rule, scope: self.scope });
                        self.draft.clear();
                    }
                    text::caption(ui, "for this");
                    review::scope_ui(ui, &mut self.scope);
                });
            }
        }
    }

    fn rule_ui(&mut self, ui: &mut Ui, rule: &RuleView, view: &mut View) {
        let (palette, record) = (Palette::of(ui), &rule.record);
        let heading = |ui: &mut Ui| {
            text::strong(ui, format!("Rule {}", record.id));
            state_chips_ui(ui, rule);
        };
        widgets::row(ui, heading, |ui| {
            if ui.add(widgets::quiet_button(ui, widgets::labelled(icon::TRASH, "Remove"))).clicked()
            {
                self.removing = Some(record.id);
            }
            let keep = if record.state == RuleState::Proposed { "Confirm" } else { "Keep" };
            if awaits_operator(record) && ui.add(widgets::primary_button(ui, keep)).clicked() {
                view.calls.send_once(Request::ConfirmRule { id: record.id, scope: None });
            }
        });
        if self.removing == Some(record.id) {
            self.removal_ui(ui, record, view);
        }
        text::code(ui, &record.rule);
        text::prose(ui, &rule.meaning, palette.text);
        review::quote_ui(ui, &record.words);
        let origin = record.run.map_or("Added".into(), |run| format!("Taught in run {run}"));
        let acted = text::count(record.acted as usize, "time");
        let header = format!("{origin} on {} · acted {acted} · history", record.instrument);
        widgets::fold(
            ui,
            "history",
            |ui| drop(text::caption(ui, header)),
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                for event in &record.history {
                    ui.horizontal(|ui| {
                        let when = text::date_and_time(event.at);
                        text::caption(ui, format!("{when}   {}", text::words(event.change)));
                        if let Some(run) = event.run
                            && ui.link(Font::Caption.text(format!("run {run}"))).clicked()
                        {
                            view.links.push(Link::Run(run, None));
                        }
                    });
                }
            },
        );
    }

    fn removal_ui(&mut self, ui: &mut Ui, record: &RuleRecord, view: &mut View) {
        let palette = Palette::of(ui);
        let warning = if view.state.is_simulated() {
            "It will stop binding the simulator. If it guards a real instrument, it goes on doing so."
        } else {
            "Plans will no longer be checked against this rule."
        };
        widgets::callout(ui, palette.danger, icon::WARNING, warning);
        widgets::controls(ui, |ui| {
            if ui.add(widgets::filled_button(ui, palette.danger, "Remove rule")).clicked() {
                view.calls.send_once(Request::RemoveRule(record.id));
                self.removing = None;
            }
            if ui.add(widgets::button("Cancel")).clicked() {
                self.removing = None;
            }
        });
    }
}

fn state_chips_ui(ui: &mut Ui, RuleView { record, enforced, .. }: &RuleView) {
    let palette = Palette::of(ui);
    let (tone, state) = match record.state {
        RuleState::Proposed => (palette.caution, "proposed"),
        RuleState::Retired => (palette.muted, "retired"),
        _ if !enforced => (palette.caution, "note, not enforced"),
        RuleState::Pinned => (palette.good, "enforced"),
        RuleState::HardwareOnly => (palette.accent, "hardware only"),
    };
    widgets::chip(ui, tone, state);
    if record.under_review {
        widgets::chip(ui, palette.caution, "up for review");
    }
    widgets::chip(ui, palette.muted, record.scope.to_string());
}
