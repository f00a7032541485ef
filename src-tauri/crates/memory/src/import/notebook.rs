//! Markdown and plain notebooks: a note for each paragraph, dated by the section that it is in.

use jiff::civil::{Date, DateTime};
use journal::dates;

use super::when::{self, When};
use super::{Item, MOST_ENTRIES, MOST_LABEL_BYTES, Problem};
use crate::export::CAVEAT_START;
use crate::long_term::sentences::{LineEnd, line_end};

/// A paragraph that has grown this long ends with the next line that no sentence runs over, so that
/// the models read all of it.
const LONG_NOTE_BYTES: usize = 600;
const LONGEST_NOTE_BYTES: usize = 1800;

#[derive(Default)]
struct Notebook<'a> {
    items: Vec<Item>,
    at: Option<DateTime>,
    heading: &'a str,
    /// The note being read: its first line's number, and its lines so far.
    note: Option<(usize, String)>,
    /// A heading is part of the note below it.
    has_body: bool,
}

/// The dates in force, each with the level of the heading that gave it, or 0. Innermost last.
#[derive(Default)]
struct Sections(Vec<(usize, DateTime)>);

pub(super) fn read(text: &str, file_name: &str) -> Result<Vec<Item>, Problem> {
    let in_name = dates::mentions(&file_name.replace('_', " "), Date::ZERO);
    let mut last_day = in_name.iter().find_map(|mention| when::day(mention, None));
    let mut sections = Sections::default();
    let mut book =
        Notebook { at: sections.pass(None, last_day.map(DateTime::from)), ..Notebook::default() };
    let (mut is_code, mut is_mid_sentence) = (false, false);
    for (number, line) in (1..).zip(text.lines()) {
        is_code ^= line.trim_start().starts_with("```");
        let is_heading = !is_code && line.starts_with('#');
        let dating = match is_code || (is_mid_sentence && line.starts_with(char::is_alphanumeric)) {
            true => None,
            false => when::dating(line, is_heading, last_day)
                .map_err(|why| Problem::Line(number, why))?,
        };
        is_mid_sentence = !is_heading && when::breaks_off(line);
        let given = dating.as_ref().map(|it| it.at);
        last_day = given.map(DateTime::date).or(last_day);
        // A `#tag` ends no section.
        let level = line.len() - line.trim_start_matches('#').len();
        let opens_section = is_heading && (is_markdown_heading(line) || given.is_some());
        let at = sections.pass(opens_section.then_some(level), given);

        let is_long = book.note.as_ref().is_some_and(|(_, note)| {
            let runs_on = || {
                note.lines().next_back().is_some_and(|last| line_end(last, line) != LineEnd::Closed)
            };
            note.len() > LONGEST_NOTE_BYTES || note.len() > LONG_NOTE_BYTES && !runs_on()
        });
        let is_blank = line.trim().is_empty();
        let changes_day = book.at.is_some_and(|it| Some(it.date()) != at.map(DateTime::date));
        if changes_day || is_long || book.has_body && (is_blank || is_heading || given.is_some()) {
            book.end_note();
        }
        if book.items.len() > MOST_ENTRIES {
            return Err(Problem::TooMany);
        }
        book.at = at;
        if is_heading {
            let heading = line.trim_start_matches('#').trim();
            book.heading = &heading[..heading.floor_char_boundary(MOST_LABEL_BYTES / 2)];
        }
        if !is_blank || book.note.is_some() {
            book.note.get_or_insert((number, String::new())).1.extend([line, "\n"]);
        }
        let words = dating.map_or(line, |it| it.rest);
        book.has_body |= !is_heading && words.contains(char::is_alphanumeric);
    }
    book.end_note();
    Ok(book.items)
}

/// A heading, or a date by itself.
pub(crate) fn is_caption(line: &str) -> bool {
    is_markdown_heading(line) || when::is_only_a_date(line)
}

fn is_markdown_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with([' ', '\t'])
}

impl Sections {
    /// The date in force after a line. A date outside a heading takes the place of the innermost.
    fn pass(&mut self, heading_level: Option<usize>, given: Option<DateTime>) -> Option<DateTime> {
        if let Some(level) = heading_level {
            self.0.retain(|&(outer, _)| outer < level);
        }
        if let Some(at) = given {
            let level = heading_level.or_else(|| self.0.pop().map(|(level, _)| level));
            self.0.push((level.unwrap_or(0), at));
        }
        self.0.last().map(|&(_, at)| at)
    }
}

impl Notebook<'_> {
    fn end_note(&mut self) {
        self.has_body = false;
        let Some((line, text)) = self.note.take() else { return };
        if let (Some(caveat), Some(last)) = (text.strip_prefix(CAVEAT_START), self.items.last_mut())
            && last.text.ends_with("```")
            && last.caveat.is_none()
        {
            last.caveat = Some(caveat.trim_end().into());
            return;
        }
        let day = self.at.map(|at| at.date().to_string()).unwrap_or_default();
        self.items.push(Item {
            line,
            at: self.at.map(When::Local),
            thread: format!("{day} {}", self.heading).trim().into(),
            text: text.trim_end().into(),
            ..Item::default()
        });
    }
}
