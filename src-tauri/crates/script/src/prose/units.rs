//! Units as symbols, as words and as slips of the shift key.

use spm::{Quantity, Unit};

use super::cursor::{Cursor, among};
use crate::spelling;

const PREFIXES: &[(&str, f64)] = &[
    ("femto", 1e-15),
    ("pico", 1e-12),
    ("nano", 1e-9),
    ("micro", 1e-6),
    ("milli", 1e-3),
    ("mili", 1e-3),
    ("kilo", 1e3),
    ("mega", 1e6),
    ("meg", 1e6),
    ("giga", 1e9),
    ("gig", 1e9),
    ("tera", 1e12),
];

/// Names, each of which may take a prefix and a plural `s`.
const NAMES: &[(&str, f64, Unit)] = &[
    ("volt", 1.0, Unit::Volts),
    ("amp ampere ampère", 1.0, Unit::Amps),
    ("meter metre", 1.0, Unit::Meters),
    ("micron", 1e-6, Unit::Meters),
    ("angstrom ångström ångstrom angström angstroem ang", 1e-10, Unit::Meters),
    ("second sec", 1.0, Unit::Seconds),
    ("msec", 1e-3, Unit::Seconds),
    ("minute min", 60.0, Unit::Seconds),
    ("hour hr", 3600.0, Unit::Seconds),
    ("hertz", 1.0, Unit::Hertz),
    ("ohm", 1.0, Unit::Ohms),
    ("degree deg", 1.0, Unit::Degrees),
];

/// Symbols that a script would not take, but that have one meaning at a microscope. An energy
/// stands for the bias that reaches it. `MV`, `Pa` and `mohm` have two, and are left out.
const LOOSE_SYMBOLS: &[(&str, f64, Unit)] = &[
    ("eV ev", 1.0, Unit::Volts),
    ("meV mev", 1e-3, Unit::Volts),
    ("PA pAmp pAmps pamp pamps", 1e-12, Unit::Amps),
    ("NA Na nAmp nAmps namp namps", 1e-9, Unit::Amps),
    ("NM Nm", 1e-9, Unit::Meters),
    ("å", 1e-10, Unit::Meters),
    ("gohm gohms", 1e9, Unit::Ohms),
    ("º", 1.0, Unit::Degrees),
];

/// One of the unit that stands here, which may be a rate.
pub fn unit(at: Cursor<'_>) -> Option<(Quantity, Cursor<'_>)> {
    let (one, end) = named(at).or_else(|| symbol(at))?;
    if one.unit == Unit::Degrees && end.any("c k celsius kelvin").is_some() {
        return None;
    }
    let time = end.any("/ per a each every").and_then(|at| named(at).or_else(|| symbol(at)));
    let Some((time, after)) = time.filter(|(time, _)| time.unit == Unit::Seconds) else {
        return Some((one, end));
    };
    let unit = match one.unit {
        _ if end.any("a").is_some() && after.any("time").is_some() => return Some((one, end)),
        Unit::Meters => Unit::MetersPerSecond,
        Unit::Volts => Unit::VoltsPerSecond,
        _ => return None,
    };
    Some((Quantity { value: one.value / time.value, unit }, after))
}

/// A unit in words, such as "picoamps" or "milli volt".
pub fn named(at: Cursor<'_>) -> Option<(Quantity, Cursor<'_>)> {
    let word = at.peek()?.lower.as_str();
    PREFIXES.iter().chain(&[("", 1.0)]).find_map(|&(prefix, scale)| {
        let (name, end) = match word.strip_prefix(prefix)? {
            "" => at
                .step()
                .past_hyphen()
                .peek()
                .map(|name| (name.lower.as_str(), at.step().past_hyphen().step()))?,
            name => (name, at.step()),
        };
        let one = look_up(name.strip_suffix('s').unwrap_or(name), NAMES)?;
        Some((Quantity { value: one.value * scale, ..one }, end))
    })
}

fn symbol(at: Cursor<'_>) -> Option<(Quantity, Cursor<'_>)> {
    // In a sentence, a lone "a" is the article.
    let text = at.peek().map(|token| token.text).filter(|text| *text != "a")?;
    let one = look_up(text, LOOSE_SYMBOLS).or_else(|| Some(spelling::unit(text)?.of(1.0)))?;
    Some((one, at.step()))
}

fn look_up(text: &str, table: &[(&str, f64, Unit)]) -> Option<Quantity> {
    let row = table.iter().find(|(spellings, ..)| among(text, spellings));
    row.map(|&(_, value, unit)| Quantity { value, unit })
}
