//! The parts' errors, sorted into the kinds that front ends tell apart.

use std::fmt::Display;

use api::{Error, ErrorKind};
use safety::RuleError;
use script::Problem;

fn error(kind: ErrorKind, message: impl Display) -> Error {
    Error { kind, message: message.to_string() }
}

pub fn failed(message: impl Display) -> Error {
    error(ErrorKind::Failed, message)
}

pub fn usage(message: impl Display) -> Error {
    error(ErrorKind::Usage, message)
}

pub fn of_syntax(syntax: script::Error) -> Error {
    match syntax.problem {
        Problem::BareNumber => error(ErrorKind::NeedsInput, syntax),
        Problem::Syntax | Problem::Value => usage(syntax),
    }
}

pub fn of_rules(cause: RuleError) -> Error {
    match cause {
        RuleError::Syntax(syntax) => of_syntax(syntax),
        RuleError::Unknown(_) | RuleError::TooMany | RuleError::NoneInFile => usage(cause),
        RuleError::Journal(_) => failed(cause),
    }
}

pub fn of_safety(cause: safety::Error) -> Error {
    match cause {
        safety::Error::Refused(refusal) => error(ErrorKind::Refused, refusal),
        other => failed(other),
    }
}

pub fn of_journal(cause: journal::Error) -> Error {
    use journal::Error::{ContextFull, NoEntry, NoStretch, NotBroughtBack, StretchExists};
    match cause {
        NoEntry(_) | NotBroughtBack(_) | ContextFull | NoStretch(_) | StretchExists(_) => {
            usage(cause)
        }
        _ => failed(cause),
    }
}
