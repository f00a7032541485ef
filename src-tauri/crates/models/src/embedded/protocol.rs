//! What the model may write, piece by piece. Its answer is a few lines, such as
//!
//! ```text
//! aside 2 V
//! rule limit setpoint <= 500 pA
//! act bias 1 V; scan
//! ```
//!
//! Scripts and rules follow the real parser, and values come from the [`Reading`].

use std::collections::BTreeSet;
use std::ops::Range;

use script::{Language, Terminal};
use strum::VariantArray;

use super::reading::{Reading, Value, distinct};
use super::taught;
use super::wording::{Ask, Reply};

/// The first word of a line.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum Head {
    /// Asks to be told of the run before, which makes other requests independent of it.
    Earlier,
    /// Names a value of the request that is only background.
    Aside,
    Rule,
    Act,
    Inspect,
    History,
    Recall,
    Ask,
    Reply,
}

impl Head {
    pub(super) fn language(self) -> Option<Language> {
        match self {
            Self::Act => Some(Language::Script),
            Self::Rule => Some(Language::Rule),
            _ => None,
        }
    }

    fn may_follow(self, previous: Option<Self>) -> bool {
        match previous {
            None => true,
            Some(Self::Earlier | Self::Aside) => self != Self::Earlier,
            Some(Self::Rule) => matches!(self, Self::Rule | Self::Act),
            Some(Self::Act | Self::Inspect | Self::History | Self::Recall) => {
                matches!(self, Self::Inspect | Self::History | Self::Recall)
            }
            Some(Self::Ask | Self::Reply) => false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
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
    used: Vec<(Value, bool)>,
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
        let Some(Line { head, text }) = self.lines.last() else { return self.new_lines(reading) };
        let words = |words: &[&'static str]| words.iter().copied().map(Terminal::Word).collect();
        let terminals: Vec<Terminal> = match (*head, text.as_str()) {
            (Head::Act, _) => taught::expected(Language::Script, text),
            (Head::Rule, _) => taught::expected(Language::Rule, text),
            (Head::Aside, "") => {
                let stated = distinct(reading.stated());
                return stated.into_iter().map(|value| self.value(value, value, reading)).collect();
            }
            (Head::Inspect, "") => words(&["readings", "scan", "spectrum"]),
            (Head::History, "") => {
                [words(&["count", "all", "last", "rules"]), vec![Terminal::Count]].concat()
            }
            (Head::History, "last") => vec![Terminal::Count, Terminal::End],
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
        pieces.chain(longer_quote).collect()
    }

    /// The values of the request that were neither used nor set aside.
    pub fn unaccounted(&self, reading: &Reading) -> Vec<Value> {
        let covered = |stated: Value| {
            self.used.iter().any(|&(used, either_sign)| {
                used.about(stated) || either_sign && used.opposite().about(stated)
            })
        };
        distinct(reading.stated().filter(|&stated| !covered(stated)))
    }

    pub(super) fn is_quoting(&self) -> bool {
        self.quote.is_some()
    }

    fn head(&self) -> Option<Head> {
        self.lines.last().map(|line| line.head)
    }

    fn spell(&self, terminal: Terminal, reading: &Reading) -> Vec<Piece> {
        let looked_back = self.lines.iter().any(|line| line.head == Head::Earlier);
        let of_unit = |unit| reading.offered(looked_back).iter().filter(move |v| v.unit == unit);
        let plain = |&value: &Value| self.value(value, value, reading);
        match terminal {
            Terminal::Word(word) => vec![self.word(word)],
            Terminal::Quantity(unit) => of_unit(Some(unit)).map(plain).collect(),
            Terminal::Count => {
                let whole = |value: &&Value| value.to_string().parse::<u32>().is_ok();
                of_unit(None).filter(whole).map(plain).collect()
            }
            Terminal::Factor => {
                let factors =
                    of_unit(None).filter(|value| value.number > 0.0).flat_map(|&source| {
                        let inverse = if source.number == 1.0 { -1.0 } else { 1.0 / source.number };
                        [(source, source), (Value { number: inverse, unit: None }, source)]
                    });
                factors.map(|(factor, source)| self.value(factor, source, reading)).collect()
            }
            Terminal::Text => {
                let start = self.lines.last().map_or(0, |line| line.text.len());
                let firsts = 0..reading.words.len();
                firsts.filter_map(|first| self.quoting(start, first..first + 1, reading)).collect()
            }
            Terminal::End => {
                let mut pieces = self.new_lines(reading);
                if !matches!(self.head(), Some(Head::Earlier | Head::Aside)) {
                    let next = Self { finished: true, quote: None, ..self.clone() };
                    pieces.push(Piece { written: String::new(), told: String::new(), next });
                }
                pieces
            }
        }
    }

    fn new_lines(&self, reading: &Reading) -> Vec<Piece> {
        let heads = Head::VARIANTS.iter().filter(|head| head.may_follow(self.head()));
        heads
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

/// A hash of what the model reads and may write, found by walking the grammar and the protocol.
/// It changes when they do, and not when their source is merely reworded.
pub fn fingerprint() -> String {
    let request = "Twice: ±1 V, 2pA, 3 nm, four s, 5 GΩ, 6 deg, 7 nm/s, 8 V/s, 9";
    let reading = Reading::new(request, None);
    let mut seen = BTreeSet::from([reading.shown(), reading.earlier.clone()]);
    let mut queue = std::collections::VecDeque::from([(String::new(), Draft::default())]);
    while let Some((written, draft)) = queue.pop_front() {
        let mut pieces = draft.pieces(&reading);
        pieces.sort_by(|a, b| a.written.cmp(&b.written));
        let opening = draft.lines.last().map(|line| (line.head, line.text.split(' ').next()));
        let choices: Vec<_> = pieces.iter().map(|piece| &piece.written).collect();
        if seen.insert(format!("{opening:?} {written:?} {choices:?}")) {
            let open = pieces.into_iter().filter(|piece| !piece.next.finished);
            queue.extend(open.map(|piece| (piece.written, piece.next)));
        }
    }
    crate::hub::sha256(Vec::from_iter(seen).join("\n").as_bytes())
}
