//! A text field that knows the grammar: it offers what may come next and underlines a mistake.

use std::ops::Range;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::{Button, Id, Key, Modifiers, Response, Stroke, TextEdit, TextFormat, Ui};
use script::{Language, Problem, Rule, Script, Terminal};

use crate::design::text;
use crate::design::tokens::{Font, Palette, space};

const MOST_OFFERS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Script,
    Rule,
    /// A script, a rule, or words for a model.
    Message,
}

pub struct Editor<'a> {
    pub id: Id,
    pub text: &'a mut String,
    pub dialect: Dialect,
}

#[derive(Default)]
struct Offer {
    /// The bytes of the half-typed word.
    stem: Range<usize>,
    words: Vec<&'static str>,
    /// What else may come, which only the operator can give.
    value: Option<String>,
}

impl Editor<'_> {
    pub fn field_ui(
        &mut self,
        ui: &mut Ui,
        style: impl for<'t> FnOnce(TextEdit<'t>) -> TextEdit<'t>,
    ) -> Response {
        let offer = self.offer(ui);
        if let Some(word) = offer.words.first()
            && ui.memory(|memory| memory.has_focus(self.id))
            && ui.input_mut(|input| input.consume_key(Modifiers::NONE, Key::Tab))
        {
            self.accept(ui, offer.stem, word);
        }
        let dialect = self.dialect;
        let font = if dialect == Dialect::Message { Font::Body } else { Font::Code };
        let mut layouter = |ui: &Ui, typed: &dyn egui::TextBuffer, width: f32| {
            let (typed, palette) = (typed.as_str(), Palette::of(ui));
            let wrong = mistake(typed, dialect).map_or(0..0, |error| error.span);
            let plain = text::format(font, palette.text);
            let underline = Stroke::new(1.5, palette.danger);
            let marked = TextFormat { underline, color: palette.danger, ..plain.clone() };
            let mut job = LayoutJob::default();
            job.append(&typed[..wrong.start], 0.0, plain.clone());
            job.append(&typed[wrong.clone()], 0.0, marked);
            job.append(&typed[wrong.end..], 0.0, plain);
            job.wrap.max_width = width;
            ui.painter().layout_job(job)
        };
        let edit = TextEdit::multiline(self.text).id(self.id).font(font.id());
        ui.add(style(edit.lock_focus(!offer.words.is_empty()).layouter(&mut layouter)))
    }

    /// Goes under the field.
    pub fn advice_ui(&mut self, ui: &mut Ui) {
        let (offer, palette) = (self.offer(ui), Palette::of(ui));
        if offer.words.is_empty() && offer.value.is_none() {
            if let Some(error) = mistake(self.text, self.dialect) {
                ui.add(
                    egui::Label::new(
                        Font::Caption.text(error.message.replace('`', "")).color(palette.danger),
                    )
                    .wrap(),
                );
            }
            return;
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = space::XS;
            ui.spacing_mut().button_padding = egui::vec2(6.0, 1.0);
            for word in offer.words.iter().take(MOST_OFFERS) {
                if ui.add(Button::new(Font::Code.text(*word))).clicked() {
                    self.accept(ui, offer.stem.clone(), word);
                }
            }
            let hint = offer.value.unwrap_or_else(|| "Tab".into());
            ui.label(Font::Caption.text(hint).color(palette.faint));
        });
    }

    fn offer(&self, ui: &Ui) -> Offer {
        let cursor = TextEdit::load_state(ui.ctx(), self.id).and_then(|it| it.cursor.char_range());
        let place = cursor.and_then(|cursor| self.text.char_indices().nth(cursor.primary.index.0));
        match place {
            Some((_, next)) if !next.is_whitespace() => Offer::default(),
            place => offer(&self.text[..place.map_or(self.text.len(), |it| it.0)], self.dialect),
        }
    }

    fn accept(&mut self, ui: &Ui, stem: Range<usize>, word: &str) {
        let end = stem.start + word.len() + 1;
        self.text.replace_range(stem, &format!("{word} "));
        place_cursor(ui, self.id, self.text[..end].chars().count());
    }
}

/// Also gives the field the focus.
pub fn place_cursor(ui: &Ui, id: Id, characters: usize) {
    let mut state = TextEdit::load_state(ui.ctx(), id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(characters))));
    state.store(ui.ctx(), id);
    if !ui.memory(|memory| memory.has_focus(id)) {
        ui.memory_mut(|memory| memory.request_focus(id));
    }
}

fn offer(before: &str, dialect: Dialect) -> Offer {
    let settled = before.trim_end_matches(char::is_alphabetic);
    let stem = &before[settled.len()..];
    let is_between_words = settled.is_empty() || settled.ends_with([' ', '\n', ';', ':', '{', '|']);
    if before.trim().is_empty() || !is_between_words {
        return Offer::default();
    }
    let languages: &[Language] = match dialect {
        Dialect::Script => &[Language::Script],
        Dialect::Rule => &[Language::Rule],
        Dialect::Message => &[Language::Script, Language::Rule],
    };
    let mut offer = Offer { stem: settled.len()..before.len(), ..Offer::default() };
    for terminal in languages.iter().flat_map(|language| script::expected(*language, settled)) {
        match terminal {
            Terminal::Word(word) if word == stem => return Offer::default(),
            Terminal::Word(word) if word.starts_with(stem) && word != ";" => offer.words.push(word),
            Terminal::Quantity(unit) if stem.is_empty() => {
                offer.value = Some(format!("a value in {}, with its unit", unit.symbol()));
            }
            Terminal::Count if stem.is_empty() => offer.value = Some("a whole number".into()),
            _ => {}
        }
    }
    offer
}

/// Text that is only unfinished has none, and nor has a message that may be plain words.
fn mistake(typed: &str, dialect: Dialect) -> Option<script::Error> {
    let (as_script, as_rule) = (|| typed.parse::<Script>().err(), || typed.parse::<Rule>().err());
    let error = match dialect {
        Dialect::Script => as_script()?,
        Dialect::Rule => as_rule()?,
        Dialect::Message => std::cmp::max_by_key(as_rule()?, as_script()?, |it| it.span.start),
    };
    let may_be_words = dialect == Dialect::Message && !typed[..error.span.start].contains(';');
    let is_unfinished = error.span.is_empty()
        || !offer(&typed[..error.span.end], dialect).words.is_empty()
            && error.span.end == typed.len();
    (error.problem != Problem::Syntax || !(may_be_words || is_unfinished)).then_some(error)
}
