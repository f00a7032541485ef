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

/// What follows the action's name when it is the subject of a remark: "pulses ruin this tip".
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^( -free | \ (\w+ed|is|are|looks?|seems?|works?|went|helps?|ruins?|kills?|hurts?
                             |makes?|can|will|tends?|often|usually|done|complete)\b )",
    )
});

/// Where a command may begin, with the words that may lead up to it.
const OPENING: &str = r"(?x) (^|[,;:(]|\s[-–—]\s|\b(and|then|so)\b) \W*
    ((please|now|just|first|next|also|ok|okay|gently|let['’]s|go\ ahead|time\ to
     |i\ (want|need)\ (you\ )?to)\W+)*";
/// A number, a unit, or another word that can stand between "give" and "pulse".
const FILLER: &str = r"(?x) ([-+−±]?[0-9.][\w.,/]*|an?|the\ tip|it|me|us|some|more|another|with|by|of
    |one|two|three|four|five|six|seven|eight|nine|ten|twenty|fifty|hundred|half|minus|plus|point
    |[mnpµu]?[vms]|\w*volts?|\w*seconds?|nanomet\w+|[xyz][+-]?|[+-][xyz]
    |single|quick|short|small|gentle|light|shallow|strong|big|negative|positive
    |bias|voltage|tip|cleaning|conditioning|sideways|steps?)";

pub fn asked_for(kind: ActionKind, message: &str) -> bool {
    // "Dip" and "land" are everyday words too, so they count only as verbs.
    let (verbs, nouns) = match kind {
        ActionKind::Pulse => ("pulse|zap", "pulses?|zap"),
        ActionKind::Poke => ("poke|dip|indent", "pokes?"),
        ActionKind::Coarse => ("coarse", "(the )?(coarse|motor)"),
        ActionKind::Approach => {
            ("(re-?|auto-?)?approach|(re-?)?engage|land", "(the )?(auto[- ]?)?approach")
        }
        _ => return true,
    };
    let ordering = "give|apply|do|fire|send|hit|run|try|make|use|start|perform|take|move|step|go|i (want|need)";
    let names = pattern(&format!(r"\b({verbs}|{nouns})\b"));
    let command = pattern(&format!(
        r"(?:{OPENING})(({verbs})|(({ordering})\s+)?((?:{FILLER})[\s-]+)*({nouns}))\b"
    ));
    let sentences = SENTENCE.find_iter(message).map(|sentence| sentence.as_str());
    let mentions: Vec<&str> = sentences.filter(|sentence| names.is_match(sentence)).collect();
    let commands = |sentence: &&str| {
        command.find_iter(sentence).any(|found| !REMARK.is_match(&sentence[found.end()..]))
    };
    let is_doubtful = |sentence: &&str| {
        let reason = REASON.find(sentence).filter(|reason| !names.is_match(reason.as_str()));
        DOUBT.is_match(&sentence[reason.map_or(0, |reason| reason.end())..])
    };
    mentions.iter().any(commands) && !mentions.iter().any(is_doubtful)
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
            "Scan, then give the tip two short 1.5 V pulses for 20 ms",
            "4V pulse please",
        ] {
            assert!(asked_for(ActionKind::Pulse, message), "{message}");
        }
        assert!(asked_for(ActionKind::Poke, "Please dip the tip 1 nm into the gold"));
        assert!(asked_for(ActionKind::Coarse, "Withdraw and take 20 coarse steps in x+"));
        assert!(asked_for(ActionKind::Approach, "Start the auto approach"));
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
            "Set 3 V. Pulses ruin this tip.",
            "Scan at 3 V, pulse-free",
            "Take a 3 V image of the pulse debris",
        ] {
            assert!(!asked_for(ActionKind::Pulse, message), "{message}");
        }
        assert!(!asked_for(ActionKind::Poke, "Zoom in on the dip, 1 nm frame"));
        assert!(!asked_for(ActionKind::Approach, "Good approach, now scan"));
    }
}
