//! Cosines between embeddings, which are unit vectors.

use candle_core::{Device, Result, Tensor};

pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Unit vectors from the mean of all, so that what all the texts share counts for nothing.
pub fn centred(mut vectors: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let count = vectors.len() as f32;
    for dimension in 0..vectors.first().map_or(0, Vec::len) {
        let mean = vectors.iter().map(|vector| vector[dimension]).sum::<f32>() / count;
        vectors.iter_mut().for_each(|vector| vector[dimension] -= mean);
    }
    for vector in &mut vectors {
        // Equal texts leave only rounding errors, which must stay small.
        let length = dot(vector, vector).sqrt().max(1e-3);
        vector.iter_mut().for_each(|value| *value /= length);
    }
    vectors
}

/// A row for each vector. There must be at least one.
pub fn matrix<'a>(vectors: impl ExactSizeIterator<Item = &'a Vec<f32>>) -> Result<Tensor> {
    let rows = vectors.len();
    let elements = Vec::from_iter(vectors.map(Vec::as_slice)).concat();
    Tensor::from_vec(elements, (rows, ()), &Device::Cpu)
}

/// For each query, the rows of `among` whose cosine with it is above `least`, nearest first.
pub fn nearest(queries: &Tensor, among: &Tensor, least: f32) -> Result<Vec<Vec<usize>>> {
    let rank = |cosines: Vec<f32>| {
        let mut near: Vec<_> = (0..cosines.len()).filter(|&row| cosines[row] > least).collect();
        near.sort_by(|&a, &b| cosines[b].total_cmp(&cosines[a]));
        near
    };
    Ok(queries.matmul(&among.t()?)?.to_vec2()?.into_iter().map(rank).collect())
}
