//! What the text headers share, between formats and between reading and writing.

use encoding_rs::{Encoding, WINDOWS_1252};

/// Nanonis is a Windows program, and writes `°`, `µ` and `Å` as one byte each.
pub const NANONIS_ENCODING: &Encoding = WINDOWS_1252;
pub const TIME_FORMAT: &str = "%d.%m.%Y %H:%M:%S";
pub const GSF_SIGNATURE: &str = "Gwyddion Simple Field 1.0";
pub const SIMULATED_KEY: &str = "Tipwright>Simulated";
pub const SIMULATED_MARK: &str = "SIMULATED DATA from the Tipwright simulator, not a measurement";

/// A character that the encoding lacks is written as its number, as in `&#937;`.
pub fn nanonis_bytes(text: &str) -> Vec<u8> {
    NANONIS_ENCODING.encode(text).0.into_owned()
}

/// The comment's lines, led by a warning if the data is simulated.
///
/// Neither format has escapes, so whatever a reader would take for structure is respelled.
pub fn comment_lines(comment: &str, simulated: bool) -> impl Iterator<Item = String> {
    simulated.then_some(SIMULATED_MARK).into_iter().chain(comment.lines()).map(|line| {
        let line = cell(line);
        if line.starts_with(':') { format!(" {line}") } else { line }
    })
}

/// Text that stays within one cell of one line, and cannot end the header.
pub fn cell(text: &str) -> String {
    text.replace(char::is_control, " ")
        .replace("SCANIT_END", "SCANIT END")
        .replace("[DATA]", "(DATA)")
}

/// Entries that say where the data came from.
pub fn provenance(simulated: bool) -> [(&'static str, String); 3] {
    [
        ("Tipwright>Version", env!("CARGO_PKG_VERSION").to_owned()),
        (SIMULATED_KEY, if simulated { "TRUE" } else { "FALSE" }.to_owned()),
        ("Tipwright>Time zone", "UTC".to_owned()),
    ]
}

/// A measurement's own entries, each on one line that cannot pass for a key.
pub fn noted(header: &spm::Header) -> impl Iterator<Item = (&str, String)> {
    header.iter().map(|(key, value)| (key.as_str(), comment_lines(&cell(value), false).collect()))
}

/// Seven significant digits with a signed exponent, as in `-1.200000E+0`.
pub fn number(value: impl Into<f64>) -> String {
    let text = format!("{:.6E}", value.into());
    if text.contains("E-") { text } else { text.replace('E', "E+") }
}
