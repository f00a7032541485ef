//! Tells a standing fact from news of a change, from a measurement and from mere talk.
//!
//! A ridge regression on a sentence's embedding and its words, fitted to `examples.txt` at load.

use std::collections::{BTreeSet, HashMap};

use candle_core::{Device, Tensor};
use models::encoders::Embedder;
use record::MemoKind;
use script::prose;

use super::sleep::Result;
use super::stance::announces_a_decision;
use super::terms::bare;
use super::vectors::matrix;

const EXAMPLES: &str = include_str!("examples.txt");
const LABELS: [&str; 4] = ["fact", "change", "measurement", "talk"];
/// What sharing all words adds to the cosine of two sentences.
const WORDS_WEIGHT: f32 = 1.0;
const RIDGE: f64 = 0.5;
const SOLVER_STEPS: usize = 40;
/// Talk leaves no memo, so a sentence must clearly be talk.
const TALK_MARGIN: f32 = 0.15;
/// A closer call is left to the comparison of two sentences, which sees the scores of both.
const MEASUREMENT_MARGIN: f32 = 0.25;

/// Each is near 1 for a sentence of that kind, and near 0 for any other.
#[derive(Clone, Copy, Debug)]
pub struct Scores {
    fact: f32,
    change: f32,
    measurement: f32,
    talk: f32,
    novelty: f32,
}

impl Scores {
    /// `None` for a request, a question or small talk, unless a quantity would be lost with it.
    pub fn kind(self, sentence: &str) -> Option<MemoKind> {
        let is_talk = self.talk > (self.fact + self.change).max(self.measurement) + TALK_MARGIN;
        if is_talk && prose::quantities(sentence).is_empty() {
            return None;
        }
        let is_measurement = self.standing() < -MEASUREMENT_MARGIN;
        Some(if is_measurement { MemoKind::Measurement } else { MemoKind::Fact })
    }

    /// Above 0 if it says how something is, and below if it reports what was measured.
    pub fn standing(self) -> f32 {
        self.fact + self.change - self.measurement
    }

    /// Above 0 if it says how something is, and below if it is talk or an opinion.
    pub fn substance(self) -> f32 {
        self.fact + self.change - self.talk
    }

    /// Above 0 if it reads as news of a change.
    pub fn novelty(self) -> f32 {
        self.novelty
    }
}

pub struct Sorter {
    vocabulary: HashMap<String, usize>,
    /// A row for each feature, and a column for each label.
    weights: Tensor,
}

impl Sorter {
    pub fn fit(embedder: &Embedder) -> Result<Self> {
        let examples = EXAMPLES.lines().filter_map(|line| line.split_once(' '));
        let (labels, texts): (Vec<_>, Vec<_>) = examples.filter(|(label, _)| *label != "#").unzip();
        let words: BTreeSet<String> = texts.iter().flat_map(|text| words(text)).collect();
        let vocabulary: HashMap<_, _> = words.into_iter().zip(0..).collect();
        let vectors = embedder.embed_queries(&texts)?;
        let rows = texts.iter().zip(&vectors).map(|(text, it)| features(&vocabulary, text, it));
        let rows = matrix(rows.collect::<Vec<_>>().iter())?;
        let targets = labels.iter().flat_map(|label| LABELS.map(|it| f32::from(it == *label)));
        let targets = Tensor::from_vec(targets.collect(), ((), LABELS.len()), &Device::Cpu)?;
        let shares = solve(&rows.matmul(&rows.t()?)?, &targets)?;
        Ok(Self { vocabulary, weights: rows.t()?.matmul(&shares)? })
    }

    /// A second measurement says "now" as readily as a change does, so that word counts towards
    /// the novelty alone.
    pub fn score(&self, embedder: &Embedder, sentence: &str, vector: &[f32]) -> Result<Scores> {
        let whole = self.score_as_it_is(sentence, vector)?;
        let Some(plain) = without_now(sentence) else { return Ok(whole) };
        let vector = embedder.embed_queries(&[plain.as_str()])?.concat();
        Ok(Scores { novelty: whole.novelty, ..self.score_as_it_is(&plain, &vector)? })
    }

    fn score_as_it_is(&self, sentence: &str, vector: &[f32]) -> Result<Scores> {
        let row = matrix([features(&self.vocabulary, sentence, vector)].iter())?;
        let scores: Vec<f32> = row.matmul(&self.weights)?.squeeze(0)?.to_vec1()?;
        let (fact, change) = (scores[0], scores[1]);
        Ok(Scores { fact, change, measurement: scores[2], talk: scores[3], novelty: change - fact })
    }
}

/// `None` if it has no "now", or has it in "from now on", which announces a decision.
fn without_now(sentence: &str) -> Option<String> {
    let is_now = |word: &&str| bare(word).eq_ignore_ascii_case("now");
    let (nows, rest): (Vec<_>, Vec<_>) = sentence.split_whitespace().partition(is_now);
    (!nows.is_empty() && !announces_a_decision(sentence)).then(|| rest.join(" "))
}

/// All numbers count as one word.
fn words(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    words.map(|word| if is_number(word) { "0".into() } else { word.to_lowercase() }).collect()
}

fn features(vocabulary: &HashMap<String, usize>, text: &str, vector: &[f32]) -> Vec<f32> {
    let words = words(text);
    let mut present = vec![0.0; vocabulary.len()];
    for &place in words.iter().filter_map(|word| vocabulary.get(word)) {
        present[place] = (WORDS_WEIGHT / words.len() as f32).sqrt();
    }
    [vector, &present].concat()
}

/// `(gram + RIDGE) x = targets` by conjugate gradients, for all columns at once.
fn solve(gram: &Tensor, targets: &Tensor) -> candle_core::Result<Tensor> {
    let dots = |a: &Tensor, b: &Tensor| (a * b)?.sum_keepdim(0)? + f64::from(f32::MIN_POSITIVE);
    let mut solution = targets.zeros_like()?;
    let (mut residual, mut direction) = (targets.clone(), targets.clone());
    for _ in 0..SOLVER_STEPS {
        let image = (gram.matmul(&direction)? + (&direction * RIDGE)?)?;
        let error = dots(&residual, &residual)?;
        let step = (&error / dots(&direction, &image)?)?;
        solution = (solution + direction.broadcast_mul(&step)?)?;
        residual = (residual - image.broadcast_mul(&step)?)?;
        direction =
            (&residual + direction.broadcast_mul(&(dots(&residual, &residual)? / error)?)?)?;
    }
    Ok(solution)
}
