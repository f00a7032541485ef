//! Which instrument the window drives, and what cannot be read from it.

use api::{Request, SettingValues, setting};
use egui::{TextEdit, Ui};

use super::contact::Contact;
use crate::design::tokens::{Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::form::{self, Outcome};
use crate::panels::{Reply, View};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Simulator,
    Nanonis,
    RedPanda,
}

const KINDS: [(Kind, &str); 3] = [
    (Kind::Simulator, "Simulator"),
    (Kind::Nanonis, "Nanonis"),
    (Kind::RedPanda, "Red Panda (serial)"),
];

/// The options of the simulator's spec. The empty one is the default.
const SIMULATOR: [(&str, &[(&str, &str)]); 4] = [
    ("Surface", &[("", "Au(111)"), ("cu111", "Cu(111) with CO"), ("si111", "Si(111)-7×7")]),
    ("Speed", &[("1", "Real time"), ("", "15×"), ("100", "100×"), ("max", "Fastest")]),
    ("Conditions", &[("still", "No drift"), ("", "Settled"), ("night", "A hard night")]),
    (
        "Tip",
        &[
            ("", "Sharp"),
            ("blunt", "Blunt"),
            ("double", "Double"),
            ("unstable", "Unstable"),
            ("crashed", "Crashed"),
        ],
    ),
];
const FIRST_PORT: &str = "6501";

pub struct Form {
    kind: Kind,
    /// Also those that have no control here, such as a seed.
    options: Vec<String>,
    host: String,
    port: String,
    device: String,
    calibration: [String; setting::RED_PANDA.len()],
    /// Empty while it is only assumed, so that saving never passes for the operator's word on it.
    preamp_range: String,
    contact: Contact,
}

impl From<&SettingValues> for Form {
    fn from(values: &SettingValues) -> Self {
        let spec = super::value(values, setting::INSTRUMENT);
        let nanonis = spec.strip_prefix("nanonis://").and_then(|place| place.rsplit_once(':'));
        let device = spec.strip_prefix("serial://");
        let (host, port) = nanonis.unwrap_or(("", FIRST_PORT));
        let kind = nanonis.map(|_| Kind::Nanonis).or(device.map(|_| Kind::RedPanda));
        let options = spec.strip_prefix("sim:").into_iter().flat_map(|list| list.split(','));
        Self {
            kind: kind.unwrap_or(Kind::Simulator),
            options: options.map(str::to_owned).collect(),
            host: host.into(),
            port: port.into(),
            device: device.unwrap_or_default().into(),
            calibration: setting::RED_PANDA.map(|(key, ..)| super::value(values, key)),
            preamp_range: super::value(values, setting::PREAMP_RANGE),
            contact: Contact::default(),
        }
    }
}

impl Form {
    pub fn reply(&mut self, asked: &Request, answer: &Reply) -> bool {
        self.contact.reply(asked, answer)
    }

    pub fn ui(&mut self, ui: &mut Ui, saved: &Outcome, view: &mut View) {
        let about = "The window opens on this one from now on. Connecting and testing only read.";
        form::section_ui(ui, "Instrument", about, |ui| {
            form::line_ui(ui, "Kind", |ui, _| widgets::segmented(ui, &mut self.kind, &KINDS));
            match self.kind {
                Kind::Simulator => self.simulator_ui(ui),
                Kind::Nanonis => self.nanonis_ui(ui),
                Kind::RedPanda => self.red_panda_ui(ui, view),
            }
            let help =
                "The current at which it clips, as its switch is set. Taken as 10 nA until stated.";
            let typed = &mut self.preamp_range;
            form::explained_ui(ui, "Preamplifier range", typed, "Not stated", form::SHORT, help);
            if self.kind != Kind::Simulator {
                let warning = "Once this is in use, plans move a real tip.";
                widgets::callout(ui, Palette::of(ui).caution, icon::LIVE, warning);
            }
            widgets::controls(ui, |ui| self.buttons_ui(ui, view));
            form::outcome_ui(ui, saved);
        });
        self.contact.findings_ui(ui, self.spec().as_deref());
    }

    /// `None` while something is missing.
    fn spec(&self) -> Option<String> {
        let (host, port, device) = (self.host.trim(), self.port.trim(), self.device.trim());
        match self.kind {
            Kind::Simulator if self.options.is_empty() => Some("sim".into()),
            Kind::Simulator => Some(format!("sim:{}", self.options.join(","))),
            Kind::Nanonis => (!host.is_empty()).then(|| format!("nanonis://{host}:{port}")),
            Kind::RedPanda => (!device.is_empty()).then(|| format!("serial://{device}")),
        }
    }

    fn buttons_ui(&mut self, ui: &mut Ui, view: &mut View) {
        let keys = setting::RED_PANDA.map(|(key, ..)| key);
        let calibration = keys.into_iter().zip(self.calibration.clone());
        let stated = calibration
            .filter(|_| self.kind == Kind::RedPanda)
            .chain([(setting::PREAMP_RANGE, self.preamp_range.clone())])
            .filter(|(_, typed)| !typed.trim().is_empty());
        let spec = self.spec();
        let change =
            spec.clone().map(|spec| super::saving(stated.chain([(setting::INSTRUMENT, spec)])));
        super::save_ui(ui, "Save and connect", change, view);
        self.contact.button_ui(ui, spec, view);
    }

    fn simulator_ui(&mut self, ui: &mut Ui) {
        for (name, choices) in SIMULATOR {
            // Any number is a speed.
            let belongs = |option: &String| {
                choices.iter().any(|(it, _)| it == option)
                    || name == "Speed" && option.parse::<f64>().is_ok()
            };
            let before =
                self.options.iter().find(|option| belongs(option)).cloned().unwrap_or_default();
            let mut chosen = before.as_str();
            form::line_ui(ui, name, |ui, _| widgets::segmented(ui, &mut chosen, choices));
            if chosen != before {
                self.options.retain(|option| !belongs(option));
                self.options.extend((!chosen.is_empty()).then(|| chosen.to_owned()));
            }
        }
    }

    fn nanonis_ui(&mut self, ui: &mut Ui) {
        form::entry_ui(
            ui,
            "Host",
            &mut self.host,
            "The name or address of the Nanonis computer",
            form::LONG,
        );
        let help = "Three in a row are used: see TCP Programming Interface in its options.";
        form::explained_ui(ui, "First port", &mut self.port, FIRST_PORT, form::SHORT, help);
    }

    fn red_panda_ui(&mut self, ui: &mut Ui, view: &mut View) {
        form::line_ui(ui, "Serial port", |ui, label| {
            let edit = TextEdit::singleline(&mut self.device);
            form::input_ui(ui, edit, "COM3 or /dev/ttyACM0", form::LONG).labelled_by(label);
            self.contact.ports_ui(ui, &mut self.device, view);
        });
        ui.add_space(space::XS);
        text::overline(ui, "Calibration");
        text::caption(
            ui,
            "No value has a default: each depends on how it was built. A test uses the saved ones.",
        );
        let fields = setting::RED_PANDA.iter().zip(&mut self.calibration);
        ui.columns(2, |columns| {
            for (index, ((_, name, example), typed)) in fields.enumerate() {
                let column = &mut columns[index * 2 / setting::RED_PANDA.len()];
                form::entry_ui(column, name, typed, &format!("e.g. {example}"), 1.5 * form::SHORT);
            }
        });
    }
}
