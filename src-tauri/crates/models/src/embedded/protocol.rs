//! What the model may write, piece by piece. Its answer is a few lines, such as
//!
//! ```text
//! aside 2 V
//! rule limit setpoint <= 500 pA
//! act bias 1 V; scan
//! if tip not sharp
//! act withdraw
//! ```
//!
//! Scripts and rules follow the real parser, and values come from the [`Reading`].

use std::ops::Range;

use script::{Language, Terminal, prose};
use serde::{Deserialize, Serialize};
use spm::Unit;
use strum::VariantArray;

use super::look::{Look, with_examples};
use super::reading::{Reading, Value, distinct};
use super::wording::{Ask, Reply};

const MOST_LOOKS: usize = 3;
/// Rules name these without `device` before them.
const PLAIN_READINGS: &[&str] = &["temperature", "pressure"];
/// The settings, readings and levels of devices that the model can name.
const DEVICE_NAMES: &[&str] = &["temperature", "heater", "helium"];
const DEVICE_LEVELS: &[&str] = &["off", "low", "medium", "high"];

/// The first word of a line.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    Serialize,
    Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum Head {
    /// Asks to be told of the run before, which makes other requests independent of it.
    Earlier,
    /// Names a value of the request that is only background.
    Aside,
    Rule,
    Act,
    /// Finds a place or a value for the steps after it.
    See,
    If,
    Unless,
    /// Where the answer goes on if a look before it fails.
    Else,
    /// Where it goes on in any case.
    Anyway,
    Inspect,
    History,
    Recall,
    Ask,
    Reply,
}

impl Head {
    /// What the operator watches being written.
    pub(super) fn is_planned(self) -> bool {
        matches!(self, Self::Act | Self::Rule) || self.looks() || self.opens_way()
    }

    pub(super) fn looks(self) -> bool {
        self == Self::See || self.is_condition()
    }

    pub(super) fn is_condition(self) -> bool {
        matches!(self, Self::If | Self::Unless)
    }

    pub(super) fn opens_way(self) -> bool {
        matches!(self, Self::Else | Self::Anyway)
    }

    fn may_end(self) -> bool {
        !self.looks() && !self.opens_way() && !matches!(self, Self::Earlier | Self::Aside)
    }

    fn may_follow(self, previous: Option<Self>) -> bool {
        let reads = matches!(self, Self::Inspect | Self::History | Self::Recall);
        let is_step = matches!(self, Self::Act | Self::Inspect | Self::Ask) || self.looks();
        match previous {
            None => true,
            Some(Self::Earlier | Self::Aside) => self != Self::Earlier,
            Some(Self::Rule) => matches!(self, Self::Rule | Self::Act),
            Some(Self::See | Self::Else | Self::Anyway) => is_step,
            Some(Self::If | Self::Unless) => is_step || self == Self::Else,
            Some(Self::Act) => reads || self.looks() || self.opens_way(),
            Some(Self::Inspect | Self::History | Self::Recall) => reads || self.opens_way(),
            Some(Self::Ask | Self::Reply) => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub head: Head,
    pub text: String,
}

/// An answer so far.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub lines: Vec<Line>,
    pub finished: bool,
    /// The values written, each with whether it stands for its opposite too.
    pub(super) used: Vec<(Value, bool)>,
    /// Where the free text that ends the last line starts, and which words it copies.
    quote: Option<(usize, Range<usize>)>,
}

/// One way to go on.
#[derive(Clone, Debug)]
pub struct Piece {
    /// What the model writes; nothing for the end of the answer.
    pub written: String,
    /// What it is then told.
    pub told: String,
    pub next: Draft,
}

impl Draft {
    /// Every way to go on. None, if no valid answer starts like this one.
    pub fn pieces(&self, reading: &Reading) -> Vec<Piece> {
        let Some(line @ Line { head, text }) = self.lines.last() else {
            return self.new_lines(reading);
        };
        let terminals: Vec<Terminal> = match (*head, text.as_str()) {
            (Head::Act, _) => expected(Language::Script, &with_examples(text)),
            (Head::Rule, _) => expected(Language::Rule, text),
            _ if head.looks() => {
                let before = self.lines.iter().nth_back(1);
                Look::expected(line, before.is_some_and(|line| line.head == Head::Act))
            }
            (Head::Aside, "") => {
                let stated = distinct(reading.stated());
                return stated.into_iter().map(|value| self.value(value, value, reading)).collect();
            }
            (Head::Inspect, "") => words(&["readings", "scan", "spectrum", "compare"]),
            (Head::Inspect, "scan" | "spectrum") => vec![Terminal::Word("run"), Terminal::End],
            (Head::Inspect, _) if text.ends_with("run") => vec![Terminal::Count],
            (Head::Inspect, "compare") | (Head::History, "last") => {
                vec![Terminal::Count, Terminal::End]
            }
            (Head::History, "") => {
                [words(&["count", "all", "last", "rules"]), vec![Terminal::Count]].concat()
            }
            (Head::History, _) if text.ends_with('-') => vec![Terminal::Count],
            (Head::History, _) if text.parse::<u32>().is_ok() => {
                vec![Terminal::Word("-"), Terminal::End]
            }
            (Head::Ask, "") => Ask::VARIANTS.iter().map(|ask| Terminal::Word(ask.into())).collect(),
            (Head::Reply, "") => Reply::VARIANTS.iter().map(|r| Terminal::Word(r.into())).collect(),
            _ => vec![Terminal::End],
        };
        let longer_quote = self
            .quote
            .clone()
            .and_then(|(start, words)| self.quoting(start, words.start..words.end + 1, reading));
        let pieces = terminals.into_iter().flat_map(|terminal| self.spell(terminal, reading));
        let look = self.looks().last().filter(|_| *head == Head::Act && !self.is_quoting());
        let blank = look.and_then(|look| look.blank_after(text)).map(|blank| self.word(blank));
        pieces.chain(longer_quote).chain(blank).collect()
    }

