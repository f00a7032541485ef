//! DeBERTa's attention, which weighs how far apart two pieces are as well as what they are.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};

use super::linear::Linear;

/// The longest sequence. Pieces further apart would share their offsets' embeddings.
pub const MOST_PIECES: usize = 128;

/// One layer's query and key for each offset from `-MOST_PIECES` on, head by head.
pub struct Offsets {
    queries: Tensor,
    keys: Tensor,
}

impl Offsets {
    /// The middle row of `embeddings` is for a piece and itself.
    pub fn new(embeddings: &Tensor, project: &Linear, heads: usize) -> Result<Self> {
        let near = embeddings.narrow(0, embeddings.dim(0)? / 2 - MOST_PIECES, 2 * MOST_PIECES)?;
        let [queries, keys, _] = super::attention::parts(&project.forward(&near)?, heads)?;
        Ok(Self { queries, keys })
    }

    /// Like [`super::attention::Attention::forward`].
    pub fn attend(&self, projected: &Tensor, sequences: &[Range<usize>]) -> Result<Tensor> {
        let attend =
            |span: &Range<usize>| self.within(&projected.narrow(0, span.start, span.len())?);
        Tensor::cat(&sequences.iter().map(attend).collect::<Result<Vec<_>>>()?, 0)
    }

    fn within(&self, projected: &Tensor) -> Result<Tensor> {
        let (length, (heads, _, depth)) = (projected.dim(0)?, self.keys.dims3()?);
        let [queries, keys, values] = super::attention::parts(projected, heads)?;
        let near = |all: &Tensor| all.narrow(1, MOST_PIECES - length, 2 * length)?.t();
        let places = Tensor::arange(0, length as i64, &Device::Cpu)?;
        let apart = (places.unsqueeze(1)? + length as f64)?.broadcast_sub(&places)?;
        let at = |scores: Tensor, apart: Tensor| scores.gather(&apart.repeat((heads, 1, 1))?, 2);
        let to_offsets = at(queries.matmul(&near(&self.keys)?)?, apart.clone())?;
        let from_offsets = at(keys.matmul(&near(&self.queries)?)?, apart.t()?)?.t()?;
        let scores = (queries.matmul(&keys.t()?)? + to_offsets + from_offsets)?;
        let weights = candle_nn::ops::softmax_last_dim(&(scores / (3.0 * depth as f64).sqrt())?)?;
        weights.matmul(&values)?.transpose(0, 1)?.flatten_from(1)
    }
}
