//! Numbers, times and channel names as files spell them.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::civil::DateTime;
use spm::ScanDirection;

use crate::header::{NANONIS_ENCODING, SIMULATED_KEY, SIMULATED_MARK, TIME_FORMAT};
use crate::{Error, Header, Signal, Value};

pub fn nanonis_text(bytes: &[u8]) -> Cow<'_, str> {
    NANONIS_ENCODING.decode(bytes).0
}

/// No format here groups digits, so a comma can only be the decimal mark.
pub fn number<T: FromStr>(text: &str) -> Option<T> {
    let text = text.trim();
    text.parse().or_else(|_| text.replace(',', ".").parse()).ok()
}

pub fn finite(text: &str) -> Option<f64> {
    number(text).filter(|value: &f64| value.is_finite())
}

/// A number and its unit, as in `2.500E-11 A`.
pub fn value(text: &str) -> Option<Value> {
    let (number, unit) = text.trim().split_once(' ').unwrap_or((text, ""));
    Some(Value { value: finite(number)?, unit: unit.trim().to_owned() })
}

pub fn count(key: &str, text: &str) -> Result<usize, Error> {
    let count = text.parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| Error::unexpected(key, text, "a number of pixels"))
}

pub fn time(text: &str) -> Option<DateTime> {
    DateTime::strptime(TIME_FORMAT, text).ok()
}

/// A signal without values, from a name that may hold tags in brackets anywhere.
pub fn signal(tagged_name: &str, unit: &str) -> Signal {
    let (mut name, mut tags, mut direction) = (String::new(), Vec::new(), ScanDirection::Forward);
    let mut rest = tagged_name;
    while let Some((before, from_tag)) = rest.split_once('[')
        && let Some((tag, after)) = from_tag.split_once(']')
    {
        match tag {
            "bwd" => direction = ScanDirection::Backward,
            _ => tags.push(tag.to_owned()),
        }
        name.push_str(before);
        rest = after;
    }
    name = (name + rest).split_whitespace().collect::<Vec<_>>().join(" ");
    Signal { name, unit: unit.trim().to_owned(), direction, tags, values: Vec::new() }
}

impl Header {
    pub(super) fn require(&self, key: &'static str) -> Result<&str, Error> {
        self.get(key).ok_or(Error::Missing(key))
    }

    pub(super) fn number(&self, key: &str) -> Option<f64> {
        finite(self.get(key)?)
    }

    /// Either mark will do: a program that saves the file again may keep only the comment.
    pub(super) fn is_marked_simulated(&self) -> bool {
        self.get(SIMULATED_KEY) == Some("TRUE")
            || self.entries.iter().any(|(_, value)| value.starts_with(SIMULATED_MARK))
    }
}
