//! LLMLingua-2: which words of a text carry its meaning.

use std::ops::Range;

use candle_core::IndexOp;
use tiktoken_rs::cl100k_base_singleton;

use super::bert::{Bert, MAX_POSITIONS, Sequence, Wanted};
use super::linear::Linear;
use super::pieces::{Pieces, UNKNOWN};
use super::{Result, topics};
use crate::ModelError;

/// A chunk may be one longer, and then goes without its `[SEP]`, as in the `llmlingua` package.
const CHUNK_PIECES: usize = MAX_POSITIONS - 2;

/// A run of letters and digits, or one punctuation mark: `-0.25` is four words.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScoredWord {
    /// Bytes of the original text.
    pub span: Range<usize>,
    /// The probability that the word should be kept.
    pub keep: f32,
    /// What it counts towards the rate: its `cl100k_base` tokens, or 0 if the model cannot read it.
    pub tokens: usize,
    /// Words that the model read together have the same number, and compete with each other.
    pub chunk: usize,
}

pub struct Filter {
    pieces: Pieces,
    bert: Bert,
    classifier: Linear,
}

impl Filter {
    pub(super) fn new(pieces: Pieces, bert: Bert) -> Result<Self> {
        Ok(Self { classifier: bert.head("classifier")?, pieces, bert })
    }

    /// Every word of a text of any length, in order.
    pub fn words(&self, text: &str) -> Result<Vec<ScoredWord>, ModelError> {
        let pieces = self.pieces.all(text)?;
        let (ids, offsets, word_ids) =
            (pieces.get_ids(), pieces.get_offsets(), pieces.get_word_ids());
        let chunks = chunks(pieces.get_tokens());
        let sequences: Vec<_> =
            chunks.iter().map(|chunk| Sequence::single(&ids[chunk.clone()])).collect();
        let keeps = self.bert.encode(&sequences, Wanted::All, |states| {
            let classes = candle_nn::ops::softmax_last_dim(&self.classifier.forward(&states)?)?;
            classes.i((1.., 1))?.to_vec1::<f32>()
        })?;
        let mut words = Vec::new();
        for (chunk, (range, keeps)) in chunks.into_iter().zip(keeps).enumerate() {
            let scored: Vec<_> = range.zip(keeps).collect();
            for word in scored.chunk_by(|(a, _), (b, _)| word_ids[*a] == word_ids[*b]) {
                let (first, last) = (word[0].0, word[word.len() - 1].0);
                let span = offsets[first].0..offsets[last].1;
                let keep = word.iter().map(|(_, keep)| keep).sum::<f32>() / word.len() as f32;
                let tokens = match ids[first] {
                    UNKNOWN => 0,
                    _ => cl100k_base_singleton().count_ordinary(&text[span.clone()]),
                };
                words.push(ScoredWord { span, keep, tokens, chunk });
            }
        }
        Ok(words)
    }

    /// The spans to keep, in order, with those that touch or overlap joined.
    ///
    /// `rate` is the share of each chunk's tokens to keep, from 0 to 1. The `protected` spans are
    /// always kept, with every word that they reach into, and count towards the rate.
    pub fn select(
        words: &[ScoredWord],
        rate: f64,
        protected: &[Range<usize>],
    ) -> Vec<Range<usize>> {
        let protected = joined(protected.to_vec());
        let score = |word: &ScoredWord| {
            let next = protected.get(protected.partition_point(|span| span.end <= word.span.start));
            if next.is_some_and(|span| span.start < word.span.end) {
                1.0
            } else {
                f64::from(word.keep)
            }
        };
        let mut kept = protected.clone();
        for chunk in words.chunk_by(|a, b| a.chunk == b.chunk) {
            let scores =
                chunk.iter().flat_map(|word| std::iter::repeat_n(score(word), word.tokens));
            let threshold = threshold(scores.collect(), rate);
            let chosen = chunk.iter().filter(|word| score(word) > threshold || score(word) == 1.0);
            kept.extend(chosen.map(|word| word.span.clone()));
        }
        joined(kept)
    }

    /// LightMem's signal for topic boundaries: one value fewer than there are turns.
    ///
    /// Value `k` is the share that turn `k` gets of turn `k + 1`'s attention to all earlier turns,
    /// so the first is 1. A local peak at `k` suggests that turn `k` opens a topic. Either turn
    /// being empty gives 0. Turns may be of any number and length.
    pub fn turn_attention(&self, turns: &[&str]) -> Result<Vec<f32>, ModelError> {
        let turns = turns.iter().map(|turn| self.pieces.first(MAX_POSITIONS, turn));
        Ok(topics::turn_attention(&self.bert, turns.collect::<Result<_>>()?)?)
    }
}

/// Each chunk ends at its last full stop, or failing that with a whole word.
fn chunks(pieces: &[String]) -> Vec<Range<usize>> {
    let (mut chunks, mut start) = (Vec::new(), 0);
    while start < pieces.len() {
        let ends = || (start + 2..=start + CHUNK_PIECES + 1).rev();
        let end = if pieces.len() - start <= CHUNK_PIECES {
            None
        } else {
            let opens_word =
                |&end: &usize| pieces.get(end).is_none_or(|next| !next.starts_with("##"));
            ends().find(|&end| pieces[end - 1] == ".").or_else(|| ends().find(opens_word))
        };
        let end = end.unwrap_or(pieces.len());
        chunks.push(start..end);
        start = end;
    }
    chunks
}

/// The package's percentile, with its rounding.
fn threshold(mut scores: Vec<f64>, rate: f64) -> f64 {
    if rate >= 1.0 || scores.is_empty() {
        return f64::NEG_INFINITY;
    }
    scores.sort_by(f64::total_cmp);
    let percentile = (100.0 * (1.0 - rate) + 1.0).trunc().min(100.0);
    let position = (scores.len() - 1) as f64 * (percentile / 100.0);
    let (below, above) = (scores[position.floor() as usize], scores[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

fn joined(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    spans
}
