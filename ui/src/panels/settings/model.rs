//! Which model, its key, a test of it, and fetching the models ahead.

use api::{
    Dialog, ProviderRequest, ProviderResponse, Request, Response, Secret, SettingValues, setting,
};
use egui::text_edit::TextEditState;
use egui::{TextEdit, Ui};

use crate::design::tokens::Palette;
use crate::design::{icon, text, widgets};
use crate::panels::form::{self, Outcome};
use crate::panels::{Reply, View, progress};
use crate::state::Fetched;

const DOWNLOAD: Request = Request::Provider(ProviderRequest::DownloadModels);
const LOCAL: &str = "local";
const NONE: &str = "none";
const FILE: &str = "gguf";
const COMPATIBLE: &str = "compatible";
/// By the first word of their spec.
const KINDS: [(&str, &str); 7] = [
    (LOCAL, "Embedded"),
    (FILE, "GGUF file"),
    ("ollama", "Ollama"),
    ("openai", "OpenAI"),
    ("anthropic", "Anthropic"),
    (COMPATIBLE, "Other server"),
    (NONE, "No model"),
];

#[derive(Default)]
pub struct Form {
    kind: &'static str,
    name: String,
    address: String,
    pub path: String,
    /// Only until it is sent.
    key: String,
    key_status: Fetched,
    key_trouble: Outcome,
    /// The spec, and what its test came to.
    tested: (String, Outcome),
    downloaded: Outcome,
}

impl From<&SettingValues> for Form {
    fn from(values: &SettingValues) -> Self {
        let spec = super::value(values, setting::MODEL);
        let (kind, rest) = spec.split_once(':').unwrap_or((&spec, ""));
        let kind = KINDS.iter().find(|(known, _)| *known == kind).map_or(LOCAL, |(kind, _)| kind);
        if kind == FILE {
            return Self { kind, path: rest.into(), ..Self::default() };
        }
        let (name, address) = rest.split_once('@').unwrap_or((rest, ""));
        Self { kind, name: name.into(), address: address.into(), ..Self::default() }
    }
}

