//! A rule being written or edited, with what the gate would make of it.

use api::{Request, Response, Scope};
use egui::Ui;

use crate::design::tokens::Palette;
use crate::design::{text, widgets};
use crate::panels::editor::{Dialect, Editor};
use crate::panels::{View, review};
use crate::state::Fetched;

pub struct Draft {
    pub text: String,
    pub scope: Scope,
    pub review: Fetched,
}

impl Default for Draft {
    fn default() -> Self {
        Self { text: String::new(), scope: Scope::Microscope, review: Fetched::default() }
    }
}

impl Draft {
    /// Returns the rule once the operator agrees to the review of exactly what is typed.
    pub fn ui(&mut self, ui: &mut Ui, verb: &str, view: &mut View) -> Option<String> {
        let id = ui.make_persistent_id("rule");
        let mut editor = Editor { id, text: &mut self.text, dialect: Dialect::Rule };
        let hint = "Such as: limit |bias| <= 2 V";
        editor.field_ui(ui, |edit| widgets::field(edit.desired_rows(1).return_key(None), hint));
        let rule = self.text.trim().to_owned();
        if rule.is_empty() {
            return None;
        }
        if rule.parse::<script::Rule>().is_err() {
            Editor { id, text: &mut self.text, dialect: Dialect::Rule }.advice_ui(ui);
            text::caption(ui, "To teach a rule in your own words, say it in the conversation.");
            return None;
        }
        let request = Request::ReviewRule { rule: rule.clone() };
        match self.review.get(request.clone(), view.calls)? {
            Ok(Response::Review(reviewed)) => review::rule_review_ui(ui, reviewed),
            Ok(_) => return None,
            Err(error) => {
                text::prose(ui, &error.message, Palette::of(ui).danger);
                return None;
            }
        }
        widgets::controls(ui, |ui| {
            let button = widgets::primary_button(ui, verb);
            let agrees = ui.add_enabled(self.review.answers(&request), button).clicked();
            text::caption(ui, "for this");
            review::scope_ui(ui, &mut self.scope);
            agrees.then_some(rule)
        })
    }
}
