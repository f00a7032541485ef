//! The history of runs, and one run in full: its summary above its verbatim entries.

use api::spm::Seconds;
use api::{Body, Choice, Entry, EntryId, Request, Run, RunId, Status};
use egui::{Align, Color32, Frame, Label, Layout, Margin, ScrollArea, Ui, vec2};

use super::archive::choice_ui;
use super::{Link, Panel, View};
use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, RADIUS, space};
use crate::design::{icon, text, widgets};
use crate::state::RunLog;

const ROW_HEIGHT: f32 = CONTROL_HEIGHT + 2.0 * space::XS;
const ENTRIES_PER_PAGE: usize = 200;

#[derive(Default)]
pub struct Runs {
    opened: Option<Opened>,
}

struct Opened {
    run: RunId,
    cited: Option<EntryId>,
    /// Of entries; `None` until the cited one has been brought into view.
    page: Option<usize>,
}

impl Panel for Runs {
    fn follow(&mut self, link: &Link) {
        match *link {
            Link::Run(run, cited) => self.opened = Some(Opened { run, cited, page: None }),
            Link::Page(_) => self.opened = None,
            _ => {}
        }
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let Some(opened) = &mut self.opened else { return list_ui(ui, view) };
        let mut goes_back = false;
        widgets::page(ui, ("run", opened.run), |ui| {
            widgets::row(
                ui,
                |ui| goes_back = ui.link(widgets::labelled(icon::BACK, "All runs")).clicked(),
                |ui| choice_ui(ui, icon::EXPORT, "Export", Choice::Export(Some(opened.run)), view),
            );
            if let Some(log) = view.state.history.get(opened.run) {
                log.load(view.calls);
                opened.ui(ui, log);
            } else if view.state.toast.is_none() {
                view.calls.send_once(Request::Run(opened.run));
            }
        });
        if goes_back {
            self.opened = None;
        }
    }
}

fn list_ui(ui: &mut Ui, view: &mut View) {
    let history = &view.state.history;
    let count = history.runs.len();
    if count == 0 {
        let message = "Each message starts a run. Every run is kept here.";
        return widgets::empty(ui, ui.available_height(), icon::RUNS, message);
    }
    ui.spacing_mut().item_spacing.y = space::XS;
    let scroll = ScrollArea::vertical().id_salt("runs").auto_shrink(false).content_margin(space::M);
    scroll.show_rows(ui, ROW_HEIGHT, count, |ui, rows| {
        let is_at_end = rows.end == count;
        for log in history.runs.iter().rev().skip(rows.start).take(rows.len()) {
            if ui.push_id(log.run.id, |ui| row_ui(ui, &log.run)).inner {
                view.links.push(Link::Run(log.run.id, None));
            }
        }
        if let Some(older) = is_at_end.then(|| history.next_page()).flatten()
            && ui.link("Load earlier runs").clicked()
        {
            view.calls.send_once(older);
        }
    });
}

/// Returns whether it was clicked.
fn row_ui(ui: &mut Ui, run: &Run) -> bool {
    let palette = Palette::of(ui);
    let frame = Frame::new().fill(palette.card).corner_radius(RADIUS - 2.0);
    let request = |ui: &mut Ui| {
        column_ui(ui, 28.0, Font::Strong.text(run.id.to_string()).color(palette.faint));
        ui.label(run.request.lines().next().unwrap_or_default());
    };
    let marks = |ui: &mut Ui| {
        column_ui(
            ui,
            80.0,
            Font::Caption.text(text::date_and_time(run.started)).color(palette.faint),
        );
        chips_ui(ui, run);
    };
    let row = |ui: &mut Ui| widgets::row(ui, request, marks);
    widgets::clickable(ui, frame.inner_margin(Margin::symmetric(12, 4)), row).clicked()
}

fn column_ui(ui: &mut Ui, width: f32, text: egui::RichText) {
    let size = vec2(width, 0.0);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(width);
        ui.add(Label::new(text).extend());
    });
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

impl Opened {
    fn ui(&mut self, ui: &mut Ui, RunLog { run, entries, .. }: &RunLog) {
        let palette = Palette::of(ui);
        ui.horizontal(|ui| {
            text::title(ui, format!("Run {}", run.id));
            chips_ui(ui, run);
            let took = run.ended.map(|end| Seconds(end.duration_since(run.started).as_secs_f64()));
            let took = took.map(|time| format!(" · {}", time.roughly())).unwrap_or_default();
            ui.add_space(space::XS);
            text::caption(
                ui,
                format!("{}{took} · {}", text::date_and_time(run.started), run.instrument),
            );
        });
        let summary =
            entries.iter().rfind(|e| matches!(e.body, Body::Summary { .. }) && !e.archived);
        if let Some(summary) = summary.filter(|_| run.compressed) {
            widgets::card(ui, |ui| {
                text::overline(ui, "Summary, as the model sees it");
                text::prose(ui, &summary.body.to_string(), palette.text);
            });
        }

        let cited = entries.iter().position(|entry| Some(entry.id) == self.cited);
        let scrolls = self.page.is_none() && cited.is_some();
        self.page = self.page.or(cited.map(|index| index / ENTRIES_PER_PAGE));
        let page = self.page.unwrap_or(0);
        widgets::card(ui, |ui| {
            text::overline(
                ui,
                if run.compressed { "Verbatim, from the archive" } else { "Verbatim" },
            );
            self.pages_ui(ui, page, entries.len().div_ceil(ENTRIES_PER_PAGE));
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

    fn pages_ui(&mut self, ui: &mut Ui, page: usize, pages: usize) {
        if pages < 2 {
            return;
        }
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
}

fn entry_ui(ui: &mut Ui, entry: &Entry, is_cited: bool) {
    let palette = Palette::of(ui);
    let fill = if is_cited { palette.tint(palette.accent) } else { Color32::TRANSPARENT };
    let frame = Frame::new().fill(fill).corner_radius(RADIUS - 4.0).inner_margin(space::XS);
    widgets::full_width(ui, frame, |ui| {
        ui.horizontal_top(|ui| {
            let place = format!("{}   #{}", text::time_of_day(entry.at), entry.id);
            column_ui(ui, 100.0, Font::Caption.text(place).color(palette.faint));
            column_ui(ui, 76.0, Font::Label.text(entry.body.kind()).color(palette.muted));
            ui.add(Label::new(Font::Code.text(entry.body.to_string())).wrap());
        });
    });
}
