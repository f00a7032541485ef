//! Joins signs, numbers and units into mentions.

use spm::{Quantity, Unit};

use super::cursor::{Cursor, among, tokens};
use super::numbers::{self, DASHES, Number};
use super::{Form, Mention, units};

/// After these, "one" is a pronoun.
const DETERMINERS: &str = "this that the another last next same new which previous other each \
                           every no any first second better good bad small big larger smaller";
/// A number after these counts something, so it never borrows its neighbour's unit.
const COUNTED: &str = "pixels px points pts steps lines resolution run runs number # factor";

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    Plus,
    Minus,
    Both,
    /// A dash that may be a minus or punctuation.
    Doubtful,
}

/// How a bare number is tied to the next one.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    List,
    Times,
}

struct Reading<'a> {
    start: Cursor<'a>,
    sign: Sign,
    number: Number<'a>,
    /// One of its unit.
    unit: Option<Quantity>,
}

/// Every number in the text, in order. Their spans do not overlap.
pub fn mentions(text: &str) -> Vec<Mention> {
    let tokens = tokens(text);
    let mut at = Cursor { tokens: &tokens, index: 0 };
    let mut readings: Vec<Reading<'_>> = Vec::new();
    while at.peek().is_some() {
        let after_number = readings.last().is_some_and(|last| last.number.end.index == at.index);
        match read(at, after_number) {
            Some(reading) => {
                at = reading.number.end;
                readings.push(reading);
            }
            None => at = at.step(),
        }
    }
    share_units(&mut readings);
    readings.iter().filter_map(mention).collect()
}

