//! The top bar: which instrument this is, its readings, and Pause, Stop and Withdraw.

use api::spm::{Capabilities, Feedback, Identity, Meters, Quantity, Readings, SafeTip};
use api::{Activity, Request};
use egui::{Align, Align2, Color32, Key, Label, Layout, Sense, Sides, Ui, vec2};

use super::View;
use crate::design::tokens::{Font, Palette, RADIUS, space};
use crate::design::{icon, text, widgets};
use crate::state::State;

const HEIGHT: f32 = 36.0;
const NO_VALUE: &str = "–";

pub fn instrument_ui(ui: &mut Ui, view: &mut View) {
    let state = view.state;
    let left = |ui: &mut Ui| {
        badge_ui(ui, state);
        ui.add_space(space::S);
        readings_ui(ui, state);
    };
    Sides::new().height(HEIGHT).shrink_left().show(ui, left, |ui| controls_ui(ui, view));
}

fn badge_ui(ui: &mut Ui, state: &State) {
    let palette = Palette::of(ui);
    let (tone, symbol, word) = match state.identity() {
        Some(Identity { simulated: true, .. }) => (palette.simulated, icon::SIMULATED, "SIMULATED"),
        Some(_) => (palette.caution, icon::LIVE, "LIVE"),
        None => (palette.faint, icon::WARNING, "OFFLINE"),
    };
    let (rect, response) = ui.allocate_exact_size(vec2(128.0, HEIGHT), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, word));
    let (painter, label) = (ui.painter(), widgets::labelled(symbol, word));
    painter.rect_filled(rect, RADIUS - 2.0, tone);
    painter.text(rect.center(), Align2::CENTER_CENTER, label, Font::Strong.id(), palette.on_fill);
    let window = ui.ctx().content_rect();
    ui.ctx().layer_painter(ui.layer_id()).hline(window.x_range(), window.top() + 1.0, (2.0, tone));
    if let Some(identity) = state.identity() {
        response.on_hover_text(&identity.name);
    }
}

fn readings_ui(ui: &mut Ui, state: &State) {
    let palette = Palette::of(ui);
    let readings = state.bench.readings();
    let is_fresh = state.readings_are_fresh();
    let lit = |tone| if is_fresh { tone } else { palette.faint.gamma_multiply(0.7) };
    let width = ((ui.available_width() - 112.0) / 8.0).clamp(72.0, 124.0);
    // Each cell takes a share of `width` that fits its longest words.
    type Read = fn(&Readings) -> Option<Quantity>;
    let quantities: [(&str, f32, Read); 5] = [
        ("Bias", 1.04, |r| Some(r.bias.into())),
        ("Setpoint", 0.92, |r| Some(r.regulated_to())),
        ("Current", 1.12, |r| Some(r.current.into())),
        ("Resistance", 1.04, |r| r.resistance().map(Into::into)),
        ("Z", 1.1, |r| Some(r.z.into())),
    ];
    for (name, share, read) in quantities {
        let value = readings.and_then(read).map(|value| format!("{value:.4}").replace('-', "−"));
        reading_ui(
            ui,
            width * share,
            name,
            value.as_deref().unwrap_or(NO_VALUE),
            lit(palette.text),
        );
    }
    let headroom =
        state.identity().zip(readings).map(|(it, now)| Headroom::of(&it.capabilities, now));
    let tone =
        if headroom.as_ref().is_some_and(|it| it.is_short) { palette.danger } else { palette.text };
    let value = headroom.as_ref().map_or(NO_VALUE.into(), |it| format!("{:.3}", it.nearer));
    let cell = reading_ui(ui, width * 1.14, "Z headroom", &value, lit(tone));
    if let Some(Headroom { above, below, .. }) = headroom {
        cell.on_hover_text(format!("Z can retract {above:.3} and extend {below:.3}"));
    }
    let (feedback, tone) = match readings.map(|readings| readings.feedback) {
        Some(Feedback::On) => ("On", palette.good),
        Some(Feedback::Off) => ("Off", palette.caution),
        Some(Feedback::Withdrawn) => ("Withdrawn", palette.accent),
        None => (NO_VALUE, palette.text),
    };
    reading_ui(ui, width * 1.12, "Feedback", feedback, lit(tone));
    let (safe_tip, tone) = match readings.and_then(|readings| readings.safe_tip) {
        Some(SafeTip { tripped: true, .. }) => ("Tripped".into(), palette.danger),
        Some(SafeTip { armed: true, threshold, .. }) => (format!("{threshold:.3}"), palette.good),
        Some(_) => ("Off".into(), palette.caution),
        None => (NO_VALUE.into(), palette.text),
    };
    reading_ui(ui, width * 0.76, "SafeTip", &safe_tip, lit(tone))
        .on_hover_text("Armed, the controller retracts the tip when the current passes this");
    if readings.is_some() && !is_fresh {
        let last = state.bench.trace.back().map(|sample| text::time_of_day(sample.at));
        widgets::chip(ui, palette.caution, "stale")
            .on_hover_text(format!("Last read at {}", last.unwrap_or_default()));
    }
}