    /// The values of the request that were neither used nor set aside.
    pub fn unaccounted(&self, reading: &Reading) -> Vec<Value> {
        // Scans get counted in passing: "compare these two".
        let compares = self.looks().any(|look| look.compares_scans());
        let mut unused = self.unused(reading);
        unused.retain(|value| value.unit.is_some() || !compares);
        unused
    }

    pub(super) fn unused(&self, reading: &Reading) -> Vec<Value> {
        let covered = |stated: Value| {
            self.used.iter().any(|&(used, either_sign)| {
                used.about(stated) || either_sign && used.opposite().about(stated)
            })
        };
        distinct(reading.stated().filter(|&stated| !covered(stated)))
    }

    pub(super) fn looks(&self) -> impl Iterator<Item = Look<'_>> {
        self.lines.iter().filter_map(Look::read)
    }

    pub(super) fn looks_back(&self) -> bool {
        self.lines.iter().any(|line| line.head == Head::Earlier)
    }

    /// Which words go into a note, or whether to read the run before, is no reason to doubt a plan.
    pub(super) fn commits_to_nothing(&self) -> bool {
        self.is_quoting() || self.head() == Some(Head::Earlier)
    }

    pub(super) fn is_quoting(&self) -> bool {
        self.quote.is_some()
    }

    fn head(&self) -> Option<Head> {
        self.lines.last().map(|line| line.head)
    }

    fn ends_with(&self, text: &str) -> bool {
        self.lines.last().is_some_and(|line| line.text.ends_with(text))
    }

    fn spell(&self, terminal: Terminal, reading: &Reading) -> Vec<Piece> {
        let offered = reading.offered(self.looks_back());
        let of_unit = |unit| offered.iter().copied().filter(move |value| value.unit == unit);
        let plain = |value: Value| self.value(value, value, reading);
        match terminal {
            Terminal::Word(script::DEVICE_AMOUNT) => {
                let amounts = reading.amounts().map(|(amount, source)| {
                    let mut piece = self.word(&amount.to_string());
                    piece.next.used.push((source, false));
                    piece
                });
                amounts.collect()
            }
            Terminal::Quantity(Unit::Meters) if self.ends_with("settle below") => {
                let per_minute = |speed: Value| {
                    let drift = Value { number: speed.number * 60.0, unit: Some(Unit::Meters) };
                    self.value(drift, speed, reading)
                };
                of_unit(Some(Unit::MetersPerSecond)).map(per_minute).collect()
            }
            Terminal::Word(word) => vec![self.word(word)],
            Terminal::Quantity(unit) => of_unit(Some(unit)).map(plain).collect(),
            Terminal::Count => {
                let whole = |value: &Value| value.to_string().parse::<u32>().is_ok();
                of_unit(None).filter(whole).map(plain).collect()
            }
            Terminal::Factor => {
                let factors = of_unit(None).filter(|value| value.number > 0.0).flat_map(|source| {
                    let inverse = if source.number == 1.0 { -1.0 } else { 1.0 / source.number };
                    [(source, source), (Value { number: inverse, unit: None }, source)]
                });
                // Zooming in on what was seen needs no number.
                let zoom = (self.ends_with("size *=") && self.looks().next().is_some())
                    .then(|| self.word(&prose::ZOOM.to_string()));
                let stated = factors.map(|(factor, source)| self.value(factor, source, reading));
                stated.chain(zoom).collect()
            }
            Terminal::Text => {
                let start = self.lines.last().map_or(0, |line| line.text.len());
                let firsts = 0..reading.words.len();
                firsts.filter_map(|first| self.quoting(start, first..first + 1, reading)).collect()
            }
            Terminal::End => {
                let mut pieces = self.new_lines(reading);
                if self.head().is_some_and(Head::may_end) {
                    let next = Self { finished: true, quote: None, ..self.clone() };
                    pieces.push(Piece { written: String::new(), told: String::new(), next });
                }
                pieces
            }
        }
    }

