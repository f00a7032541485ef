//! An error that points at its place.

use std::fmt;
use std::ops::Range;

use crate::Terminal;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    pub problem: Problem,
    pub message: String,
    /// Bytes of the source.
    pub span: Range<usize>,
    line_number: usize,
    /// The part of the line around the span, and the marks to print under it.
    excerpt: String,
    marks: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    /// The text does not follow the grammar, and may be no script at all.
    Syntax,
    /// A number has no unit: a question for the operator.
    BareNumber,
    /// The right shape, with a value that is wrong or could be read in two ways.
    Value,
}

const EXCERPT_CHARS: usize = 60;

impl Error {
    pub(crate) fn new(source: &str, span: Range<usize>, problem: Problem, message: String) -> Self {
        let (before, after) = source.split_at(span.start);
        let line_before = before.rsplit('\n').next().unwrap_or_default();
        let hidden = line_before.chars().count().saturating_sub(EXCERPT_CHARS);
        let lead: String = line_before.chars().skip(hidden).collect();
        let rest = after.lines().next().unwrap_or_default().chars().take(EXCERPT_CHARS);
        let width = source[span.clone()].chars().count().clamp(1, EXCERPT_CHARS);
        let excerpt = lead.chars().chain(rest).map(|c| if c.is_control() { ' ' } else { c });
        Self {
            problem,
            message,
            line_number: before.matches('\n').count() + 1,
            excerpt: excerpt.collect(),
            marks: " ".repeat(lead.chars().count()) + &"^".repeat(width),
            span,
        }
    }

    pub(crate) fn unexpected(source: &str, offset: usize, expected: &[Terminal]) -> Self {
        let name = |terminal: &Terminal| match terminal {
            Terminal::Word(word) => format!("`{word}`"),
            class => class.label().to_owned(),
        };
        let mut names: Vec<String> = expected.iter().map(name).collect();
        let last = names.pop().unwrap_or_default();
        let or = if names.is_empty() { "" } else { " or " };
        let found = source[offset..].split(char::is_whitespace).next().unwrap_or_default();
        let message = format!("expected {}{or}{last}", names.join(", "));
        Self::new(source, offset..offset + found.len(), Problem::Syntax, message)
    }

    /// For a source that was one line of a longer file.
    pub fn on_line(self, line_number: usize) -> Self {
        Self { line_number, ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, line_number, excerpt, marks, .. } = self;
        let margin = " ".repeat(line_number.to_string().len());
        write!(f, "{message}\n{line_number} | {excerpt}\n{margin} | {marks}")
    }
}
