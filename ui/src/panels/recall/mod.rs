//! Search of the whole journal, archive included. A hit opens its run at the cited entry, and can
//! be brought back into the model's context.

mod archive;
mod highlight;
mod hit;

use api::{
    ArchiveRequest, EntryId, Event, Hit, HitFilter, HitSource, Request, Response, Status,
    WorkingRequest,
};
use egui::{TextEdit, Ui};

use self::hit::{Cited, hit_ui};
use super::stretches::StretchList;
use super::{Link, Panel, Reply, View, progress};
use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};

const MOST_HITS: u32 = 30;
const SOURCES: [(Option<HitSource>, &str); 5] = [
    (None, "All"),
    (Some(HitSource::Operator), "Your words"),
    (Some(HitSource::Bench), "Instrument"),
    (Some(HitSource::Assistant), "Assistant"),
    (Some(HitSource::Imported), "Imported"),
];
const PLACES: [(Option<bool>, &str); 3] =
    [(None, "Any data"), (Some(false), "Not simulated"), (Some(true), "Simulated")];
const PERIODS: [(Option<u32>, &str); 4] =
    [(None, "Any time"), (Some(1), "Last day"), (Some(7), "Last week"), (Some(31), "Last month")];

#[derive(Default)]
pub struct Recall {
    query: String,
    filter: HitFilter,
    is_opened: bool,
    found: Fetched,
    brought_back: Fetched,
    stretches: StretchList,
    /// A hit that has no run to open, and is shown in full here.
    unfolded: Option<EntryId>,
}

impl Panel for Recall {
    fn follow(&mut self, link: &Link) {
        self.is_opened |= matches!(link, Link::Page(_));
    }

    fn event(&mut self, event: &Event, _: &mut Calls) {
        match event {
            Event::Run(run) if run.status != Status::Running => self.found.refresh(),
            Event::Imported(_) => self.found.refresh(),
            Event::Memory(_) => self.brought_back.refresh(),
            _ => {}
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        self.stretches.reply(answer);
        self.found.take(asked, answer) || self.brought_back.take(asked, answer)
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::page(ui, "recall", |ui| {
            let edit = TextEdit::singleline(&mut self.query).prefix(icon::SEARCH);
            let field = ui.add(widgets::field(edit, "Ask in words, or by run, date or quantity"));
            if std::mem::take(&mut self.is_opened) {
                field.request_focus();
                self.found.refresh();
                view.calls.send_once(Request::Archive(ArchiveRequest::Watched));
            }
            widgets::controls(ui, |ui| self.filters_ui(ui));
            let in_context =
                match self.brought_back.get(WorkingRequest::BroughtBack.into(), view.calls) {
                    Some(Ok(Response::Hits(found))) => found.hits.clone(),
                    _ => Vec::new(),
                };
            if !self.query.trim().is_empty() {
                return self.hits_ui(ui, &in_context, view);
            }
            if in_context.is_empty() {
                let message = "Compression loses nothing: every word and write can be found here.";
                widgets::empty(ui, 200.0, icon::ARCHIVE, message);
            } else {
                ui.add_space(space::XS);
                text::overline(ui, "In the model's context, as evidence that authorises nothing");
                for hit in &in_context {
                    hit_ui(
                        ui,
                        Cited { hit, query: "", is_in_context: true },
                        &mut self.unfolded,
                        view,
                    );
                }
                ui.add_space(space::XS);
            }
            archive::archive_ui(ui, view);
        });
    }
}

impl Recall {
    fn filters_ui(&mut self, ui: &mut Ui) {
        let HitFilter { source, simulated, days, stretch } = &mut self.filter;
        widgets::segmented(ui, source, &SOURCES);
        menu_ui(ui, simulated, &PLACES);
        menu_ui(ui, days, &PERIODS);
        self.stretches.filter_ui(ui, stretch);
    }

    fn hits_ui(&mut self, ui: &mut Ui, in_context: &[Hit], view: &mut View) {
        let query = self.query.trim();
        let request =
            Request::Recall { query: query.into(), filter: self.filter.clone(), limit: MOST_HITS };
        if !self.found.answers(&request) {
            progress::work_ui(ui, view);
        }
        let found = match self.found.get(request, view.calls) {
            Some(Ok(Response::Hits(found))) => found,
            Some(Err(error)) => return widgets::error(ui, &error.message),
            _ => return drop(text::caption(ui, "Searching…")),
        };
        for note in &found.notes {
            widgets::callout(ui, Palette::of(ui).caution, icon::INFO, note);
        }
        if found.hits.is_empty() {
            let is_filtered = self.filter != HitFilter::default();
            let message = if is_filtered {
                "Nothing matches with these filters."
            } else {
                "Nothing matches."
            };
            widgets::empty(ui, 240.0, icon::SEARCH, message);
        }
        for hit in &found.hits {
            let is_in_context = in_context.iter().any(|it| it.entry == hit.entry);
            hit_ui(ui, Cited { hit, query, is_in_context }, &mut self.unfolded, view);
        }
    }
}

fn menu_ui<T: Copy + PartialEq>(ui: &mut Ui, chosen: &mut T, choices: &[(T, &str)]) {
    let shown = choices.iter().find(|(value, _)| value == chosen).map_or("", |(_, name)| name);
    widgets::menu(ui, shown, |ui| {
        for &(value, name) in choices {
            ui.selectable_value(chosen, value, name);
        }
    });
}
