//! Other ways to write a temperature, a field, an energy or a pressure, which the index holds only as words.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

const PREFIXES: [(&str, i32); 6] = [("µ", -6), ("μ", -6), ("u", -6), ("m", -3), ("", 0), ("k", 3)];

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:^|[\s(=~])(([0-9]+(?:\.[0-9]+)?) ?([µμumk]?)(K|T|eV|Pa|bar|Torr))\b")
        .expect("the pattern is a constant")
});

/// Where each stands in the text, with its spellings: `300 mK` and `300mK` for `0.3 K`.
pub fn amounts(text: &str) -> Vec<(Range<usize>, Vec<String>)> {
    let amount = |found: Captures| {
        let (_, [_, number, prefix, unit]) = found.extract();
        let (_, power) = PREFIXES.iter().find(|(known, _)| *known == prefix)?;
        // Moving the exponent, unlike multiplying, leaves the digits as they are.
        let scaled = |other: i32| format!("{number}e{}", power - other).parse::<f64>().ok();
        let values = PREFIXES.iter().filter_map(|&(prefix, power)| Some((scaled(power)?, prefix)));
        let spellings =
            values.filter(|(value, _)| (1e-3..1e5).contains(value)).flat_map(|(value, prefix)| {
                [" ", ""].map(|space| format!("{value}{space}{prefix}{unit}"))
            });
        Some((found.get(1)?.range(), Vec::from_iter(spellings)))
    };
    AMOUNT.captures_iter(text).filter_map(amount).filter(|(_, it)| !it.is_empty()).collect()
}
