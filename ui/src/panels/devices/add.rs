//! The form that tests a device and adds it.

use api::{DeviceRequest, DeviceResponse, Request, Response};
use egui::{TextEdit, Ui};

use crate::design::{icon, widgets};
use crate::panels::form::{LONG, entry_ui, input_ui, line_ui};
use crate::panels::{Reply, View};
use crate::state::Fetched;

const PORTS: Request = Request::Device(DeviceRequest::Ports);
const PROFILES: Request = Request::Device(DeviceRequest::Profiles);

#[derive(Default)]
pub struct Form {
    entered: Entered,
    ports: Fetched,
    profiles: Fetched,
}

#[derive(Default)]
struct Entered {
    name: String,
    profile: String,
    address: String,
}

impl Form {
    pub fn refresh(&mut self) {
        self.ports.refresh();
        self.profiles.refresh();
    }

    pub fn clear(&mut self) {
        self.entered = Entered::default();
    }

    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        self.ports.take(asked, answer) || self.profiles.take(asked, answer)
    }

    pub fn ui(&mut self, ui: &mut Ui, view: &mut View) {
        let Self { entered, profiles, ports } = self;
        let profiles = match profiles.get(PROFILES, view.calls) {
            Some(Ok(Response::Device(DeviceResponse::Profiles(profiles)))) => profiles.as_slice(),
            _ => &[],
        };
        let ports = match ports.get(PORTS, view.calls) {
            Some(Ok(Response::Device(DeviceResponse::Ports(ports)))) => ports.as_slice(),
            _ => &[],
        };
        if entered.profile.is_empty() {
            entered.profile.extend(profiles.first().map(|first| first.name.as_str()));
        }
        line_ui(ui, "Kind", |ui, _| {
            widgets::menu(ui, &entered.profile.clone(), |ui| {
                for profile in profiles {
                    let words = profile.title.as_ref().unwrap_or(&profile.name);
                    ui.selectable_value(&mut entered.profile, profile.name.clone(), words);
                }
            });
        });
        entry_ui(ui, "Name", &mut entered.name, "One word for rules, such as cryostat", LONG);
        line_ui(ui, "Address", |ui, label| {
            let hint = "serial://DEVICE or tcp://HOST:PORT";
            input_ui(ui, TextEdit::singleline(&mut entered.address), hint, LONG).labelled_by(label);
            if !ports.is_empty() {
                widgets::menu(ui, "Serial ports", |ui| {
                    for port in ports {
                        let words = format!("{}  {}", port.address, port.description);
                        ui.selectable_value(&mut entered.address, port.address.clone(), words);
                    }
                });
            }
        });
        for problem in profiles.iter().filter_map(|profile| profile.title.as_ref().err()) {
            widgets::error(ui, problem);
        }
        widgets::controls(ui, |ui| {
            let [name, profile, address] = [&entered.name, &entered.profile, &entered.address]
                .map(|text| text.trim().to_owned());
            let (is_named, is_placed) = (!name.is_empty(), !address.is_empty());
            let test = DeviceRequest::Try { profile: profile.clone(), address: address.clone() };
            let add = DeviceRequest::Add { name, profile, address };
            let add_button =
                widgets::primary_button(ui, widgets::labelled(icon::PLUS, "Add device"));
            for (request, button, is_ready) in [
                (add, add_button, is_named && is_placed),
                (test, widgets::button("Test first"), is_placed),
            ] {
                view.send_ui(ui, button, is_ready.then_some(Request::Device(request)));
            }
        });
    }
}
