//! Texts to unit vectors whose dot product says how alike they are.

use candle_core::Tensor;
use rayon::prelude::*;

use super::Result;
use super::bert::{Bert, Sequence, Wanted};
use super::catalogue::{EmbeddingModel, Recipe};
use super::pieces::Pieces;
use super::question::QuestionLayer;
use crate::ModelError;

/// Reads the start of a long text: about 350 words with the default model.
pub struct Embedder {
    pieces: Pieces,
    bert: Bert,
    recipe: &'static Recipe,
    /// Only the default model has one.
    question: Option<QuestionLayer>,
}

impl Embedder {
    /// The default model. Vectors of different models cannot be compared.
    pub const ID: &str = EmbeddingModel::E5Small.recipe().published.repo;
    pub const DIMENSIONS: usize = 384;

    pub(super) fn new(pieces: Pieces, bert: Bert, recipe: &'static Recipe) -> Result<Self> {
        let question = recipe.published.tuning.map(|_| QuestionLayer::load(&bert)).transpose()?;
        Ok(Self { pieces, bert, recipe, question })
    }

    /// [`Self::ID`], unless another model was chosen.
    pub fn id(&self) -> &'static str {
        self.recipe.published.repo
    }

    /// For texts that are to be found.
    pub fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        Ok(self.embed(self.recipe.passage_prefix, texts)?)
    }

    /// For texts to search with, and for comparing texts of one kind with each other.
    pub fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        Ok(self.embed(self.recipe.query_prefix, texts)?)
    }

    /// Where among the passages its answer is likely to lie. Not a unit vector.
    pub fn embed_question(&self, text: &str) -> Result<Vec<f32>, ModelError> {
        let vector = self.embed_queries(&[text])?.concat();
        let Some(layer) = &self.question else { return Ok(vector) };
        Ok(layer.apply(vector)?)
    }

    fn embed(&self, prefix: &str, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let room = self.recipe.max_positions - 2;
        let prefix = self.pieces.first(room, prefix)?;
        let sequence = |text: &&str| {
            let pieces = self.pieces.first(room - prefix.len(), text)?;
            Ok(Sequence::single(&[prefix.as_slice(), &pieces].concat()))
        };
        let sequences: Vec<_> = texts.par_iter().map(sequence).collect::<Result<_>>()?;
        self.bert.encode(&sequences, Wanted::All, |states| {
            let ones = Tensor::ones((1, states.dim(0)?), states.dtype(), states.device())?;
            let sum = ones.matmul(&states)?.squeeze(0)?;
            sum.broadcast_div(&sum.norm()?)?.to_vec1()
        })
    }
}
