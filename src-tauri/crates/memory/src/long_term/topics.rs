//! Where one topic ends and the next begins: where attention peaks, similarity dips and the talk turns.
//!
//! The weights are those of a logistic regression on TIAGE's dev set, rounded.

use models::ModelError;
use models::encoders::{Embedder, Filter};
use record::{Body, Turn};

use super::sensory::kept_text;
use super::sleep::{Result, Sleeper};
use super::terms::{self, FUNCTION_WORDS, Kind, among, bare};
use super::vectors::{centred, dot};
use crate::text::tally;

/// Sensory memory is cut into topics once it holds this many turns.
const BUFFER_TURNS: usize = 24;
/// Attention reads the opening of each turn, so that a full buffer takes one pass of the model.
const OPENING_WORDS: usize = 16;
/// Of the turns on either side of a gap.
const TURNS_COMPARED: usize = 2;
const BIAS: f32 = -1.55;
/// For the rise in attention to the turn before, from this turn to the next.
const ATTENTION: f32 = 2.3;
const SIMILARITY: f32 = -7.2;
const ASKS: f32 = 1.5;
/// An answer belongs with its question.
const ANSWERS: f32 = -1.1;
const LEAST_TOPIC_TURNS: usize = 2;
const TITLE_WORDS: usize = 3;

/// The turns that open a new topic, in order.
pub fn boundaries(
    filter: &Filter,
    embedder: &Embedder,
    turns: &[&str],
) -> Result<Vec<usize>, ModelError> {
    // Fewer have no mean to speak of, and the first share of attention is always 1.
    if turns.len() < 5 {
        return Ok(Vec::new());
    }
    Ok(cuts(Gap::all(filter, embedder, turns)?.iter().map(|gap| (gap.odds(), gap.turn))))
}

/// The evidence that `turn` opens a topic.
#[derive(Clone, Copy)]
pub struct Gap {
    pub turn: usize,
    /// A turn that opens a topic looks back little, and the next looks back at it alone.
    pub attention: f32,
    pub similarity: f32,
    pub asks: bool,
    pub answers: bool,
}

impl Gap {
    /// From the third turn on.
    pub fn all(
        filter: &Filter,
        embedder: &Embedder,
        turns: &[&str],
    ) -> Result<Vec<Self>, ModelError> {
        let end = |turn: &str| terms::words(turn).take(OPENING_WORDS).last().map_or(0, |it| it.end);
        let openings: Vec<&str> = turns.iter().map(|turn| &turn[..end(turn)]).collect();
        let shares = filter.turn_attention(&openings)?;
        let vectors = centred(embedder.embed_passages(turns)?);
        let gap = |turn: usize| Self {
            turn,
            attention: shares.get(turn).map_or(0.0, |next| next - shares[turn - 1]),
            similarity: similarity(&vectors, turn),
            asks: turns[turn].contains('?'),
            answers: turns[turn - 1].contains('?'),
        };
        Ok((LEAST_TOPIC_TURNS..turns.len()).map(gap).collect())
    }

    /// Above 0 for a boundary.
    pub fn odds(&self) -> f32 {
        BIAS + ATTENTION * self.attention
            + SIMILARITY * self.similarity
            + ASKS * f32::from(self.asks)
            + ANSWERS * f32::from(self.answers)
    }
}

/// The turns whose odds are above 0, in order. Of two that are too close, the likelier stays.
pub fn cuts(odds: impl Iterator<Item = (f32, usize)>) -> Vec<usize> {
    let mut likely: Vec<_> = odds.filter(|(odds, _)| *odds > 0.0).collect();
    likely.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut cuts: Vec<usize> = Vec::new();
    for (_, turn) in likely {
        if cuts.iter().all(|cut| cut.abs_diff(turn) >= LEAST_TOPIC_TURNS) {
            cuts.push(turn);
        }
    }
    cuts.sort_unstable();
    cuts
}

/// The mean cosine between the few turns before `turn` and as many from it on.
fn similarity(vectors: &[Vec<f32>], turn: usize) -> f32 {
    let before = &vectors[turn.saturating_sub(TURNS_COMPARED)..turn];
    let after = &vectors[turn..vectors.len().min(turn + TURNS_COMPARED)];
    let sum: f32 = before.iter().flat_map(|a| after.iter().map(|b| dot(a, b))).sum();
    sum / (before.len() * after.len()) as f32
}

impl Sleeper {
    /// Moves the finished topics of sensory memory to short-term memory.
    pub(super) fn group(&mut self, flush: bool) -> Result<bool> {
        let buffer = self.journal.sensory_turns(BUFFER_TURNS as u32)?;
        let Some(turns) = buffer.chunk_by(|a, b| thread(a) == thread(b)).next() else {
            return Ok(false);
        };
        let is_full = turns.len() == BUFFER_TURNS;
        if !(is_full || flush || turns.len() < buffer.len()) {
            return Ok(false);
        }
        let texts: Vec<String> = turns.iter().map(kept_text).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let mut cuts = vec![0];
        if let Some(filter) = self.filter.as_ref().filter(|_| self.stages.topics) {
            cuts.extend(boundaries(filter, &self.embedder, &texts)?);
        }
        // The last topic of a full buffer may go on, so it stays unless it is the only one.
        if !is_full || cuts.len() == 1 {
            cuts.push(turns.len());
        }
        let topics =
            cuts.windows(2).map(|cut| (title(&texts[cut[0]..cut[1]]), &turns[cut[0]..cut[1]]));
        self.journal.group_turns(&topics.collect::<Vec<_>>())?;
        self.report.topics += cuts.len() as u32 - 1;
        Ok(true)
    }
}

fn thread(turn: &Turn) -> Option<(&str, &str)> {
    match &turn.entry.body {
        Body::Imported { source, thread, .. } => Some((source, thread)),
        _ => None,
    }
}

/// The words that come up most.
fn title(texts: &[&str]) -> String {
    let words = texts.iter().flat_map(|text| {
        let terms = terms::terms(text).into_iter().filter(|it| it.kind != Kind::Number);
        terms.map(|term| match (term.kind, bare(&text[term.span])) {
            (Kind::Word, word) => word.to_lowercase(),
            (_, name) => name.to_owned(),
        })
    });
    let is_fit = |word: &String| (3..30).contains(&word.len()) && !among(word, FUNCTION_WORDS);
    let mut words = tally(words.filter(is_fit));
    words.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    Vec::from_iter(words.into_iter().take(TITLE_WORDS).map(|(word, _)| word)).join(", ")
}