    fn new_lines(&self, reading: &Reading) -> Vec<Piece> {
        let may_look = self.looks().count() < MOST_LOOKS;
        let mut since_last_way = self.lines.iter().rev().take_while(|line| !line.head.opens_way());
        let may_fail = since_last_way.any(|line| line.head.looks());
        let has_joined = self.lines.iter().any(|line| line.head == Head::Anyway);
        let heads = Head::VARIANTS.iter().filter(|head| head.may_follow(self.head()));
        heads
            .filter(|&&head| match head {
                Head::Else => may_fail,
                Head::Anyway => self.looks().next().is_some() && !has_joined,
                _ => may_look || !head.looks(),
            })
            .map(|&head| {
                let mut next = Self { quote: None, ..self.clone() };
                next.lines.push(Line { head, text: String::new() });
                let told = if head == Head::Earlier { &reading.earlier } else { "" };
                Piece { written: format!("\n{head}"), told: told.to_owned(), next }
            })
            .collect()
    }

    fn word(&self, word: &str) -> Piece {
        let mut next = Self { quote: None, ..self.clone() };
        let mut written = format!(" {word}");
        if let Some(Line { text, .. }) = next.lines.last_mut() {
            if [",", ";", ":", "-"].contains(&word) || text.ends_with('-') && self.is_history() {
                written.remove(0);
            }
            text.push_str(if text.is_empty() { word } else { &written });
        }
        Piece { written, told: String::new(), next }
    }

    fn is_history(&self) -> bool {
        self.head() == Some(Head::History)
    }

    /// Writes `value`, which was worked out from `source`.
    fn value(&self, value: Value, source: Value, reading: &Reading) -> Piece {
        let mut piece = self.word(&value.to_string());
        let bounds_magnitude = self.lines.last().is_some_and(|line| {
            line.head == Head::Rule
                && line.text.trim_end_matches(['<', '>', '=', ' ']).ends_with('|')
        });
        let sign_from_words = !reading.stated().any(|stated| stated.about(source));
        piece.next.used.push((source, bounds_magnitude || sign_from_words));
        piece
    }

    /// Makes the line end, from byte `start`, in these words as the operator wrote them.
    fn quoting(&self, start: usize, words: Range<usize>, reading: &Reading) -> Option<Piece> {
        let (first, last) = (&reading.words[words.start], reading.words.get(words.end - 1)?);
        let quoted = &reading.original[first.span.start..last.span.end];
        // These would end the text, and let the rest of it pass for script.
        if quoted.contains(|c: char| ";#}\"".contains(c) || c.is_control()) {
            return None;
        }
        let written = match words.len() {
            1 => format!(" {}", last.shown.trim_start()),
            _ => last.shown.clone(),
        };
        let mut next = Self { quote: Some((start, words)), ..self.clone() };
        next.used.extend(last.values.iter().map(|&value| (value, false)));
        let text = &mut next.lines.last_mut()?.text;
        text.truncate(start);
        let mark = if text.ends_with("sample") || text.ends_with("tip") { "\"" } else { "" };
        text.push_str(&format!(" {mark}{quoted}{mark}"));
        Some(Piece { written, told: String::new(), next })
    }
}

fn words(words: &[&'static str]) -> Vec<Terminal> {
    words.iter().copied().map(Terminal::Word).collect()
}

/// What the parser expects, with the names that it leaves open filled in.
fn expected(language: Language, prefix: &str) -> Vec<Terminal> {
    let named = |terminal| match terminal {
        Terminal::Word("device") if language == Language::Rule => {
            [words(PLAIN_READINGS), vec![terminal]].concat()
        }
        Terminal::Word(script::DEVICE_NAME) if prefix.ends_with(['=', '<', '>']) => {
            words(DEVICE_LEVELS)
        }
        Terminal::Word(script::DEVICE_NAME) => words(DEVICE_NAMES),
        _ => vec![terminal],
    };
    script::expected(language, prefix).into_iter().flat_map(named).collect()
}
