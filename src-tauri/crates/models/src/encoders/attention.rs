//! Self-attention within each of several sequences that lie back to back.
//!
//! Each vector lane holds one query. The softmax thus needs no sums across lanes, and a short
//! sequence costs no more for each piece than a long one.

use std::f32::consts::LOG2_E;
use std::ops::Range;

use candle_core::{CpuStorage, CustomOp1, D, Layout, Shape, Tensor};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, FloatOps, IntOps, NumOps};
use rten_simd::{Isa, Simd, SimdOp};

use super::floats;

/// Rows of a product that are summed at once, each in two vectors.
const ROWS: usize = 4;
/// Scores further below the best one count as this. Their weights would be denormal, hence slow.
const LOWEST_SCORE: f32 = -60.0;

/// Takes a row of query, key and value for each piece.
pub struct Attention<'a> {
    pub heads: usize,
    pub sequences: &'a [Range<usize>],
}

impl Attention<'_> {
    pub fn forward(&self, projected: &Tensor) -> candle_core::Result<Tensor> {
        projected.apply_op1_no_bwd(self)?.transpose(0, 1)?.flatten_from(1)
    }
}

/// How much each piece of a lone sequence attends to each other, on average over the heads.
pub fn weights(projected: &Tensor, heads: usize) -> candle_core::Result<Tensor> {
    let [queries, keys, _] = parts(projected, heads)?;
    let queries = (queries / (keys.dim(D::Minus1)? as f64).sqrt())?;
    candle_nn::ops::softmax_last_dim(&queries.matmul(&keys.t()?)?)?.mean(0)
}

/// The queries, the keys and the values, head by head.
pub fn parts(projected: &Tensor, heads: usize) -> candle_core::Result<[Tensor; 3]> {
    let parts = projected.reshape((projected.dim(0)?, 3, heads, ()))?.permute((1, 2, 0, 3))?;
    let part = |index| parts.get(index)?.force_contiguous();
    Ok([part(0)?, part(1)?, part(2)?])
}

impl CustomOp1 for Attention<'_> {
    fn name(&self) -> &'static str {
        "packed-attention"
    }

    fn cpu_fwd(
        &self,
        storage: &CpuStorage,
        layout: &Layout,
    ) -> candle_core::Result<(CpuStorage, Shape)> {
        let (projected, (pieces, columns)) = (floats(storage, layout)?, layout.shape().dims2()?);
        let width = columns / 3;
        let depth = width / self.heads;
        let mut output = vec![0.0; pieces * width];
        output.par_chunks_mut(pieces * depth).enumerate().for_each(|(index, output)| {
            let projected = &projected[index * depth..];
            Head { projected, width, depth, sequences: self.sequences, output }.dispatch();
        });
        Ok((CpuStorage::F32(output), (self.heads, pieces, depth).into()))
    }
}

struct Head<'a> {
    /// Begins at this head's part of the first query.
    projected: &'a [f32],
    width: usize,
    /// This head's share of the width: a multiple of [`ROWS`].
    depth: usize,
    sequences: &'a [Range<usize>],
    output: &'a mut [f32],
}

