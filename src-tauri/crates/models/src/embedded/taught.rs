//! The part of the language that the adapter was trained on. It can write no other.

use script::{Language, Terminal};

/// Adding to these changes the protocol's fingerprint, and so calls for training.
const SCRIPT_WORDS: &str = "bias setpoint frame size center angle pixels speed spectrum to points \
    pulse for scan move feedback on off withdraw approach poke coarse steps wait read log sample \
    tip in from step with x+ x- y+ y- z+ z- += -= *= , ; : { }";
const RULE_WORDS: &str = "limit wrap with pace require before forbid within of budget per run step \
    watch then except during note when feedback on off approval withdrawn withdraw stop alert bias \
    setpoint resistance size speed pulse poke current z frame coarse approach scan spectrum move \
    | <= >= < > ,";

/// What may follow `prefix`, of all that the model was taught.
pub fn expected(language: Language, prefix: &str) -> Vec<Terminal> {
    let mut terminals = script::expected(language, prefix);
    terminals.retain(|terminal| is_taught(language, *terminal));
    terminals
}

fn is_taught(language: Language, terminal: Terminal) -> bool {
    let words = match language {
        Language::Script => SCRIPT_WORDS,
        Language::Rule => RULE_WORDS,
    };
    match terminal {
        Terminal::Word(word) => words.split(' ').any(|taught| taught == word),
        _ => true,
    }
}
