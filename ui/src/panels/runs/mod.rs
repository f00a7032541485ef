//! The history of runs, one run in full, and any measurement file.

mod detail;
mod file;
mod list;

use api::spm::Seconds;
use api::{Event, Request, Run, Status};
use egui::{Color32, Ui};

use super::stretches::Stretches;
use super::{Link, Panel, Reply, View};
use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::Calls;

/// A file lies over a run, which lies over the list.
#[derive(Default)]
pub struct Runs {
    list: list::List,
    run: Option<detail::Detail>,
    file: Option<file::Opened>,
}

impl Panel for Runs {
    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let room = ui.available_rect_before_wrap().shrink(space::M);
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(room));
        if let Some(file) = &mut self.file {
            if file.ui(ui, view) {
                self.file = None;
            }
        } else if let Some(run) = &mut self.run {
            if run.ui(ui, view) {
                self.run = None;
            }
        } else {
            self.list.ui(ui, view);
        }
    }

    fn status_ui(&mut self, ui: &mut Ui, view: &mut View) {
        self.list.stretches.status_ui(ui, view);
    }

    fn reset(&mut self, calls: &mut Calls) {
        Stretches::refresh(calls);
        self.list.found.refresh();
    }

    fn event(&mut self, event: &Event, calls: &mut Calls) {
        if matches!(event, Event::Run(run) if run.status == Status::Running) {
            Stretches::refresh(calls);
        }
        if matches!(event, Event::Run(_) | Event::Memory(_)) {
            self.list.found.refresh();
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        self.list.stretches.reply(asked, answer);
        self.list.found.take(asked, answer)
            || self.run.as_mut().is_some_and(|run| run.reply(asked, answer))
            || self.file.as_mut().is_some_and(|file| file.viewer.tools.measured.take(asked, answer))
    }

    fn follow(&mut self, link: &Link) {
        match link {
            Link::Run(run, cited) => {
                (self.run, self.file) = (Some(detail::Detail::new(*run, *cited)), None);
            }
            Link::File(file) => self.file = Some(file::Opened::new(file.clone())),
            Link::Page(_) => (self.run, self.file) = (None, None),
            _ => {}
        }
    }
}

pub fn chips_ui(ui: &mut Ui, run: &Run) {
    let palette = Palette::of(ui);
    ui.spacing_mut().item_spacing.x = space::XS;
    widgets::chip(ui, status_tone(palette, run.status), text::words(run.status));
    widgets::chip(ui, palette.muted, run.mode.to_string());
    widgets::simulated_chip(ui, run.simulated);
    if run.compressed {
        widgets::chip(ui, palette.muted, icon::ARCHIVE).on_hover_text("Compressed");
    }
}

fn status_tone(palette: &Palette, status: Status) -> Color32 {
    match status {
        Status::Running => palette.accent,
        Status::Done => palette.good,
        Status::NeedsInput | Status::Stopped | Status::Refused => palette.caution,
        Status::Failed | Status::Interrupted => palette.danger,
    }
}

/// When it began, and how long it took.
fn timing(run: &Run) -> String {
    let took = run.ended.map(|end| Seconds(end.duration_since(run.started).as_secs_f64()));
    let took = took.map(|time| format!(" · {}", time.roughly())).unwrap_or_default();
    format!("{}{took}", text::date_and_time(run.started))
}

fn back_ui(ui: &mut Ui) -> bool {
    widgets::icon_button(ui, icon::BACK, "Back", false).clicked()
}
