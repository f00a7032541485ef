//! The devices beside the microscope: their readings over time, their settings, and adding one.

use std::collections::{HashMap, VecDeque};

use api::spm::Timestamp;
use api::spm::device::{Amount, DeviceReading, DeviceSetting, DeviceState, Span};
use api::{DeviceRequest, DeviceResponse, Event, Request, Response};
use egui::{TextEdit, Ui};
use egui_plot::Line;

use super::bench::charts;
use super::form::{LONG, entry_ui, input_ui, line_ui};
use super::{Answer, Link, Panel, View};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::state::{Calls, Fetched};

const TRACE_MIN: f64 = 60.0;
const MOST_SAMPLES: usize = 4000;
const PLOT_HEIGHT: f32 = 96.0;
const FIELD_WIDTH: f32 = 130.0;
const LIST: Request = Request::Device(DeviceRequest::List);
const PORTS: Request = Request::Device(DeviceRequest::Ports);
const PROFILES: Request = Request::Device(DeviceRequest::Profiles);

/// A sample without a value breaks the line.
type Trace = VecDeque<(Timestamp, Option<Amount>)>;

#[derive(Default)]
pub struct Devices {
    devices: Vec<DeviceState>,
    /// By device and reading.
    traces: HashMap<(String, String), Trace>,
    /// What is typed for a setting, by its full name.
    levels: HashMap<String, String>,
    /// Its removal awaits the operator's second word.
    removing: Option<String>,
    form: Form,
    /// What the last test or addition came to.
    verdict: Option<Result<String, String>>,
    ports: Fetched,
    profiles: Fetched,
}

#[derive(Default)]
struct Form {
    name: String,
    profile: String,
    address: String,
}

impl Panel for Devices {
    fn reset(&mut self, calls: &mut Calls) {
        calls.send_once(LIST);
    }

