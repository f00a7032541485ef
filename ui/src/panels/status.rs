//! The bottom bar: the instrument's address, the model, the approval level and the memory gauge.

use api::{ApprovalLevel, MemoryStats, ModelState, Request, Snapshot};
use egui::{Theme, Ui};

use super::{Page, View, memory, progress};
use crate::design::tokens::{Font, Palette, space};
use crate::design::{icon, text, widgets};

const LEVELS: [(ApprovalLevel, &str); 3] = [
    (ApprovalLevel::ReadOnly, "Read-only"),
    (ApprovalLevel::EachPlan, "Approve each plan"),
    (ApprovalLevel::AutoRoutine, "Auto-approve routine"),
];

pub fn status_ui(ui: &mut Ui, pages: &mut [Page], view: &mut View) {
    ui.style_mut().interaction.selectable_labels = false;
    let Some(status) = &view.state.status else {
        return widgets::row(ui, |ui| drop(text::caption(ui, "Starting…")), |_| ());
    };
    let mut retries_model = false;
    let left = |ui: &mut Ui| {
        theme_ui(ui);
        text::caption(ui, widgets::labelled(icon::BENCH, &status.instrument))
            .on_hover_text(format!("The journal and scans are in {}", status.data_folder));
        ui.add_space(space::S);
        retries_model = model_ui(ui, status);
    };
    widgets::row(ui, left, |ui| {
        gauge_ui(ui, view);
        ui.add_space(space::S);
        let mut level = status.approval_level;
        widgets::segmented(ui, &mut level, &LEVELS);
        if level != status.approval_level {
            view.calls.send(Request::SetApprovalLevel(level));
        }
        pages.iter_mut().for_each(|page| page.panel.status_ui(ui, view));
    });
    if retries_model {
        view.calls.send_once(Request::LoadModel);
    }
}

fn theme_ui(ui: &mut Ui) {
    let (symbol, other, help) = match ui.ctx().theme() {
        Theme::Dark => (icon::LIGHT, Theme::Light, "Light theme"),
        Theme::Light => (icon::DARK, Theme::Dark, "Dark theme"),
    };
    if ui.add(widgets::quiet_button(ui, symbol)).on_hover_text(help).clicked() {
        ui.ctx().set_theme(other);
    }
}

/// Returns whether the operator asked to load it again.
fn model_ui(ui: &mut Ui, status: &Snapshot) -> bool {
    let palette = Palette::of(ui);
    if status.model_is_remote {
        widgets::chip(ui, palette.caution, widgets::labelled(icon::CLOUD, "remote"))
            .on_hover_text("The conversation is sent to this model's server");
    }
    let name = widgets::labelled(icon::CPU, &format!("Model: {}", status.model));
    // A long address must leave room for the state.
    ui.scope(|ui| {
        ui.set_max_width(ui.available_width() * 0.45);
        text::caption(ui, name);
    });
    match &status.model_state {
        ModelState::NotLoaded if !status.has_model() => {}
        ModelState::NotLoaded => drop(widgets::chip(ui, palette.muted, "not loaded")),
        ModelState::Loading => drop(widgets::chip(ui, palette.accent, "loading")),
        ModelState::Ready => drop(widgets::chip(ui, palette.good, "ready")),
        ModelState::Downloading { .. } => progress::download_ui(ui, &status.model_state),
        ModelState::Failed(cause) => {
            let retries = ui.link(Font::Caption.text("Retry")).clicked();
            ui.label(Font::Caption.text(cause).color(palette.danger));
            return retries;
        }
    }
    false
}

/// Right to left.
fn gauge_ui(ui: &mut Ui, view: &mut View) {
    let label = Font::Caption.text(memory::compress_label(view));
    if ui.add(egui::Button::new(label)).clicked() {
        view.calls.send_once(Request::Compress);
    }
    let stats = view.state.memory;
    if stats == MemoryStats::default() {
        return;
    }
    text::caption(ui, format!("{} / {} tokens", stats.active_tokens, stats.budget_tokens));
    let (palette, used) =
        (Palette::of(ui), stats.active_tokens as f32 / stats.budget_tokens.max(1) as f32);
    widgets::meter(ui, 64.0, used, if used < 0.8 { palette.accent } else { palette.caution });
    text::caption(ui, icon::MEMORY);
}
