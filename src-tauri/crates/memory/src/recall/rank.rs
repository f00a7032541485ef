//! Scoring the pool: a weighted sum of evidence, each piece from 0 to 1, and then the reranker.

use std::collections::{HashMap, HashSet};

use journal::{Match, Term, dates};
use models::encoders::Reranker;
use record::{Body, Entry, EntryId};

use super::cite::excerpt;
use super::dense::passage;
use super::pool::{Pool, Thread, thread};
use super::query::Query;
use super::{Search, Stage, fault};
use crate::Result;

const WORDS: f32 = 3.9;
const MEANING: f32 = 2.4;
/// The nearest in meaning of all that its thread or run holds.
const THREAD: f32 = 1.4;
/// Quantities and identifiers, which embeddings blur.
const EXACT: f32 = 4.0;
/// In a period or a run that the question names.
const SCOPE: f32 = 4.5;
const SPEAKER: f32 = 2.6;
/// It gives a date, and the question asks for one.
const GIVES_A_DATE: f32 = 1.6;
/// For each factor of e in length, since longer entries say more.
const LENGTH: f32 = 0.65;
const LONG_BYTES: usize = 400;

/// An answer seldom repeats its question, so a turn is credited with those around it: their
/// offset, the share of their words that counts, and the weight of their meaning.
const NEIGHBOURS: [(i32, f32, f32); 4] =
    [(-1, 0.7, 1.5), (1, 0.5, 1.1), (-2, 0.5, 0.9), (2, 0.35, 0.0)];
/// What has no neighbour stands in for it, so that conversations have no edge over runs.
const OWN_NEIGHBOUR: f32 = 0.4;
/// What was not compared by meaning is taken to be this near, if it holds all the words.
const PRESUMED_NEARNESS: f32 = 0.7;

const RERANKED: usize = 12;
/// For each unit of the reranker's logit.
const RERANKER: f32 = 0.15;
/// Unrelated texts score about -11.
const LEAST_FITTING_LOGIT: f32 = -8.0;
const MOST_LEAD_IN_BYTES: usize = 160;

pub struct Ranked {
    pub found: Match,
    score: f32,
    pub holds_a_word: bool,
    /// Good enough to be given as an answer.
    pub fits: bool,
    /// Of a day or a run that the question names.
    pub is_in_scope: bool,
}

/// Best first.
pub fn fuse(search: &Search, pool: &Pool) -> Vec<Ranked> {
    let query = &search.query;
    let entries = || pool.entries.values().map(|it| &it.entry);
    let own_words = |entry: &Entry| pool.weight(pool.held(entry.id));
    let most_words = entries().map(own_words).fold(f32::EPSILON, f32::max);
    let nearness = |entry: &Entry| {
        let is_unseen = pool.unseen.0 < entry.id && entry.id < pool.unseen.1 || is_setting(entry);
        let presumed = is_unseen.then(|| PRESUMED_NEARNESS * own_words(entry) / most_words);
        pool.nearness.get(&entry.id).copied().or(presumed).unwrap_or_default()
    };
    let nearness: HashMap<EntryId, f32> = entries().map(|it| (it.id, nearness(it))).collect();
    let mut threads = HashMap::<Thread, f32>::new();
    for entry in entries() {
        let best = threads.entry(thread(entry)).or_default();
        *best = best.max(nearness[&entry.id]);
    }
    let asked_words = pool.weight(pool.mask(|term| !matches!(term, Term::Related(_))));
    let exact = pool.mask(is_exact);
    let speaker = named_speaker(query, entries()).filter(|_| search.uses(Stage::Speakers));
    let has_context = search.uses(Stage::Context);

    let rank = |found: &Match| {
        let entry = &found.entry;
        let (held, near, text) = (pool.held(entry.id), nearness[&entry.id], entry.body.to_string());
        if pool.repeats_a_log(entry, &text) {
            return None;
        }
        let mut around = Vec::new();
        let mut meaning =
            MEANING * near + THREAD * if has_context { threads[&thread(entry)] } else { near };
        for (offset, share, weight) in NEIGHBOURS {
            let neighbour = pool.neighbour(entry, offset).filter(|_| has_context);
            meaning += weight * neighbour.map_or(OWN_NEIGHBOUR * near, |it| nearness[&it.id]);
            around.extend(neighbour.map(|it| (share, pool.held(it.id))));
        }
        let (mut words, mut counted) = (own_words(entry), held);
        for (share, held) in around {
            words += share * pool.weight(held & !counted);
            counted |= held;
        }
        let is_in_scope = entry.run.is_some_and(|run| query.runs.contains(&run))
            || query.periods.iter().any(|&period| pool.is_in(period, entry));
        let has_evidence = words > 0.0 || pool.nearness.contains_key(&entry.id);
        let is_turn_near = entry.run.is_none() && meaning > 0.0;
        if !(is_in_scope || query.has_subject() && (has_evidence || is_turn_near)) {
            return None;
        }
        let gives_a_date =
            query.asks_when && !dates::mentions(&text, dates::day_of(entry.at)).is_empty();
        let score = WORDS * words / most_words
            + meaning
            + EXACT * pool.weight(held & exact) / pool.weight(exact).max(f32::EPSILON)
            + SCOPE * f32::from(is_in_scope)
            + SPEAKER * f32::from(speaker.is_some() && speaker == speaker_of(entry))
            + GIVES_A_DATE * f32::from(gives_a_date)
            + LENGTH * (text.len().clamp(1, LONG_BYTES) as f32).ln()
            + standing(pool, entry);
        let holds_a_word = own_words(entry) > 0.0;
        // With a reranker to vouch for the rest, a stray word is not enough.
        let holds_enough = search.reranker.is_none() || 2.0 * own_words(entry) >= asked_words;
        let fits = holds_a_word && holds_enough || !query.has_subject();
        Some(Ranked { found: found.clone(), score, holds_a_word, fits, is_in_scope })
    };
    let mut ranked: Vec<Ranked> = pool.entries.values().filter_map(rank).collect();
    sort(&mut ranked);
    ranked
}

