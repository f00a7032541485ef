//! The field in which the operator types, with its history and the mode.

use api::{Error, ModeChoice, ProviderRequest, Request};
use egui::{Frame, Id, Key, KeyboardShortcut, Modifiers, ScrollArea, Ui};
use script::{Rule, Script};

use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::editor::{self, Dialect, Editor};
use crate::panels::{View, first_press};
use crate::state::State;

const FOCUS: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::L);
const DURING_A_RUN: &str = "Approved steps go on";
const MODES: [(ModeChoice, &str); 3] =
    [(ModeChoice::Auto, "Auto"), (ModeChoice::Agent, "Agent"), (ModeChoice::Chat, "Chat")];

#[derive(Default)]
pub struct Composer {
    message: String,
    mode: ModeChoice,
    /// Why the last message started no run.
    error: Option<Error>,
    has_had_focus: bool,
}

impl Composer {
    pub fn is_empty(&self) -> bool {
        self.message.trim().is_empty()
    }

    /// Goes after whatever has been typed.
    pub fn compose(&mut self, text: &str) {
        self.message = [&self.message, text].join("\n").trim_start().into();
        self.has_had_focus = false;
    }

    /// Nothing that was typed is lost: a message that started no run comes back, before any newer text.
    pub fn restore(&mut self, message: &str, error: Error) {
        self.message = [message, &self.message].join("\n").trim_end().into();
        self.error = Some(error);
    }

    /// Returns whether a message was sent.
    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) -> bool {
        let palette = Palette::of(ui);
        if let Some(error) = &self.error {
            widgets::error(ui, &error.message);
        }
        let id = Id::unique("message");
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let is_called = ui.input_mut(|input| input.consume_shortcut(&FOCUS));
        let has_recalled = has_focus && self.recall(ui, view.state);
        if !std::mem::replace(&mut self.has_had_focus, true) || is_called || has_recalled {
            editor::place_cursor(ui, id, self.message.chars().count());
        }
        let outline = if has_focus { palette.accent.gamma_multiply(0.7) } else { palette.border };
        let frame = widgets::card_frame(ui).stroke((1.0, outline)).inner_margin(space::S);
        widgets::full_width(ui, frame, |ui| {
            self.field_ui(ui, id);
            let (can_send, is_busy) = (!self.is_empty(), view.state.is_busy());
            let mut sends = has_focus && first_press(ui, Key::Enter, |held| held.is_none());
            let help = match view.state.question() {
                Some(_) => "Waiting for your answer",
                None if is_busy => DURING_A_RUN,
                None => self.help(),
            };
            let modes = |ui: &mut Ui| {
                widgets::segmented(ui, &mut self.mode, &MODES);
                text::caption(ui, help);
            };
            widgets::row(ui, modes, |ui| {
                let send = widgets::primary_button(ui, icon::SEND);
                sends |= ui.add_enabled(can_send, send).on_hover_text("Send (Enter)").clicked();
            });
            if sends && can_send {
                let text = std::mem::take(&mut self.message).trim().to_owned();
                view.calls.send(match is_busy {
                    true => ProviderRequest::Tell { text, mode: self.mode }.into(),
                    false => Request::Say { text, mode: self.mode },
                });
                (self.error, self.has_had_focus) = (None, false);
            }
            sends && can_send
        })
    }

    fn field_ui(&mut self, ui: &mut Ui, id: Id) {
        let mut editor = Editor { id, text: &mut self.message, dialect: Dialect::Message };
        let scroll = ScrollArea::vertical().max_height(140.0).min_scrolled_height(140.0);
        let field = scroll.show(ui, |ui| {
            editor.field_ui(ui, |edit| {
                edit.hint_text("Ask, teach a rule, or type a script")
                    .frame(Frame::new().inner_margin(space::XS))
                    .desired_rows(1)
                    .desired_width(f32::INFINITY)
                    .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter))
            })
        });
        editor.advice_ui(ui);
        if field.inner.changed() {
            self.error = None;
        }
    }

    /// The arrow keys go through earlier messages, unless that would lose something typed.
    fn recall(&mut self, ui: &Ui, state: &State) -> bool {
        let is_down = |key| ui.input(|input| input.key_pressed(key) && input.modifiers.is_none());
        let Some(key) = [Key::ArrowUp, Key::ArrowDown].into_iter().find(|key| is_down(*key)) else {
            return false;
        };
        let mut seen = std::collections::HashSet::new();
        let newest_first = state.history.runs.iter().rev().map(|log| log.run.request.as_str());
        let earlier: Vec<&str> =
            [""].into_iter().chain(newest_first).filter(|it| seen.insert(*it)).collect();
        let Some(place) = earlier.iter().position(|it| *it == self.message) else { return false };
        let next = if key == Key::ArrowUp { place + 1 } else { place.saturating_sub(1) };
        self.message = earlier[next.min(earlier.len() - 1)].into();
        ui.input_mut(|input| input.consume_key(Modifiers::NONE, key))
    }

    fn help(&self) -> &'static str {
        let is_rule = self.message.parse::<Rule>().is_ok_and(|rule| rule.is_enforced());
        match self.mode {
            _ if is_rule => "Proposes this rule",
            ModeChoice::Chat => "Cannot act",
            _ if self.message.parse::<Script>().is_ok() => "Runs as a script",
            ModeChoice::Auto => "Acts only when asked to",
            ModeChoice::Agent => "Works the instrument",
        }
    }
}
