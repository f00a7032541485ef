//! A request as the model sees it: in lower case, with every quantity in one spelling.

use std::fmt;
use std::ops::Range;

use script::prose::{self, Form, Mention};
use spm::device::Amount;
use spm::{Quantity, Unit, about_equal};

use crate::Earlier;

/// The units of devices, which follow what is otherwise a bare number, and their spellings.
const DEVICE_UNITS: &[(&str, &[&str])] = &[
    ("K", &["k", "kelvin"]),
    ("mK", &["mk", "millikelvin"]),
    ("mbar", &["mbar", "millibar"]),
    ("Torr", &["torr"]),
    ("%", &["%", "percent"]),
];

/// A quantity, or a number without a unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value {
    pub number: f64,
    pub unit: Option<Unit>,
}

impl Value {
    pub(super) fn about(self, other: Self) -> bool {
        self.unit == other.unit && about_equal(self.number, other.number)
    }

    pub(super) fn opposite(self) -> Self {
        Self { number: -self.number, ..self }
    }
}

impl From<Quantity> for Value {
    fn from(quantity: Quantity) -> Self {
        Self { number: quantity.value, unit: Some(quantity.unit) }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit {
            Some(unit) => Quantity { value: self.number, unit }.fmt(f),
            None if self.number != 0.0 && self.number.abs() < 1e-3 => {
                write!(f, "{:e}", self.number)
            }
            None if self.number.abs() < 1e15 => self.number.fmt(f),
            None => write!(f, "{:.0e}", self.number),
        }
    }
}

/// A word, a mark or a whole value.
#[derive(Clone, Debug)]
pub(super) struct Word {
    /// Bytes of the original text.
    pub span: Range<usize>,
    /// With the space before it, if it has one.
    pub shown: String,
    /// What a plan has to account for.
    pub values: Vec<Value>,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub(super) original: String,
    pub(super) words: Vec<Word>,
    /// The run before, as the model is told of it when it asks.
    pub(super) earlier: String,
    own: Vec<Value>,
    with_earlier: Vec<Value>,
}

impl Reading {
    pub fn new(request: &str, earlier: Option<&Earlier>) -> Self {
        let (verb, context) = match earlier {
            Some(Earlier { script: Some(script), .. }) => ("did", script.as_str()),
            Some(Earlier { request, question: Some(_), .. }) => ("asked", request.as_str()),
            Some(Earlier { request, .. }) => ("said", request.as_str()),
            None => ("none", ""),
        };
        let (verb, context) = if super::fits(context) { (verb, context) } else { ("none", "") };
        Self {
            original: request.to_owned(),
            words: words(request),
            earlier: format!(" {verb}{}", shown(&words(context))),
            own: offered(&[request]),
            with_earlier: offered(&[request, context]),
        }
    }

    pub fn shown(&self) -> String {
        shown(&self.words)
    }

    /// The values that the request spells out.
    pub fn stated(&self) -> impl Iterator<Item = Value> {
        self.words.iter().flat_map(|word| word.values.iter().copied())
    }

    /// Temperatures, pressures and levels, each with the bare number that it is made of.
    pub(super) fn amounts(&self) -> impl Iterator<Item = (Amount, Value)> {
        self.words.windows(2).filter_map(|pair| {
            let &[value @ Value { number, unit: None }] = &pair[0].values[..] else { return None };
            let word = pair[1].shown.trim();
            let (unit, _) = DEVICE_UNITS.iter().find(|(_, spellings)| spellings.contains(&word))?;
            Some((Amount::new(number, *unit), value))
        })
    }

    /// The values that the operator stands behind.
    pub(super) fn offered(&self, looked_back: bool) -> &[Value] {
        if looked_back { &self.with_earlier } else { &self.own }
    }
}

fn offered(texts: &[&str]) -> Vec<Value> {
    let quantities = texts.iter().flat_map(|text| prose::grounds(text)).map(Value::from);
    let numbers = texts.iter().flat_map(|text| prose::numbers(text));
    // "A step" and "once" need no digit.
    let numbers = numbers.chain([1.0]).map(|number| Value { number, unit: None });
    distinct(quantities.chain(numbers))
}

pub(super) fn distinct(values: impl Iterator<Item = Value>) -> Vec<Value> {
    values.fold(Vec::new(), |mut kept: Vec<Value>, value| {
        if !kept.iter().any(|other| other.about(value)) {
            kept.push(value);
        }
        kept
    })
}

fn shown(words: &[Word]) -> String {
    words.iter().map(|word| word.shown.as_str()).collect()
}

fn words(text: &str) -> Vec<Word> {
    let mut mentions = prose::mentions(text).into_iter().filter(is_rewritten).peekable();
    let mut words: Vec<Word> = Vec::new();
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let previous = words.last();
        let spaced = previous.is_none_or(|word| {
            word.span.end < at || !word.values.is_empty() && first.is_alphanumeric()
        });
        let word = match mentions.next_if(|mention| mention.span.start == at) {
            Some(mention) => rewritten(mention),
            None if first.is_whitespace() => {
                at += first.len_utf8();
                continue;
            }
            None => {
                let limit = mentions.peek().map_or(text.len(), |next| next.span.start);
                let letters = text[at..limit].split(|c: char| !c.is_alphanumeric()).next();
                let span = at..at + letters.map_or(0, str::len).max(first.len_utf8());
                let lower = text[span.clone()].to_lowercase().replace('’', "'");
                let shown = if spaced { format!(" {lower}") } else { lower };
                Word { span, shown, values: Vec::new() }
            }
        };
        at = word.span.end;
        words.push(word);
    }
    words
}

/// "Twice", "third", "away from zero" and "one more" mean more as words.
fn is_rewritten(mention: &Mention) -> bool {
    mention.unit.is_some()
        || mention.form == Form::Digits
        || mention.form == Form::Words && ![0.0, 1.0].contains(&mention.value)
}

fn rewritten(mention: Mention) -> Word {
    let value = Value { number: mention.value, unit: mention.unit };
    let (sign, values) = match mention.both_signs {
        true => ("±", vec![value.opposite(), value]),
        false => ("", vec![value]),
    };
    Word { span: mention.span, shown: format!(" {sign}{value}"), values }
}
