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

/// Names of work that the adapter cannot write, each with a script that does it. Asked for such
/// work, the model would write the nearest step that it knows: a bias for a lock-in's amplitude.
pub(super) const UNTAUGHT: &[(&[&str], &str)] = &[
    (
        &["lockin", "lock in amplitude", "modulation"],
        "lockin on amplitude 10 mV rms frequency 973 Hz",
    ),
    (&["di dv map", "didv map", "conductance map"], "with lockin on: scan"),
    (&["constant height"], "with height +50 pm guard 1 nA: scan"),
    (&["i z", "zspectrum", "z spectrum", "z spectroscopy"], "zspectrum 0 pm to 300 pm"),
    (&["gain", "gains"], "gain p 3 pm i 50 nm/s"),
    (&["safetip"], "safetip on threshold 5 nA"),
    (&["grid"], "grid 3 x 3: spectrum -1 V to 1 V"),
    (&["along a line"], "line 0 nm, 0 nm to 9 nm, 0 nm points 4: spectrum -1 V to 1 V"),
    (
        &["drift correction", "drift tracking", "track drift", "track the drift"],
        "track 10 times: scan",
    ),
];

/// A script for the untaught work that `request` names, if it names any.
pub fn example_of_untaught(request: &str) -> Option<&'static str> {
    let request = request.to_lowercase().replace("lock-in", "lockin");
    let words = request.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = format!(" {} ", Vec::from_iter(words).join(" "));
    let is_named = |name: &&str| words.contains(&format!(" {name} "));
    UNTAUGHT.iter().find(|(names, _)| names.iter().any(is_named)).map(|&(_, example)| example)
}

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
