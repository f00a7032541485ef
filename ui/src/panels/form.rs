//! The parts that forms and summaries are made of.

use egui::{Align, Layout, Margin, Response, TextEdit, Ui, vec2};

use crate::design::tokens::{CONTROL_HEIGHT, Font, Palette, space};
use crate::design::{icon, text, widgets};

const NAME_WIDTH: f32 = 132.0;
pub const SHORT: f32 = 110.0;
pub const LONG: f32 = 320.0;

/// What an action came to, in words.
pub type Outcome = Option<Result<String, String>>;

/// A card under a heading and a sentence.
pub fn section_ui(ui: &mut Ui, heading: &str, about: &str, contents: impl FnOnce(&mut Ui)) {
    widgets::card(ui, |ui| {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            text::strong(ui, heading);
            text::prose(ui, about, Palette::of(ui).muted);
        });
        contents(ui);
    });
}

/// Controls behind a name, which lines up with the names above and below.
pub fn line_ui<R>(ui: &mut Ui, name: &str, contents: impl FnOnce(&mut Ui, egui::Id) -> R) -> R {
    widgets::controls(ui, |ui| {
        let size = vec2(NAME_WIDTH, CONTROL_HEIGHT);
        let label = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            text::muted(ui, name).id
        });
        contents(ui, label.inner)
    })
}

pub fn input_ui(ui: &mut Ui, edit: TextEdit, hint: &str, width: f32) -> Response {
    ui.add(widgets::field(edit, hint).desired_width(width).margin(Margin::symmetric(8, 5)))
}

pub fn entry_ui(ui: &mut Ui, name: &str, typed: &mut String, hint: &str, width: f32) -> Response {
    line_ui(ui, name, |ui, label| {
        input_ui(ui, TextEdit::singleline(typed), hint, width).labelled_by(label)
    })
}

/// An entry, and beside it what to put in it.
pub fn explained_ui(
    ui: &mut Ui,
    name: &str,
    typed: &mut String,
    hint: &str,
    width: f32,
    help: &str,
) {
    line_ui(ui, name, |ui, label| {
        input_ui(ui, TextEdit::singleline(typed), hint, width).labelled_by(label);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        text::caption(ui, help);
    });
}

pub fn outcome_ui(ui: &mut Ui, outcome: &Outcome) {
    match outcome {
        Some(Ok(news)) => widgets::callout(ui, Palette::of(ui).good, icon::CHECK, news),
        Some(Err(cause)) => widgets::error(ui, cause),
        None => {}
    }
}

/// A page's title, the tabs beside it, and its buttons from the right.
pub fn tabs_ui<T: Copy + PartialEq>(
    ui: &mut Ui,
    title: &str,
    shown: &mut T,
    tabs: &[(T, &str)],
    buttons: impl FnOnce(&mut Ui),
) {
    let heading = |ui: &mut Ui| {
        text::title(ui, title);
        ui.add_space(space::S);
        widgets::segmented(ui, shown, tabs);
    };
    widgets::row(ui, heading, buttons);
}

pub fn figure_ui(ui: &mut Ui, name: &str, value: impl std::fmt::Display, unit: &str) {
    ui.spacing_mut().item_spacing.y = 0.0;
    text::overline(ui, name);
    let mut job = egui::text::LayoutJob::default();
    let palette = Palette::of(ui);
    job.append(&value.to_string(), 0.0, text::format(Font::Figure, palette.text));
    job.append(unit, space::XS, text::format(Font::Caption, palette.muted));
    ui.label(job);
}

pub fn copy_ui(ui: &mut Ui, words: &str) {
    if ui.add(widgets::quiet_button(ui, widgets::labelled(icon::COPY, "Copy"))).clicked() {
        ui.ctx().copy_text(words.into());
    }
}
