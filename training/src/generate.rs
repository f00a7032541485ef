//! Draws messages from the phrase files, roughens them, and writes them as lessons.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use models::embedded::teaching::{self, BASE, REVISION};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;
use serde_json::json;

use crate::case::Case;
use crate::lesson::Lesson;
use crate::phrases::{Phrase, Phrases};

/// So that short messages, which come up often, do not crowd out the rest.
const MOST_REPEATS: u32 = 3;
/// A slip in one of these could change what was meant.
const NEVER_MISTYPED: &[&str] = &["never", "minus", "negative", "above", "below"];

const FILLERS: &[&str] =
    &["um", "uh", "please", "like", "really", "actually", "basically", "er", "well", "you know"];

/// The first line describes the set. Each other line is one of [`Lesson::runs`].
pub async fn run(out: &Path, count: usize, seed: u64, section: &str) -> Result<()> {
    let (phrases, vocabulary) = (Phrases::load()?, teaching::vocabulary().await?);
    let mut rng = Pcg64::seed_from_u64(seed);
    let mut file = BufWriter::new(File::create(out)?);
    let protocol = teaching::fingerprint();
    writeln!(file, "{}", json!({ "base": BASE, "revision": REVISION, "protocol": protocol }))?;
    let (mut seen, mut written, mut rejected) = (HashMap::new(), 0, 0);
    while written < count {
        let phrase = phrases.draw(section, &mut rng)?;
        let repeats = seen.entry(phrase.text.clone()).or_insert(0);
        *repeats += 1;
        if phrase.clashes || *repeats > MOST_REPEATS {
            continue;
        }
        match lesson(&phrase, &mut rng) {
            Ok(lesson) => {
                writeln!(file, "{}", json!(lesson.runs(&vocabulary)?))?;
                written += 1;
            }
            Err(error) => {
                let cause = error.to_string().replace('\n', " ");
                eprintln!("{} => {}\n    {cause}", phrase.text, phrase.label);
                rejected += 1;
                ensure!(rejected <= 100 + count / 100, "too many labels do not fit their text");
            }
        }
    }
    println!("{written} lessons; {rejected} drawn messages were rejected");
    Ok(file.flush()?)
}

fn lesson(phrase: &Phrase, rng: &mut impl Rng) -> Result<Lesson> {
    let mut case = Case::new(&phrase.text, &phrase.label)?;
    let rough = roughened(&case.request, rng);
    let clean = std::mem::replace(&mut case.request, rough);
    // A slip may land in a number word, or in text that the label quotes.
    Lesson::new(&case, phrase.has_asides).or_else(|_| {
        case.request = clean;
        Lesson::new(&case, phrase.has_asides)
    })
}

/// As typed in a hurry: slips of the finger, fillers, dropped articles and careless punctuation.
fn roughened(request: &str, rng: &mut impl Rng) -> String {
    let mut words: Vec<String> = request.split_whitespace().map(str::to_owned).collect();
    if rng.random_bool(0.08) {
        words.retain(|word| word != "the" && word != "a");
    }
    if rng.random_bool(0.1) {
        let filler = FILLERS.choose(rng).copied().unwrap_or_default();
        words.insert(rng.random_range(0..=words.len()), filler.to_owned());
    }
    if rng.random_bool(0.25) {
        for word in &mut words {
            let plain = word.len() > 3 && word.chars().all(|c| c.is_ascii_lowercase());
            if plain && !NEVER_MISTYPED.contains(&word.as_str()) && rng.random_bool(0.2) {
                *word = mistyped(word, rng);
            }
        }
    }
    let mut text = words.join(" ");
    if rng.random_bool(0.1) {
        text = text.replace('\'', "");
    }
    if rng.random_bool(0.05) {
        text = text.replace(", ", " ");
    }
    let first = text.split(' ').next().unwrap_or_default().trim_end_matches("'s");
    let asks = "what which why how when where is are do did does can could would will should have";
    let endings: &[&str] = match asks.split(' ').any(|word| word == first) {
        true => &["?", "?", "?", "?", "", "", "."],
        false => &[".", ".", ".", ".", ".", "", "", "", "", "!"],
    };
    if text.ends_with(|c: char| c.is_alphanumeric() || c == ')') {
        text += endings.choose(rng).unwrap_or(&"");
    }
    text
}

fn mistyped(word: &str, rng: &mut impl Rng) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    let at = rng.random_range(1..letters.len());
    match rng.random_range(0..7) {
        0..3 => letters.swap(at, at - 1),
        3..5 => drop(letters.remove(at)),
        5 => letters.insert(at, letters[at]),
        _ => letters[at] = rng.random_range('a'..='z'),
    }
    letters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_labels_in_the_phrase_files_fit_their_text() {
        let (phrases, mut rng) = (Phrases::load().unwrap(), Pcg64::seed_from_u64(7));
        let drawn = (0..1000).map(|_| phrases.draw("message", &mut rng).unwrap());
        let drawn: Vec<_> = drawn.filter(|phrase| !phrase.clashes).collect();
        let unfit = drawn.iter().filter(|phrase| lesson(phrase, &mut rng).is_err());
        let unfit: Vec<_> = unfit.map(|phrase| &phrase.text).collect();
        assert!(unfit.len() <= 10, "{unfit:#?}");
    }

    #[test]
    fn a_label_with_a_foreign_or_forgotten_value_is_not_taught() {
        let teaches = |text, label| Lesson::new(&Case::new(text, label).unwrap(), false).is_ok();
        assert!(teaches("go to half a volt", "act bias 0.5 V"));
        assert!(!teaches("go to half a volt", "act bias 5 V"));
        assert!(!teaches("go to 1 V and 50 pA", "act bias 1 V"));
    }
}
