//! Where sentences end, in text whose lines may be notes of their own or merely wrapped.

use std::borrow::Cow;
use std::ops::Range;

use record::Body;
use unicode_segmentation::UnicodeSegmentation;

use super::terms::{FUNCTION_WORDS, PARTICLES, among, bare, is_negation};
use crate::import::is_caption;

/// No editor wraps a shorter line.
const LEAST_WRAPPED_BYTES: usize = 50;
/// In this very case, as "ms." and "Ca." do end sentences.
const ABBREVIATIONS: &str = "Dr. Prof. Mr. Mrs. Ms. Fig. approx. Approx. ca. cf. vs. e.g. i.e.";
const BULLETS: &str = "- * + •";

/// What the end of a line says about its sentence.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineEnd {
    Closed,
    /// It may have been wrapped.
    Full,
    /// No sentence ends like that.
    Open,
}

/// Bytes of the entry's text. The headings and dates of an imported one are no sentences.
pub fn sentences(body: &Body) -> Vec<Range<usize>> {
    let (text, is_from_file) = (body.to_string(), matches!(body, Body::Imported { .. }));
    let (mut flowing, mut next, mut ends_in_full_stop) = (Vec::new(), "", false);
    for line in text.split_inclusive('\n').rev() {
        let runs_on = match line_end(line, next) {
            LineEnd::Closed => false,
            // Notes of a line each come to no full stop, and typed messages are not wrapped.
            LineEnd::Full => is_from_file && ends_in_full_stop,
            LineEnd::Open => true,
        };
        flowing.push(match runs_on {
            _ if is_from_file && is_caption(line.trim_end()) => "\n".repeat(line.len()),
            true => line.replace(['\r', '\n'], " "),
            false => line.to_owned(),
        });
        let has_full_stop = line.trim_end().ends_with('.') || line.contains(". ");
        (next, ends_in_full_stop) = (line, has_full_stop || runs_on && ends_in_full_stop);
    }
    let words = flowing.iter().rev().flat_map(|line| line.split_inclusive(' '));
    let flowing = String::from_iter(words.map(without_false_stop));
    let sentences = flowing.split_sentence_bound_indices();
    let sentences = sentences.filter(|(_, sentence)| sentence.contains(char::is_alphanumeric));
    sentences.map(|(start, sentence)| start..start + sentence.trim_end().len()).collect()
}

/// Of the same length.
fn without_false_stop(word: &str) -> Cow<'_, str> {
    let is_abbreviation = ABBREVIATIONS.split(' ').any(|it| it == word.trim_matches(['(', ' ']));
    if is_abbreviation { word.replace('.', "_").into() } else { word.into() }
}

pub fn line_end(line: &str, next: &str) -> LineEnd {
    let mut words = line.split_whitespace().rev();
    let (Some(last), Some(first)) = (words.next(), next.split_whitespace().next()) else {
        return LineEnd::Closed;
    };
    let stands_alone =
        |line: &str| is_caption(line.trim_end()) || line.trim_start().starts_with(['|', '`']);
    let opens_item = among(first, BULLETS)
        || first.contains(':')
        || first.strip_suffix(['.', ')']).is_some_and(|it| it.parse::<u8>().is_ok());
    let is_unit = words.next().is_some_and(|word| word.ends_with(|c: char| c.is_ascii_digit()));
    let wants_more = last.chars().all(char::is_lowercase)
        && among(last, FUNCTION_WORDS)
        && !among(last, PARTICLES)
        && !(is_unit && among(last, "am us"));
    let mut letters = bare(first).chars();
    let opens_sentence = letters.next().is_some_and(char::is_uppercase)
        && !letters.as_str().is_empty()
        && letters.all(char::is_lowercase);
    if opens_item || stands_alone(line) || stands_alone(next) || last.ends_with(['.', '!', '?']) {
        LineEnd::Closed
    } else if last.ends_with(',') || is_negation(last) || wants_more {
        LineEnd::Open
    } else if line.len() >= LEAST_WRAPPED_BYTES && !opens_sentence {
        LineEnd::Full
    } else {
        LineEnd::Closed
    }
}

/// It starts with a bullet or a time of day. Numbered items are more often the steps of one recipe.
pub fn opens_a_note(sentence: &str) -> bool {
    let first = sentence.split_whitespace().next().unwrap_or_default();
    among(first, BULLETS) || first.contains(':') && bare(first).starts_with(char::is_numeric)
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['!', '"', ')']).ends_with('?')
}

#[cfg(test)]
mod tests {
    use super::*;

    const LONG: &str = "sputtered the crystal for twenty minutes with the bias at -0.25";

    fn count_in_file(text: &str) -> usize {
        let (thread, reference, speaker, source) = Default::default();
        let (text, simulated, is_time_guessed, caveat) = (text.to_owned(), false, None, None);
        let body = Body::Imported {
            thread,
            reference,
            speaker,
            text,
            source,
            simulated,
            is_time_guessed,
            caveat,
        };
        sentences(&body).len()
    }

    #[test]
    fn an_abbreviation_ends_no_sentence() {
        assert_eq!(count_in_file("Dr. Weber etches at approx. 5 V (cf. Fig. 2)."), 1);
        assert_eq!(count_in_file("The delay is 5 ms. The dopant is Ca. That is all."), 3);
    }

    #[test]
    fn a_wrapped_sentence_stays_whole() {
        assert_eq!(count_in_file("# Heating\nIt is never\r\nsafe to heat the holder"), 1);
        assert_eq!(count_in_file(&format!("{LONG}\nV, then {LONG}\nV. That was all.")), 2);
    }

    #[test]
    fn notes_of_a_line_each_stay_apart() {
        assert_eq!(count_in_file("filament at 2.1 A\npump is on\nfilled at 9 am\ntip W."), 4);
        for next in ["tip is PtIr", "Tip is PtIr.", "- anneal.", "2) anneal.", "14:30 anneal."] {
            assert_eq!(count_in_file(&format!("{LONG}\n{next}")), 2, "{next}");
        }
        let typed = Body::Operator { text: format!("{LONG}\nscan 20 nm.") };
        assert_eq!(sentences(&typed).len(), 2);
    }
}
