//! Tells a fact, or news of its change, from a measurement and from mere talk.
//!
//! A ridge regression on a sentence's embedding and its words, fitted to `examples.txt` at load.

use std::collections::{BTreeSet, HashMap};

use candle_core::{Device, Tensor};
use models::encoders::Embedder;
use record::MemoKind;
use script::prose;

use super::sleep::Result;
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
/// A closer call is left to the judge, which reads two sentences together.
const MEASUREMENT_MARGIN: f32 = 0.25;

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

    /// `None` for a request, a question or small talk, unless a quantity would be lost with it.
    pub fn kind(
        &self,
        embedder: &Embedder,
        sentence: &str,
        vector: &[f32],
    ) -> Result<Option<MemoKind>> {
        // A second measurement says "now" as readily as a change does.
        let scores = match without_now(sentence) {
            Some(plain) => self.scores(&plain, &embedder.embed_queries(&[&plain])?.concat())?,
            None => self.scores(sentence, vector)?,
        };
        let (fact, measurement, talk) = (scores[0] + scores[1], scores[2], scores[3]);
        if talk > fact.max(measurement) + TALK_MARGIN && prose::quantities(sentence).is_empty() {
            return Ok(None);
        }
        let is_measurement = measurement > fact + MEASUREMENT_MARGIN;
        Ok(Some(if is_measurement { MemoKind::Measurement } else { MemoKind::Fact }))
    }

    /// For each label, near 1 if the sentence is of that kind and near 0 if it is not.
    fn scores(&self, sentence: &str, vector: &[f32]) -> Result<Vec<f32>> {
        let row = matrix([features(&self.vocabulary, sentence, vector)].iter())?;
        Ok(row.matmul(&self.weights)?.squeeze(0)?.to_vec1()?)
    }
}

/// `None` if it has no "now", or has it in "from now on", which announces a decision.
fn without_now(sentence: &str) -> Option<String> {
    let is_now = |word: &&str| bare(word).eq_ignore_ascii_case("now");
    let (nows, rest): (Vec<_>, Vec<_>) = sentence.split_whitespace().partition(is_now);
    (!nows.is_empty() && !sentence.to_lowercase().contains("from now on")).then(|| rest.join(" "))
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
