//! Search of the whole journal, archive included. A hit opens its run at the cited entry, and can
//! be brought back into the model's context.

mod highlight;

use api::{
    ArchiveRequest, EntryId, Event, Hit, HitFilter, HitSource, Request, Response, Status,
    WorkingRequest,
};
use egui::text::LayoutJob;
use egui::{Label, TextEdit, TextFormat, Ui};

use super::stretches::StretchList;
use super::{Answer, Link, Panel, View, archive};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};

const MOST_HITS: u32 = 30;
const SHOWN_ROWS: usize = 3;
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

    fn reply(&mut self, asked: &Request, answer: &Answer, _: &mut Calls) -> bool {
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
            archive::progress_ui(ui, view);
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

#[derive(Clone, Copy)]
struct Cited<'a> {
    hit: &'a Hit,
    query: &'a str,
    is_in_context: bool,
}

fn hit_ui(ui: &mut Ui, cited: Cited, unfolded: &mut Option<EntryId>, view: &mut View) {
    let (palette, hit) = (Palette::of(ui), cited.hit);
    let is_whole = *unfolded == Some(hit.entry);
    let frame = widgets::card_frame(ui).inner_margin(egui::Margin { top: 6, ..space::M.into() });
    let card = widgets::clickable(ui, frame, |ui| {
        ui.spacing_mut().item_spacing.y = space::XS;
        widgets::row(ui, |ui| citation_ui(ui, hit), |ui| context_button_ui(ui, cited, view));
        ui.add(Label::new(excerpt(palette, cited, is_whole)).wrap());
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
    match hit.run {
        _ if !card.clicked() => {}
        Some(run) => view.links.push(Link::Run(run, Some(hit.entry))),
        None => *unfolded = (!is_whole).then_some(hit.entry),
    }
}

fn citation_ui(ui: &mut Ui, hit: &Hit) {
    let palette = Palette::of(ui);
    let place = hit.run.map_or("Entry".into(), |run| format!("Run {run}, entry"));
    ui.label(Font::Strong.text(format!("{place} {}", hit.entry)).color(palette.accent));
    ui.spacing_mut().item_spacing.x = space::XS;
    widgets::chip(ui, palette.muted, hit.speaker.as_ref().unwrap_or(&hit.kind));
    if hit.archived {
        widgets::chip(ui, palette.muted, "archived");
    }
    widgets::simulated_chip(ui, hit.simulated);
    ui.add_space(space::XS);
    text::caption(ui, text::full_date_and_time(hit.at));
}

fn context_button_ui(ui: &mut Ui, Cited { hit, query, is_in_context }: Cited, view: &mut View) {
    let (label, request) = match is_in_context {
        true => ("Put away", WorkingRequest::PutAway(hit.entry)),
        false => {
            ("Bring back", WorkingRequest::BringBack { entry: hit.entry, words: query.into() })
        }
    };
    let button = ui.add(widgets::quiet_button(ui, widgets::labelled(icon::PIN, label)));
    if button
        .on_hover_text("In the model's context it is evidence, and authorises nothing")
        .clicked()
    {
        view.calls.send_once(Request::from(request));
    }
    if is_in_context {
        widgets::chip(ui, Palette::of(ui).good, "in context");
    }
}

fn excerpt(palette: &Palette, Cited { hit, query, .. }: Cited, is_whole: bool) -> LayoutJob {
    let said = hit.text.replace("\n\n", "\n");
    let marks = highlight::marks(&said, query);
    let plain = text::format(Font::Body, palette.text);
    let marked = TextFormat { background: palette.caution.gamma_multiply(0.25), ..plain.clone() };
    let mut job = LayoutJob::default();
    let mut start = if is_whole { 0 } else { highlight::start(&said, &marks) };
    if start > 0 {
        job.append("… ", 0.0, text::format(Font::Body, palette.faint));
    }
    for mark in marks {
        job.append(&said[start..mark.start], 0.0, plain.clone());
        start = mark.end;
        job.append(&said[mark], 0.0, marked.clone());
    }
    job.append(&said[start..], 0.0, plain);
    job.wrap.max_rows = if is_whole { usize::MAX } else { SHOWN_ROWS };
    job
}