/// Has the reranker read the best, each after the end of the turn that led up to it.
pub fn rerank(
    reranker: &Reranker,
    query: &Query,
    pool: &Pool,
    ranked: &mut [Ranked],
) -> Result<()> {
    let best = RERANKED.min(ranked.len());
    let Some(best) = ranked.get_mut(..best).filter(|best| !best.is_empty()) else { return Ok(()) };
    let read = |Ranked { found: Match { entry, .. }, .. }: &Ranked| {
        let before = pool.neighbour(entry, -1).map(|it| it.body.to_string()).unwrap_or_default();
        let sentence =
            before.rsplit(". ").flat_map(|it| it.rsplit("! ")).next().unwrap_or_default();
        let start = sentence.ceil_char_boundary(sentence.len().saturating_sub(MOST_LEAD_IN_BYTES));
        format!("{}\n{}", &sentence[start..], excerpt(&passage(&entry.body), &query.words))
    };
    let passages: Vec<String> = best.iter().map(read).collect();
    let passages: Vec<&str> = passages.iter().map(String::as_str).collect();
    let logits = reranker.score(&query.text, &passages).map_err(fault)?;
    for (ranked, logit) in best.iter_mut().zip(logits) {
        ranked.score += RERANKER * logit;
        ranked.fits |= logit >= LEAST_FITTING_LOGIT;
    }
    sort(best);
    Ok(())
}

/// Of equals, the earlier stays first.
fn sort(ranked: &mut [Ranked]) {
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// How far an entry of this kind is a source of facts.
fn standing(pool: &Pool, entry: &Entry) -> f32 {
    match entry.body {
        _ if pool.is_echo(entry) => -4.0,
        Body::Thought { .. } | Body::Call { .. } | Body::Plan { .. } | Body::Intent { .. } => -3.0,
        Body::Observation { .. } | Body::Reply { .. } => -1.5,
        _ => 0.0,
    }
}

/// What the instrument reports without a file has no vector.
fn is_setting(entry: &Entry) -> bool {
    matches!(
        entry.body,
        Body::Outcome { file: None, .. } | Body::Reading { .. } | Body::Observation { .. }
    )
}

fn is_exact(term: &Term) -> bool {
    match term {
        Term::Phrase(word) => {
            word.contains(char::is_numeric) && word.starts_with(char::is_alphabetic)
        }
        Term::Quantity(_) => true,
        Term::Related(_) | Term::Period(_) => false,
    }
}

fn speaker_of(entry: &Entry) -> Option<&str> {
    match &entry.body {
        Body::Imported { speaker, .. } => Some(speaker),
        _ => None,
    }
}

/// The speaker, if the question names just one.
fn named_speaker<'a>(query: &Query, entries: impl Iterator<Item = &'a Entry>) -> Option<&'a str> {
    let mut named: HashSet<&str> = entries.filter_map(speaker_of).collect();
    named.retain(|name| name.split_whitespace().any(|it| query.words.contains(&it.to_lowercase())));
    named.iter().next().copied().filter(|_| named.len() == 1)
}
