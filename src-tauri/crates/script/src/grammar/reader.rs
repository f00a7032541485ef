//! Turns the text that the grammar matched into values, and keeps the first complaint about one.

use std::cell::OnceCell;
use std::ops::Range;

use spm::{Quantity, Unit};

use crate::{Error, Problem, Terminal, spelling};

pub struct Reader<'source> {
    source: &'source str,
    complaint: OnceCell<Error>,
}

/// Where a quantity stands, and so what it may look like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Alone,
    /// Commas separate values here.
    List,
    Positive,
}

impl<'source> Reader<'source> {
    pub fn new(source: &'source str) -> Self {
        Self { source, complaint: OnceCell::new() }
    }

    pub fn into_complaint(self) -> Option<Error> {
        self.complaint.into_inner()
    }

    /// Parsing goes on, but the first complaint is its result.
    pub fn complain(&self, span: Range<usize>, problem: Problem, message: impl Into<String>) {
        self.complaint.get_or_init(|| Error::new(self.source, span, problem, message.into()));
    }

    pub fn insist(&self, holds: bool, span: Range<usize>, message: &str) {
        if !holds {
            self.complain(span, Problem::Value, message);
        }
    }

    pub fn number(&self, span: Range<usize>, place: Place) -> f64 {
        let text = &self.source[span.clone()];
        let detached = "this sign stands apart from its number. Join them to give a value, \
                        or use `+=` or `-=` for a change";
        self.insist(!text.contains(char::is_whitespace), span.clone(), detached);
        let in_list = "in a list this comma could separate values or mark decimals. \
                       Use a decimal point, and give each value its unit";
        self.insist(place != Place::List || !text.contains(','), span.clone(), in_list);
        let value = spelling::number(text).unwrap_or_else(|error| {
            self.complain(span.clone(), Problem::Value, error.to_string());
            1.0
        });
        self.insist(place != Place::Positive || value > 0.0, span, "this must be above zero");
        value
    }

    pub fn quantity(
        &self,
        number: Range<usize>,
        symbol: Option<Range<usize>>,
        units: &[Unit],
        place: Place,
    ) -> Quantity {
        let value = self.number(number.clone(), place);
        let text = symbol.clone().map_or("", |symbol| &self.source[symbol]);
        let spelled = spelling::unit(text);
        if let Some(spelled) = spelled.filter(|spelled| units.contains(&spelled.unit)) {
            return spelled.of(value);
        }
        let wanted = Terminal::Quantity(units[0]).label();
        match symbol.filter(|_| !super::FOLLOWS_A_QUANTITY.contains(&text)) {
            None => {
                let question = format!("this number has no unit. Which is it? Give {wanted}");
                self.complain(number, Problem::BareNumber, question);
            }
            Some(symbol) if spelled.is_some() => {
                self.complain(symbol, Problem::Value, format!("wrong unit: expected {wanted}"));
            }
            Some(symbol) => {
                let message = format!("unknown unit: expected {wanted}. A prefix's case matters");
                self.complain(symbol, Problem::Syntax, message);
            }
        }
        Quantity { value, unit: units[0] }
    }

    /// Fills a part of a step that may be given only once.
    pub fn once<T>(&self, slot: &mut Option<T>, value: Option<T>, span: Range<usize>) {
        if let Some(value) = value {
            self.insist(slot.replace(value).is_none(), span, "this is given twice");
        }
    }
}
