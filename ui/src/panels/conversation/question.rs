//! The card on which the operator approves a plan, or confirms or edits a rule.

use api::{
    Answer, Ask, PlanView, Question, QuestionId, Request, Response, RuleId, RuleReview, Scope,
};
use egui::{Id, Key, KeyboardShortcut, Modifiers, Ui};

use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::panels::editor::{self, Dialect, Editor};
use crate::panels::{self, View, first_press, review};
use crate::state::Fetched;

const AGREE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);
/// A click or key that comes sooner was meant for whatever was there before.
const UNSEEN_FOR_S: f64 = 0.4;

pub struct Card {
    shown: Option<QuestionId>,
    scope: Scope,
    /// The proposed rule, as the operator is rewriting it.
    edited: Option<String>,
    review: Fetched,
}

impl Default for Card {
    fn default() -> Self {
        let (scope, review) = (Scope::Microscope, Fetched::default());
        Self { shown: None, scope, edited: None, review }
    }
}

impl Card {
    /// Returns whether the question is a new one.
    pub fn turn_to(&mut self, question: &Question) -> bool {
        let is_new = self.shown != Some(question.id);
        if is_new {
            *self = Self { shown: Some(question.id), ..Self::default() };
        }
        is_new
    }

    pub fn reply(&mut self, asked: &Request, reply: &panels::Reply) -> bool {
        self.review.take(asked, reply)
    }

    pub fn ui(&mut self, ui: &mut Ui, question: &Question, takes_keys: bool, view: &mut View) {
        let palette = Palette::of(ui);
        let mut answer = None;
        match &question.ask {
            Ask::Plan(plan) => {
                // What needs the operator's own approval needs a click.
                let is_routine = plan.needs_own_approval.is_empty() && plan.suspended.is_empty();
                let tone = if is_routine { palette.accent } else { palette.caution };
                widgets::toned_card(ui, tone, &plan_heading(plan), |ui| {
                    review::plan_ui(ui, plan, ui.ctx().content_rect().height() * 0.33);
                    widgets::controls(ui, |ui| {
                        let takes_keys = takes_keys && is_routine;
                        answer = agree_ui(ui, "Approve", takes_keys).then_some(Answer::Yes);
                        if ui.add(widgets::button("Decline")).clicked() {
                            answer = Some(Answer::No);
                        }
                        if takes_keys {
                            let keys = ui.ctx().format_shortcut(&AGREE);
                            ui.label(Font::Caption.text(keys).color(palette.faint));
                        }
                    });
                });
            }
            Ask::Rule { id, words, review } => {
                let heading = widgets::labelled(icon::RULES, "Keep this as a rule?");
                widgets::toned_card(ui, palette.accent, &heading, |ui| {
                    if *words != review.rule {
                        review::quote_ui(ui, words);
                    }
                    answer = self.rule_ui(ui, (*id, review), takes_keys, view);
                });
            }
        }
        let was_seen = view.state.now_s - view.state.question_since_s > UNSEEN_FOR_S;
        if let Some(answer) = answer.filter(|_| was_seen) {
            view.calls.send_once(Request::Answer { question: question.id, answer });
        }
    }

    fn rule_ui(
        &mut self,
        ui: &mut Ui,
        (proposal, proposed): (RuleId, &RuleReview),
        takes_keys: bool,
        view: &mut View,
    ) -> Option<Answer> {
        let id = Id::unique("edited rule");
        let reviewed = if self.edited.is_some() {
            self.edit_ui(ui, id, view)
        } else {
            text::code(ui, &proposed.rule);
            review::rule_review_ui(ui, proposed);
            Some(proposed.rule.clone())
        };
        widgets::controls(ui, |ui| {
            text::caption(ui, "Holds for this");
            review::scope_ui(ui, &mut self.scope);
        });
        widgets::controls(ui, |ui| {
            let can_confirm = reviewed.is_some()
                && !view.calls.awaits_any(|it| matches!(it, Request::EditRule { .. }));
            let agrees = ui.add_enabled_ui(can_confirm, |ui| agree_ui(ui, "Confirm", takes_keys));
            let edit = widgets::button(widgets::labelled(icon::EDIT, "Edit"));
            if self.edited.is_none() && ui.add(edit).clicked() {
                editor::place_cursor(ui, id, proposed.rule.chars().count());
                self.edited = Some(proposed.rule.clone());
            }
            if ui.add(widgets::button("Dismiss")).clicked() {
                return Some(Answer::No);
            }
            let rule = reviewed.filter(|_| agrees.inner)?;
            if rule == proposed.rule {
                return Some(Answer::YesFor(self.scope));
            }
            view.calls.send(Request::EditRule { id: proposal, rule, scope: Some(self.scope) });
            None
        })
    }

    /// Returns the rule once what is shown is the review of exactly what is typed.
    fn edit_ui(&mut self, ui: &mut Ui, id: Id, view: &mut View) -> Option<String> {
        let mut editor = Editor { id, text: self.edited.as_mut()?, dialect: Dialect::Rule };
        editor.field_ui(ui, |edit| widgets::field(edit.desired_rows(1).return_key(None), ""));
        editor.advice_ui(ui);
        let request = Request::ReviewRule { rule: editor.text.clone() };
        let Ok(Response::Review(review)) = self.review.get(request.clone(), view.calls)? else {
            return None;
        };
        review::rule_review_ui(ui, review);
        let rule = review.rule.clone();
        self.review.answers(&request).then_some(rule)
    }
}

fn plan_heading(plan: &PlanView) -> String {
    let place = if plan.simulated { "the simulator" } else { "the LIVE instrument" };
    widgets::labelled(icon::STEPS, &format!("Run this plan on {place}?"))
}

fn agree_ui(ui: &mut Ui, label: &str, takes_keys: bool) -> bool {
    ui.add(widgets::primary_button(ui, widgets::labelled(icon::CHECK, label))).clicked()
        || (takes_keys
            && ui.is_enabled()
            && first_press(ui, AGREE.logical_key, |held| held.command))
}
