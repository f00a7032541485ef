//! The rules: each with its origin and history; adding, editing and retiring one; trying a script.

mod draft;

use api::{Dialog, Event, Request, RuleId, RuleRecord, RuleState, RuleView};
use egui::{Label, Ui};

use super::editor::{Dialect, Editor};
use super::{Link, Panel, Reply, View, form, review};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, State};
use draft::Draft;

const STARTERS: [&str; 3] = [
    "limit |bias| <= 2 V",
    "wrap bias with setpoint 10 pA when setpoint > 10 pA",
    "require approval before pulse",
];

#[derive(Default)]
pub struct Rules {
    is_trying: bool,
    new: Draft,
    script: String,
    editing: Option<(RuleId, Draft)>,
    /// It awaits the operator's second word.
    retiring: Option<RuleId>,
}

fn awaits_operator(record: &RuleRecord) -> bool {
    record.state == RuleState::Proposed || record.under_review
}

impl Panel for Rules {
    fn waiting(&self, state: &State) -> usize {
        state.rules.rules.iter().filter(|rule| awaits_operator(&rule.record)).count()
    }

    fn event(&mut self, event: &Event, _: &mut Calls) {
        if *event == Event::RulesChanged {
            self.drafts().for_each(|draft| draft.review.refresh());
        }
    }

