//! The permission for unattended work: the one in force, or the form that grants one.

use api::{NightRequest, Permission, Terms};
use egui::Ui;

use super::send_button;
use crate::design::tokens::Palette;
use crate::design::{icon, text, widgets};
use crate::panels::{View, form};

pub struct Form {
    terms: Terms,
    pub error: Option<String>,
}

impl Default for Form {
    fn default() -> Self {
        let terms = Terms { actions: Terms::USUAL_ACTIONS.into(), ..Terms::default() };
        Self { terms, error: None }
    }
}

impl Form {
    pub fn ui(&mut self, ui: &mut Ui, granted: Option<&Permission>, view: &mut View) {
        if let Some(Permission { bounds, expires, parking, simulated }) = granted {
            let heading =
                format!("Unattended work is permitted until {}", text::date_and_time(*expires));
            return widgets::toned_card(ui, Palette::of(ui).accent, &heading, |ui| {
                bounds.lines().iter().for_each(|line| drop(text::muted(ui, line)));
                text::muted(ui, format!("parking: {parking}"));
                widgets::controls(ui, |ui| {
                    let label = widgets::labelled(icon::REFUSED, "Revoke");
                    send_button(ui, label, Some(NightRequest::Revoke), view);
                    widgets::simulated_chip(ui, *simulated);
                });
            });
        }
        let about = "What may be done while you are away. Your rules bind as ever, and SafeTip must be armed.";
        form::section_ui(ui, "Permission for unattended work", about, |ui| {
            let Terms { actions, bias, setpoint, area, around, attempts, pulse, poke, lasts, park } =
                &mut self.terms;
            let rows = [
                ("Lasts", lasts, "", "Such as 13 h"),
                ("Bias", bias, "", "Such as -1 V to 1 V; it bounds spectra too"),
                ("Setpoint", setpoint, "", "The highest, such as 200 pA"),
                ("Area", area, "", "The side of a square, such as 600 nm"),
                ("Around", around, "0 nm, 0 nm", "Its middle"),
                ("Actions", actions, Terms::USUAL_ACTIONS, "Add approach to go on after a fault"),
                ("Attempts", attempts, "none", "Pulses and pokes for repairing the tip"),
                ("Pulse", pulse, "none", "The strongest, such as 5 V"),
                ("Poke", poke, "none", "The deepest, such as 1.5 nm"),
                ("Park", park, "withdrawn", "Or tunnelling, such as 1 V, 10 pA"),
            ];
            for (name, typed, hint, help) in rows {
                form::explained_ui(ui, name, typed, hint, form::LONG, help);
            }
            let request = NightRequest::Permit(Box::new(self.terms.clone()));
            widgets::controls(ui, |ui| {
                send_button(ui, widgets::labelled(icon::LOCK, "Grant"), Some(request), view);
            });
            self.error.iter().for_each(|cause| widgets::error(ui, cause));
        });
    }
}