    fn follow(&mut self, _: &Link) {
        self.ports.refresh();
        self.profiles.refresh();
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
            trace.push_back((at, value.clone().ok().filter(|_| state.problem.is_none())));
            let is_old = |(then, _): &(Timestamp, _)| minutes(at, *then) > TRACE_MIN;
            while trace.len() > MOST_SAMPLES || trace.front().is_some_and(is_old) {
                trace.pop_front();
            }
        }
    }

    fn reply(&mut self, asked: &Request, answer: &Answer, _: &mut Calls) -> bool {
        if self.ports.take(asked, answer) || self.profiles.take(asked, answer) {
            return true;
        }
        let Request::Device(asked) = asked else { return false };
        match answer {
            Ok(Response::Device(DeviceResponse::Devices(devices))) => {
                self.devices.clone_from(devices);
                self.traces.retain(|(name, _), _| devices.iter().any(|it| it.name == *name));
                if matches!(asked, DeviceRequest::Add { .. }) {
                    (self.form, self.verdict) = (Form::default(), None);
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
            match &self.verdict {
                Some(Ok(words)) => widgets::callout(ui, Palette::of(ui).good, icon::CHECK, words),
                Some(Err(words)) => widgets::error(ui, words),
                None => {}
            }
            for device in self.devices.clone() {
                ui.push_id(&device.name, |ui| {
                    widgets::card(ui, |ui| self.device_ui(ui, &device, view));
                });
            }
            ui.add_space(space::S);
            text::overline(ui, "Add a device");
            widgets::card(ui, |ui| self.form_ui(ui, view));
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

    fn form_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let Self { form, profiles, ports, .. } = self;
        let profiles = match profiles.get(PROFILES, view.calls) {
            Some(Ok(Response::Device(DeviceResponse::Profiles(profiles)))) => profiles.as_slice(),
            _ => &[],
        };
        let ports = match ports.get(PORTS, view.calls) {
            Some(Ok(Response::Device(DeviceResponse::Ports(ports)))) => ports.as_slice(),
            _ => &[],
        };
        if form.profile.is_empty() {
            form.profile.extend(profiles.first().map(|first| first.name.as_str()));
        }
        line_ui(ui, "Kind", |ui, _| {
            widgets::menu(ui, &form.profile.clone(), |ui| {
                for profile in profiles {
                    let words = profile.title.as_ref().unwrap_or(&profile.name);
                    ui.selectable_value(&mut form.profile, profile.name.clone(), words);
                }
            });
        });
        entry_ui(ui, "Name", &mut form.name, "One word for rules, such as cryostat", LONG);
        line_ui(ui, "Address", |ui, label| {
            let hint = "serial://DEVICE or tcp://HOST:PORT";
            input_ui(ui, TextEdit::singleline(&mut form.address), hint, LONG).labelled_by(label);
            if !ports.is_empty() {
                widgets::menu(ui, "Serial ports", |ui| {
                    for port in ports {
                        let words = format!("{}  {}", port.address, port.description);
                        ui.selectable_value(&mut form.address, port.address.clone(), words);
                    }
                });
            }
        });
        for problem in profiles.iter().filter_map(|profile| profile.title.as_ref().err()) {
            widgets::error(ui, problem);
        }
        widgets::controls(ui, |ui| {
            let [name, profile, address] =
                [&form.name, &form.profile, &form.address].map(|text| text.trim().to_owned());
            let (is_named, is_placed) = (!name.is_empty(), !address.is_empty());
            let test = DeviceRequest::Try { profile: profile.clone(), address: address.clone() };
            let add = DeviceRequest::Add { name, profile, address };
            let add_button =
                widgets::primary_button(ui, widgets::labelled(icon::PLUS, "Add device"));
            for (request, button, is_ready) in [
                (add, add_button, is_named && is_placed),
                (test, widgets::button("Test first"), is_placed),
            ] {
                let request = Request::Device(request);
                if ui.add_enabled(is_ready && !view.calls.awaits(request.clone()), button).clicked()
                {
                    view.calls.send(request);
                }
            }
        });
    }
}

fn reading_ui(ui: &mut Ui, reading: &DeviceReading, trace: Option<&Trace>, is_fresh: bool) {
    let palette = Palette::of(ui);
    text::caption(ui, &reading.name);
    match &reading.value {
        Ok(amount) => {
            let tone = if is_fresh { palette.text } else { palette.faint };
            ui.label(Font::Title.text(amount.to_string()).color(tone));
        }
        Err(why) => {
            ui.label(Font::Title.text("unknown").color(palette.caution));
            // Otherwise the device's own problem says why.
            if is_fresh {
                text::caption(ui, why);
            }
        }
    }
    let Some((trace, (now, _))) = trace.and_then(|trace| Some((trace, trace.back()?))) else {
        return;
    };
    let Some(latest) = trace.iter().rev().find_map(|(_, amount)| amount.as_ref()) else { return };
    // A pressure is drawn in multiples of its decade, or its axis would be all zeros.
    let is_tiny = latest.value != 0.0 && latest.value.abs() < 1e-3;
    let decade = if is_tiny { latest.value.abs().log10().floor() as i32 } else { 0 };
    let point = |(at, amount): &(Timestamp, Option<Amount>)| {
        let value = amount.as_ref()?.value_in(&latest.unit)?;
        Some([-minutes(*now, *at), value / 10_f64.powi(decade)])
    };
    let points: Vec<_> = trace.iter().map(point).collect();
    let scale = if is_tiny { format!("1e{decade} ") } else { String::new() };
    ui.scope(|ui| {
        charts::fixed(charts::plot(ui, &reading.name, charts::TICK_SPACING))
            .height(PLOT_HEIGHT)
            .include_x(-1.0)
            .include_x(0.0)
            .show_axes([false, true])
            .show(ui, |plot| {
                for stretch in points.split(Option::is_none) {
                    let stretch: Vec<[f64; 2]> = stretch.iter().flatten().copied().collect();
                    plot.line(Line::new(&reading.name, stretch).color(palette.accent).width(1.2));
                }
            });
    });
    let span_min = trace.front().map_or(0.0, |(first, _)| minutes(*now, *first)).max(1.0);
    text::caption(ui, format!("{scale}{} over the last {span_min:.0} min", latest.unit));
}

fn minutes(now: Timestamp, then: Timestamp) -> f64 {
    now.duration_since(then).as_secs_f64() / 60.0
}
