//! Numbers in digits and in words, without their sign.

use super::Form;
use super::cursor::{Cursor, among};
use crate::spelling;

pub const DASHES: &str = "- − – ‑";
const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                     fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";
const ORDINALS: &str = "first second third fourth fifth sixth seventh eighth ninth tenth";

pub struct Number<'a> {
    pub value: f64,
    pub form: Form,
    /// It has two readings, so it must not become a quantity.
    pub doubtful: bool,
    pub end: Cursor<'a>,
}

impl<'a> Number<'a> {
    fn new(form: Form, (value, end): (f64, Cursor<'a>)) -> Self {
        Self { value, form, doubtful: false, end }
    }
}

pub fn number(at: Cursor<'_>) -> Option<Number<'_>> {
    let fraction = fraction(at).map(|found| Number::new(Form::Implied, found));
    let mut number = fraction.or_else(|| in_digits(at)).or_else(|| in_words(at))?;
    if let Some((part, end)) = and_a_fraction(number.end) {
        (number.value, number.end) = (number.value + part, end);
    }
    Some(number)
}

/// A word that holds a factor or a place in an order.
pub fn implied(at: Cursor<'_>) -> Option<f64> {
    let word = at.peek()?.lower.as_str();
    match word {
        "twice" | "double" | "doubled" | "doubling" | "twofold" | "couple" => Some(2.0),
        "thrice" | "triple" | "tripled" | "treble" | "threefold" => Some(3.0),
        "quadruple" | "fourfold" => Some(4.0),
        "fivefold" => Some(5.0),
        "tenfold" => Some(10.0),
        "halve" | "halved" | "halving" => Some(0.5),
        _ => place(word, ORDINALS).map(|place| place + 1.0),
    }
}

/// The end of "two and a half" or "a volt and a quarter".
pub fn and_a_fraction(at: Cursor<'_>) -> Option<(f64, Cursor<'_>)> {
    let article = at.past_hyphen().any("and")?.past_hyphen();
    article.any("a")?;
    fraction(article)
}

fn place(word: &str, list: &str) -> Option<f64> {
    list.split(' ').zip(0u8..).find(|(listed, _)| *listed == word).map(|(_, place)| place.into())
}

/// "half", "a quarter", "three tenths", "½", "1/2".
fn fraction(at: Cursor<'_>) -> Option<(f64, Cursor<'_>)> {
    if let Some((above, slash)) = at.digits() {
        let (below, end) = slash.joined()?.any("/")?.joined()?.digits()?;
        let (above, below): (f64, f64) = (above.parse().ok()?, below.parse().ok()?);
        return (above < below && among(&below.to_string(), "2 4")).then(|| (above / below, end));
    }
    let counted = at.any("a").map(|end| (1.0, end)).or_else(|| small(at));
    let (count, part) = counted.map_or((1.0, at), |(count, end)| (count, end.past_hyphen()));
    let size = match part.peek()?.lower.as_str() {
        "half" | "½" => 0.5,
        "quarter" | "quarters" | "¼" => 0.25,
        "¾" => 0.75,
        "tenth" | "tenths" if counted.is_some() => 0.1,
        _ => return None,
    };
    Some((count * size, part.step()))
}

fn in_digits(at: Cursor<'_>) -> Option<Number<'_>> {
    let after_text = at.joined().and_then(Cursor::previous);
    let after_text = after_text.is_some_and(|t| t.is_word() || t.is_digits() || t.text == ".");
    let (mut text, mut end) = match at.digits() {
        Some((whole, end)) => (whole.to_owned(), end),
        None if after_text => return None,
        None => at.any(".")?.joined()?.digits().map(|(part, end)| (format!("0.{part}"), end))?,
    };
    let mut doubtful = false;
    if let Some((decimals, after)) = behind(end, ".") {
        (text, end) = (format!("{text}.{decimals}"), after);
    } else if let Some((decimals, after)) = behind(end, ",") {
        let listed = text.contains('.')
            || behind(after, ", .").is_some()
            || at.joined().is_some() && at.follows(",")
            || opens_bracket(at);
        if !listed {
            doubtful = spelling::number(&format!("{text},{decimals}")).is_err();
            (text, end) = (format!("{text}{}{decimals}", if doubtful { "" } else { "." }), after);
        }
    }
    if let Some((power, after)) = exponent(end) {
        (text, end) = (format!("{text}e{power}"), after);
    } else if let Some((power, after)) = superscript(end).filter(|_| text == "10") {
        (text, end) = (format!("1e{power}"), after);
    }
    // A number such as `1.2.3` is still taken whole, so that no part of it passes for a value.
    let value = spelling::number(&text);
    let doubtful = doubtful || value.is_err() || behind(end, ".").is_some();
    while let Some((_, after)) = behind(end, ".") {
        end = after;
    }
    Some(Number { value: value.unwrap_or(f64::MAX), form: Form::Digits, doubtful, end })
}

/// The digits that follow one of the marks, with no space on either side of it.
fn behind<'a>(at: Cursor<'a>, marks: &str) -> Option<(&'a str, Cursor<'a>)> {
    at.joined()?.any(marks)?.joined()?.digits()
}

/// The comma of "(5,3)" separates coordinates.
fn opens_bracket(at: Cursor<'_>) -> bool {
    let signed = at.back().filter(|before| before.any(DASHES).is_some());
    signed.unwrap_or(at).follows("( [") && at.step().step().step().any(") ]").is_some()
}

/// "e-11", "x 10^-11", "×10⁻¹¹".
fn exponent(at: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
    match at.joined().and_then(|at| at.any("e")?.joined()) {
        Some(power) => signed_digits(power),
        None => superscript(at.any("x × * ·")?.any("10")?),
    }
}

fn signed_digits(at: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
    let (sign, at) = at.any(DASHES).map_or(("", at.maybe("+")), |after| ("-", after));
    at.digits().map(|(digits, end)| (format!("{sign}{digits}"), end))
}

fn superscript(at: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
    if let Some(power) = at.any("^") {
        return signed_digits(power);
    }
    let (mut power, mut end) = (String::from(if at.any("⁻").is_some() { "-" } else { "" }), at);
    end = end.maybe("⁻");
    while let Some(digit) = end.peek().and_then(|t| place(t.text, "⁰ ¹ ² ³ ⁴ ⁵ ⁶ ⁷ ⁸ ⁹"))
    {
        power += &digit.to_string();
        end = end.step();
    }
    power.ends_with(|c: char| c.is_ascii_digit()).then_some((power, end))
}

fn in_words(at: Cursor<'_>) -> Option<Number<'_>> {
    let whole = scaled(at, "thousand", 1e3, |at| scaled(at, "hundred", 1e2, below_hundred));
    let (value, end) =
        whole.or_else(|| at.any("nought").map(|end| (0.0, end))).unwrap_or((0.0, at));
    if let Some((decimals, end)) = end.any("point").and_then(decimals) {
        let value = format!("{value}.{decimals}").parse().ok()?;
        return Some(Number::new(Form::Words, (value, end)));
    }
    whole?;
    // "One twenty nanometre scan" is one scan of 20 nm, or one of 120 nm.
    match below_hundred(end).filter(|(rest, _)| (1.0..10.0).contains(&value) && *rest >= 10.0) {
        Some((rest, end)) => {
            Some(Number { value: value * 100.0 + rest, form: Form::Words, doubtful: true, end })
        }
        None => Some(Number::new(Form::Words, (value, end))),
    }
}

fn decimals(mut at: Cursor<'_>) -> Option<(String, Cursor<'_>)> {
    let mut digits = String::new();
    while let Some((part, end)) = at.any("oh").map(|end| (0.0, end)).or_else(|| below_hundred(at)) {
        digits += &part.to_string();
        at = end;
    }
    (!digits.is_empty()).then_some((digits, at))
}

/// A `lesser` number, or one followed by `word` and perhaps another: "two hundred and five".
fn scaled<'a>(
    at: Cursor<'a>,
    word: &str,
    scale: f64,
    lesser: impl Fn(Cursor<'a>) -> Option<(f64, Cursor<'a>)>,
) -> Option<(f64, Cursor<'a>)> {
    let head = lesser(at);
    let (count, end) = head.unwrap_or((1.0, at.maybe("a")));
    let Some(end) = end.past_hyphen().any(word) else { return head };
    // The "and" of "one hundred and two hundred" joins a list.
    let rest = lesser(end.past_hyphen().maybe("and")).filter(|(_, end)| end.any(word).is_none());
    let (rest, end) = rest.unwrap_or((0.0, end));
    Some((count * scale + rest, end))
}

fn below_hundred(at: Cursor<'_>) -> Option<(f64, Cursor<'_>)> {
    let Some(tens) = place(&at.peek()?.lower, TENS) else { return small(at) };
    let ones = small(at.step().past_hyphen()).filter(|(ones, _)| (1.0..10.0).contains(ones));
    let (ones, end) = ones.unwrap_or((0.0, at.step()));
    Some((20.0 + tens * 10.0 + ones, end))
}

fn small(at: Cursor<'_>) -> Option<(f64, Cursor<'_>)> {
    place(&at.peek()?.lower, SMALL).map(|value| (value, at.step()))
}
