//! Whether the operator's own message asked for an action that cannot be taken back.
//!
//! This is a guard and no reader of meaning: it can only send a plan back for the operator's own
//! approval, so it doubts freely.

use std::sync::LazyLock;

use regex::Regex;
use spm::ActionKind;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the patterns are constants")
}

/// A full stop inside a number ends nothing.
static SENTENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\.[0-9]|[^.!?\n])+[.!?]*"));

/// Marks of a question, a negation, a condition, a quotation or the past.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) [?"“] | n['’]t\b
        | ^\W*(can|could|will|shall|may|do\ (i|we|you)|does|is|are|has|have\ (i|we|you)|which|who)\b
        | \b(why|what|how|when|whenever|whether|wonder\w*|explain|tell\ me|remember|always
            |no|not|nor|neither|never|dont|cannot|without|avoid|refrain|except|instead|rather\ than
            |stop|skip|cancel|forget|hold\ off|forbid\w*|ban\w*|out\ of\ the\ question
            |if|unless|suppose|imagine|would|should|might|maybe|perhaps|later|tomorrow
            |was|were|did|had|yesterday|earlier|last|previous|ago|said|says)\b"#,
    )
});

/// "The tip isn't sharp, ..." gives a reason, and its negation does not reach what follows.
static REASON: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\W*((the|this|that|our|my) )?(tip|apex|image|scan|spectrum)\b[^,;:?]*([,;:]| so\b)")
});

pub fn asked_for(kind: ActionKind, message: &str) -> bool {
    let names = pattern(match kind {
        ActionKind::Pulse => r"\b(pulses?|zap)\b",
        ActionKind::Poke => r"\b(pokes?|dip|indent)\b",
        ActionKind::Coarse => r"\b(coarse|motor)\b",
        ActionKind::Approach => r"\b((re-?|auto-?)?approach|(re-?)?engage|land)\b",
        _ => return true,
    });
    let sentences = SENTENCE.find_iter(message).map(|sentence| sentence.as_str());
    let mut mentions = sentences.filter(|sentence| names.is_match(sentence)).peekable();
    mentions.peek().is_some()
        && mentions.all(|sentence| {
            let reason = REASON.find(sentence).filter(|reason| !names.is_match(reason.as_str()));
            !DOUBT.is_match(&sentence[reason.map_or(0, |reason| reason.end())..])
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_request_counts() {
        for message in [
            "Pulse it at 2.5 V.",
            "The tip isn't sharp, zap it with 4 V",
            "Is that a double tip? Apply a -3 V pulse.",
        ] {
            assert!(asked_for(ActionKind::Pulse, message), "{message}");
        }
    }

    #[test]
    fn any_doubt_does_not() {
        for message in [
            "Go to 3 V.",
            "Could a 2.5 V pulse help?",
            "should we pulse at 3 V",
            "Don’t scan, pulse or poke",
            "Scan at 3 V, but no pulses.",
            "Pulse at 3 V. Actually, never pulse.",
            "The last pulse was 3 V.",
            "If it doubles, pulse at 3 V.",
            "The notebook has \"pulse 3 V\" in it.",
            "That was impulsive, 3 V.",
        ] {
            assert!(!asked_for(ActionKind::Pulse, message), "{message}");
        }
    }
}
