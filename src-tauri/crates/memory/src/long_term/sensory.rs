//! Sensory memory: LLMLingua-2 drops the words that carry least. What stays is never altered.

use std::ops::Range;

use models::ModelError;
use models::encoders::{Filter, ScoredWord};
use record::{Body, Entry, Turn};
use script::prose;

use super::sentences::{is_question, sentences};
use super::sleep::{Result, Sleeper};
use super::terms::{self, PARTICLES, among, bare};
use crate::tokens;

const KEEP_RATE: f64 = 0.7;
/// The rate is a limit and no quota: a word that the model would sooner keep than drop stays.
const SURELY_KEPT: f32 = 0.5;
/// A shorter sentence has too little to save to be worth a pass of the model.
const LEAST_WORDS: usize = 15;
const TURNS_A_STEP: u32 = 8;

const ORDER_WORDS: &str = "before after above below over under first then last next until while \
    during when whenever if unless except only from to between within than more less least most \
    always instead rather or";

impl Sleeper {
    /// Moves some entries from the journal into sensory memory.
    pub(super) fn take_in(&mut self) -> Result<bool> {
        let mut turns = Vec::new();
        for entry in self.journal.unread_entries(TURNS_A_STEP)? {
            let text = entry.body.to_string();
            let dropped = match &self.filter {
                Some(filter) if self.stages.filter && self.is_prose(&entry)? => {
                    sift(filter, &entry.body)?
                }
                _ => Vec::new(),
            };
            let tokens = tokens::count(&kept(&text, 0..text.len(), &dropped)) as u32;
            self.report.turns += 1;
            self.report.tokens_read += tokens::count(&text) as u32;
            self.report.tokens_kept += tokens;
            turns.push(Turn { entry, dropped, tokens, topic: None });
        }
        if !turns.is_empty() {
            self.journal.add_turns(&turns)?;
        }
        Ok(!turns.is_empty())
    }

    /// Scripts, rules, the words that taught a rule, and the headers of data files are not.
    pub(super) fn is_prose(&self, entry: &Entry) -> Result<bool> {
        Ok(match (&entry.body, entry.run) {
            (Body::Operator { text }, Some(run)) => {
                let taught = |entry: &Entry| matches!(entry.body, Body::Proposal { .. });
                text.parse::<script::Script>().is_err()
                    && !self.journal.entries(run)?.iter().any(taught)
            }
            (Body::Imported { source, .. }, _) => {
                !source.rsplit_once('.').is_some_and(|(_, kind)| among(kind, "sxm dat"))
            }
            (body, _) => matches!(body, Body::Log { .. }),
        })
    }
}

/// The words of a part of the text that were not dropped.
pub fn kept(text: &str, part: Range<usize>, dropped: &[Range<usize>]) -> String {
    let words = terms::words(&text[part.clone()]).filter(|word| {
        dropped.binary_search_by_key(&(part.start + word.start), |span| span.start).is_err()
    });
    words.map(|word| &text[part.clone()][word]).collect::<Vec<_>>().join(" ")
}

pub fn kept_text(turn: &Turn) -> String {
    let text = turn.entry.body.to_string();
    kept(&text, 0..text.len(), &turn.dropped)
}

/// The words to drop. A question never becomes a memo, so it is not read.
fn sift(filter: &Filter, body: &Body) -> Result<Vec<Range<usize>>, ModelError> {
    let (text, mut dropped) = (body.to_string(), Vec::new());
    for span in sentences(body) {
        let sentence = &text[span.clone()];
        if terms::words(sentence).count() >= LEAST_WORDS && !is_question(sentence) {
            let words = droppable(sentence, &filter.words(sentence)?, KEEP_RATE).into_iter();
            dropped.extend(words.map(|word| span.start + word.start..span.start + word.end));
        }
    }
    Ok(dropped)
}

/// Whole words only, so that neither `-0.25` nor `don't` can lose a part.
fn droppable(sentence: &str, scored: &[ScoredWord], rate: f64) -> Vec<Range<usize>> {
    let mut protected = protected(sentence);
    let sure = scored.iter().filter(|word| {
        word.keep >= SURELY_KEPT && sentence[word.span.clone()].contains(char::is_alphanumeric)
    });
    protected.extend(sure.map(|word| word.span.clone()));
    let kept = Filter::select(scored, rate, &protected);
    let words = terms::words(sentence).filter(|word| {
        let next = kept.get(kept.partition_point(|span| span.end <= word.start));
        next.is_none_or(|span| span.start >= word.end)
    });
    words.collect()
}

/// Quantities, identifiers, signs, negations and words of order.
fn protected(sentence: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<_> = prose::mentions(sentence).into_iter().map(|it| it.span).collect();
    let mut follows_number = false;
    for (place, span) in terms::words(sentence).enumerate() {
        let word = bare(&sentence[span.clone()]);
        let is_plain = word == "I"
            || word.chars().enumerate().all(|(at, c)| {
                c.is_lowercase() || "'’".contains(c) || (place + at == 0 && c.is_alphabetic())
            });
        let is_guarded =
            terms::is_negation(word) || among(word, ORDER_WORDS) || among(word, PARTICLES);
        // The word after a number may be a unit that the instrument does not know.
        if !is_plain || is_guarded || follows_number {
            spans.push(span.clone());
        }
        follows_number = sentence[span].ends_with(|c: char| c.is_ascii_digit());
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_negations_and_order_survive_a_model_that_would_drop_everything() {
        let text = "Well we don't go to -0.25 V or 1.5e-11 A before the 5 mV map of Si(111)-7x7 \
                    is saved as scan_003.sxm, and never above 2e-9 mbar, at < 4.2 K, or at – 1 V.";
        let scored = terms::words(text).enumerate().map(|(place, span)| ScoredWord {
            span,
            keep: place as f32 / 1000.0,
            tokens: 1,
            chunk: 0,
        });
        let scored: Vec<_> = scored.collect();
        let values = "don't|-0.25 V|1.5e-11 A before|5 mV|Si(111)-7x7|scan_003.sxm|never above \
                      2e-9 mbar|< 4.2 K|– 1 V";
        for rate in [0.0, 0.3, 0.5, 0.7, 0.9] {
            let short = kept(text, 0..text.len(), &droppable(text, &scored, rate));
            assert!(short.len() < text.len(), "{rate}");
            assert!(values.split('|').all(|value| short.contains(value)), "{short}");
        }
    }
}
