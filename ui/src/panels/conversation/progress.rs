//! What the run is doing now, and how long that will take.

use api::Activity;
use api::spm::{Action, Seconds};
use egui::Ui;

use crate::design::tokens::{Font, Palette};
use crate::design::{icon, text, widgets};
use crate::state::{Scan, State};

pub fn progress_ui(ui: &mut Ui, state: &State) {
    let palette = Palette::of(ui);
    let (tone, symbol, words) = match state.activity() {
        Activity::Idle | Activity::AwaitingAnswer => return,
        Activity::Thinking => (palette.accent, icon::THOUGHT, "Thinking…"),
        Activity::Pausing => (palette.caution, icon::PAUSE, "Pausing when this step ends…"),
        Activity::Paused => (palette.caution, icon::PAUSE, "Paused"),
        Activity::Stopping => (palette.danger, icon::STOP, "Stopping…"),
        Activity::Executing { step, number, count, time_left } => {
            let elapsed = time_into(step, state);
            let left = Seconds((*time_left - elapsed).0.ceil().max(1.0));
            let figures = format!("Step {number} of {count} · {} left", left.roughly());
            widgets::row(
                ui,
                |ui| drop(ui.label(Font::Code.text(step))),
                |ui| drop(text::caption(ui, figures)),
            );
            let fraction = 1.0 - left / state.plan_duration.max(left);
            ui.add_space(-ui.spacing().item_spacing.y);
            widgets::meter(ui, ui.available_width(), fraction as f32, palette.accent);
            return;
        }
    };
    ui.label(Font::Body.text(widgets::labelled(symbol, words)).color(tone));
}

/// A scan goes by its lines, which stays true across a pause and on a simulator that runs fast.
fn time_into(step: &str, state: &State) -> Seconds {
    let share = |scan: &Scan| scan.lines_done() as f64 / f64::from(scan.settings.lines);
    match &state.bench.scan {
        Some(scan) if step == Action::Scan.to_string() => scan.settings.duration() * share(scan),
        _ => Seconds(state.now_s - state.activity_since_s),
    }
}
