//! One hit: where it is from, its text with the query's words marked, and bringing it back.

use api::{EntryId, Hit, Request, WorkingRequest};
use egui::text::LayoutJob;
use egui::{Label, TextFormat, Ui};

use super::highlight;
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::{Link, View};

const SHOWN_ROWS: usize = 3;

#[derive(Clone, Copy)]
pub struct Cited<'a> {
    pub hit: &'a Hit,
    pub query: &'a str,
    pub is_in_context: bool,
}

pub fn hit_ui(ui: &mut Ui, cited: Cited, unfolded: &mut Option<EntryId>, view: &mut View) {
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
