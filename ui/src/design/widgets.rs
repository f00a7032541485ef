//! The few parts that every panel is made of.

use egui::accesskit::Role;
use egui::{
    Align, Button, Color32, Frame, Label, Layout, Margin, Rect, Response, ScrollArea, Sense, Sides,
    TextEdit, Ui, Vec2, WidgetInfo, vec2,
};

use super::tokens::{CONTROL_HEIGHT, Font, PAGE_WIDTH, Palette, RADIUS, space};
use super::{icon, text};

/// A scrolling column of cards.
pub fn page(ui: &mut Ui, name: impl egui::AsIdSalt, contents: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).show(ui, |ui| {
        let side = space::L.max((ui.available_width() - PAGE_WIDTH) / 2.0);
        ui.horizontal_top(|ui| {
            ui.add_space(side);
            ui.vertical(|ui| {
                ui.set_width(ui.available_width() - side);
                ui.add_space(space::L);
                contents(ui);
                ui.add_space(space::S);
            });
        });
    });
}

pub fn full_width<R>(ui: &mut Ui, frame: Frame, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let fill = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        contents(ui)
    };
    frame.show(ui, fill).inner
}

pub fn card_frame(ui: &Ui) -> Frame {
    let palette = Palette::of(ui);
    let frame = Frame::new().fill(palette.card).stroke((1.0, palette.border));
    frame.corner_radius(RADIUS).inner_margin(space::M)
}

pub fn card<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    full_width(ui, card_frame(ui), contents)
}

/// A card that asks for attention, under a heading.
pub fn toned_card(ui: &mut Ui, tone: Color32, heading: &str, contents: impl FnOnce(&mut Ui)) {
    full_width(ui, card_frame(ui).stroke((1.0, tone.gamma_multiply(0.7))), |ui| {
        ui.label(Font::Strong.text(heading).color(tone));
        contents(ui);
    });
}

/// A sentence or two on a tinted ground.
pub fn callout(ui: &mut Ui, tone: Color32, symbol: &str, message: &str) {
    let palette = Palette::of(ui);
    let frame = Frame::new().fill(palette.tint(tone)).corner_radius(RADIUS - 2.0);
    full_width(ui, frame.inner_margin(space::S), |ui| {
        note(ui, tone, symbol, |ui| text::prose(ui, message, palette.text));
    });
}

pub fn error(ui: &mut Ui, message: &str) {
    callout(ui, Palette::of(ui).danger, icon::WARNING, message);
}

/// An icon with something hanging beside it.
pub fn note(ui: &mut Ui, tone: Color32, symbol: &str, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.add(Label::new(Font::Body.text(symbol).color(tone)).selectable(false));
        ui.vertical(contents);
    });
}

/// One line, of which the left part gives way to the right.
pub fn row(ui: &mut Ui, left: impl FnOnce(&mut Ui), right: impl FnOnce(&mut Ui)) {
    Sides::new().height(CONTROL_HEIGHT).shrink_left().truncate().show(ui, left, right);
}

/// One line of controls, centred on each other.
pub fn controls<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let size = vec2(ui.available_width(), CONTROL_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), contents).inner
}

pub fn chip(ui: &mut Ui, tone: Color32, text: impl Into<String>) -> Response {
    let galley = ui.painter().layout_no_wrap(text.into(), Font::Label.id(), tone);
    let (rect, response) =
        ui.allocate_exact_size(vec2(galley.size().x + 14.0, 18.0), Sense::hover());
    response.widget_info(|| WidgetInfo::labeled(Role::Label, true, galley.text()));
    ui.painter().rect_filled(rect, 9.0, tone.gamma_multiply(0.14));
    ui.painter().galley(rect.center() - galley.size() / 2.0, galley, tone);
    response
}

pub fn simulated_chip(ui: &mut Ui, simulated: bool) {
    if simulated {
        chip(ui, Palette::of(ui).simulated, "simulated");
    }
}

pub fn labelled(symbol: &str, label: &str) -> String {
    format!("{symbol}  {label}")
}

pub fn button(text: impl Into<String>) -> Button<'static> {
    Button::new(text.into()).min_size(vec2(0.0, CONTROL_HEIGHT))
}

