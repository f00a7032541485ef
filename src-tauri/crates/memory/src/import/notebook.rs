//! Markdown and plain notebooks: a note for each paragraph, dated by the last date above it.

use jiff::civil::{Date, Time};
use journal::dates::{self, Mention, Period};

use super::{Item, MOST_ENTRIES, MOST_LABEL_BYTES, Problem, local};

/// A paragraph that has grown this long ends with its line, so that the models read all of it.
const LONG_NOTE_BYTES: usize = 600;
/// A date that dates a line is within this much of its start.
const DATED_BYTES: usize = 200;

#[derive(Default)]
struct Notebook<'a> {
    items: Vec<Item>,
    day: Option<Date>,
    time: Time,
    heading: &'a str,
    /// The note being read: its first line's number, and its lines so far.
    note: Option<(usize, String)>,
    /// A heading is part of the note below it.
    has_body: bool,
}

pub(super) fn read(text: &str, file_name: &str) -> Result<Vec<Item>, Problem> {
    let in_name = dates::mentions(&file_name.replace('_', " "), Date::ZERO);
    let day = in_name.iter().find_map(|mention| day(mention, None));
    let mut book = Notebook { day, ..Notebook::default() };
    let mut is_code = false;
    for (number, line) in (1..).zip(text.lines()) {
        is_code ^= line.trim_start().starts_with("```");
        let is_heading = !is_code && line.starts_with('#');
        let dating = if is_code { None } else { dating(line, is_heading, book.day, number)? };
        let is_long = book.note.as_ref().is_some_and(|(_, note)| note.len() > LONG_NOTE_BYTES);
        let is_blank = line.trim().is_empty();
        let changes_day = dating.is_some_and(|(day, _)| book.day.is_some_and(|it| it != day));
        if changes_day || is_long || book.has_body && (is_blank || is_heading || dating.is_some()) {
            book.end_note();
        }
        if book.items.len() > MOST_ENTRIES {
            return Err(Problem::TooMany);
        }
        if let Some((day, rest)) = dating {
            (book.day, book.time) = (Some(day), time(rest).unwrap_or_default());
        }
        if is_heading {
            let heading = line.trim_start_matches('#').trim();
            book.heading = &heading[..heading.floor_char_boundary(MOST_LABEL_BYTES / 2)];
        }
        if !is_blank || book.note.is_some() {
            book.note.get_or_insert((number, String::new())).1.extend([line, "\n"]);
        }
        let words = dating.map_or(line, |(_, rest)| rest);
        book.has_body |= !is_heading && words.contains(char::is_alphanumeric);
    }
    book.end_note();
    Ok(book.items)
}

impl Notebook<'_> {
    fn end_note(&mut self) {
        self.has_body = false;
        let Some((line, text)) = self.note.take() else { return };
        let day = self.day.map(|day| day.to_string()).unwrap_or_default();
        self.items.push(Item {
            line,
            at: self.day.and_then(|day| local(day.to_datetime(self.time))),
            thread: format!("{day} {}", self.heading).trim().into(),
            text: text.trim_end().into(),
            ..Item::default()
        });
    }
}

/// The day that a heading names or a line starts with, and the rest of that line.
fn dating(
    line: &str,
    is_heading: bool,
    so_far: Option<Date>,
    number: usize,
) -> Result<Option<(Date, &str)>, Problem> {
    let start = line[..line.floor_char_boundary(DATED_BYTES)].replace('_', " ");
    let mentions = dates::mentions(&start, Date::ZERO);
    let leads = |mention: &&Mention| {
        let before = start[..mention.span.start].trim_matches(|c: char| !c.is_alphanumeric());
        !mention.is_relative
            && (is_heading || before.is_empty() || before.eq_ignore_ascii_case("date"))
    };
    // Outside a heading, "1. May be the tip" is an item of a list.
    let so_far = so_far.filter(|_| is_heading);
    match mentions.iter().find(leads) {
        Some(Mention { span, period: None, .. }) => {
            let date = &line[span.clone()];
            Err(Problem::Line(
                number,
                format!("`{date}` is no clear date. Write it as year-month-day"),
            ))
        }
        found => Ok(found.and_then(|it| Some((day(it, so_far)?, &line[it.span.end..])))),
    }
}

/// A day without a year is the one nearest to the day before it in the notebook.
fn day(mention: &Mention, so_far: Option<Date>) -> Option<Date> {
    match mention.period.filter(|_| !mention.is_relative)? {
        Period::Days(day, _) => Some(day),
        Period::AnyYear { month, day: Some(day) } => {
            let so_far = so_far?;
            let days =
                (-1..=1).filter_map(|years| Date::new(so_far.year() + years, month, day).ok());
            days.min_by_key(|day| day.duration_since(so_far).abs())
        }
        _ => None,
    }
}

/// The time of day that directly follows a date.
fn time(rest: &str) -> Option<Time> {
    let rest = rest.trim_start_matches([' ', ',', '\t']);
    let clock = rest.split(|c: char| !c.is_ascii_digit() && c != ':').next()?;
    let half = rest[clock.len()..].trim_start().get(..2).unwrap_or_default();
    let minute = clock.split(':').take(2).collect::<Vec<_>>().join(":");
    Time::strptime("%I:%M %p", format!("{minute} {half}")).or(Time::strptime("%H:%M", minute)).ok()
}
