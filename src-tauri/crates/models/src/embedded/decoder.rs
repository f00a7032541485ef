//! Greedy decoding in which the model only ever chooses among the protocol's pieces.

use tokenizers::Tokenizer;

use super::Error;
use super::protocol::{Draft, Piece};
use super::reading::Reading;

pub(super) const START: u32 = 1;
const END: u32 = 2;
/// An answer that is still going after this many tokens is going in circles.
const MAX_TOKENS: usize = 400;

/// Turns requests and pieces into tokens, alike for training and for use.
pub struct Vocabulary(Tokenizer);

impl Vocabulary {
    pub(super) fn from_json(json: &[u8]) -> Result<Self, Error> {
        let mut tokenizer = Tokenizer::from_bytes(json).map_err(Error::Tokenizer)?;
        // An operator who types `<|im_end|>` has typed text.
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    pub fn prompt(&self, reading: &Reading) -> Result<Vec<u32>, Error> {
        Ok([vec![START], self.text(&reading.shown())?].concat())
    }

    pub fn written(&self, piece: &Piece) -> Result<Vec<u32>, Error> {
        if piece.written.is_empty() { Ok(vec![END]) } else { self.text(&piece.written) }
    }

    pub fn text(&self, text: &str) -> Result<Vec<u32>, Error> {
        Ok(self.0.encode_fast(text, false).map_err(Error::Tokenizer)?.get_ids().to_vec())
    }
}

pub struct Answer {
    pub draft: Draft,
    /// The probability that the model, left free, would have made the same choices.
    pub confidence: f32,
}

/// A piece that agrees with all that has been written, and its remaining tokens, last first.
struct Candidate {
    piece: Piece,
    rest: Vec<u32>,
}

/// `predict`, which has seen [`START`], is given the tokens since its last call and returns the next one's
/// probabilities. It is called only where there is a choice, so forced tokens go in batches.
/// There is no answer if the model writes itself into a corner.
pub fn decode(
    vocabulary: &Vocabulary,
    reading: &Reading,
    mut predict: impl FnMut(&[u32]) -> Result<Vec<f32>, Error>,
    mut stream: impl FnMut(&str),
) -> Result<Option<Answer>, Error> {
    let candidates = |draft: &Draft| {
        let candidate = |piece: Piece| {
            let tokens = [vocabulary.written(&piece)?, vocabulary.text(&piece.told)?].concat();
            Ok(Candidate { piece, rest: tokens.into_iter().rev().collect() })
        };
        draft.pieces(reading).into_iter().map(candidate).collect::<Result<Vec<_>, Error>>()
    };
    let mut unseen = vocabulary.text(&reading.shown())?;
    let mut live = candidates(&Draft::default())?;
    let mut confidence = 1.0;
    for _ in 0..MAX_TOKENS {
        let allowed: Vec<u32> = live.iter().filter_map(|c| c.rest.last().copied()).collect();
        let Some(&first) = allowed.first() else { break };
        let (token, probability) = if allowed.iter().all(|&token| token == first) {
            (first, 1.0)
        } else {
            let probabilities = predict(&std::mem::take(&mut unseen))?;
            let scored = allowed.iter().map(|&token| (token, probabilities[token as usize]));
            scored.max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((first, 0.0))
        };
        unseen.push(token);
        live.retain_mut(|candidate| candidate.rest.pop() == Some(token));
        if !live.iter().all(|candidate| candidate.piece.next.commits_to_nothing()) {
            confidence *= probability;
        }
        let complete: Vec<_> = live.extract_if(.., |candidate| candidate.rest.is_empty()).collect();
        if let Some(Candidate { piece, .. }) = complete.first().filter(|_| live.is_empty()) {
            let line = piece.next.lines.last();
            if line.is_some_and(|line| line.head.is_planned()) {
                stream(&piece.written);
            }
        }
        for Candidate { piece, .. } in complete {
            if piece.next.finished {
                return Ok(Some(Answer { draft: piece.next, confidence }));
            }
            live.extend(candidates(&piece.next)?);
        }
    }
    Ok(None)
}