/// The one that the operator is most likely to want.
pub fn filled_button(ui: &Ui, tone: Color32, text: impl Into<String>) -> Button<'static> {
    let text = Font::Strong.text(text).color(Palette::of(ui).on_fill);
    Button::new(text).fill(tone).stroke((1.0, tone)).min_size(vec2(0.0, CONTROL_HEIGHT))
}

pub fn primary_button(ui: &Ui, text: impl Into<String>) -> Button<'static> {
    filled_button(ui, Palette::of(ui).accent, text)
}

/// Has no outline until the pointer is over it.
pub fn quiet_button(ui: &Ui, text: impl Into<String>) -> Button<'static> {
    Button::new(Font::Body.text(text).color(Palette::of(ui).muted)).frame_when_inactive(false)
}

/// `name` is its tooltip, and what a screen reader calls it.
pub fn icon_button(ui: &mut Ui, symbol: &str, name: &str, is_on: bool) -> Response {
    let palette = Palette::of(ui);
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(CONTROL_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Button, ui.is_enabled(), is_on, name));
    if is_on || response.hovered() || response.has_focus() {
        let fill = if is_on { palette.accent.gamma_multiply(0.18) } else { palette.control };
        ui.painter().rect_filled(rect, RADIUS - 2.0, fill);
    }
    let color = if is_on { palette.accent } else { palette.muted };
    ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, symbol, Font::Title.id(), color);
    response.on_hover_text(name).on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// A button that drops a list down.
pub fn menu(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui)) {
    const MOST_CHARS: usize = 14;
    let shown = text::shortened(label, MOST_CHARS);
    let caret = Font::Caption.text(icon::UNFOLDED).color(Palette::of(ui).faint);
    let button = Button::new(Font::Caption.text(shown)).right_text(caret).min_size(vec2(0.0, 24.0));
    let button = ui.add(button.wrap_mode(egui::TextWrapMode::Extend));
    button.widget_info(|| WidgetInfo::labeled(Role::ComboBox, ui.is_enabled(), label));
    egui::Popup::menu(&button).show(|ui| {
        ui.spacing_mut().button_padding = vec2(space::S, space::XS);
        ui.spacing_mut().item_spacing.y = 2.0;
        ScrollArea::vertical().max_height(440.0).show(ui, contents);
    });
}

/// The colour of something in a plot.
pub fn swatch(ui: &mut Ui, tone: Color32) -> Response {
    let (rect, response) = ui.allocate_exact_size(Vec2::splat(space::S), Sense::hover());
    ui.painter().circle_filled(rect.center(), space::XS, tone);
    response
}

/// A card that fills `rect`.
pub fn tile(ui: &mut Ui, key: impl egui::AsIdSalt, rect: Rect, contents: impl FnOnce(&mut Ui)) {
    let frame = card_frame(ui);
    let inner = rect - frame.total_margin();
    ui.painter().add(frame.paint(inner));
    let mut tile = ui.new_child(egui::UiBuilder::new().id_salt(key).max_rect(inner));
    tile.shrink_clip_rect(rect);
    contents(&mut tile);
}

/// A choice among a few values, side by side.
pub fn segmented<T: Copy + PartialEq>(
    ui: &mut Ui,
    chosen: &mut T,
    choices: &[(T, &str)],
) -> Response {
    let palette = Palette::of(ui);
    let painter = ui.painter().clone();
    let layout = |label: &str| {
        painter.layout_no_wrap(label.into(), Font::Caption.id(), Color32::PLACEHOLDER)
    };
    let galleys: Vec<_> = choices.iter().map(|(_, label)| layout(label)).collect();
    let width: f32 = galleys.iter().map(|galley| galley.size().x + space::L).sum();
    let (rect, whole) = ui.allocate_exact_size(vec2(width + space::XS, 24.0), Sense::hover());
    painter.rect_filled(rect, RADIUS - 2.0, palette.well);
    let mut corner = rect.min + Vec2::splat(2.0);
    for (&(value, label), galley) in choices.iter().zip(galleys) {
        let cell = Rect::from_min_size(corner, vec2(galley.size().x + space::L, 20.0));
        let response = ui.interact(cell, whole.id.with(label), Sense::click());
        if response.clicked() {
            *chosen = value;
        }
        response.widget_info(|| {
            WidgetInfo::selected(Role::RadioButton, ui.is_enabled(), *chosen == value, label)
        });
        let is_lit = *chosen == value || response.hovered() || response.has_focus();
        if *chosen == value {
            painter.rect_filled(cell, RADIUS - 4.0, palette.hover);
        }
        let color = if is_lit { palette.text } else { palette.faint };
        painter.galley(cell.center() - galley.size() / 2.0, galley, color);
        corner.x = cell.right();
    }
    whole
}

