//! Whether a newer statement takes the place of an older one: same subject, another value.
//!
//! The weights are those of a logistic regression on `benches/data/facts-tuning.txt`, rounded.

use models::ModelError;
use models::encoders::Reranker;

use super::kinds::Scores;
use super::terms::{Kind, Term, is_negated, terms};

const BIAS: f32 = -1.95;
/// For each logit of the reranker, asked the older statement and shown the newer.
const ANSWERS: f32 = 0.56;
const READS_AS_A_CHANGE: f32 = 3.3;
const NAMES_THE_SUBJECT: f32 = 1.9;
const HAS_A_LIKE_VALUE: f32 = 1.9;
/// With less evidence than this from the words, the reranker is not asked.
const LEAST_WORTH_ASKING: f32 = -2.0;
/// Two sentences that together read more like measurements than this are left alone.
const LEAST_STANDING: f32 = 0.0;
/// The same for talk.
const LEAST_SUBSTANCE: f32 = 0.8;
const MOST_LOST_TERMS: usize = 3;
const MOST_GAINED_TERMS: usize = 4;

pub struct Statement {
    text: String,
    terms: Vec<Term>,
    scores: Scores,
}

impl Statement {
    pub fn new(text: &str, scores: Scores) -> Self {
        Self { text: text.into(), terms: terms(text), scores }
    }

    /// The same telling words in the same order.
    pub fn repeats(&self, other: &Self) -> bool {
        let is_same = self.terms.iter().map(|it| &it.key).eq(other.terms.iter().map(|it| &it.key));
        is_same && !self.terms.is_empty()
    }

    /// Whether both hold a term that `newer` does away with.
    pub fn shares_a_value_with(&self, other: &Self, newer: &Self) -> bool {
        self.terms.iter().rfind(|term| !newer.has(term)).is_some_and(|value| other.has(value))
    }

    /// Log-odds that `newer` supersedes this. `None` if it does not.
    pub fn odds_of_yielding_to(
        &self,
        newer: &Self,
        reranker: &Reranker,
    ) -> Result<Option<f32>, ModelError> {
        let Some(odds) = self.odds_by_words(newer).filter(|&odds| odds > LEAST_WORTH_ASKING) else {
            return Ok(None);
        };
        let answers = reranker.score(&self.text, &[&newer.text])?;
        Ok(answers.first().map(|logit| odds + ANSWERS * logit).filter(|&odds| odds > 0.0))
    }

    fn odds_by_words(&self, newer: &Self) -> Option<f32> {
        let gained: Vec<_> = newer.terms.iter().filter(|term| !self.has(term)).collect();
        let lost: Vec<_> = self.terms.iter().filter(|term| !newer.has(term)).collect();
        let differs = (!lost.is_empty() && !gained.is_empty())
            || is_negated(&self.text) != is_negated(&newer.text);
        let both = |score: fn(Scores) -> f32| score(self.scores) + score(newer.scores);
        let are_facts =
            both(Scores::standing) > LEAST_STANDING && both(Scores::substance) > LEAST_SUBSTANCE;
        if !differs
            || !are_facts
            || !self.is_mostly_restated(newer, &lost, &gained)
            || self.is_about_another(newer)
        {
            return None;
        }
        let subject = self.terms.chunk_by(|_, next| next.is_joined).next()?;
        let named = subject.iter().filter(|term| newer.has(term)).count() as f32;
        let value = self.terms.last()?.kind;
        Some(
            BIAS + READS_AS_A_CHANGE * newer.scores.novelty()
                + NAMES_THE_SUBJECT * named / subject.len() as f32
                + HAS_A_LIKE_VALUE * f32::from(gained.iter().any(|term| term.kind == value)),
        )
    }

    /// Sentences that merely share a theme differ in much more than a value.
    fn is_mostly_restated(&self, newer: &Self, lost: &[&Term], gained: &[&Term]) -> bool {
        let shared = self.terms.len() - lost.len();
        let is_replaced = |old: &&Term| gained.iter().any(|new| new.kind == old.kind);
        let swaps_a_value = lost.iter().filter(|term| term.kind != Kind::Word).any(is_replaced);
        let keeps_the_opening = self.terms.first().is_some_and(|term| newer.has(term));
        let slack = usize::from(swaps_a_value);
        (shared >= 2 || (shared == 1 && (swaps_a_value || keeps_the_opening)))
            && lost.len() <= MOST_LOST_TERMS.min(shared + 1 + slack)
            && gained.len() <= MOST_GAINED_TERMS + slack
    }

    /// As slot 1 is not slot 3, and the inner shield is not the outer shield.
    fn is_about_another(&self, newer: &Self) -> bool {
        let [first, second, _, ..] = self.terms.as_slice() else { return false };
        let is_label = |term: &Term| {
            let is_count = term.kind == Kind::Number(None) && term.key.parse::<u32>().is_ok();
            is_count || term.key.chars().count() == 1
        };
        let has_rival =
            |pair: &[Term]| pair[1].key == second.key && pair[1].is_joined && !self.has(&pair[0]);
        [first, second].into_iter().any(|term| is_label(term) && !newer.has(term))
            || (second.is_joined && !newer.has(first) && newer.terms.windows(2).any(has_rival))
    }

    fn has(&self, term: &Term) -> bool {
        self.terms.iter().any(|own| own.key == term.key)
    }
}
