//! The first start, and every setting: the instrument, the model and its key, memory and the theme.

mod contact;
mod general;
mod guide;
mod instrument;
mod model;

use api::{
    Damage, Request, Response, SettingValues, SettingsView, SetupRequest, SetupResponse, setting,
};
use egui::{TextEdit, Ui};

use super::form::{self, Outcome};
use super::{Link, Panel, Reply, SETTINGS, View};
use crate::design::tokens::{Font, Palette};
use crate::design::{text, widgets};
use crate::state::{Calls, State};

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    Guide,
    #[default]
    Instrument,
    Model,
    General,
}

const TABS: [(Tab, &str); 4] = [
    (Tab::Guide, "Get started"),
    (Tab::Instrument, "Instrument"),
    (Tab::Model, "Model"),
    (Tab::General, "General"),
];

#[derive(Default)]
pub struct Settings {
    known: Option<SettingsView>,
    tab: Tab,
    /// Filled in from the settings when first shown, and the operator's from then on.
    instrument: Option<instrument::Form>,
    model: Option<model::Form>,
    general: Option<general::Form>,
    mended: Option<String>,
    /// Of the last Save on this tab.
    saved: Outcome,
    /// The window has just opened on a first start, or on damaged settings.
    comes_forward: bool,
}

impl Panel for Settings {
    fn reset(&mut self, calls: &mut Calls) {
        calls.send(Request::from(SetupRequest::Settings));
    }

    fn follow(&mut self, link: &Link) {
        if let (Link::ModelFile(file), Some(form)) = (link, &mut self.model) {
            form.path.clone_from(file);
        }
    }

    fn waiting(&self, _: &State) -> usize {
        usize::from(self.known.as_ref().is_some_and(|known| known.damage.is_some()))
    }

    fn status_ui(&mut self, _: &mut Ui, view: &mut View) {
        if std::mem::take(&mut self.comes_forward) {
            view.links.push(Link::Page(SETTINGS));
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, calls: &mut Calls) -> bool {
        if let Ok(Response::Setup(SetupResponse::Settings(known))) = answer {
            if self.known.is_none() {
                self.comes_forward = known.is_first_start || known.damage.is_some();
                self.tab = if known.is_first_start { Tab::Guide } else { self.tab };
            }
            self.known = Some(known.clone());
        }
        let Request::Setup(change @ (SetupRequest::Save(_) | SetupRequest::Mend(_))) = asked else {
            return self.instrument.as_mut().is_some_and(|form| form.reply(asked, answer))
                || self.model.as_mut().is_some_and(|form| form.reply(asked, answer));
        };
        match (change, answer) {
            (SetupRequest::Mend(_), Ok(_)) => {
                (self.instrument, self.model, self.general, self.mended) = (None, None, None, None);
            }
            // The file may have been damaged since it was last read.
            (_, Err(_)) => self.reset(calls),
            _ => {}
        }
        let outcome = answer.as_ref().map(|_| confirmation(change));
        self.saved = Some(outcome.map_err(|error| error.message.clone()));
        true
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let Some(known) = &self.known else { return };
        widgets::page(ui, "settings", |ui| {
            if let Some(damage) = &known.damage {
                let typed = self.mended.get_or_insert_with(|| damage.text.clone());
                return damage_ui(ui, damage, typed, &self.saved, view);
            }
            let (shown, values) = (self.tab, &known.in_use);
            form::tabs_ui(ui, "Settings", &mut self.tab, &TABS, |_| ());
            let saved = &self.saved;
            match shown {
                Tab::Guide => guide::guide_ui(ui, &mut self.tab, view),
                Tab::Instrument => {
                    self.instrument.get_or_insert_with(|| values.into()).ui(ui, saved, view);
                }
                Tab::Model => self.model.get_or_insert_with(|| values.into()).ui(ui, saved, view),
                Tab::General => {
                    self.general.get_or_insert_with(|| values.into()).ui(
                        ui,
                        &known.file,
                        saved,
                        view,
                    );
                }
            }
            if self.tab != shown {
                self.saved = None;
                ui.ctx().request_repaint();
            }
        });
    }
}

/// It names the values, since the form above it may go on changing.
fn confirmation(change: &SetupRequest) -> String {
    let SetupRequest::Save(values) = change else { return "Saved, and in use.".into() };
    let named =
        [setting::INSTRUMENT, setting::MODEL, setting::PREAMP_RANGE, setting::BUDGET_TOKENS];
    let saved: Vec<_> = named.iter().filter_map(|key| Some(values.get(*key)?.trim())).collect();
    format!("Saved, and in use: `{}`.", saved.join("`, `"))
}

fn value(values: &SettingValues, key: &str) -> String {
    values.get(key).cloned().unwrap_or_default()
}

/// `change` is `None` while the form is incomplete.
fn save_ui(ui: &mut Ui, label: &str, change: Option<SetupRequest>, view: &mut View) {
    let is_saving = view.calls.awaits_any(|asked| {
        matches!(asked, Request::Setup(SetupRequest::Save(_) | SetupRequest::Mend(_)))
    });
    let is_busy = view.state.is_busy();
    let button = widgets::primary_button(ui, if is_saving { "Saving…" } else { label });
    let button = ui.add_enabled(change.is_some() && !is_saving && !is_busy, button);
    if let Some(change) = change.filter(|_| button.clicked()) {
        view.calls.send(Request::from(change));
    }
    if is_busy {
        text::caption(ui, "Not during a run.");
    }
}

fn saving<'a>(values: impl IntoIterator<Item = (&'a str, String)>) -> SetupRequest {
    SetupRequest::Save(values.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

fn damage_ui(ui: &mut Ui, damage: &Damage, typed: &mut String, saved: &Outcome, view: &mut View) {
    let palette = Palette::of(ui);
    widgets::toned_card(ui, palette.danger, "The settings cannot be read", |ui| {
        text::code(ui, &damage.cause);
        let advice = "Put the file right here; a copy of the old one is kept. An empty file means the \
                      defaults: the simulator, the embedded model and a 10 nA preamplifier.";
        text::muted(ui, advice);
        ui.add(widgets::field(
            TextEdit::multiline(typed).font(Font::Code.id()).desired_rows(8),
            "",
        ));
        let change = SetupRequest::Mend(typed.clone());
        widgets::controls(ui, |ui| save_ui(ui, "Save and start", Some(change), view));
        form::outcome_ui(ui, &saved.clone().filter(Result::is_err));
    });
}
