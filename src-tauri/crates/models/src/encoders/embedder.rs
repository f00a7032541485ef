//! Texts to unit vectors whose dot product says how alike they are.

use candle_core::Tensor;
use rayon::prelude::*;

use super::Result;
use super::bert::{Bert, Sequence, Wanted};
use super::catalogue::Recipe;
use super::pieces::Pieces;
use crate::ModelError;

/// Reads the start of a long text: about 350 words with the default model. Vectors of different
/// models cannot be compared.
pub struct Embedder {
    pieces: Pieces,
    bert: Bert,
    recipe: &'static Recipe,
}

impl Embedder {
    pub const DIMENSIONS: usize = 384;

    pub(super) fn new(pieces: Pieces, bert: Bert, recipe: &'static Recipe) -> Self {
        Self { pieces, bert, recipe }
    }

    /// For texts that are to be found.
    pub fn embed_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        Ok(self.embed(self.recipe.passage_prefix, texts)?)
    }

    /// For texts to search with, and for comparing texts of one kind with each other.
    pub fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        Ok(self.embed(self.recipe.query_prefix, texts)?)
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
