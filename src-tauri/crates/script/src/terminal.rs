//! What may come next in a half-written script or rule, by the parser's own account.

use spm::Unit;

use crate::grammar;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Script,
    Rule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminal {
    /// A keyword or a symbol.
    Word(&'static str),
    Quantity(Unit),
    /// A whole number.
    Count,
    /// A number without a unit.
    Factor,
    /// Free text or a name.
    Text,
    End,
}

impl Terminal {
    /// How an error message names it.
    pub(crate) const fn label(self) -> &'static str {
        match self {
            Self::Word(word) => word,
            Self::Quantity(Unit::Volts) => "a voltage such as 500 mV",
            Self::Quantity(Unit::Amps) => "a current such as 50 pA",
            Self::Quantity(Unit::Meters) => "a length such as 20 nm",
            Self::Quantity(Unit::Seconds) => "a time such as 30 s",
            Self::Quantity(Unit::Ohms) => "a resistance such as 2 GΩ",
            Self::Quantity(Unit::Degrees) => "an angle such as 30 deg",
            Self::Quantity(Unit::MetersPerSecond) => "a speed such as 50 nm/s",
            Self::Quantity(Unit::VoltsPerSecond) => "a rate such as 1 V/s",
            Self::Quantity(Unit::Hertz) => "a frequency such as 973 Hz",
            Self::Count => "a whole number",
            Self::Factor => "a factor",
            Self::Text => "some text",
            Self::End => "the end",
        }
    }

    pub(crate) fn labelled(label: &'static str) -> Self {
        let quantities = Unit::ALL.iter().copied().map(Self::Quantity);
        let mut classes = quantities.chain([Self::Count, Self::Factor, Self::Text, Self::End]);
        classes.find(|class| class.label() == label).unwrap_or(Self::Word(label))
    }
}

/// The terminals that may follow `prefix`, which must end between two terminals.
/// Empty if no continuation can make it valid.
pub fn expected(language: Language, prefix: &str) -> Vec<Terminal> {
    // No terminal starts with NUL, so the parser lists all that it tried there.
    let probe = format!("{prefix} \0");
    let failure = match language {
        Language::Script => grammar::script(&probe).err(),
        Language::Rule => grammar::rule(&probe).err(),
    };
    let at_probe = failure.filter(|failure| failure.error.span.start == probe.len() - 1);
    at_probe.map(|failure| failure.expected).unwrap_or_default()
}
