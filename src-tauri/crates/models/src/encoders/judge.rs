//! Judges whether a newer statement takes the place of an older one. `training/judge` tunes it.

use super::Result;
use super::bert::{Bert, MAX_POSITIONS, Sequence, Wanted};
use super::linear::Linear;
use super::pieces::Pieces;
use crate::ModelError;

const START: u32 = 0;
const END: u32 = 2;
/// Of each statement, so that the pair always fits.
const MOST_PIECES: usize = MAX_POSITIONS / 2 - 2;
const STEM_LETTERS: usize = 4;
/// A piece's segment is its statement's, plus one if the other statement has its word too.
const NEWER: u8 = 0;
const OLDER: u8 = 2;

pub struct Judge {
    pieces: Pieces,
    bert: Bert,
    pooler: Linear,
    classifier: Linear,
}

impl Judge {
    pub(super) fn new(pieces: Pieces, bert: Bert) -> Result<Self> {
        let pooler = bert.head("classifier.dense")?;
        Ok(Self { pooler, classifier: bert.head("classifier.out_proj")?, pieces, bert })
    }

    /// Log-odds, from about -6 to 6, that `newer` gives another value to what `older` was about.
    /// A second measurement, a plan and a guess do not.
    pub fn odds_of_replacing(&self, older: &str, newer: &str) -> Result<f32, ModelError> {
        let (older, newer) = (self.stemmed(older)?, self.stemmed(newer)?);
        let pair = [(START, NEWER)]
            .into_iter()
            .chain(marked(&newer, NEWER, &older))
            .chain([(END, NEWER); 2])
            .chain(marked(&older, OLDER, &newer))
            .chain([(END, OLDER)]);
        let odds = self.bert.encode(&[Sequence(pair.collect())], Wanted::First, |first| {
            let logits = self.classifier.forward(&self.pooler.forward(&first)?.tanh()?)?;
            // The first of the base model's three classes was tuned to mean "replaces".
            let logits = logits.squeeze(0)?;
            (logits.get(0)? - logits.narrow(0, 1, 2)?.log_sum_exp(0)?)?.to_scalar::<f32>()
        })?;
        Ok(odds[0])
    }

    /// Each piece, with the stem of its word.
    fn stemmed(&self, text: &str) -> Result<Vec<(u32, String)>> {
        let encoding = self.pieces.all(text)?;
        let pieces = encoding.get_ids().iter().zip(encoding.get_word_ids()).take(MOST_PIECES);
        let word = |word: Option<u32>| {
            let (start, end) = encoding.word_to_chars(word?, 0)?;
            text.get(start..end)
        };
        Ok(pieces.map(|(&id, &place)| (id, stem(word(place).unwrap_or_default()))).collect())
    }
}

fn marked(
    own: &[(u32, String)],
    segment: u8,
    other: &[(u32, String)],
) -> impl Iterator<Item = (u32, u8)> {
    let is_shared = |stem: &String| other.iter().any(|(_, other)| other == stem);
    own.iter().map(move |(id, stem)| (*id, segment + u8::from(is_shared(stem))))
}

/// The first letters of a word, or all of a number.
fn stem(word: &str) -> String {
    let word = word.trim().to_lowercase();
    match word.chars().all(char::is_alphabetic) {
        true => word.trim_end_matches('s').chars().take(STEM_LETTERS).collect(),
        false => word,
    }
}
