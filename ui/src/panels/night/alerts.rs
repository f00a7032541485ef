//! Where alerts go, and a test that they arrive.

use api::{Delivery, NightRequest, NightResponse, Secret};
use egui::{TextEdit, Ui};

use super::{Outcome, send_button};
use crate::design::tokens::Palette;
use crate::design::{icon, widgets};
use crate::panels::{View, form};

#[derive(Default)]
pub struct Alerts {
    address: String,
    delivered: Vec<Delivery>,
    error: Option<String>,
}

impl Alerts {
    pub fn take(&mut self, outcome: Outcome) {
        match outcome {
            Ok(Some(NightResponse::Delivered(all))) => {
                (self.delivered, self.error) = (all.clone(), None);
            }
            Ok(_) => *self = Self::default(),
            Err(cause) => self.error = Some(cause),
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, has_webhook: bool, view: &mut View) {
        let about = match has_webhook {
            true => "Alarms go to the desktop, and their text to your webhook.",
            false => "Alarms go to the desktop. A webhook takes their text off this computer.",
        };
        form::section_ui(ui, "Alerts", about, |ui| {
            widgets::controls(ui, |ui| {
                let test = widgets::labelled(icon::SEND, "Send a test");
                send_button(ui, test, Some(NightRequest::TestAlert), view);
                if has_webhook {
                    let off = NightRequest::SetWebhook(None);
                    return send_button(ui, "Forget the webhook".into(), Some(off), view);
                }
                let edit = TextEdit::singleline(&mut self.address).password(true);
                form::input_ui(ui, edit, "The webhook's address", form::LONG);
                let address = (!self.address.is_empty()).then(|| Secret(self.address.clone()));
                let request = address.map(|address| NightRequest::SetWebhook(Some(address)));
                send_button(ui, "Set the webhook".into(), request, view);
            });
            for Delivery { channel, failure } in &self.delivered {
                match failure {
                    Some(why) => widgets::error(ui, &format!("The {channel} alert failed: {why}")),
                    None => {
                        let message = format!("The {channel} alert was sent.");
                        widgets::callout(ui, Palette::of(ui).good, icon::CHECK, &message);
                    }
                }
            }
            self.error.iter().for_each(|cause| widgets::error(ui, cause));
        });
    }
}
