//! Reads the numbers and quantities in a sentence, as people type or say them, so that a model
//! chooses among them and cannot mistype one. Takes time in proportion to the text.

mod cursor;
mod numbers;
mod reader;
#[cfg(test)]
mod tests;
mod units;

use std::ops::Range;

use spm::{Quantity, Unit};

pub use reader::mentions;

/// The factor on a frame's size that "zoom in" stands for when it comes without a number.
pub const ZOOM: f64 = 0.5;
/// A longer length is a size or a place, whose sign no word changes.
const LARGEST_LIFT_M: f64 = 1e-9;

/// A number in a text, with its unit if the text gives it one.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// In bytes, including the sign and a unit that follows directly.
    pub span: Range<usize>,
    /// In the unit without a prefix.
    pub value: f64,
    /// `None` for a bare number, and for one that can be read in two ways, such as `1,000 mV`.
    pub unit: Option<Unit>,
    /// Written with `±` or "plus or minus".
    pub both_signs: bool,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Digits,
    Words,
    /// By a word that says more than the number: "twice", "halve", "third".
    Implied,
}

impl Mention {
    /// Two for `±`, none for a bare number.
    pub fn quantities(&self) -> impl Iterator<Item = Quantity> + use<> {
        let values = self.both_signs.then_some(-self.value).into_iter().chain([self.value]);
        let unit = self.unit;
        values.filter_map(move |value| Some(Quantity { value, unit: unit? }))
    }
}

/// Every quantity in the text, in order.
pub fn quantities(text: &str) -> Vec<Quantity> {
    mentions(text).iter().flat_map(Mention::quantities).collect()
}

/// The numbers without a unit: counts, factors, and values whose unit was left out.
pub fn numbers(text: &str) -> Vec<f64> {
    mentions(text).iter().filter(|m| m.unit.is_none()).map(|m| m.value).collect()
}

/// Every quantity that the text stands behind: those in it, their opposites where its words give
/// or take the sign ("filled states at 1 V", "50 pm closer"), and the zero length of the origin.
pub fn grounds(text: &str) -> Vec<Quantity> {
    let mentions = mentions(text);
    let mut grounds: Vec<_> = mentions.iter().flat_map(Mention::quantities).collect();
    let rest = between(text, &mentions);
    let words: Vec<_> = rest.split(|c: char| !c.is_alphabetic()).collect();
    let (signed, inward) = (speaks_of_sign(&words), speaks_of_going_in(&words));
    let may_flip = |quantity: &&Quantity| match quantity.unit {
        Unit::Volts => signed,
        Unit::Meters => inward && quantity.value.abs() <= LARGEST_LIFT_M,
        _ => false,
    };
    let opposite = |quantity: &Quantity| Quantity { value: -quantity.value, ..*quantity };
    grounds.extend(Vec::from_iter(grounds.iter().filter(may_flip).map(opposite)));
    grounds.push(Quantity { value: 0.0, unit: Unit::Meters });
    grounds
}

/// The first of `used` that none of the source texts stands behind.
pub fn ungrounded(used: &[Quantity], sources: &[&str]) -> Option<Quantity> {
    let mut known: Vec<_> = sources.iter().chain(&[""]).flat_map(|text| grounds(text)).collect();
    let order = |a: &Quantity, b: &Quantity| {
        (a.unit as u8).cmp(&(b.unit as u8)).then(a.value.total_cmp(&b.value))
    };
    known.sort_by(order);
    used.iter().copied().find(|quantity| {
        let place = known.partition_point(|other| order(other, quantity).is_lt());
        !known[place.saturating_sub(1)..].iter().take(2).any(|other| other.about(*quantity))
    })
}

/// The text without its quantities: the "negative" of "negative one volt" is already spent.
fn between(text: &str, mentions: &[Mention]) -> String {
    let mut rest = text.to_owned();
    for mention in mentions.iter().filter(|mention| mention.unit.is_some()) {
        rest.replace_range(mention.span.clone(), &" ".repeat(mention.span.len()));
    }
    rest.to_lowercase()
}

fn speaks_of_going_in(words: &[&str]) -> bool {
    const WORDS: &str = "closer nearer toward towards inward inwards lower lowered lowering down";
    words.iter().any(|word| cursor::among(word, WORDS))
}

fn speaks_of_sign(words: &[&str]) -> bool {
    const WORDS: &str = "negative polarity polarities sign signs opposite filled occupied \
                         symmetric symmetrically magnitude absolute";
    const PAIRS: &[[&str; 2]] = &[
        ["either", "side"],
        ["either", "way"],
        ["either", "direction"],
        ["each", "side"],
        ["both", "sides"],
        ["around", "zero"],
    ];
    words.iter().any(|word| cursor::among(word, WORDS))
        || words.windows(2).any(|pair| PAIRS.iter().any(|known| known == pair))
}
