//! One run: its summary, plots and files beside its verbatim entries.

use api::{Body, Dialog, Entry, EntryId, Mode, ModeChoice, Request, RunId, Status};
use egui::{Align, Color32, Frame, Label, ScrollArea, Ui};

use crate::design::markdown::markdown;
use crate::design::tokens::{Font, Palette, RADIUS, space};
use crate::design::{icon, text, widgets};
use crate::panels::thumbnail::{files_ui, saved_file};
use crate::panels::{Reply, View};
use crate::state::RunLog;

const ENTRIES_PER_PAGE: usize = 200;
const THUMBNAIL_SIDE: f32 = 132.0;

pub struct Detail {
    run: RunId,
    cited: Option<EntryId>,
    /// Of entries; `None` until the cited one has been brought into view.
    page: Option<usize>,
    failure: Option<String>,
}

impl Detail {
    pub fn new(run: RunId, cited: Option<EntryId>) -> Self {
        Self { run, cited, page: None, failure: None }
    }

    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        if let Some(error) = answer.as_ref().err().filter(|_| *asked == Request::Run(self.run)) {
            self.failure = Some(error.message.clone());
        }
        false
    }

    /// Returns whether the operator went back.
    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) -> bool {
        let (log, mut goes_back) = (view.state.history.get(self.run), false);
        let heading = |ui: &mut Ui| {
            goes_back = super::back_ui(ui);
            text::title(ui, format!("Run {}", self.run));
            if let Some(RunLog { run, .. }) = log {
                super::chips_ui(ui, run);
                ui.add_space(space::XS);
                text::caption(ui, format!("{} · {}", super::timing(run), run.instrument));
            }
        };
        widgets::row(ui, heading, |ui| log.into_iter().for_each(|log| actions_ui(ui, log, view)));
        match (log, &self.failure) {
            (Some(log), _) => {
                log.load(view.calls);
                ui.add_space(space::XS);
                let room = ui.available_rect_before_wrap();
                let (left, right) =
                    room.split_left_right_at_x((room.left() + room.width() * 0.42).round());
                let left = left.with_max_x(left.right() - space::M);
                widgets::tile(ui, ("summary", self.run), left, |ui| {
                    ScrollArea::vertical()
                        .auto_shrink(false)
                        .show(ui, |ui| summary_ui(ui, log, view));
                });
                widgets::tile(ui, ("verbatim", self.run), right, |ui| self.verbatim_ui(ui, log));
            }
            (None, Some(cause)) => widgets::error(ui, cause),
            (None, None) => view.calls.send_once(Request::Run(self.run)),
        }
        goes_back
    }

    fn verbatim_ui(&mut self, ui: &mut Ui, RunLog { run, entries, .. }: &RunLog) {
        let cited = entries.iter().position(|entry| Some(entry.id) == self.cited);
        let scrolls = self.page.is_none() && cited.is_some();
        self.page = self.page.or(cited.map(|index| index / ENTRIES_PER_PAGE));
        let (page, pages) = (self.page.unwrap_or(0), entries.len().div_ceil(ENTRIES_PER_PAGE));
        let heading = if run.compressed { "Verbatim, from the archive" } else { "Verbatim" };
        text::overline(ui, heading);
        if pages > 1 {
            widgets::controls(ui, |ui| {
                if ui.add_enabled(page > 0, widgets::button("Earlier")).clicked() {
                    self.page = Some(page - 1);
                }
                if ui.add_enabled(page + 1 < pages, widgets::button("Later")).clicked() {
                    self.page = Some(page + 1);
                }
                text::caption(ui, format!("Page {} of {pages}", page + 1));
            });
        }
        ScrollArea::vertical().id_salt(page).auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for entry in entries.iter().skip(page * ENTRIES_PER_PAGE).take(ENTRIES_PER_PAGE) {
                let is_cited = Some(entry.id) == self.cited;
                entry_ui(ui, entry, is_cited);
                if is_cited && scrolls {
                    ui.scroll_to_cursor(Some(Align::Center));
                }
            }
        });
    }
}

/// Right to left.
fn actions_ui(ui: &mut Ui, RunLog { run, .. }: &RunLog, view: &mut View) {
    view.dialog_ui(ui, icon::EXPORT, "Export", Dialog::Export(Some(run.id)));
    let again = widgets::button(widgets::labelled(icon::AGAIN, "Run again"));
    let again = ui.add_enabled(run.status != Status::Running && !view.state.is_busy(), again);
    if again.on_hover_text("Sends the same message, which is planned and checked afresh").clicked()
    {
        let mode = if run.mode == Mode::Chat { ModeChoice::Chat } else { ModeChoice::Auto };
        view.calls.send_once(Request::Say { text: run.request.clone(), mode });
    }
}

fn summary_ui(ui: &mut Ui, RunLog { run, entries, .. }: &RunLog, view: &mut View) {
    let palette = Palette::of(ui);
    text::overline(ui, "Request");
    ui.label(&run.request);
    ui.add_space(space::XS);
    let last = entries.iter().rev().find_map(|entry| match &entry.body {
        Body::Summary { text } if run.compressed && !entry.archived => Some((true, text)),
        Body::Reply { text } => Some((false, text)),
        _ => None,
    });
    match last {
        Some((true, summary)) => {
            text::overline(ui, "Summary, as the model sees it");
            text::prose(ui, summary, palette.text);
        }
        Some((false, reply)) => {
            text::overline(ui, "Reply");
            markdown(ui, reply, palette.text);
        }
        None => {}
    }
    if let files @ 1.. = entries.iter().filter_map(saved_file).count() {
        ui.add_space(space::XS);
        text::overline(ui, &text::count(files, "file"));
        files_ui(ui, entries.iter(), THUMBNAIL_SIDE, view);
    }
}

fn entry_ui(ui: &mut Ui, entry: &Entry, is_cited: bool) {
    let palette = Palette::of(ui);
    let fill = if is_cited { palette.tint(palette.accent) } else { Color32::TRANSPARENT };
    let frame = Frame::new().fill(fill).corner_radius(RADIUS - 4.0).inner_margin(space::XS);
    widgets::full_width(ui, frame, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.horizontal(|ui| {
            ui.label(Font::Label.text(entry.body.kind()).color(palette.muted));
            let place = format!("{} · #{}", text::time_of_day(entry.at), entry.id);
            ui.label(Font::Caption.text(place).color(palette.faint));
        });
        ui.add(Label::new(Font::Code.text(entry.body.to_string())).wrap());
    });
}
