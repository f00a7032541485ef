//! The conversation: past and present runs, the open question, and the field to type in.

mod progress;
mod question;
mod tail;
mod transcript;

use api::{Error, ModeChoice, Request};
use egui::{Frame, Id, Key, KeyboardShortcut, Margin, Modifiers, Panel, ScrollArea, TextEdit, Ui};

use super::{Link, View};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};

const RUNS_SHOWN: usize = 20;
const FOCUS: KeyboardShortcut = KeyboardShortcut::new(Modifiers::COMMAND, Key::L);
const MODES: [(ModeChoice, &str); 3] =
    [(ModeChoice::Auto, "Auto"), (ModeChoice::Agent, "Agent"), (ModeChoice::Chat, "Chat")];
const EXAMPLES: [(&str, &str); 4] = [
    (icon::BENCH, "Scan a 20 nm frame at -1.2 V and 50 pA"),
    (icon::SPECTRUM, "Take a spectrum from -1 V to 1 V"),
    (icon::RULES, "Always drop to 10 pA while you change the bias"),
    (icon::SCRIPT, "for bias in 0.5 V, 1 V: scan"),
];

#[derive(Default)]
pub struct Conversation {
    message: String,
    mode: ModeChoice,
    /// Why the last message started no run.
    error: Option<Error>,
    has_had_focus: bool,
    tail: tail::Tail,
    question: question::Card,
}

impl super::Panel for Conversation {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        if view.state.unsent.is_some() {
            view.links.push(Link::TakeUnsent);
        }
        let margin = Margin { left: 12, right: 12, top: 8, bottom: 12 };
        let composer = Panel::bottom("composer").frame(Frame::new().inner_margin(margin));
        composer.show_separator_line(false).show(ui, |ui| {
            progress::progress_ui(ui, view.state);
            self.composer_ui(ui, view);
        });
        if view.state.question().is_some_and(|question| self.question.turn_to(question)) {
            self.tail.follow();
        }
        let shown = self.tail.scroll_area().show(ui, |ui| {
            let margin = Margin { left: 16, right: 16, top: 16, bottom: 0 };
            widgets::full_width(ui, Frame::new().inner_margin(margin), |ui| self.runs_ui(ui, view));
        });
        self.tail.keep_up(ui, &shown);
    }
}

impl Conversation {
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

    fn runs_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let runs = &view.state.history.runs;
        let shown = &runs[runs.len().saturating_sub(RUNS_SHOWN)..];
        match shown.first() {
            None => self.welcome_ui(ui),
            Some(first) if first.run.id.0 > 1 => {
                if ui.link("Earlier runs").clicked() {
                    view.links.push(Link::Page(super::RUNS));
                }
            }
            Some(_) => {}
        }
        for log in shown {
            ui.push_id(log.run.id, |ui| transcript::run_ui(ui, log, view));
        }
        if let Some(question) = view.state.question() {
            self.question.ui(ui, question, self.message.trim().is_empty(), view);
        }
    }

    fn welcome_ui(&mut self, ui: &mut Ui) {
        let palette = Palette::of(ui);
        ui.add_space(space::L);
        ui.label(Font::Figure.text("Tipwright"));
        text::muted(
            ui,
            "Say what to measure, or teach a rule in your own words. \
             Every plan is checked against your rules before the tip moves.",
        );
        ui.add_space(space::S);
        text::overline(ui, "Try");
        for (symbol, example) in EXAMPLES {
            let card = widgets::clickable(ui, widgets::card_frame(ui), |ui| {
                widgets::note(ui, palette.accent, symbol, |ui| drop(ui.label(example)));
            });
            if card.clicked() {
                (self.message, self.has_had_focus) = (example.into(), false);
            }
        }
    }

    fn composer_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let palette = Palette::of(ui);
        if let Some(error) = &self.error {
            widgets::error(ui, &error.message);
        }
        let id = Id::unique("message");
        let is_called = ui.input_mut(|input| input.consume_shortcut(&FOCUS));
        if !std::mem::replace(&mut self.has_had_focus, true) || is_called {
            ui.memory_mut(|memory| memory.request_focus(id));
        }
        let has_focus = ui.memory(|memory| memory.has_focus(id));
        let outline = if has_focus { palette.accent.gamma_multiply(0.7) } else { palette.border };
        let frame = widgets::card_frame(ui).stroke((1.0, outline)).inner_margin(space::S);
        widgets::full_width(ui, frame, |ui| {
            let edit = TextEdit::multiline(&mut self.message)
                .id(id)
                .hint_text("Ask, teach a rule, or type a script")
                .frame(Frame::new().inner_margin(space::XS))
                .desired_rows(1)
                .desired_width(f32::INFINITY)
                .return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter));
            let scroll = ScrollArea::vertical().max_height(140.0).min_scrolled_height(140.0);
            if scroll.show(ui, |ui| ui.add(edit)).inner.changed() {
                self.error = None;
            }
            let can_send = !view.state.is_busy() && !self.message.trim().is_empty();
            let mut sends = has_focus && super::first_press(ui, Key::Enter, |held| held.is_none());
            let modes = |ui: &mut Ui| {
                widgets::segmented(ui, &mut self.mode, &MODES);
                text::caption(ui, mode_help(self.mode));
            };
            widgets::row(ui, modes, |ui| {
                let send = widgets::primary_button(ui, icon::SEND);
                sends |= ui.add_enabled(can_send, send).on_hover_text("Send (Enter)").clicked();
            });
            if sends && can_send {
                let text = std::mem::take(&mut self.message).trim().to_owned();
                view.calls.send(Request::Say { text, mode: self.mode });
                (self.error, self.has_had_focus) = (None, false);
                self.tail.follow();
            }
        });
    }
}

fn mode_help(mode: ModeChoice) -> &'static str {
    match mode {
        ModeChoice::Auto => "Acts only when asked to",
        ModeChoice::Agent => "Works the instrument",
        ModeChoice::Chat => "Cannot act",
    }
}
