//! Memory: its size over time, compressing it, its three stages, and exactly what a model is given.

mod compression;
mod long_term;
mod trend;
mod turns;

use api::{
    Event, LongTermRequest, MemoryStats, Request, Response, WorkingRequest, WorkingResponse,
};
use egui::{TextEdit, Ui};

use super::{Panel, Reply, View, form};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    Active,
    LongTerm,
    Context,
}

const TABS: [(Tab, &str); 3] =
    [(Tab::Active, "Active"), (Tab::LongTerm, "Long-term"), (Tab::Context, "What the model sees")];

#[derive(Default)]
pub struct Memory {
    tab: Tab,
    trend: Fetched,
    preview: Fetched,
    stages: long_term::Stages,
    /// A message that has not been sent, and the context that it would get.
    message: String,
    context: Fetched,
}

impl Panel for Memory {
    fn reset(&mut self, _: &mut Calls) {
        self.fetched().for_each(Fetched::refresh);
        self.stages.refresh();
    }

    fn event(&mut self, event: &Event, calls: &mut Calls) {
        match event {
            Event::Memory(_) | Event::RulesChanged | Event::Progress(None) => self.reset(calls),
            Event::Run(_) => self.stages.refresh(),
            _ => {}
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        if *asked == Request::MemoryStats {
            self.fetched().for_each(Fetched::refresh);
        }
        self.stages.reply(asked, answer) || self.fetched().any(|it| it.take(asked, answer))
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::page(ui, "memory", |ui| {
            let shown = self.tab;
            form::tabs_ui(ui, "Memory", &mut self.tab, &TABS, |ui| match shown {
                Tab::Active => undo_ui(ui, view),
                Tab::LongTerm => self.stages.buttons_ui(ui, view),
                Tab::Context => {}
            });
            match self.tab {
                Tab::Active => self.active_ui(ui, view),
                Tab::LongTerm => self.stages.ui(ui, view),
                Tab::Context => self.context_ui(ui, view),
            }
        });
    }
}

impl Memory {
    fn fetched(&mut self) -> impl Iterator<Item = &mut Fetched> {
        [&mut self.trend, &mut self.preview, &mut self.context].into_iter()
    }

    fn active_ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::card(ui, |ui| {
            stats_ui(ui, view.state.memory);
            match self.trend.get(WorkingRequest::Trend.into(), view.calls) {
                Some(Ok(Response::Working(WorkingResponse::Trend(sizes)))) => {
                    trend::trend_ui(ui, sizes);
                }
                Some(Err(error)) => widgets::error(ui, &error.message),
                _ => {}
            }
        });
        if let Some(done) = &view.state.compression {
            widgets::card(ui, |ui| compression::done_ui(ui, done));
        }
        match self.preview.get(WorkingRequest::Preview.into(), view.calls) {
            Some(Ok(Response::Working(WorkingResponse::Preview(preview)))) => {
                widgets::card(ui, |ui| compression::preview_ui(ui, preview, view));
            }
            Some(Err(error)) => widgets::error(ui, &error.message),
            _ => {}
        }
    }

    fn context_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let edit = TextEdit::singleline(&mut self.message).prefix(icon::CHAT);
        ui.add(widgets::field(
            edit,
            "Type a message to see the memos that it would get. It is not sent.",
        ));
        let request = match self.message.trim() {
            "" => Request::Context,
            message => Request::LongTerm(LongTermRequest::ContextFor { request: message.into() }),
        };
        match self.context.get(request, view.calls) {
            Some(Ok(Response::Text(context))) => widgets::card(ui, |ui| {
                let about = match view.state.status.as_ref().map(|status| status.model.as_str()) {
                    Some("local") => {
                        "As a larger model gets it. The embedded one looks facts up with its tools instead."
                    }
                    _ => "Word for word. The instructions, tools and readings come on top.",
                };
                widgets::row(
                    ui,
                    |ui| drop(text::caption(ui, about)),
                    |ui| form::copy_ui(ui, context),
                );
                text::code(ui, context);
            }),
            Some(Err(error)) => widgets::error(ui, &error.message),
            _ => {}
        }
    }
}

pub fn compress_label(view: &View) -> String {
    let is_working = view.calls.awaits(Request::Compress);
    widgets::labelled(icon::COMPRESS, if is_working { "Compressing…" } else { "Compress" })
}

fn undo_ui(ui: &mut Ui, view: &mut View) {
    let undo = widgets::button(widgets::labelled(icon::UNDO, "Undo compression"));
    if ui.add_enabled(view.state.memory.can_undo, undo).clicked() {
        view.calls.send_once(Request::UndoCompression);
    }
}

fn stats_ui(ui: &mut Ui, stats: MemoryStats) {
    let budget = format!("of {}", stats.budget_tokens);
    let figures = [
        ("Active tokens", stats.active_tokens, budget.as_str()),
        ("Runs", stats.runs, ""),
        ("Active entries", stats.active_entries, ""),
        ("Archived entries", stats.archived_entries, ""),
    ];
    ui.columns(figures.len(), |columns| {
        for (ui, (name, value, unit)) in columns.iter_mut().zip(figures) {
            form::figure_ui(ui, name, value, unit);
        }
    });
}
