//! When something was written: the one reader of dates for notebooks and JSON Lines.

use std::ops::Range;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use journal::dates::{self, Mention, Period};
use spm::Timestamp;

use crate::long_term::terms::among;

/// A date that dates a line is within this much of its start.
const DATED_BYTES: usize = 200;
/// With nothing else before it, as in "Notes for 7 May", a date is that of writing.
const LABELS: &str = "date day lab notes notebook log journal entry session for of on from";
/// After one of these, a date is spoken of.
const LEADING_TO_A_MENTION: &str = "of on from for to with since until till by before after at \
    than and or is was the vs versus see cf compare deadline due";
/// And so it is before one of these.
const FOLLOWING_A_MENTION: &str = "is was are were will would has had should could might seems \
    looks works marks remains shows gave and or to until at as data results deadline";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum When {
    Exact(Timestamp),
    /// With no zone, so by this computer's.
    Local(DateTime),
}

impl When {
    /// A text that holds a date, perhaps a time, and nothing else.
    pub fn read(text: &str) -> Option<Self> {
        let written = || {
            let Dating { at, before, rest } = dating(text, false, None).ok()??;
            let rest = rest.trim_matches([' ', ',']);
            let is_all = before.is_empty() && (rest.is_empty() || time(rest)?.1.is_empty());
            is_all.then_some(at)
        };
        let local = || text.parse().ok().or_else(written).map(Self::Local);
        text.parse().ok().map(Self::Exact).or_else(local)
    }

    pub fn timestamp(self) -> Option<Timestamp> {
        match self {
            Self::Exact(at) => Some(at),
            Self::Local(at) => TimeZone::system().to_timestamp(at).ok(),
        }
    }
}

pub(super) struct Dating<'a> {
    pub at: DateTime,
    before: &'a str,
    /// What follows the day.
    pub rest: &'a str,
}

/// The date of writing that a heading or the start of a line gives, or why it cannot be read.
pub(super) fn dating(
    line: &str,
    is_heading: bool,
    so_far: Option<Date>,
) -> Result<Option<Dating<'_>>, String> {
    let start = line[..line.floor_char_boundary(DATED_BYTES)].replace('_', " ");
    let mut mentions = dates::mentions(&start, Date::ZERO);
    mentions.extend(in_figures(&start));
    let gives_the_day = |Mention { span, period, is_relative }: &&Mention| {
        let (before, rest) = (&start[..span.start], &start[span.end..]);
        let is_placed = match is_heading {
            true => {
                words(before).all(|it| among(it, LABELS))
                    || !words(before).next_back().is_some_and(|it| among(it, LEADING_TO_A_MENTION))
            }
            false => words(before).all(|it| among(it, "date")),
        };
        let mark = rest.trim_start_matches([' ', '*']);
        let is_set_off = words(rest).next().is_none()
            || mark.starts_with([':', '-', '–', '—', '|', ']', ')', '\t'])
            || time(rest).is_some();
        let goes_on = || {
            rest.starts_with(['\'', '’'])
                || mark.split(' ').next().is_some_and(|word| {
                    word.starts_with(char::is_lowercase) && among(word, FOLLOWING_A_MENTION)
                })
        };
        // "1. May be the tip" is an item of a list, and "20260613 counts" a number.
        let is_faint = matches!(period, Some(Period::AnyYear { .. }))
            || start[span.clone()].bytes().all(|byte| byte.is_ascii_digit());
        !is_relative && is_placed && (is_set_off || (!goes_on() && (is_heading || !is_faint)))
    };
    let Some(found) = mentions.iter().filter(gives_the_day).min_by_key(|it| it.span.start) else {
        return Ok(None);
    };
    let Range { start, end } = found.span;
    let names_a_day = match found.period {
        Some(Period::AnyYear { day, .. }) => day.is_some() && so_far.is_some(),
        period => period.is_none(),
    };
    match day(found, so_far) {
        None if names_a_day => {
            Err(format!("`{}` is no clear date. Write it as year-month-day", &line[start..end]))
        }
        day => Ok(day.map(|day| {
            let (before, rest) = (&line[..start], &line[end..]);
            let time = time(rest).map(|(time, _)| time).unwrap_or_default();
            Dating { at: day.to_datetime(time), before, rest }
        })),
    }
}

/// Whether a date at the start of the next line goes on with this one's sentence.
pub(super) fn breaks_off(line: &str) -> bool {
    line.rsplit(' ').next().is_some_and(|word| among(word, "of from since than until"))
}

pub(crate) fn is_only_a_date(line: &str) -> bool {
    // A leap year, so that any day without a year is one.
    let found = dating(line, false, Some(jiff::civil::date(2000, 7, 1))).ok().flatten();
    found.is_some_and(|Dating { rest, .. }| {
        words(time(rest).map_or(rest, |(_, after)| after)).next().is_none()
    })
}

/// A day without a year is the one nearest to the day before it in the notebook.
pub(super) fn day(mention: &Mention, so_far: Option<Date>) -> Option<Date> {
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

/// Figures that are a date only where one is expected: `20260613`, and the unclear `11.06.26`.
fn in_figures(text: &str) -> Vec<Mention> {
    let is_alone = !text.contains(char::is_alphabetic);
    let mention = |span: Range<usize>| {
        let word = text[span.clone()].trim_start_matches(['#', '*', '(', '[']);
        let start = span.end - word.len();
        let word = word.trim_end_matches(['*', ')', ']', ':', ',', '.']);
        let mark = word.chars().find(|c| "./-".contains(*c)).unwrap_or('.');
        let parts: Vec<u32> = word.split(mark).map(|it| it.parse().ok()).collect::<Option<_>>()?;
        let has_short_year = word.rsplit(mark).next()?.len() == 2;
        let period = match parts[..] {
            [figures @ 1900_0000..2100_0000] => {
                let (year, month, day) = (figures / 10_000, figures / 100 % 100, figures % 100);
                Date::new(year as i16, month as i8, day as i8).ok().map(Period::day)
            }
            // "2.1.10 Results" is the number of a section.
            [1..=31, 1..=31, year]
                if has_short_year && (mark != '.' || is_alone || word.len() == 8 || year >= 20) =>
            {
                None
            }
            [1..=31, 1..=31] if mark == '/' && is_alone && text.starts_with('#') => None,
            _ => return None,
        };
        Some(Mention { span: start..start + word.len(), period, is_relative: false })
    };
    crate::long_term::terms::words(text).filter_map(mention).collect()
}

/// The time of day that directly follows a date, and what follows that.
fn time(rest: &str) -> Option<(Time, &str)> {
    let rest = rest.trim_start_matches([' ', ',', '\t']);
    let clock = rest.split(|c: char| !c.is_ascii_digit() && c != ':').next()?;
    let after = rest[clock.len()..].trim_start();
    let (half, after_half) = after.split_at_checked(2).unwrap_or_default();
    let minute = clock.split(':').take(2).collect::<Vec<_>>().join(":");
    let by_halves = Time::strptime("%I:%M %p", format!("{minute} {half}"));
    let by_halves = by_halves.ok().map(|time| (time, after_half));
    by_halves.or_else(|| Some((Time::strptime("%H:%M", minute).ok()?, after)))
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
