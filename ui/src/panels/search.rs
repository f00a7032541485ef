//! Search of the whole journal, archive included. A hit opens its run at the cited entry.

use api::{ArchiveRequest, Hit, Request};
use egui::{Label, TextEdit, Ui};

use super::archive::archive_ui;
use super::{Link, Panel, View};
use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};

const MOST_HITS: u32 = 30;
const SHOWN_ROWS: usize = 4;

#[derive(Default)]
pub struct Search {
    query: String,
    takes_focus: bool,
}

impl Panel for Search {
    fn follow(&mut self, link: &Link) {
        self.takes_focus |= matches!(link, Link::Page(_));
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::page(ui, "search", |ui| {
            let edit = TextEdit::singleline(&mut self.query).prefix(icon::SEARCH);
            let field = ui.add(widgets::field(edit, "Ask in words, or by run, date or quantity"));
            let is_opened = std::mem::take(&mut self.takes_focus);
            if is_opened {
                field.request_focus();
                view.calls.send_once(Request::Archive(ArchiveRequest::Watched));
            }
            let query = self.query.trim();
            if query.is_empty() {
                let message = "Compression loses nothing: every word and write can be found here.";
                widgets::empty(ui, 200.0, icon::ARCHIVE, message);
                return archive_ui(ui, view);
            }
            let latest = view.state.search.as_ref();
            // One search at a time, so that typing cannot queue up work for the models.
            let is_searching =
                view.calls.awaits_any(|asked| matches!(asked, Request::Recall { .. }));
            if !is_searching && (is_opened || latest.is_none_or(|search| search.asked != query)) {
                view.calls.send(Request::Recall { query: query.into(), limit: MOST_HITS });
            }
            if is_searching {
                super::archive::progress_ui(ui, view);
            }
            for note in latest.iter().flat_map(|search| &search.answer).flat_map(|it| &it.notes) {
                widgets::callout(ui, Palette::of(ui).caution, icon::INFO, note);
            }
            match latest.map(|search| &search.answer) {
                None => drop(text::caption(ui, "Searching…")),
                Some(Err(cause)) => widgets::error(ui, cause),
                Some(Ok(found)) if found.hits.is_empty() => {
                    widgets::empty(ui, 240.0, icon::SEARCH, "Nothing matches.");
                }
                Some(Ok(found)) => found.hits.iter().for_each(|hit| hit_ui(ui, hit, view)),
            }
        });
    }
}

fn hit_ui(ui: &mut Ui, hit: &Hit, view: &mut View) {
    let palette = Palette::of(ui);
    let card = widgets::clickable(ui, widgets::card_frame(ui), |ui| {
        ui.horizontal(|ui| {
            let run = hit.run.map(|run| format!("Run {run}, ")).unwrap_or_default();
            ui.label(Font::Strong.text(format!("{run}#{}", hit.entry)).color(palette.accent));
            widgets::chip(ui, palette.muted, hit.speaker.as_ref().unwrap_or(&hit.kind));
            if hit.archived {
                widgets::chip(ui, palette.muted, "archived");
            }
            widgets::simulated_chip(ui, hit.simulated);
            text::caption(ui, text::full_date_and_time(hit.at));
        });
        let format = text::format(Font::Body, palette.text);
        let without_gaps = hit.text.replace("\n\n", "\n");
        let mut excerpt = egui::text::LayoutJob::single_section(without_gaps, format);
        excerpt.wrap.max_rows = SHOWN_ROWS;
        ui.add(Label::new(excerpt).wrap());
        if let Some(caveat) = &hit.caveat {
            widgets::callout(ui, palette.caution, icon::INFO, caveat);
        }
        if let Some(file) = hit.file.as_ref().filter(|_| hit.run.is_none()) {
            text::caption(ui, format!("{file}, {}", hit.reference));
        }
        if !hit.dates.is_empty() {
            text::caption(ui, hit.dates.join("; "));
        }
        if let Some(caveat) = &hit.caveat {
            widgets::callout(ui, palette.caution, icon::WARNING, caveat);
        }
    });
    if let Some(run) = hit.run.filter(|_| card.clicked()) {
        view.links.push(Link::Run(run, Some(hit.entry)));
    }
}