impl Form {
    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        let Request::Provider(request) = asked else { return false };
        let outcome = match answer {
            Ok(Response::Provider(ProviderResponse::Tested(test))) if test.calls_tools => {
                Ok(test.to_string())
            }
            Ok(Response::Provider(ProviderResponse::Tested(test))) => Err(test.to_string()),
            Ok(_) => Ok("All models are on this computer, and checked.".to_owned()),
            Err(error) => Err(error.message.clone()),
        };
        match request {
            ProviderRequest::TestModel { spec } => self.tested = (spec.clone(), Some(outcome)),
            ProviderRequest::DownloadModels => self.downloaded = Some(outcome),
            ProviderRequest::SetKey { .. } | ProviderRequest::RemoveKey { .. } => {
                self.key_trouble = outcome.err().map(Err);
                self.key_status.refresh();
            }
            _ => return self.key_status.take(asked, answer),
        }
        true
    }

    pub fn ui(&mut self, ui: &mut Ui, saved: &Outcome, view: &mut View) {
        let about =
            "It turns your words into plans. The gate checks every plan, whichever model wrote it.";
        form::section_ui(ui, "Language model", about, |ui| {
            form::line_ui(ui, "Kind", |ui, _| widgets::segmented(ui, &mut self.kind, &KINDS));
            self.fields_ui(ui, view);
            widgets::controls(ui, |ui| self.buttons_ui(ui, view));
            if Some(&self.tested.0) == self.spec().as_ref() {
                form::outcome_ui(ui, &self.tested.1);
            }
            form::outcome_ui(ui, saved);
        });
        let about = "The embedded model and memory's models are downloaded when first needed. Get them \
                     now, or carry them in a folder to a computer with no network.";
        form::section_ui(ui, "Downloads", about, |ui| {
            widgets::controls(ui, |ui| {
                let download = widgets::button(widgets::labelled(icon::IMPORT, "Download all now"));
                if view.send_ui(ui, download, Some(DOWNLOAD)) {
                    self.downloaded = None;
                }
                view.dialog_ui(ui, icon::EXPORT, "Fetch into a folder", Dialog::FetchModels);
                view.dialog_ui(ui, icon::FOLDER, "Install from a folder", Dialog::InstallModels);
            });
            progress::work_ui(ui, view);
            if let Some(state @ api::ModelState::Downloading { .. }) =
                view.state.status.as_ref().map(|status| &status.model_state)
            {
                ui.horizontal(|ui| progress::download_ui(ui, state));
            }
            form::outcome_ui(ui, &self.downloaded);
        });
    }

    /// `None` while something is missing.
    fn spec(&self) -> Option<String> {
        let (kind, name, path) = (self.kind, self.name.trim(), self.path.trim().trim_matches('"'));
        match kind {
            LOCAL | NONE => Some(kind.into()),
            FILE => (!path.is_empty()).then(|| format!("{kind}:{path}")),
            _ => self.remote_spec(name).filter(|_| !name.is_empty()),
        }
    }

    fn remote_spec(&self, name: &str) -> Option<String> {
        match (self.kind, self.address.trim()) {
            (COMPATIBLE, "") => None,
            (kind, "") => Some(format!("{kind}:{name}")),
            (kind, address) => Some(format!("{kind}:{name}@{address}")),
        }
    }

    fn fields_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let palette = Palette::of(ui);
        let private = match self.kind {
            LOCAL => "A small model that runs on this computer. Nothing leaves it.",
            NONE => "Scripts, rules and memory work; plain words are not understood.",
            FILE => {
                form::line_ui(ui, "File", |ui, label| {
                    let edit = TextEdit::singleline(&mut self.path);
                    form::input_ui(ui, edit, "The path of a .gguf file", form::LONG)
                        .labelled_by(label);
                    view.dialog_ui(ui, icon::FOLDER, "Browse", Dialog::PickModel);
                });
                "A larger model that runs on this computer. Nothing leaves it."
            }
            kind => {
                form::entry_ui(
                    ui,
                    "Model name",
                    &mut self.name,
                    "As its server calls it",
                    form::LONG,
                );
                let hint = if kind == COMPATIBLE {
                    "http://HOST:PORT/v1"
                } else {
                    "Empty for its usual one"
                };
                form::entry_ui(ui, "Address", &mut self.address, hint, form::LONG);
                self.key_ui(ui, view);
                let warning = "Your messages, rules, memory and readings will be sent to this server. \
                               The test sends one fixed question and nothing of yours.";
                return widgets::callout(ui, palette.caution, icon::CLOUD, warning);
            }
        };
        widgets::callout(ui, palette.muted, icon::CPU, private);
    }

    fn key_ui(&mut self, ui: &mut Ui, view: &mut View) {
        // A key belongs to the server, whichever model is named.
        let Some(server) = self.remote_spec("any") else { return };
        let request = Request::from(ProviderRequest::Key { server: server.clone() });
        let (is_kept, words) = match self.key_status.get(request, view.calls) {
            Some(Ok(Response::Provider(ProviderResponse::Key(key)))) => {
                (key.in_keyring, key.to_string())
            }
            Some(Err(error)) => (false, error.message.clone()),
            _ => (false, String::new()),
        };
        form::line_ui(ui, "Key", |ui, label| {
            let edit = TextEdit::singleline(&mut self.key).password(true);
            let field =
                form::input_ui(ui, edit, "Never shown again", form::LONG).labelled_by(label);
            if ui.add_enabled(!self.key.is_empty(), widgets::button("Keep key")).clicked() {
                let key = Secret(std::mem::take(&mut self.key));
                view.calls
                    .send(Request::from(ProviderRequest::SetKey { server: server.clone(), key }));
                // Undo would bring it back.
                ui.data_mut(|data| data.remove::<TextEditState>(field.id));
            }
            if is_kept && ui.add(widgets::quiet_button(ui, "Remove key")).clicked() {
                view.calls.send_once(Request::from(ProviderRequest::RemoveKey { server }));
            }
        });
        form::line_ui(ui, "", |ui, _| ui.vertical(|ui| text::caption(ui, words)));
        form::outcome_ui(ui, &self.key_trouble);
    }

    fn buttons_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let spec = self.spec();
        let change = spec.clone().map(|spec| super::saving([(setting::MODEL, spec)]));
        super::save_ui(ui, "Save and use", change, view);
        let is_testing = view.calls.awaits_any(|asked| {
            matches!(asked, Request::Provider(ProviderRequest::TestModel { .. }))
        });
        let test = widgets::button(widgets::labelled(
            icon::DOCTOR,
            if is_testing { "Testing…" } else { "Test model" },
        ));
        let test = ui.add_enabled(spec.is_some() && self.kind != NONE && !is_testing, test);
        if let Some(spec) = spec.filter(|_| test.clicked()) {
            self.tested.1 = None;
            view.calls.send(Request::from(ProviderRequest::TestModel { spec }));
        }
    }
}
