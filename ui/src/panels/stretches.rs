//! Named stretches of work: choosing one to look at, and starting, resuming or ending one.

use api::{Request, Response, SetupRequest, SetupResponse, Stretch};
use egui::{Key, TextEdit, Ui};

use super::{Link, Reply, View, form};
use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::state::Calls;

const LIST: Request = Request::Setup(SetupRequest::Stretches);
const ALL: &str = "All stretches";
const NAME_WIDTH: f32 = 220.0;
/// In the bottom bar.
const MOST_CHARS: usize = 16;

/// Follows every answer that lists them, whichever panel asked.
#[derive(Default)]
pub struct StretchList(Vec<Stretch>);

impl StretchList {
    pub fn reply(&mut self, answer: &Reply) {
        if let Ok(Response::Setup(SetupResponse::Stretches(all))) = answer {
            self.0.clone_from(all);
        }
    }

    pub fn filter_ui(&self, ui: &mut Ui, chosen: &mut Option<String>) {
        if self.0.is_empty() {
            return;
        }
        widgets::menu(ui, &chosen.clone().unwrap_or(ALL.into()), |ui| {
            ui.selectable_value(chosen, None, ALL);
            for Stretch { name, .. } in &self.0 {
                ui.selectable_value(chosen, Some(name.clone()), name);
            }
        });
    }

    fn current(&self) -> Option<&Stretch> {
        self.0.iter().find(|stretch| stretch.is_current)
    }
}

#[derive(Default)]
pub struct Stretches {
    list: StretchList,
    /// Of a new one, while it is being typed.
    name: Option<String>,
}

impl Stretches {
    pub fn refresh(calls: &mut Calls) {
        calls.send_once(LIST);
    }

    pub fn reply(&mut self, asked: &Request, answer: &Reply) {
        self.list.reply(answer);
        if matches!((asked, answer), (Request::Setup(SetupRequest::StartStretch(_)), Ok(_))) {
            self.name = None;
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, chosen: &mut Option<String>, view: &mut View) {
        let Self { list, name } = self;
        let shown = list.0.iter().find(|stretch| Some(&stretch.name) == chosen.as_ref());
        let about = match (shown, list.current()) {
            (Some(Stretch { runs, started, .. }), _) => {
                let runs = text::count(*runs as usize, "run");
                format!("{runs} since {}", text::date_and_time(*started))
            }
            (None, Some(current)) => format!("New runs belong to “{}”.", current.name),
            (None, None) => {
                "Name a stretch of work to find its runs again. Rules and memory are shared.".into()
            }
        };
        let filter = |ui: &mut Ui| {
            list.filter_ui(ui, chosen);
            text::caption(ui, about);
        };
        widgets::row(ui, filter, |ui| {
            let resumable = shown.filter(|stretch| !stretch.is_current);
            let request = match name {
                Some(_) => naming_ui(ui, name),
                None => buttons_ui(ui, name, resumable, list.current().is_some()),
            };
            if let Some(request) = request {
                view.calls.send_once(Request::from(request));
            }
        });
    }

    pub fn status_ui(&self, ui: &mut Ui, view: &mut View) {
        let Some(Stretch { name, .. }) = self.list.current() else { return };
        let short = text::shortened(name, MOST_CHARS);
        let label = Font::Caption.text(widgets::labelled(icon::TAG, &short));
        let link = ui.link(label.color(Palette::of(ui).accent));
        if link.on_hover_text(format!("New runs belong to the stretch “{name}”")).clicked() {
            view.links.push(Link::Page(super::RUNS));
        }
    }
}

/// Right to left, like the next.
fn buttons_ui(
    ui: &mut Ui,
    name: &mut Option<String>,
    resumable: Option<&Stretch>,
    can_end: bool,
) -> Option<SetupRequest> {
    if ui.add(widgets::button(widgets::labelled(icon::TAG, "New stretch"))).clicked() {
        *name = Some(String::new());
    }
    let ends = can_end && ui.add(widgets::button("End stretch")).clicked();
    let resumed =
        resumable.filter(|_| ui.add(widgets::primary_button(ui, "Resume stretch")).clicked());
    let resumption = resumed.map(|stretch| SetupRequest::ResumeStretch(stretch.name.clone()));
    resumption.or(ends.then_some(SetupRequest::EndStretch))
}

fn naming_ui(ui: &mut Ui, name: &mut Option<String>) -> Option<SetupRequest> {
    if ui.add(widgets::button("Cancel")).clicked() {
        *name = None;
    }
    let typed = name.as_mut()?;
    let start = ui.add_enabled(!typed.trim().is_empty(), widgets::primary_button(ui, "Start"));
    let field =
        form::input_ui(ui, TextEdit::singleline(typed), "Such as: CO on copper", NAME_WIDTH);
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if typed.is_empty() && ui.memory(|memory| memory.focused().is_none()) {
        field.request_focus();
    }
    (start.clicked() || is_entered).then(|| SetupRequest::StartStretch(typed.clone()))
}