impl SimdOp for Head<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let Self { projected, width, depth, sequences, output } = self;
        let ops = isa.f32();
        let lanes = ops.len();
        let part = |piece: usize, part: usize| &projected[(piece * 3 + part) * width..][..depth];
        let longest = sequences.iter().map(Range::len).max().unwrap_or(0).next_multiple_of(ROWS);
        let mut keys = vec![[0.0; ROWS]; longest * depth / ROWS];
        let mut values = keys.clone();
        let mut tile = vec![0.0; depth * 2 * lanes];
        let mut queries = vec![[ops.zero(); 2]; depth];
        let mut scores = vec![[ops.zero(); 2]; longest];
        let scale = ops.splat(LOG2_E / (depth as f32).sqrt());

        for sequence in sequences {
            let length = sequence.len();
            for (index, piece) in sequence.clone().enumerate() {
                for (group, &key) in keys[index / ROWS * depth..].iter_mut().zip(part(piece, 1)) {
                    group[index % ROWS] = key;
                }
                for (group, &value) in part(piece, 2).as_chunks().0.iter().enumerate() {
                    values[group * length + index] = value;
                }
            }
            for first in sequence.clone().step_by(2 * lanes) {
                let pieces = first..sequence.end.min(first + 2 * lanes);
                for (lane, piece) in pieces.clone().enumerate() {
                    for (row, &query) in tile.chunks_exact_mut(2 * lanes).zip(part(piece, 0)) {
                        row[lane] = query;
                    }
                }
                for (query, row) in queries.iter_mut().zip(tile.chunks_exact(2 * lanes)) {
                    let [low, high] = ops.load_many(row);
                    *query = [ops.mul(low, scale), ops.mul(high, scale)];
                }
                let groups = scores.as_chunks_mut().0.iter_mut().zip(keys.chunks_exact(depth));
                for (scores, keys) in groups.take(length.div_ceil(ROWS)) {
                    *scores = multiply(isa, keys, &queries);
                }
                let shares = exponentiate(isa, &mut scores[..length]);
                let groups = tile.chunks_exact_mut(ROWS * 2 * lanes).zip(values.chunks(length));
                for (rows, values) in groups {
                    let sums = multiply(isa, values, &scores);
                    for (row, [low, high]) in rows.chunks_exact_mut(2 * lanes).zip(sums) {
                        ops.store(ops.mul(low, shares[0]), row);
                        ops.store(ops.mul(high, shares[1]), &mut row[lanes..]);
                    }
                }
                for (lane, piece) in pieces.enumerate() {
                    let rows = tile.chunks_exact(2 * lanes);
                    for (output, row) in output[piece * depth..].iter_mut().zip(rows) {
                        *output = row[lane];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn multiply<I: Isa>(isa: I, left: &[[f32; ROWS]], right: &[[I::F32; 2]]) -> [[I::F32; 2]; ROWS] {
    let ops = isa.f32();
    let mut sums = [[ops.zero(); 2]; ROWS];
    for (left, right) in left.iter().zip(right) {
        for (sum, &left) in sums.iter_mut().zip(left) {
            let left = ops.splat(left);
            *sum = [ops.mul_add(left, right[0], sum[0]), ops.mul_add(left, right[1], sum[1])];
        }
    }
    sums
}

/// Takes scores to base 2. Leaves the softmax's numerators, and returns the reciprocals of their sums.
#[inline(always)]
fn exponentiate<I: Isa>(isa: I, scores: &mut [[I::F32; 2]]) -> [I::F32; 2] {
    let ops = isa.f32();
    let mut best = [ops.splat(f32::MIN); 2];
    for score in &*scores {
        best = [ops.max(best[0], score[0]), ops.max(best[1], score[1])];
    }
    let mut sums = [ops.zero(); 2];
    for pair in scores {
        for ((score, sum), best) in pair.iter_mut().zip(&mut sums).zip(best) {
            *score = exp2(isa, ops.max(ops.sub(*score, best), ops.splat(LOWEST_SCORE)));
            *sum = ops.add(*sum, *score);
        }
    }
    [ops.reciprocal(sums[0]), ops.reciprocal(sums[1])]
}

/// 2ˣ to f32's precision, for an `x` whose result is a normal number.
#[inline(always)]
fn exp2<I: Isa>(isa: I, x: I::F32) -> I::F32 {
    /// 2ˣ between -½ and ½. The highest power comes first.
    const FIT: [f32; 6] = [0.0013267018, 0.009675507, 0.05550743, 0.2402212, 0.69314694, 1.0000001];
    /// Adding this rounds to a whole number, and leaves that in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let ops = isa.f32();
    let whole = ops.add(x, ops.splat(ROUNDER));
    let (fraction, mut power) = (ops.sub(x, ops.sub(whole, ops.splat(ROUNDER))), ops.splat(FIT[0]));
    for &coefficient in &FIT[1..] {
        power = ops.mul_add(power, fraction, ops.splat(coefficient));
    }
    let exponent = isa.i32().shift_left::<23>(whole.reinterpret_cast());
    isa.i32().add(power.reinterpret_cast(), exponent).reinterpret_cast()
}
