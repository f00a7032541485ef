//! Where one topic ends and the next begins: at a peak of attention that similarity confirms.

use models::ModelError;
use models::encoders::{Embedder, Filter};
use record::{Body, Turn};

use super::sensory::kept_text;
use super::sleep::{Result, Sleeper};
use super::terms::{self, FUNCTION_WORDS, Kind, among, bare};
use super::vectors::dot;
use crate::text::tally;

/// Sensory memory is cut into topics once it holds this many turns.
const BUFFER_TURNS: usize = 24;
/// Attention reads the opening of each turn, so that a full buffer takes one pass of the model.
const OPENING_WORDS: usize = 16;
/// Of the turns on either side of a gap.
const TURNS_COMPARED: usize = 2;
const MOST_SIMILARITY: f32 = 0.815;
const TITLE_WORDS: usize = 3;

/// The turns that open a new topic, in order.
pub fn boundaries(
    filter: &Filter,
    embedder: &Embedder,
    turns: &[&str],
) -> Result<Vec<usize>, ModelError> {
    // The first share is always 1, so a peak needs two turns before it and two after.
    if turns.len() < 5 {
        return Ok(Vec::new());
    }
    let opening = |turn: &str| terms::words(turn).take(OPENING_WORDS).last().map_or(0, |it| it.end);
    let openings: Vec<&str> = turns.iter().map(|turn| &turn[..opening(turn)]).collect();
    let shares = filter.turn_attention(&openings)?;
    let peaks = (1..).zip(shares.windows(3)).filter(|(_, it)| it[1] > it[0] && it[1] > it[2]);
    let vectors = embedder.embed_passages(turns)?;
    let is_confirmed = |&turn: &usize| similarity(&vectors, turn, TURNS_COMPARED) < MOST_SIMILARITY;
    Ok(peaks.map(|(turn, _)| turn).filter(is_confirmed).collect())
}

/// The mean cosine between the `reach` turns before `turn` and as many from it on.
pub fn similarity(vectors: &[Vec<f32>], turn: usize, reach: usize) -> f32 {
    let before = &vectors[turn.saturating_sub(reach)..turn];
    let after = &vectors[turn..vectors.len().min(turn + reach)];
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
        let terms = terms::terms(text).into_iter().filter(|it| !matches!(it.kind, Kind::Number(_)));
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
