//! Every run in the journal, newest first, searched and filtered by the service.

use api::{
    Dialog, FoundRun, GalleryRequest, GalleryResponse, Mode, Request, Response, RunFilter, Status,
};
use egui::{
    Align, Align2, Frame, Label, Layout, Margin, ScrollArea, Sense, Sides, TextEdit, Ui, Vec2,
};

use crate::design::tokens::{Font, Palette, RADIUS, space};
use crate::design::{icon, text, widgets};
use crate::panels::stretches::Stretches;
use crate::panels::thumbnail::thumbnail_ui;
use crate::panels::{Link, View};
use crate::state::Fetched;

const THUMBNAIL_SIDE: f32 = 44.0;
const ROW_HEIGHT: f32 = THUMBNAIL_SIDE + space::M;
const FIRST_ROWS: u32 = 100;
const MODES: [(Option<Mode>, &str); 3] =
    [(None, "All"), (Some(Mode::Agent), "Agent"), (Some(Mode::Chat), "Chat")];
const STATUSES: [Status; 6] = {
    use Status::{Done, Failed, Interrupted, NeedsInput, Refused, Stopped};
    [Done, Refused, NeedsInput, Stopped, Failed, Interrupted]
};

#[derive(Default)]
pub struct List {
    filter: RunFilter,
    /// How often the operator has scrolled to the end, which doubles the rows fetched.
    extensions: u32,
    pub found: Fetched,
    pub stretches: Stretches,
}

impl List {
    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let before = self.filter.clone();
        self.filter_ui(ui, view);
        self.stretches.ui(ui, &mut self.filter.stretch, view);
        let mut scroll = ScrollArea::vertical().id_salt("runs").auto_shrink(false);
        if self.filter != before {
            (self.extensions, scroll) = (0, scroll.vertical_scroll_offset(0.0));
        }
        let limit = FIRST_ROWS << self.extensions;
        let request = Request::Gallery(GalleryRequest::Find { filter: self.filter.clone(), limit });
        let runs = match self.found.get(request, view.calls) {
            Some(Ok(Response::Gallery(GalleryResponse::Runs(runs)))) => runs,
            Some(Err(error)) => return widgets::error(ui, &error.message),
            _ => return,
        };
        if runs.is_empty() {
            let (symbol, message) = if self.filter == RunFilter::default() {
                (icon::RUNS, "Each message starts a run. Every run is kept here.")
            } else {
                (icon::SEARCH, "No run matches.")
            };
            return widgets::empty(ui, ui.available_height(), symbol, message);
        }
        ui.add_space(space::XS);
        ui.spacing_mut().item_spacing.y = space::XS;
        scroll.show_rows(ui, ROW_HEIGHT, runs.len(), |ui, rows| {
            self.extensions += u32::from(rows.end == limit as usize);
            for found in &runs[rows] {
                if ui.push_id(found.run.id, |ui| row_ui(ui, found, view)).inner {
                    view.links.push(Link::Run(found.run.id, None));
                }
            }
        });
    }

    fn filter_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let RunFilter { words, mode, status, measured, .. } = &mut self.filter;
        let search = |ui: &mut Ui| {
            let edit = TextEdit::singleline(words).prefix(icon::SEARCH);
            ui.add(widgets::field(edit, "Search all runs").margin(Margin::symmetric(8, 5)));
        };
        widgets::row(ui, search, |ui| {
            view.dialog_ui(ui, icon::FOLDER, "Open file", Dialog::PickMeasurement);
            if widgets::icon_button(ui, icon::IMAGE, "Only runs with measurements", *measured)
                .clicked()
            {
                *measured = !*measured;
            }
            widgets::menu(ui, &status.map_or("Any status".into(), text::words), |ui| {
                ui.selectable_value(status, None, "Any status");
                for choice in STATUSES {
                    ui.selectable_value(status, Some(choice), text::words(choice));
                }
            });
            widgets::segmented(ui, mode, &MODES);
        });
    }
}

/// Returns whether it was clicked.
fn row_ui(ui: &mut Ui, found: &FoundRun, view: &mut View) -> bool {
    let FoundRun { run, files, cover, stretch } = found;
    let palette = Palette::of(ui);
    let left = |ui: &mut Ui| {
        if let Some(file) = cover {
            thumbnail_ui(ui, file, THUMBNAIL_SIDE, Sense::hover(), view);
        } else {
            let (rect, _) = ui.allocate_exact_size(Vec2::splat(THUMBNAIL_SIDE), Sense::hover());
            let symbol = if run.mode == Mode::Chat { icon::CHAT } else { icon::SCRIPT };
            ui.painter().rect_filled(rect, RADIUS - 3.0, palette.well);
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                symbol,
                Font::Icon.id(),
                palette.faint,
            );
        }
        ui.add_space(space::XS);
        let size = egui::vec2(ui.available_width(), THUMBNAIL_SIDE - space::S);
        ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.add(Label::new(run.request.lines().next().unwrap_or_default()).truncate());
            let files =
                (*files > 0).then(|| format!(" · {}", text::count(*files as usize, "file")));
            let facts =
                format!("Run {} · {}{}", run.id, super::timing(run), files.unwrap_or_default());
            let facts = stretch.iter().fold(facts, |facts, name| format!("{facts} · {name}"));
            ui.add(Label::new(Font::Caption.text(facts).color(palette.faint)).truncate());
        });
    };
    let frame = Frame::new().fill(palette.card).corner_radius(RADIUS);
    let margin = Margin { left: 6, right: 12, top: 6, bottom: 6 };
    let row = |ui: &mut Ui| {
        Sides::new()
            .height(THUMBNAIL_SIDE)
            .shrink_left()
            .show(ui, left, |ui| super::chips_ui(ui, run));
    };
    widgets::clickable(ui, frame.inner_margin(margin), row).clicked()
}
