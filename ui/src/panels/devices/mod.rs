//! The devices beside the microscope: their readings over time, their settings, and adding one.

mod add;
mod reading;

use std::collections::HashMap;

use api::spm::device::{DeviceReading, DeviceSetting, DeviceState, Span};
use api::{DeviceRequest, DeviceResponse, Event, Request, Response};
use egui::{TextEdit, Ui};

use self::reading::{Trace, reading_ui};
use super::{Link, Panel, Reply, View, form};
use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::Calls;

const FIELD_WIDTH: f32 = 130.0;
const LIST: Request = Request::Device(DeviceRequest::List);

#[derive(Default)]
pub struct Devices {
    devices: Vec<DeviceState>,
    /// By device and reading.
    traces: HashMap<(String, String), Trace>,
    /// What is typed for a setting, by its full name.
    levels: HashMap<String, String>,
    /// Its removal awaits the operator's second word.
    removing: Option<String>,
    form: add::Form,
    /// What the last test or addition came to.
    verdict: form::Outcome,
}

impl Panel for Devices {
    fn reset(&mut self, calls: &mut Calls) {
        calls.send_once(LIST);
    }

    fn follow(&mut self, _: &Link) {
        self.form.refresh();
    }

    fn event(&mut self, event: &Event, calls: &mut Calls) {
        let Event::Device(state) = event else { return };
        match self.devices.iter_mut().find(|known| known.name == state.name) {
            Some(known) => known.clone_from(state),
            None => return calls.send_once(LIST),
        }
        let Some(at) = state.polled else { return };
        for DeviceReading { name, value, .. } in &state.readings {
            let trace = self.traces.entry((state.name.clone(), name.clone())).or_default();
            reading::extend(trace, at, value.clone().ok().filter(|_| state.problem.is_none()));
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Reply, _: &mut Calls) -> bool {
        if self.form.reply(asked, answer) {
            return true;
        }
        let Request::Device(asked) = asked else { return false };
        match answer {
            Ok(Response::Device(DeviceResponse::Devices(devices))) => {
                self.devices.clone_from(devices);
                self.traces.retain(|(name, _), _| devices.iter().any(|it| it.name == *name));
                if matches!(asked, DeviceRequest::Add { .. }) {
                    self.form.clear();
                    self.verdict = None;
                }
            }
            Ok(Response::Device(DeviceResponse::Tested(state))) => {
                let identity = state.identity.as_deref().unwrap_or_default();
                self.verdict = Some(Ok(format!("{} answers as {identity}.", state.address)));
            }
            Ok(_) => {}
            Err(error) => self.verdict = Some(Err(error.message.clone())),
        }
        true
    }

    fn waiting(&self, _: &crate::state::State) -> usize {
        self.devices.iter().filter(|device| device.problem.is_some()).count()
    }

    /// The first reading of each.
    fn status_ui(&mut self, ui: &mut Ui, _: &mut View) {
        let palette = Palette::of(ui);
        for device in &self.devices {
            let Some(DeviceReading { name, value, .. }) = device.readings.first() else { continue };
            let (tone, words) = match value {
                Ok(amount) if device.simulated => {
                    (palette.simulated, format!("{amount} (simulated)"))
                }
                Ok(amount) => (palette.muted, amount.to_string()),
                Err(_) => (palette.caution, format!("{name} unknown")),
            };
            widgets::chip(ui, tone, words).on_hover_text(format!("{}.{name}", device.name));
        }
    }

    fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        widgets::page(ui, "devices", |ui| {
            widgets::controls(ui, |ui| {
                text::title(ui, "Devices");
                text::caption(
                    ui,
                    "Their readings go into every scan and spectrum, and rules can watch them.",
                );
            });
            form::outcome_ui(ui, &self.verdict);
            for device in self.devices.clone() {
                ui.push_id(&device.name, |ui| {
                    widgets::card(ui, |ui| self.device_ui(ui, &device, view));
                });
            }
            ui.add_space(space::S);
            text::overline(ui, "Add a device");
            widgets::card(ui, |ui| self.form.ui(ui, view));
        });
    }
}

impl Devices {
    fn device_ui(&mut self, ui: &mut Ui, device: &DeviceState, view: &mut View) {
        let heading = |ui: &mut Ui| {
            text::strong(ui, &device.name);
            widgets::simulated_chip(ui, device.simulated);
            text::caption(ui, format!("{} at {}", device.profile, device.address));
        };
        widgets::row(ui, heading, |ui| self.buttons_ui(ui, &device.name, view));
        if let Some(problem) = &device.problem {
            widgets::error(ui, problem);
        }
        for row in device.readings.chunks(3) {
            ui.columns(device.readings.len().min(3), |columns| {
                for (ui, reading) in columns.iter_mut().zip(row) {
                    let trace = self.traces.get(&(device.name.clone(), reading.name.clone()));
                    reading_ui(ui, reading, trace, device.problem.is_none());
                }
            });
        }
        for setting in &device.settings {
            ui.push_id(&setting.name, |ui| self.setting_ui(ui, device, setting, view));
        }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, name: &str, view: &mut View) {
        if self.removing.as_deref() == Some(name) {
            if ui.add(widgets::button("Keep")).clicked() {
                self.removing = None;
            }
            let remove = widgets::filled_button(ui, Palette::of(ui).danger, "Remove device");
            if ui.add(remove).on_hover_text("A rule that names it will refuse scans").clicked() {
                view.calls.send_once(Request::Device(DeviceRequest::Remove { name: name.into() }));
                self.removing = None;
            }
            return;
        }
        if ui.add(widgets::quiet_button(ui, widgets::labelled(icon::TRASH, "Remove"))).clicked() {
            self.removing = Some(name.into());
        }
        if ui.add(widgets::button("Test")).clicked() {
            view.calls.send_once(Request::Device(DeviceRequest::Test { name: name.into() }));
        }
    }

    /// Sends a script, so that the write meets the gate and an approval like any other.
    fn setting_ui(
        &mut self,
        ui: &mut Ui,
        device: &DeviceState,
        setting: &DeviceSetting,
        view: &mut View,
    ) {
        let name = format!("{}.{}", device.name, setting.name);
        let typed = self.levels.entry(name.clone()).or_default();
        let level = widgets::controls(ui, |ui| {
            text::muted(ui, format!("Set {} to", setting.name));
            let is_free = !view.state.is_busy() && device.problem.is_none();
            match &setting.span {
                Span::Choices(choices) => {
                    let pressed = |choice: &&String| {
                        ui.add_enabled(is_free, widgets::button(*choice)).clicked()
                    };
                    choices.iter().filter(pressed).last().cloned()
                }
                Span::Between { unit, .. } => {
                    let field =
                        widgets::field(TextEdit::singleline(typed), &setting.span.to_string());
                    ui.add(field.desired_width(FIELD_WIDTH));
                    text::muted(ui, unit);
                    let number = typed.trim().trim_end_matches(unit.as_str()).trim_end();
                    let is_number = number.replace(',', ".").parse::<f64>().is_ok();
                    let set = ui.add_enabled(is_free && is_number, widgets::button("Set"));
                    set.clicked().then(|| format!("{number} {unit}"))
                }
            }
        });
        if let Some(level) = level {
            let script = format!("device {name} = {level}");
            view.calls.send_once(Request::Do { script, suspend: Vec::new() });
        }
    }
}
