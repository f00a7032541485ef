//! A question taken apart into its dates, quantities, runs and telling words.

use std::ops::Range;

use jiff::civil::Date;
use journal::dates::{self, Period};
use record::RunId;
use script::prose;
use spm::Quantity;

use super::{glossary, spellings};
use crate::text::distinct;

const MOST_BYTES: usize = 2000;
/// Of each kind, which bounds the work of a recall.
const MOST_TERMS: usize = 24;

/// These frame a question about the past and say nothing of its subject.
const FRAMING_WORDS: &str = "a about again ago an and any anything are as at be been before but by \
    can could d did do does done earlier for forget forgot forgotten from had happen happened has \
    have he her him his how i if in is it its ll me mention mentioned my of on or our please re \
    recall remember remind s said say she so something t tell that the their them then there these \
    they this those to told us ve was we were what when where which who why will with would you your";

#[derive(Debug, Default)]
pub struct Query {
    /// As it was asked, for the models.
    pub text: String,
    /// In lower case. `Si(111)` and `scan_003.sxm` stay whole, and so match as phrases.
    pub words: Vec<String>,
    /// For each line of the glossary that the question touches, its other words, and for each
    /// amount in a unit that the instrument lacks, its spellings.
    pub related: Vec<Vec<String>>,
    pub quantities: Vec<Quantity>,
    pub periods: Vec<Period>,
    pub runs: Vec<RunId>,
    pub asks_when: bool,
}

impl Query {
    /// With notes on what could not be understood. Without `today`, dates are only words.
    pub fn read(text: &str, today: Option<Date>) -> (Self, Vec<String>) {
        let text = &text[..text.floor_char_boundary(MOST_BYTES)];
        let mut query = Self { text: text.into(), ..Self::default() };
        let (mut rest, mut notes) = (text.to_owned(), Vec::new());
        for mention in today.iter().flat_map(|&today| dates::mentions(text, today)) {
            if let Some(period) = mention.period {
                query.periods.push(period);
                blank(&mut rest, mention.span);
            } else {
                let date = &text[mention.span];
                notes.push(format!("`{date}` is no clear date. Write it as year-month-day."));
            }
        }
        for mention in prose::mentions(&rest).into_iter().filter(|it| it.unit.is_some()) {
            query.quantities.extend(mention.quantities());
            // As typed, it also finds the same number with the other sign.
            query.words.push(rest[mention.span.clone()].to_lowercase());
            blank(&mut rest, mention.span);
        }
        for (span, spellings) in spellings::amounts(&rest) {
            query.words.push(rest[span.clone()].to_lowercase());
            query.related.push(spellings);
            blank(&mut rest, span);
        }
        query.related.extend(glossary::related(&rest));
        query.related.truncate(MOST_TERMS);
        let words = query.take_runs(&rest);
        query.asks_when = today.is_some() && words.first().is_some_and(|word| word == "when");
        let (framing, telling): (Vec<_>, Vec<_>) =
            words.into_iter().partition(|word| FRAMING_WORDS.split(' ').any(|it| it == word));
        let is_all_framing = telling.is_empty() && !query.has_subject() && !query.has_scope();
        query.words.extend(if is_all_framing { framing } else { telling });
        query.words = distinct(query.words).into_iter().take(MOST_TERMS).collect();
        query.quantities.truncate(MOST_TERMS);
        query.periods.truncate(MOST_TERMS);
        query.runs.truncate(MOST_TERMS);
        (query, notes)
    }

    pub fn has_subject(&self) -> bool {
        !self.words.is_empty()
    }

    pub fn has_scope(&self) -> bool {
        !self.periods.is_empty() || !self.runs.is_empty()
    }

    /// Notes "run 4" and "runs 4 and 5", and returns the other words.
    fn take_runs(&mut self, text: &str) -> Vec<String> {
        let words = text.split(|c: char| c.is_whitespace() || "'’,;".contains(c));
        let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let (mut others, mut lists_runs) = (Vec::<String>::new(), false);
        for word in words.filter(|word| !word.is_empty()).map(str::to_lowercase) {
            let follows_run = others.last().is_some_and(|last| last == "run" || last == "runs");
            match word.parse() {
                Ok(number) if follows_run || lists_runs => {
                    lists_runs |= others.pop_if(|_| follows_run).is_some_and(|it| it == "runs");
                    self.runs.push(RunId(number));
                }
                _ => {
                    lists_runs &= word == "and" || word == "or";
                    others.push(word);
                }
            }
        }
        others
    }
}

fn blank(text: &mut String, span: Range<usize>) {
    text.replace_range(span.clone(), &" ".repeat(span.len()));
}
