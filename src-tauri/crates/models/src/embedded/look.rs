//! The lines on which later steps depend, such as `if tip not sharp` and `see flattest 3`.
//!
//! The model only names what matters. Code measures and compares, as a model this small cannot be
//! trusted to.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use script::{Terminal, prose};
use spm::{Quantity, Unit};
use strum::VariantArray;

use super::protocol::{Head, Line};
use crate::{ABSENT, Facts, Round, Topic, Verdict};

/// What a script may leave for a look to fill in, each with an example for the parser. What was seen
/// may become a place or a setting, but never the strength of a pulse or a poke.
pub const BLANKS: [(&str, &str); 4] = [
    (THERE, "987 nm, 654 nm"),
    ("size #seen", "size 987 nm"),
    ("bias #seen", "bias 987 mV"),
    ("setpoint #seen", "setpoint 987 pA"),
];
const THERE: &str = "#there";
const SEEN: &str = "#seen";
const COMPARISONS: [(&str, &[Ordering]); 5] = [
    ("over", &[Greater]),
    ("under", &[Less]),
    ("at least", &[Greater, Equal]),
    ("at most", &[Less, Equal]),
    ("equal", &[Equal]),
];

pub struct Look<'a> {
    head: Head,
    pub topic: Topic,
    /// What is asked of it, or how many scans to compare.
    test: &'a str,
}

impl<'a> Look<'a> {
    pub fn read(Line { head, text }: &'a Line) -> Option<Self> {
        let (topic, test) = text.split_once(' ').unwrap_or((text, ""));
        head.looks().then_some(Self { head: *head, topic: topic.parse().ok()?, test })
    }

    /// What may come next in the line. Only what follows a plan can ask for its outcome.
    pub fn expected(line: &Line, follows_plan: bool) -> Vec<Terminal> {
        let Some(look @ Look { head, topic, test }) = Look::read(line) else {
            let fits = |topic: &&Topic| match topic {
                Topic::Flat | Topic::Onset => true,
                Topic::Flattest | Topic::Roughest => line.head == Head::See,
                Topic::Outcome => line.head != Head::See && follows_plan,
                _ => line.head != Head::See,
            };
            let topics = Topic::VARIANTS.iter().filter(fits);
            return topics.map(|topic| Terminal::Word(topic.into())).collect();
        };
        if head == Head::See {
            let count = (look.compares_scans() && test.is_empty()).then_some(Terminal::Count);
            return count.into_iter().chain([Terminal::End]).collect();
        }
        let comparisons = || COMPARISONS.map(|(word, _)| word).into_iter();
        let states = topic.states().iter().copied();
        let words: Vec<&str> = match (test, topic.unit()) {
            ("" | "not", unit) => {
                let not = test.is_empty().then_some("not");
                states.chain(comparisons().filter(|_| unit.is_some())).chain(not).collect()
            }
            (_, Some(unit)) if comparisons().any(|word| test.ends_with(word)) => {
                return vec![Terminal::Quantity(unit)];
            }
            (_, Some(_)) => return vec![Terminal::End],
            _ if test.ends_with(" or") => states.filter(|state| !test.contains(state)).collect(),
            _ => return vec![Terminal::Word("or"), Terminal::End],
        };
        words.into_iter().map(Terminal::Word).collect()
    }

    pub fn compares_scans(&self) -> bool {
        matches!(self.topic, Topic::Flattest | Topic::Roughest)
    }

    /// The argument of the `inspect` that answers it.
    pub fn subject(&self) -> Option<String> {
        let count = if self.compares_scans() { self.test } else { "" };
        Some(format!("{} {count}", self.topic.subject()?).trim_end().to_owned())
    }

    /// Whether the steps after it are due. `None` if the fact does not settle that.
    pub fn passes(&self, fact: &str) -> Option<bool> {
        if self.head == Head::See {
            return Some(fact != ABSENT);
        }
        let (test, is_denied) =
            self.test.strip_prefix("not ").map_or((self.test, false), |test| (test, true));
        let first = |text| prose::quantities(text).first().copied();
        let found = first(fact);
        let holds = match COMPARISONS.iter().find(|(word, _)| test.starts_with(word)) {
            Some((_, orderings)) => {
                // The current is known only by its size.
                let threshold =
                    first(test).filter(|it| self.topic != Topic::Current || it.value >= 0.0)?;
                // No step is a step of no height, but no onset is not one at zero.
                let nothing = Quantity { value: 0.0, unit: Unit::Meters };
                let found =
                    Some(found.unwrap_or(nothing)).filter(|it| it.unit == threshold.unit)?;
                let ordering = found.value.total_cmp(&threshold.value);
                orderings.contains(if found.about(threshold) { &Equal } else { &ordering })
            }
            None => test.split(" or ").any(|state| match state {
                "some" => fact != ABSENT,
                "positive" => found.is_some_and(|it| it.value > 0.0),
                "negative" => found.is_some_and(|it| it.value < 0.0),
                _ => state == fact,
            }),
        };
        Some(holds ^ is_denied ^ (self.head == Head::Unless))
    }

    /// The blank that may follow `script`, if this look would fill it.
    pub fn blank_after(&self, script: &str) -> Option<&'static str> {
        let (is_flat, compares) = (self.topic == Topic::Flat, self.compares_scans());
        let ends_with = |words: &[&str]| words.iter().any(|word| script.ends_with(word));
        match () {
            () if ends_with(&["center", "move to", "tip at"]) => {
                (is_flat || compares).then_some(THERE)
            }
            () if ends_with(&["size"]) => is_flat.then_some(SEEN),
            () if ends_with(&["bias"]) => (compares || self.topic == Topic::Onset).then_some(SEEN),
            () => (compares && ends_with(&["setpoint"])).then_some(SEEN),
        }
    }
}

/// A blank for which the fact has no value stays, so that the script does not parse.
pub fn filled(script: &str, fact: &str) -> String {
    let found = prose::quantities(fact);
    let of = |unit| Vec::from_iter(found.iter().filter(|quantity| quantity.unit == unit));
    let lengths = of(Unit::Meters);
    let values = [
        lengths.last_chunk().map(|[x, y]| format!("{x}, {y}")),
        lengths.first_chunk().map(|[size, _, _]| format!("size {size}")),
        of(Unit::Volts).first().map(|bias| format!("bias {bias}")),
        of(Unit::Amps).first().map(|setpoint| format!("setpoint {setpoint}")),
    ];
    let known = BLANKS.iter().zip(values).filter_map(|((blank, _), value)| Some((blank, value?)));
    known.fold(script.to_owned(), |script, (blank, value)| script.replace(blank, &value))
}

pub fn with_examples(script: &str) -> String {
    BLANKS.iter().fold(script.to_owned(), |script, (blank, it)| script.replace(blank, it))
}

/// What a round found, up to and with its first trouble.
pub fn facts(round: &Round) -> Facts {
    match round.observations.iter().find(|seen| seen.verdict != Verdict::Done) {
        Some(trouble) => trouble.facts.clone(),
        None => round.observations.iter().flat_map(|seen| seen.facts.clone()).collect(),
    }
}