/// How far Z is from the ends of its range.
struct Headroom {
    above: Meters,
    below: Meters,
    nearer: Meters,
    /// In the last tenth of the range, with the tip engaged.
    is_short: bool,
}

impl Headroom {
    fn of(range: &Capabilities, now: &Readings) -> Self {
        let [above, below] =
            [range.z_highest - now.z, now.z - range.z_lowest].map(|it| it.max(Meters(0.0)));
        let nearer = above.min(below);
        let is_short = nearer < (above + below) * 0.1 && now.feedback != Feedback::Withdrawn;
        Self { above, below, nearer, is_short }
    }
}

fn reading_ui(ui: &mut Ui, width: f32, name: &str, value: &str, color: Color32) -> egui::Response {
    let cell =
        ui.allocate_ui_with_layout(vec2(width, HEIGHT), Layout::top_down(Align::Min), |ui| {
            ui.set_min_size(vec2(width, HEIGHT));
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
            ui.spacing_mut().item_spacing.y = 0.0;
            text::overline(ui, name);
            ui.add(Label::new(Font::Title.text(value).color(color)).selectable(false));
        });
    cell.response
}

/// Right to left. Their keys work whatever has the focus and whatever else is held.
fn controls_ui(ui: &mut Ui, view: &mut View) {
    let palette = Palette::of(ui);
    let withdraw = widgets::button(widgets::labelled(icon::WITHDRAW, "Withdraw"));
    if control_ui(ui, withdraw, Key::F9, palette.faint, "Stop, and retract the tip") {
        view.calls.send(Request::Withdraw);
    }
    let stop = widgets::filled_button(ui, palette.danger, widgets::labelled(icon::STOP, "Stop"));
    if control_ui(ui, stop, Key::F8, palette.on_fill, "End the run and all motion") {
        view.calls.send(Request::Stop);
    }
    let (symbol, name, request) = match view.state.activity() {
        Activity::Pausing | Activity::Paused => (icon::PLAY, "Resume", Request::Resume),
        _ => (icon::PAUSE, "Pause", Request::Pause),
    };
    ui.add_enabled_ui(view.state.is_busy(), |ui| {
        let pause = widgets::button(widgets::labelled(symbol, name));
        if control_ui(ui, pause, Key::F7, palette.faint, "Hold the run, or carry on with it") {
            view.calls.send_once(request);
        }
    });
}

fn control_ui(ui: &mut Ui, button: egui::Button, key: Key, key_color: Color32, help: &str) -> bool {
    let keycap = Font::Caption.text(key.name()).color(key_color);
    let button = button.right_text(keycap).min_size(vec2(112.0, HEIGHT));
    let is_clicked = ui.add(button).on_hover_text(help).clicked();
    is_clicked || (ui.is_enabled() && super::first_press(ui, key, |_| true))
}
