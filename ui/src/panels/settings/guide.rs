//! The first start: four steps, each with what it has come to and something to try.

use api::{ModelState, Snapshot};
use egui::{Align2, Sense, Ui, Vec2};

use super::Tab;
use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, space};
use crate::design::{icon, text, widgets};
use crate::panels::examples::{self, Example};
use crate::panels::{BENCH, Link, View, progress};

pub fn guide_ui(ui: &mut Ui, tab: &mut Tab, view: &mut View) {
    let state = view.state;
    let Some(status) = &state.status else { return };
    text::muted(ui, "Four steps to a first image. Stop (F8) and Withdraw (F9) work from anywhere.");
    let instrument = match state.identity() {
        Some(it) if it.simulated => "You are on the simulator, where nothing can be harmed.".into(),
        Some(it) => format!("You are on a live microscope: {}.", it.name),
        None => format!("Not connected to {}.", status.instrument),
    };
    let has_model = status.has_model();
    let mut change_ui = |ui: &mut Ui, label: &str, target| {
        if ui.add(widgets::button(label)).clicked() {
            *tab = target;
        }
    };
    step_ui(ui, (1, state.identity().is_some()), "Choose the instrument", &instrument, |ui| {
        change_ui(ui, "Connect a microscope", Tab::Instrument);
    });
    let is_ready = !has_model || status.model_state == ModelState::Ready;
    step_ui(ui, (2, is_ready), "Choose the model", &model_words(status), |ui| {
        progress::download_ui(ui, &status.model_state);
        change_ui(ui, "Use another model", Tab::Model);
    });
    let about =
        "A click puts the words in the message field. You see the plan before the tip moves.";
    step_ui(ui, (3, state.memory.runs > 0), "Ask for a measurement", about, |ui| {
        if examples_ui(ui, [examples::SCAN, examples::SPECTRUM], has_model, view) {
            view.links.push(Link::Page(BENCH));
        }
    });
    let about = "Once you confirm a rule, code enforces it, whatever the model remembers.";
    step_ui(ui, (4, !state.rules.rules.is_empty()), "Teach a rule", about, |ui| {
        examples_ui(ui, [examples::WRAP, examples::LIMIT], has_model, view);
    });
    if ui.add(widgets::primary_button(ui, "Go to the bench")).clicked() {
        view.links.push(Link::Page(BENCH));
    }
}

fn model_words(status: &Snapshot) -> String {
    match (status.model.as_str(), &status.model_state) {
        ("none", _) => "With no model, scripts and rules still work.".into(),
        (_, ModelState::Failed(cause)) => format!("Not yet: {cause}."),
        (name, _) if status.model_is_remote => {
            format!("The conversation is sent to the server of {name}.")
        }
        (_, ModelState::Ready) => "The model runs on this computer, and nothing leaves it.".into(),
        _ => {
            "The model is on its way, and will run on this computer. Scripts work meanwhile.".into()
        }
    }
}

fn step_ui(
    ui: &mut Ui,
    (number, is_done): (u32, bool),
    heading: &str,
    about: &str,
    actions: impl FnOnce(&mut Ui),
) {
    let palette = Palette::of(ui);
    let (tone, mark) = match is_done {
        true => (palette.good, icon::CHECK.to_owned()),
        false => (palette.accent, number.to_string()),
    };
    widgets::card(ui, |ui| {
        ui.horizontal_top(|ui| {
            let (rect, _) = ui.allocate_exact_size(Vec2::splat(CONTROL_HEIGHT), Sense::hover());
            ui.painter().circle_filled(
                rect.center(),
                rect.width() / 2.0,
                tone.gamma_multiply(0.16),
            );
            ui.painter().text(rect.center(), Align2::CENTER_CENTER, mark, Font::Strong.id(), tone);
            ui.add_space(space::XS);
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = space::XS;
                text::strong(ui, heading);
                text::muted(ui, about);
                ui.horizontal_wrapped(actions);
            });
        });
    });
}

/// Returns whether one was chosen.
fn examples_ui(ui: &mut Ui, examples: [Example; 2], has_model: bool, view: &mut View) -> bool {
    let mut is_chosen = false;
    for example in examples.map(|example| example.message(has_model)) {
        if ui.add(widgets::button(widgets::labelled(icon::CHAT, example))).clicked() {
            view.links.push(Link::Compose(example.into()));
            is_chosen = true;
        }
    }
    is_chosen
}