fn read(at: Cursor<'_>, after_number: bool) -> Option<Reading<'_>> {
    let (sign, digits) = sign(at, after_number).unwrap_or((Sign::Plus, at));
    let start = if sign == Sign::Doubtful { digits } else { at };
    let Some(mut number) = numbers::number(digits).or_else(|| article(digits)) else {
        let value = numbers::implied(at)?;
        let number = Number { value, form: Form::Implied, doubtful: false, end: at.step() };
        return Some(Reading { start: at, sign: Sign::Plus, number, unit: None });
    };
    let unit = match number.form {
        Form::Implied => units::unit(number.end.past_hyphen().maybe("of").maybe("a an")),
        _ => units::unit(number.end.past_hyphen()),
    };
    if let Some((_, end)) = unit {
        // "A volt and a half", unless the half has a unit of its own.
        let part = numbers::and_a_fraction(end);
        let part = part.filter(|(_, end)| units::unit(end.maybe("of").maybe("a an")).is_none());
        let (part, end) = part.unwrap_or((0.0, end));
        (number.value, number.end) = (number.value + part, end);
    } else if let Some(end) = number.end.joined().and_then(|end| end.any("st nd rd th")) {
        (number.form, number.end) = (Form::Implied, end);
    } else if digits.any("one").is_some() && at.follows(DETERMINERS) && number.value == 1.0 {
        return None;
    }
    Some(Reading { start, sign, number, unit: unit.map(|(one, _)| one) })
}

fn sign(at: Cursor<'_>, after_number: bool) -> Option<(Sign, Cursor<'_>)> {
    let minuses = "- − – ‑ minus negative neg";
    let pair = |first, second| at.any(first)?.maybe("/ or and").any(second);
    let both = pair("+ plus positive", minuses).or_else(|| pair(minuses, "+ plus positive"));
    if let Some(end) = at.any("± ∓").or(both) {
        return Some((Sign::Both, end));
    }
    // The "+" of "x+ 10 steps" belongs to the axis.
    let signs_number = |end: &Cursor<'_>| end.joined().is_some() && !at.follows("x y z");
    if let Some(end) = at.any("plus positive").or(at.any("+").filter(signs_number)) {
        return Some((Sign::Plus, end));
    }
    let end = at.any(minuses)?;
    if at.any(DASHES).is_none() {
        return Some((Sign::Minus, end));
    }
    let (tied_left, tied_right) = (at.joined().is_some(), end.joined().is_some());
    let after_word = at.previous().is_some_and(|token| token.is_word() && token.lower != "to");
    match (tied_left, tied_right) {
        // The dash of a range.
        _ if after_number && (tied_left || !tied_right) => None,
        (true, true) if after_word => Some((Sign::Doubtful, end)),
        (_, true) => Some((Sign::Minus, end)),
        (_, false) => Some((Sign::Doubtful, end)),
    }
}

/// The "a" of "a volt" or "wait a second", but not of "a second scan" or "a nanometre-scale".
fn article(at: Cursor<'_>) -> Option<Number<'_>> {
    let end = at.any("a an")?;
    let (one, after) = units::named(end)?;
    let clause_ends = after.peek().is_none_or(|next| {
        !next.is_word() || among(&next.lower, "and then before after for so to or first please")
    });
    let plain = after.past_hyphen().index == after.index;
    let is_second = one.unit == Unit::Seconds && one.value == 1.0;
    (plain && (clause_ends || !is_second)).then_some(Number {
        value: 1.0,
        form: Form::Words,
        doubtful: false,
        end,
    })
}

/// Hands a unit back along "0.5, 1 and 2 V", "-1 to 1 V", "20 by 20 nm" and "(5, -3) nm".
fn share_units(readings: &mut [Reading<'_>]) {
    let mut onward = None;
    for index in (0..readings.len()).rev() {
        let (this, next) = (&readings[index], readings.get(index + 1));
        if this.unit.is_some() || this.number.form == Form::Implied || counts(this.start) {
            onward = None;
            continue;
        }
        let link = next.and_then(|next| link(this.number.end, next.start));
        let bracketed = this.number.end.any(") ]").and_then(units::unit).map(|(one, _)| one);
        // In "256 x 256, 20 nm" the pair stands apart from what follows.
        let squared = index.checked_sub(1).is_some_and(|before| {
            self::link(readings[before].number.end, this.start) == Some(Link::Times)
                && readings[before].unit.is_none()
        });
        let shared = link.filter(|&link| !squared && onward.is_none_or(|other| other == link));
        let unit = bracketed.or(shared.and(next).and_then(|next| next.unit));
        if bracketed.is_some() {
            let end = &mut readings[index].number.end;
            *end = units::unit(end.step()).map_or(*end, |(_, after)| after);
        }
        (readings[index].unit, onward) = (unit, unit.and(link));
    }
}

fn counts(number: Cursor<'_>) -> bool {
    let connector = number.back().filter(|before| before.any("of to = :").is_some());
    // "Steps of 1 to 2 V" and "run at 1 or 2 V" do not count, but "pixels to 256" does.
    number.follows(COUNTED)
        || connector.is_some_and(|at| at.follows("factor pixels points resolution"))
}

fn link(from: Cursor<'_>, to: Cursor<'_>) -> Option<Link> {
    if from.past_hyphen().any("x × by *").is_some_and(|end| end.past_hyphen().index == to.index) {
        return Some(Link::Times);
    }
    let range = from.maybe("up down").any("to through thru … → - – ‑");
    let dots = from.any(".").and_then(|at| at.any(".")).map(|at| at.maybe("."));
    let list = from.maybe(", /").maybe("and or &").maybe("then");
    let coordinate = list.any("y").map(|at| at.maybe("= :"));
    let ends = [range, dots, coordinate, Some(list).filter(|end| end.index > from.index)];
    ends.into_iter().flatten().any(|end| end.index == to.index).then_some(Link::List)
}

fn mention(reading: &Reading<'_>) -> Option<Mention> {
    let Reading { start, sign, ref number, unit } = *reading;
    let unsure_sign = sign == Sign::Doubtful && unit.is_some_and(|one| one.unit == Unit::Volts);
    let unit = unit.filter(|_| !number.doubtful && !unsure_sign);
    if unit.is_none() && is_part_of_a_name(start) {
        return None;
    }
    let size = number.value * unit.map_or(1.0, |one| one.value);
    size.is_finite().then_some(())?;
    Some(Mention {
        span: start.peek()?.span.start..number.end.previous()?.span.end,
        value: if sign == Sign::Minus { -size } else { size },
        unit: unit.map(|one| one.unit),
        both_signs: sign == Sign::Both,
        form: number.form,
    })
}

/// The digits of "C60" or "Au(111)".
fn is_part_of_a_name(digits: Cursor<'_>) -> bool {
    let bracket = digits.joined().filter(|at| at.follows("(")).and_then(Cursor::back);
    let name = bracket.unwrap_or(digits).joined().and_then(Cursor::previous);
    name.is_some_and(|name| name.is_word() && !among(&name.lower, "x run"))
}