    /// A draft stays until it is on the books, so that a refusal does not lose it.
    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        match (asked, answer) {
            (Request::AddRule { rule, .. }, Ok(_)) if rule == self.new.text.trim() => {
                self.new.text.clear();
            }
            (Request::EditRule { .. }, Ok(_)) => self.editing = None,
            _ => {}
        }
        self.drafts().any(|draft| draft.review.take(asked, answer))
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let (palette, book) = (Palette::of(ui), &view.state.rules);
        widgets::page(ui, "rules", |ui| {
            let tabs = [(false, "Add a rule"), (true, "Try a script")];
            form::tabs_ui(ui, "Rules", &mut self.is_trying, &tabs, |ui| {
                view.dialog_ui(ui, icon::EXPORT, "Export", Dialog::ExportRules);
                view.dialog_ui(ui, icon::IMPORT, "Import", Dialog::ImportRules);
            });
            widgets::card(ui, |ui| match self.is_trying {
                true => self.try_ui(ui, view),
                false => self.add_ui(ui, view),
            });
            if !book.rules.is_empty() {
                ui.add_space(space::XS);
                text::overline(ui, &text::count(book.rules.len(), "rule"));
            }
            for rule in &book.rules {
                ui.push_id(rule.record.id, |ui| {
                    widgets::card(ui, |ui| self.rule_ui(ui, rule, view));
                });
            }
            ui.add_space(space::XS);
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
    fn drafts(&mut self) -> impl Iterator<Item = &mut Draft> {
        self.editing.iter_mut().map(|(_, draft)| draft).chain([&mut self.new])
    }

    fn add_ui(&mut self, ui: &mut Ui, view: &mut View) {
        if let Some(rule) = self.new.ui(ui, "Add rule", view) {
            view.calls.send_once(Request::AddRule { rule, scope: self.new.scope });
        }
        if !self.new.text.is_empty() {
            return;
        }
        text::caption(ui, "Code enforces a rule, whether or not the model remembers it.");
        if view.state.rules.rules.is_empty() {
            ui.horizontal_wrapped(|ui| {
                for starter in STARTERS {
                    if ui.button(Font::Code.text(starter)).clicked() {
                        self.new.text = starter.into();
                    }
                }
            });
        }
    }

    fn try_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let id = ui.make_persistent_id("script");
        let mut editor = Editor { id, text: &mut self.script, dialect: Dialect::Script };
        editor.field_ui(ui, |edit| widgets::field(edit.desired_rows(2), "bias -1.2 V; scan"));
        editor.advice_ui(ui);
        widgets::controls(ui, |ui| {
            let can_try = !self.script.trim().is_empty() && !view.state.is_busy();
            if ui.add_enabled(can_try, widgets::primary_button(ui, "Try it")).clicked() {
                let (script, suspend) = (self.script.clone(), Vec::new());
                view.calls.send_once(Request::DryRun { script, suspend });
            }
            text::caption(ui, "From the present readings. Nothing is written or recorded.");
        });
        match view.state.dry_run_of(&self.script, &[]) {
            Some(Ok(plan)) => {
                widgets::callout(
                    ui,
                    Palette::of(ui).good,
                    icon::CHECK,
                    "The rules allow this plan.",
                );
                review::plan_ui(ui, plan, 220.0);
            }
            Some(Err(cause)) => widgets::error(ui, cause),
            None => {}
        }
    }

    fn rule_ui(&mut self, ui: &mut Ui, rule: &RuleView, view: &mut View) {
        let (palette, record) = (Palette::of(ui), &rule.record);
        ui.spacing_mut().item_spacing.y = space::XS;
        let heading = |ui: &mut Ui| {
            text::strong(ui, format!("Rule {}", record.id));
            state_chips_ui(ui, rule);
        };
        widgets::row(ui, heading, |ui| self.buttons_ui(ui, record, view));
        if let Some((id, draft)) = self.editing.as_mut().filter(|(id, _)| *id == record.id) {
            ui.spacing_mut().item_spacing.y = space::S;
            if let Some(rule) = draft.ui(ui, "Save rule", view) {
                view.calls.send_once(Request::EditRule { id: *id, rule, scope: Some(draft.scope) });
            }
            text::caption(ui, "New wording becomes a new rule, and retires this one.");
            return;
        }
        ui.add(Label::new(Font::Code.text(&record.rule).color(palette.accent)).wrap());
        text::prose(ui, &rule.meaning, palette.text);
        if record.words != record.rule {
            review::quote_ui(ui, &record.words);
        }
        origin_ui(ui, record, view);
        if self.retiring == Some(record.id) {
            self.retirement_ui(ui, record, view);
        }
    }

    /// Right to left.
    fn buttons_ui(&mut self, ui: &mut Ui, record: &RuleRecord, view: &mut View) {
        let id = record.id;
        if self.editing.as_ref().is_some_and(|(edited, _)| *edited == id) {
            if ui.add(widgets::button("Cancel")).clicked() {
                self.editing = None;
            }
            return;
        }
        if widgets::icon_button(ui, icon::TRASH, &format!("Retire rule {id}"), false).clicked() {
            self.retiring = Some(id);
        }
        if widgets::icon_button(ui, icon::EDIT, &format!("Edit rule {id}"), false).clicked() {
            let draft =
                Draft { text: record.rule.clone(), scope: record.scope, ..Draft::default() };
            self.editing = Some((id, draft));
        }
        let keep = if record.state == RuleState::Proposed { "Confirm" } else { "Keep" };
        if awaits_operator(record) && ui.add(widgets::primary_button(ui, keep)).clicked() {
            view.calls.send_once(Request::ConfirmRule { id, scope: None });
        }
        let tone = if record.acted > 0 { Palette::of(ui).text } else { Palette::of(ui).faint };
        let acted = format!("Acted {}", text::count(record.acted as usize, "time"));
        ui.label(Font::Caption.text(acted).color(tone))
            .on_hover_text("How often it refused, changed, held or interrupted a plan");
    }

    fn retirement_ui(&mut self, ui: &mut Ui, record: &RuleRecord, view: &mut View) {
        let palette = Palette::of(ui);
        let warning = if view.state.is_simulated() {
            "It will stop binding the simulator. If it guards a real instrument, it goes on doing so."
        } else {
            "Plans will no longer be checked against this rule."
        };
        widgets::callout(ui, palette.danger, icon::WARNING, warning);
        widgets::controls(ui, |ui| {
            if ui.add(widgets::filled_button(ui, palette.danger, "Retire it")).clicked() {
                view.calls.send_once(Request::RemoveRule(record.id));
                self.retiring = None;
            }
            if ui.add(widgets::button("Cancel")).clicked() {
                self.retiring = None;
            }
        });
    }
}

fn origin_ui(ui: &mut Ui, record: &RuleRecord, view: &mut View) {
    let origin = record.run.map_or("Added".into(), |run| format!("Taught in run {run}"));
    let when = record.history.first().map(|first| format!(", {}", text::date_and_time(first.at)));
    let header = format!("{origin} on {}{}", record.instrument, when.unwrap_or_default());
    let history = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for event in &record.history {
            ui.horizontal(|ui| {
                let when = text::date_and_time(event.at);
                text::caption(ui, format!("{when}   {}", text::words(event.change)));
                if let Some(run) = event.run
                    && ui.link(Font::Caption.text(format!("Open run {run}"))).clicked()
                {
                    view.links.push(Link::Run(run, None));
                }
            });
        }
    };
    widgets::fold(ui, "history", |ui| drop(text::caption(ui, header)), history);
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
