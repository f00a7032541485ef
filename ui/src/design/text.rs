//! Text, set in the window's faces.

use api::spm::Timestamp;
use egui::text::LayoutJob;
use egui::{Color32, Frame, Label, Response, ScrollArea, TextFormat, Ui};

use super::tokens::{Font, Palette, RADIUS, space};

pub(super) const LINE_HEIGHT: f32 = 17.0;

pub fn title(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(Font::Title.text(text))
}

pub fn strong(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(Font::Strong.text(text))
}

pub fn muted(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(Font::Body.text(text).color(Palette::of(ui).muted))
}

pub fn caption(ui: &mut Ui, text: impl Into<String>) -> Response {
    ui.label(Font::Caption.text(text).color(Palette::of(ui).muted))
}

/// Small capitals above a value or a group.
pub fn overline(ui: &mut Ui, text: &str) -> Response {
    let text = Font::Label.text(text.to_uppercase()).extra_letter_spacing(0.4);
    ui.add(Label::new(text.color(Palette::of(ui).faint)).selectable(false))
}

/// Sentences, with what is between backticks in the code face. A script error keeps the line that
/// it quotes and the marks under it in a block of their own, so that they line up.
pub fn prose(ui: &mut Ui, text: &str, color: Color32) {
    let mut lines = text.trim().lines().peekable();
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        while let Some(line) = lines.next() {
            match lines.next_if(|next| points_at_a_place(next)) {
                Some(marks) => excerpt(ui, &format!("{line}\n{marks}")),
                None if line.is_empty() => {}
                None => paragraph(ui, line, color),
            }
        }
    });
}

pub(super) fn points_at_a_place(line: &str) -> bool {
    line.trim_start_matches([' ', '|']).starts_with('^')
}

fn excerpt(ui: &mut Ui, lines: &str) {
    well(ui, |ui| {
        let scroll = ScrollArea::horizontal().id_salt(ui.next_auto_id());
        scroll.show(ui, |ui| ui.add(Label::new(Font::Code.text(lines)).extend()));
    });
}

fn paragraph(ui: &mut Ui, line: &str, color: Color32) {
    let mut job = LayoutJob::default();
    for (span, font) in line.split('`').zip([Font::Body, Font::Code].into_iter().cycle()) {
        job.append(span, 0.0, TextFormat { line_height: Some(LINE_HEIGHT), ..format(font, color) });
    }
    ui.add(Label::new(job).wrap());
}

pub fn format(font: Font, color: Color32) -> TextFormat {
    TextFormat::simple(font.id(), color)
}

/// Verbatim text in a block.
pub fn code(ui: &mut Ui, text: &str) {
    well(ui, |ui| ui.add(Label::new(Font::Code.text(text.trim_end())).wrap()));
}

pub fn well<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let frame = Frame::new().fill(Palette::of(ui).well).corner_radius(RADIUS - 2.0);
    super::widgets::full_width(ui, frame.inner_margin(space::S), contents)
}

pub fn date_and_time(at: Timestamp) -> String {
    local(at, "%b %-d, %H:%M")
}

/// For what may be years old.
pub fn full_date_and_time(at: Timestamp) -> String {
    local(at, "%b %-d, %Y, %H:%M")
}

pub fn time_of_day(at: Timestamp) -> String {
    local(at, "%H:%M:%S")
}

/// In the computer's time zone.
fn local(at: Timestamp, pattern: &str) -> String {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(pattern).to_string()
}

/// `1 run`, `2 runs`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {}", plural(number, noun))
}

pub fn plural(number: usize, noun: &str) -> String {
    format!("{noun}{}", if number == 1 { "" } else { "s" })
}

pub fn shortened(text: &str, most_chars: usize) -> String {
    let start: String = text.chars().take(most_chars).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

/// A stored name, such as `needs_input`, as words.
pub fn words(name: impl std::fmt::Display) -> String {
    name.to_string().replace('_', " ")
}
