//! The conversation: past and present runs, the open question, and the field to type in.

mod composer;
mod progress;
mod question;
mod tail;
mod transcript;

use std::collections::HashMap;

use api::{Request, RunId, Status};
use egui::{Frame, Margin, Rect, Ui, UiBuilder, Vec2};

use super::examples::{self, Example};
use super::{Link, Panel, Reply, View};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, RunLog};

const RUNS_SHOWN: usize = 20;
const EXAMPLES: [(&str, Example); 4] = [
    (icon::BENCH, examples::SCAN),
    (icon::SPECTRUM, examples::SPECTRUM),
    (icon::RULES, examples::WRAP),
    (icon::SCRIPT, examples::SERIES),
];

#[derive(Default)]
pub struct Conversation {
    pub composer: composer::Composer,
    tail: tail::Tail,
    question: question::Card,
    /// The room that a finished run took and the entries it had, so that it costs nothing out of view.
    measured: HashMap<RunId, (Vec2, usize)>,
}

impl Panel for Conversation {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        if view.state.unsent.is_some() {
            view.links.push(Link::TakeUnsent);
        }
        let margin = Margin { left: 12, right: 12, top: 8, bottom: 12 };
        let composer = egui::Panel::bottom("composer").frame(Frame::new().inner_margin(margin));
        let has_sent = composer.show_separator_line(false).show(ui, |ui| {
            progress::progress_ui(ui, view.state);
            self.composer.ui(ui, view)
        });
        if view.state.question().is_some_and(|asked| self.question.turn_to(asked)) || has_sent.inner
        {
            self.tail.follow();
        }
        let shown = self.tail.scroll_area().show(ui, |ui| {
            let margin = Margin { left: 16, right: 16, top: 16, bottom: 0 };
            widgets::full_width(ui, Frame::new().inner_margin(margin), |ui| self.runs_ui(ui, view));
        });
        self.tail.keep_up(ui, &shown);
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        self.question.reply(asked, answer)
    }
}

impl Conversation {
    fn runs_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let runs = &view.state.history.runs;
        let shown = &runs[runs.len().saturating_sub(RUNS_SHOWN)..];
        match shown.first() {
            None => self.welcome_ui(ui, view),
            Some(first) if first.run.id.0 > 1 => {
                self.measured.retain(|id, _| *id >= first.run.id);
                if ui.link("Earlier runs").clicked() {
                    view.links.push(Link::Page(super::RUNS));
                }
            }
            Some(_) => {}
        }
        for log in shown {
            log.load(view.calls);
            ui.scope_builder(UiBuilder::new().id_salt(log.run.id), |ui| self.run_ui(ui, log, view));
        }
        if let Some(question) = view.state.question() {
            self.question.ui(ui, question, self.composer.is_empty(), view);
        }
    }

    fn run_ui(&mut self, ui: &mut Ui, log: &RunLog, view: &mut View) {
        let width = ui.available_width();
        if let Some(&(size, entries)) = self.measured.get(&log.run.id)
            && (size.x, entries) == (width, log.entries.len())
            && !ui.is_rect_visible(Rect::from_min_size(ui.cursor().min, size))
        {
            return ui.set_min_size(size);
        }
        transcript::run_ui(ui, log, view);
        if log.run.status != Status::Running {
            let size = Vec2::new(width, ui.min_rect().height());
            self.measured.insert(log.run.id, (size, log.entries.len()));
        }
    }

    fn welcome_ui(&mut self, ui: &mut Ui, view: &View) {
        let has_model = view.state.status.as_ref().is_none_or(api::Snapshot::has_model);
        let palette = Palette::of(ui);
        ui.add_space(space::L);
        ui.label(Font::Figure.text("Tipwright"));
        let opening = match has_model {
            true => "Say what to measure, or teach a rule in your own words.",
            false => "With no model, type a script or a rule.",
        };
        let promise = "Every plan is checked against your rules before the tip moves.";
        text::muted(ui, format!("{opening} {promise}"));
        ui.add_space(space::S);
        text::overline(ui, "Try");
        for (symbol, example) in EXAMPLES {
            let example = example.message(has_model);
            let card = widgets::clickable(ui, widgets::card_frame(ui), |ui| {
                widgets::note(ui, palette.accent, symbol, |ui| drop(ui.label(example)));
            });
            if card.clicked() {
                self.composer.compose(example);
            }
        }
    }
}
