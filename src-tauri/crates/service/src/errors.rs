//! The parts' errors, sorted into the kinds that front ends tell apart.

use api::{Error, ErrorKind};
pub use api::{failed, usage};
use safety::RuleError;
use script::Problem;

pub fn of_syntax(syntax: script::Error) -> Error {
    match syntax.problem {
        Problem::BareNumber => Error::new(ErrorKind::NeedsInput, syntax),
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
        safety::Error::Refused(refusal) => Error::new(ErrorKind::Refused, refusal),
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

pub fn of_routines(cause: routines::Error) -> Error {
    match cause {
        routines::Error::Syntax(syntax) => of_syntax(syntax),
        routines::Error::Mistake(_) | routines::Error::Journal(journal::Error::NoRun(_)) => {
            usage(cause)
        }
        routines::Error::Journal(_) => failed(cause),
    }
}
