//! What must be seen from any panel: alarms, a lost link, an interrupted run, and passing messages.

use std::time::Duration;

use api::{Connection, Recovery, Request};
use egui::{Align2, Area, Color32, Frame, Id, Margin, Order, Panel, Sides, Ui};

use super::{Link, View};
use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, space};
use crate::design::{icon, text, widgets};

const TOAST_S: f64 = 6.0;
const SHOWN_ALARMS: usize = 3;

pub fn banners_ui(ui: &mut Ui, view: &mut View) {
    let (palette, state) = (Palette::of(ui), view.state);
    if !state.alarms.is_empty() {
        let (earlier, latest) =
            state.alarms.split_at(state.alarms.len().saturating_sub(SHOWN_ALARMS));
        banner_ui(ui, palette.danger, "Alarm", &latest.join("\n"), |ui| {
            if ui.add(widgets::button("Acknowledge")).clicked() {
                view.links.push(Link::DismissAlarms);
            }
            if !earlier.is_empty() {
                widgets::chip(ui, palette.danger, format!("{} earlier", earlier.len()))
                    .on_hover_text(earlier.join("\n"));
            }
        });
    }
    let Some(status) = &state.status else { return };
    if let Connection::Lost(cause) = &status.connection {
        banner_ui(ui, palette.caution, "Not connected", cause, |ui| {
            view.send_ui(ui, widgets::button("Reconnect"), Some(Request::Connect));
        });
    }
    if let Some(recovery) = &status.recovery {
        recovery_ui(ui, recovery, view);
    }
}

fn recovery_ui(ui: &mut Ui, Recovery { run, step, script }: &Recovery, view: &mut View) {
    let remedy = match script {
        Some(script) => format!(
            "A temporary value may still be in force. To take it back: `{}`",
            script.replace('\n', "; ")
        ),
        None => "No temporary value is in force.".into(),
    };
    let heading = format!("Run {run} did not finish");
    let message = format!("Its last step: {}. {remedy}", step.trim_end_matches('.'));
    banner_ui(ui, Palette::of(ui).caution, &heading, &message, |ui| {
        if ui.add(widgets::button("Dismiss")).clicked() {
            view.calls.send_once(Request::DismissRecovery);
        }
        let restore = widgets::primary_button(ui, "Restore");
        if script.is_some() && ui.add_enabled(!view.state.is_busy(), restore).clicked() {
            view.calls.send_once(Request::Recover);
        }
    });
}

fn banner_ui(
    ui: &mut Ui,
    tone: Color32,
    heading: &str,
    message: &str,
    buttons: impl FnOnce(&mut Ui),
) {
    let palette = Palette::of(ui);
    let fill = palette.card.lerp_to_gamma(tone, 0.22);
    let frame = Frame::new().fill(fill).inner_margin(Margin::symmetric(16, 8));
    Panel::top(heading).frame(frame).show(ui, |ui| {
        let words = |ui: &mut Ui| {
            ui.label(Font::Title.text(icon::WARNING).color(tone));
            ui.vertical(|ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                text::strong(ui, heading);
                text::prose(ui, message, palette.text);
            });
        };
        Sides::new()
            .height(CONTROL_HEIGHT + space::S)
            .shrink_left()
            .wrap()
            .show(ui, words, buttons);
    });
}

/// Good news goes by itself; an error stays until it is clicked.
pub fn toast_ui(ui: &Ui, view: &mut View) {
    let Some(toast) = &view.state.toast else { return };
    let palette = Palette::of(ui);
    let (tone, symbol) =
        if toast.is_error { (palette.danger, icon::WARNING) } else { (palette.good, icon::CHECK) };
    if !toast.is_error {
        match Duration::try_from_secs_f64(toast.since_s + TOAST_S - view.state.now_s) {
            Ok(left) => ui.ctx().request_repaint_after(left),
            Err(_) => return view.links.push(Link::DismissToast),
        }
    }
    let area = Area::new(Id::unique("toast")).order(Order::Foreground).fade_in(false);
    area.anchor(Align2::LEFT_BOTTOM, [96.0, -56.0]).show(ui.ctx(), |ui| {
        ui.set_width(380.0);
        let frame = widgets::card_frame(ui).stroke((1.0, tone)).shadow(ui.visuals().popup_shadow);
        let card = widgets::clickable(ui, frame, |ui| {
            widgets::note(ui, tone, symbol, |ui| {
                text::prose(ui, &toast.text, palette.text);
                if toast.is_error {
                    text::caption(ui, "Click to dismiss");
                }
            });
        });
        if card.clicked() {
            view.links.push(Link::DismissToast);
        }
    });
}
