//! Finding an instrument's port, and testing the connection to it.

use api::spm::Verdict;
use api::{DeviceRequest, DeviceResponse, Examination, Request, Response};
use egui::Ui;

use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::{Reply, View};
use crate::state::Fetched;

#[derive(Default)]
pub struct Contact {
    ports: Fetched,
    /// The spec, and what its test came to.
    tested: Option<(String, Reply)>,
}

impl Contact {
    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        let Request::Examine { instrument: Some(spec) } = asked else {
            return self.ports.take(asked, answer);
        };
        self.tested = Some((spec.clone(), answer.clone()));
        true
    }

    pub fn ports_ui(&mut self, ui: &mut Ui, device: &mut String, view: &mut View) {
        if widgets::icon_button(ui, icon::AGAIN, "Look for ports again", false).clicked() {
            self.ports.refresh();
        }
        match self.ports.get(Request::Device(DeviceRequest::Ports), view.calls) {
            Some(Ok(Response::Device(DeviceResponse::Ports(ports)))) if !ports.is_empty() => {
                widgets::menu(ui, &text::count(ports.len(), "port"), |ui| {
                    for port in ports {
                        let name = port.address.trim_start_matches("serial://");
                        ui.selectable_value(
                            device,
                            name.into(),
                            format!("{name}  {}", port.description),
                        );
                    }
                });
            }
            Some(Ok(_)) => drop(text::caption(ui, "No port found. Is it plugged in?")),
            Some(Err(error)) => {
                drop(text::caption(ui, "No list of ports").on_hover_text(&error.message));
            }
            None => {}
        }
    }

    pub fn button_ui(&mut self, ui: &mut Ui, spec: Option<String>, view: &mut View) {
        let is_testing = view.calls.awaits_any(|asked| matches!(asked, Request::Examine { .. }));
        let label = if is_testing { "Testing…" } else { "Test connection" };
        let button = widgets::button(widgets::labelled(icon::DOCTOR, label));
        if ui.add_enabled(spec.is_some() && !is_testing, button).clicked() {
            self.tested = None;
            view.calls.send(Request::Examine { instrument: spec });
        }
    }

    /// Only beside the instrument that was tested.
    pub fn findings_ui(&self, ui: &mut Ui, spec: Option<&str>) {
        match self.tested.as_ref().filter(|(tested, _)| Some(tested.as_str()) == spec) {
            Some((_, Ok(Response::Examined(found)))) => examination_ui(ui, found),
            Some((_, Err(error))) => widgets::error(ui, &error.message),
            _ => {}
        }
    }
}

fn examination_ui(ui: &mut Ui, found: &Examination) {
    let palette = Palette::of(ui);
    let (tone, heading) = match found.identity.as_ref().filter(|_| found.is_usable()) {
        Some(it) if it.simulated => {
            (palette.good, format!("{} answers, and is simulated", found.instrument))
        }
        Some(_) => (palette.good, format!("{} answers, and is LIVE", found.instrument)),
        None => (palette.danger, format!("{} cannot be used", found.instrument)),
    };
    widgets::toned_card(ui, tone, &heading, |ui| {
        ui.spacing_mut().item_spacing.y = space::XS;
        for group in found.findings.chunk_by(|a, b| a.verdict == b.verdict) {
            let (tone, symbol) = match group[0].verdict {
                Verdict::Fails => (palette.danger, icon::WARNING),
                Verdict::Works => (palette.good, icon::CHECK),
                Verdict::Missing => (palette.muted, icon::INFO),
                Verdict::ToConfirm => (palette.caution, icon::EYE),
            };
            ui.add_space(space::XS);
            text::overline(ui, group[0].verdict.heading());
            for finding in group {
                widgets::note(ui, tone, symbol, |ui| {
                    text::prose(ui, &format!("{}: {}", finding.topic, finding.text), palette.text);
                });
            }
        }
    });
}
