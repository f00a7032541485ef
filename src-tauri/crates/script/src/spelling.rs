//! Numbers and units as people type them.

use spm::{Quantity, Unit, prefix_exponent};

/// A unit as it was written, prefix included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spelled {
    pub unit: Unit,
    exponent: i32,
    multiple: f64,
}

impl Spelled {
    pub fn of(self, number: f64) -> Quantity {
        // Shifting the decimal text keeps `50 pA` and `5e-11 A` the very same number.
        let shifted = format!("{number}e{}", self.exponent).parse().unwrap_or(f64::NAN);
        Quantity { value: shifted * self.multiple, unit: self.unit }
    }
}

/// Reads a unit's symbol. The prefix's case matters and the unit's does not. Prefixes that make
/// no sense at a microscope are left out, so that `mΩ` for `MΩ` is an error and not a number.
pub fn unit(text: &str) -> Option<Spelled> {
    let spelled = |unit, exponent, multiple| Some(Spelled { unit, exponent, multiple });
    match text {
        "\u{c5}" | "\u{212b}" => return spelled(Unit::Meters, -10, 1.0),
        "\u{c5}/s" | "\u{212b}/s" => return spelled(Unit::MetersPerSecond, -10, 1.0),
        "min" => return spelled(Unit::Seconds, 0, 60.0),
        "h" => return spelled(Unit::Seconds, 0, 3600.0),
        "M" => return None,
        _ => {}
    }
    let prefixed = text.chars().next().and_then(|first| {
        let (unit, prefixes) = base_unit(&text[first.len_utf8()..])?;
        let exponent = prefix_exponent(first).filter(|it| it % 3 == 0 && prefixes.contains(it))?;
        spelled(unit, exponent, 1.0)
    });
    prefixed.or_else(|| spelled(base_unit(text)?.0, 0, 1.0))
}

fn base_unit(text: &str) -> Option<(Unit, std::ops::RangeInclusive<i32>)> {
    Some(match text.to_lowercase().as_str() {
        "v" => (Unit::Volts, -6..=3),
        "a" => (Unit::Amps, -15..=-3),
        "m" => (Unit::Meters, -12..=-3),
        "s" | "sec" => (Unit::Seconds, -6..=-3),
        "ω" | "ohm" | "ohms" => (Unit::Ohms, 3..=12),
        "deg" | "°" => (Unit::Degrees, 0..=0),
        "m/s" => (Unit::MetersPerSecond, -12..=-3),
        "hz" => (Unit::Hertz, 3..=6),
        "v/s" => (Unit::VoltsPerSecond, -6..=-3),
        _ => return None,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("this comma could mark thousands or decimals; write it without, or with a point")]
    AmbiguousComma,
    #[error("this is not a number")]
    Malformed,
    #[error("this number is too large")]
    TooLarge,
}

/// Reads a signed decimal, with a point or a comma and perhaps an exponent.
pub fn number(text: &str) -> Result<f64, NumberError> {
    if let Some((whole, fraction)) = text.split_once(',') {
        let whole = whole.trim_start_matches(['+', '-', '−', '–']);
        let thousands = fraction.len() == 3 && (1..=3).contains(&whole.len());
        if thousands && !whole.starts_with('0') {
            return Err(NumberError::AmbiguousComma);
        }
    }
    let plain = text.replace(['−', '–'], "-").replace(',', ".");
    let value: f64 = plain.parse().map_err(|_| NumberError::Malformed)?;
    if value.abs() < 1e30 { Ok(value) } else { Err(NumberError::TooLarge) }
}
