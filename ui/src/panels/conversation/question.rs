//! The card on which the operator approves a plan or confirms a rule.

use api::{Answer, Ask, PlanView, Question, QuestionId, Request, Scope};
use egui::{Key, KeyboardShortcut, Modifiers, Ui};

use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::panels::{View, first_press, review};

const AGREE: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::Enter);
/// A click or key that comes sooner was meant for whatever was there before.
const UNSEEN_FOR_S: f64 = 0.4;

pub struct Card {
    shown: Option<QuestionId>,
    scope: Scope,
}

impl Default for Card {
    fn default() -> Self {
        Self { shown: None, scope: Scope::Microscope }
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
                    answer = buttons_ui(ui, ["Approve", "Decline"], takes_keys && is_routine)
                        .map(|agrees| if agrees { Answer::Yes } else { Answer::No });
                });
            }
            Ask::Rule { words, review, .. } => {
                let heading = widgets::labelled(icon::RULES, "Keep this as a rule?");
                widgets::toned_card(ui, palette.accent, &heading, |ui| {
                    review::quote_ui(ui, words);
                    text::code(ui, &review.rule);
                    review::rule_review_ui(ui, review);
                    widgets::controls(ui, |ui| {
                        text::caption(ui, "Holds for this");
                        review::scope_ui(ui, &mut self.scope);
                    });
                    answer = buttons_ui(ui, ["Confirm", "Dismiss"], takes_keys)
                        .map(|agrees| if agrees { Answer::YesFor(self.scope) } else { Answer::No });
                });
            }
        }
        let was_seen = view.state.now_s - view.state.question_since_s > UNSEEN_FOR_S;
        if let Some(answer) = answer.filter(|_| was_seen) {
            view.calls.send_once(Request::Answer { question: question.id, answer });
        }
    }
}

fn plan_heading(plan: &PlanView) -> String {
    let place = if plan.simulated { "the simulator" } else { "the LIVE instrument" };
    widgets::labelled(icon::STEPS, &format!("Run this plan on {place}?"))
}

/// Returns whether the operator agreed, once they have chosen.
fn buttons_ui(ui: &mut Ui, [yes, no]: [&str; 2], takes_keys: bool) -> Option<bool> {
    widgets::controls(ui, |ui| {
        let agrees =
            ui.add(widgets::primary_button(ui, widgets::labelled(icon::CHECK, yes))).clicked();
        let declines = ui.add(widgets::button(no)).clicked();
        if takes_keys {
            let hint = format!("{} to {}", ui.ctx().format_shortcut(&AGREE), yes.to_lowercase());
            ui.label(Font::Caption.text(hint).color(Palette::of(ui).faint));
        }
        let agrees =
            agrees || (takes_keys && first_press(ui, AGREE.logical_key, |held| held.command));
        (agrees || declines).then_some(!declines)
    })
}
