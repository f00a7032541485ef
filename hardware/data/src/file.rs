//! What a data file holds, whatever its format.

use std::fmt;

use jiff::civil::DateTime;
use serde::Serialize;
use spm::{Feedback, Frame, Point, Quantity, ScanDirection, Unit, Volts};

#[derive(Clone, Debug, PartialEq)]
pub struct DataFile {
    pub format: Format,
    pub header: Header,
    pub shape: Shape,
    /// At least one. In a sweep the first is the quantity that was swept.
    pub channels: Vec<Signal>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Sxm,
    Dat,
    Gsf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Shape {
    Image { pixels: usize, lines: usize },
    Sweep { points: usize },
}

/// A typed field is `None` where the file leaves it out or has something else in its place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// Every key and value in the file's order, repeated keys included.
    pub entries: Vec<(String, String)>,
    pub bias: Option<Volts>,
    /// A current, or whatever else the Z controller regulates.
    pub setpoint: Option<Value>,
    pub feedback: Option<Feedback>,
    pub frame: Option<Frame>,
    /// Where a sweep was taken.
    pub position: Option<Point>,
    /// By the instrument computer's clock, in a zone that Nanonis does not record. Ours is UTC.
    pub time: Option<DateTime>,
    pub comment: Option<String>,
    /// Whether the file is marked as made by the simulator.
    pub simulated: bool,
}

/// One channel in one direction: a plane of an image, or a column of a sweep.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// Without unit or tags: `Z`, `Frequency Shift`.
    pub name: String,
    pub unit: String,
    pub direction: ScanDirection,
    /// What the file adds in brackets, other than the direction: a pass (`P1`), `AVG`, `filt`.
    pub tags: Vec<String>,
    /// An image runs row after row from its top left corner. What was not measured is NaN.
    pub values: Vec<f32>,
}

/// A number in whatever unit a file gives it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Value {
    pub value: f64,
    pub unit: String,
}

impl DataFile {
    /// The channel with this label or name, in any case and with `_` or a space between words.
    pub fn channel(&self, wanted: &str) -> Option<&Signal> {
        let is_wanted =
            |name: &str| name.replace('_', " ").eq_ignore_ascii_case(&wanted.replace('_', " "));
        let labelled = self.channels.iter().find(|signal| is_wanted(&signal.label()));
        labelled.or_else(|| self.channels.iter().find(|signal| is_wanted(&signal.name)))
    }

    /// Each name once, in the file's order.
    pub fn channel_names(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        let names = self.channels.iter().map(|signal| signal.name.as_str());
        names.filter(|name| seen.insert(*name)).collect()
    }
}

impl Header {
    /// The first value under this key that is not empty.
    pub fn get(&self, key: &str) -> Option<&str> {
        let entry = self.entries.iter().find(|(name, value)| name == key && !value.is_empty());
        entry.map(|(_, value)| value.as_str())
    }
}

impl Signal {
    /// The name with what sets this signal apart from its namesakes: `Current [AVG] [bwd]`.
    pub fn label(&self) -> String {
        let backward = (self.direction == ScanDirection::Backward).then_some("bwd");
        let tags = self.tags.iter().map(String::as_str).chain(backward);
        tags.fold(self.name.clone(), |label, tag| format!("{label} [{tag}]"))
    }

    /// The label and the unit: `Current [bwd] (A)`.
    pub fn title(&self) -> String {
        if self.unit.is_empty() {
            self.label()
        } else {
            format!("{} ({})", self.label(), self.unit)
        }
    }

    pub(crate) fn value(&self, value: impl Into<f64>) -> Value {
        Value { value: value.into(), unit: self.unit.clone() }
    }
}

/// A precision, as in `{:.3}`, sets the number of significant digits.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(&unit) = Unit::ALL.iter().find(|unit| unit.symbol() == self.unit) {
            return Quantity { value: self.value, unit }.fmt(f);
        }
        let exponential = format!("{:.*e}", f.precision().unwrap_or(6).max(1) - 1, self.value);
        let number = match exponential.parse::<f64>() {
            Ok(plain) if plain == 0.0 || (1e-3..1e6).contains(&plain.abs()) => plain.to_string(),
            _ => exponential,
        };
        f.write_str(format!("{number} {}", self.unit).trim_end())
    }
}