pub fn checkbox(ui: &mut Ui, is_checked: &mut bool, label: egui::RichText) {
    ui.scope(|ui| {
        ui.visuals_mut().widgets.inactive.bg_stroke.color = Palette::of(ui).faint;
        ui.spacing_mut().icon_spacing = space::S;
        ui.checkbox(is_checked, label);
    });
}

pub fn meter(ui: &mut Ui, width: f32, fraction: f32, tone: Color32) -> Response {
    let (mut rect, response) = ui.allocate_exact_size(vec2(width, 6.0), Sense::hover());
    ui.painter().rect_filled(rect, 3.0, Palette::of(ui).hover);
    if fraction > 0.0 {
        rect.set_width((width * fraction.min(1.0)).max(6.0));
        ui.painter().rect_filled(rect, 3.0, tone);
    }
    response
}

pub fn field<'a>(edit: TextEdit<'a>, hint: &str) -> TextEdit<'a> {
    edit.hint_text(hint.to_owned()).desired_width(f32::INFINITY).margin(Margin::symmetric(10, 7))
}

/// A block that can be clicked as a whole.
pub fn clickable(ui: &mut Ui, frame: Frame, contents: impl FnOnce(&mut Ui)) -> Response {
    let block = |ui: &mut Ui| {
        ui.style_mut().interaction.selectable_labels = false;
        let is_lit = ui.response().hovered() || ui.response().has_focus();
        let fill = if is_lit { Palette::of(ui).control } else { frame.fill };
        full_width(ui, frame.fill(fill), contents);
    };
    let response = ui.scope_builder(egui::UiBuilder::new().sense(Sense::click()), block).response;
    response.on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// A line that unfolds when clicked.
pub fn fold(
    ui: &mut Ui,
    key: impl egui::AsIdSalt,
    header: impl FnOnce(&mut Ui),
    body: impl FnOnce(&mut Ui),
) {
    let id = ui.make_persistent_id(key);
    let is_open = ui.data(|data| data.get_temp(id)).unwrap_or(false);
    let frame = Frame::new().corner_radius(RADIUS - 4.0).inner_margin(Margin::symmetric(2, 1));
    let line = clickable(ui, frame, |ui| {
        ui.horizontal(|ui| {
            ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
            ui.spacing_mut().item_spacing.x = 6.0;
            let caret = if is_open { icon::UNFOLDED } else { icon::FOLDED };
            ui.label(Font::Caption.text(caret).color(Palette::of(ui).faint));
            header(ui);
        });
    });
    if line.clicked() {
        ui.data_mut(|data| data.insert_temp(id, !is_open));
    }
    if is_open {
        let indent = Margin { left: 20, top: 2, bottom: 4, right: 0 };
        full_width(ui, Frame::new().inner_margin(indent), body);
    }
}

/// Says what will appear in the room that is left.
pub fn empty(ui: &mut Ui, height: f32, symbol: &str, message: &str) {
    let faint = Palette::of(ui).faint;
    let size = vec2(ui.available_width(), height);
    ui.allocate_ui_with_layout(size, Layout::top_down(Align::Center), |ui| {
        ui.set_min_size(size);
        ui.style_mut().interaction.selectable_labels = false;
        ui.add_space((height / 2.0 - 34.0).max(0.0));
        ui.label(Font::Figure.text(symbol).color(faint));
        ui.label(Font::Body.text(message).color(faint));
    });
}
