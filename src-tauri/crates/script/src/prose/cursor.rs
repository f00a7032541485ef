//! A place in a text that has been cut into words, runs of digits and single marks.

use std::ops::Range;

pub struct Token<'a> {
    pub text: &'a str,
    pub lower: String,
    pub span: Range<usize>,
}

impl Token<'_> {
    pub fn is_digits(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(char::is_alphabetic)
    }
}

pub fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut chars = text.char_indices().peekable();
    while let Some((start, first)) = chars.next() {
        let alike = |&(at, next): &(usize, char)| {
            // The "x" of "20nmx20nm" is a word of its own.
            let times = text[..at].ends_with('m')
                && text[at..]
                    .strip_prefix('x')
                    .is_some_and(|rest| rest.starts_with(char::is_numeric));
            first.is_ascii_digit() && next.is_ascii_digit()
                || first.is_alphabetic() && next.is_alphabetic() && !times
        };
        while chars.next_if(alike).is_some() {}
        let span = start..chars.peek().map_or(text.len(), |&(end, _)| end);
        if !first.is_whitespace() || first == '\n' {
            let text = &text[span.clone()];
            tokens.push(Token { text, lower: text.to_lowercase(), span });
        }
    }
    tokens
}

/// Whether the word is one of a list separated by spaces.
pub fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Every step returns a new cursor, so that a reading that fails leaves no trace.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub tokens: &'a [Token<'a>],
    pub index: usize,
}

impl<'a> Cursor<'a> {
    pub fn peek(self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.index)
    }

    pub fn previous(self) -> Option<&'a Token<'a>> {
        self.back()?.peek()
    }

    pub fn back(self) -> Option<Self> {
        Some(Self { index: self.index.checked_sub(1)?, ..self })
    }

    pub fn step(self) -> Self {
        Self { index: self.index + 1, ..self }
    }

    /// Past one of the listed tokens, in any case.
    pub fn any(self, list: &str) -> Option<Self> {
        self.peek().filter(|token| among(&token.lower, list)).map(|_| self.step())
    }

    pub fn maybe(self, list: &str) -> Self {
        self.any(list).unwrap_or(self)
    }

    pub fn follows(self, list: &str) -> bool {
        self.back().is_some_and(|before| before.any(list).is_some())
    }

    /// Itself, if no space lies between the tokens on either side.
    pub fn joined(self) -> Option<Self> {
        (self.previous()?.span.end == self.peek()?.span.start).then_some(self)
    }

    pub fn digits(self) -> Option<(&'a str, Self)> {
        self.peek().filter(|token| token.is_digits()).map(|token| (token.text, self.step()))
    }

    /// Past the hyphen of "twenty-five" or "20-nm", if there is one.
    pub fn past_hyphen(self) -> Self {
        self.joined().and_then(|here| here.any("- ‑")?.joined()).unwrap_or(self)
    }
}
