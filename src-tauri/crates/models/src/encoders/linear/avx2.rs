//! Eight-bit products for x86 processors without VNNI.
//!
//! The usual kernel widens each pair of products to 32 bits, which costs a second multiplication.
//! This one adds 64 products in a 16-bit lane before it widens. Both operands are scaled so that
//! their 64 values have a Euclidean length of at most 181, so by the Cauchy-Schwarz inequality the
//! sum is at most 181² < 2¹⁵, whatever the input. Partial sums may wrap: the total is still exact.
//! A scale for each block also confines the harm of an outlier to that block.

use std::arch::x86_64::{__m256, __m256i};

use bytemuck::{Zeroable, cast};
use pulp::x86::V3;
use pulp::{NullaryFnOnce, Simd};

/// Inputs that share a scale. Of each four, one lane takes the first two and its neighbour the rest.
const BLOCK: usize = 128;
const QUADS: usize = BLOCK / 4;
/// Rounding 64 values adds at most 4 to their length.
const MAX_LENGTH: f32 = 177.0;
/// For a value, and for the sum of a pair of weights: `vpmaddubsw` cannot saturate, as 255 × 128 < 2¹⁵.
const MAX_LEVEL: f32 = 127.0;
/// Above the values whose squares underflow.
const MIN_STEP: f32 = 1e-18;

/// A tile of the output, whose sums stay in registers.
const TILE_ROWS: usize = 6;
const TILE_VECTORS: usize = 2;
const UNROLL: usize = 2;
const LANES: usize = 8;
const TILE_COLUMNS: usize = TILE_VECTORS * LANES;

/// Four levels.
type Quad = i32;

#[derive(Clone, Copy)]
struct WeightBlock {
    quads: [[__m256i; TILE_VECTORS]; QUADS],
    /// Cancels the 128 that is added to each input to make it unsigned.
    start: [__m256i; TILE_VECTORS],
    steps: [__m256; TILE_VECTORS],
}

#[derive(Clone, Copy, Default)]
struct InputBlock {
    quads: [[Quad; QUADS]; TILE_ROWS],
    steps: [f32; TILE_ROWS],
}

pub struct Weights {
    simd: V3,
    inputs: usize,
    /// All the blocks of one tile's columns, then those of the next.
    blocks: Vec<WeightBlock>,
}

impl Weights {
    /// `None` without AVX2, or for a shape that does not divide into tiles and blocks.
    pub fn new(weights: &[f32], inputs: usize) -> Option<Self> {
        let simd = V3::try_new()?;
        if !inputs.is_multiple_of(BLOCK) || !weights.len().is_multiple_of(inputs * TILE_COLUMNS) {
            return None;
        }
        Some(Self { simd, inputs, blocks: simd.vectorize(Pack { simd, weights, inputs }) })
    }

    pub fn multiply(&self, input: &[f32], bias: &[f32], output: &mut [f32]) {
        self.simd.vectorize(Multiply { weights: self, input, bias, output });
    }
}

// These two are not closures because a closure may not be inlined, and then has no AVX2.
struct Pack<'a> {
    simd: V3,
    weights: &'a [f32],
    inputs: usize,
}

struct Multiply<'a> {
    weights: &'a Weights,
    input: &'a [f32],
    bias: &'a [f32],
    output: &'a mut [f32],
}

impl NullaryFnOnce for Pack<'_> {
    type Output = Vec<WeightBlock>;

    #[inline(always)]
    fn call(self) -> Self::Output {
        let mut blocks = Vec::with_capacity(self.weights.len() / (BLOCK * TILE_COLUMNS));
        for columns in self.weights.chunks(self.inputs * TILE_COLUMNS) {
            for block in 0..self.inputs / BLOCK {
                blocks.push(pack_weights(self.simd, columns, self.inputs, block));
            }
        }
        blocks
    }
}

impl NullaryFnOnce for Multiply<'_> {
    type Output = ();

    #[inline(always)]
    fn call(self) {
        let Self { weights: &Weights { simd, inputs, ref blocks }, input, bias, output } = self;
        let (depth, outputs) = (inputs / BLOCK, bias.len());
        let input = pack_input(simd, input, inputs);
        for (panel, (weights, bias)) in blocks.chunks(depth).zip(bias.as_chunks().0).enumerate() {
            let mut start = panel * TILE_COLUMNS;
            for input in input.chunks(depth) {
                for sums in multiply_tile(simd, input, weights, bias) {
                    // The last tile may have rows to spare.
                    if let Some(output) = output.get_mut(start..start + TILE_COLUMNS) {
                        output.copy_from_slice(&cast::<_, [f32; TILE_COLUMNS]>(sums));
                    }
                    start += outputs;
                }
            }
        }
    }
}

#[inline(always)]
fn multiply_tile(
    simd: V3,
    input: &[InputBlock],
    weights: &[WeightBlock],
    bias: &[f32; TILE_COLUMNS],
) -> [[__m256; TILE_VECTORS]; TILE_ROWS] {
    let V3 { avx, avx2, fma, .. } = simd;
    let mut totals: [[__m256; TILE_VECTORS]; TILE_ROWS] = [cast(*bias); TILE_ROWS];
    for (input, weights) in input.iter().zip(weights) {
        let mut sums = [weights.start; TILE_ROWS];
        for (round, quads) in weights.quads.as_chunks::<UNROLL>().0.iter().enumerate() {
            for (quad, columns) in quads.iter().enumerate() {
                for (sums, row) in sums.iter_mut().zip(&input.quads) {
                    let levels = avx._mm256_set1_epi32(row[round * UNROLL + quad]);
                    for (sum, &columns) in sums.iter_mut().zip(columns) {
                        let products = avx2._mm256_maddubs_epi16(levels, columns);
                        *sum = avx2._mm256_add_epi16(*sum, products);
                    }
                }
            }
        }
        for ((totals, sums), input_step) in totals.iter_mut().zip(sums).zip(input.steps) {
            for ((total, sum), steps) in totals.iter_mut().zip(sums).zip(weights.steps) {
                let sum = avx2._mm256_madd_epi16(sum, avx._mm256_set1_epi16(1));
                let sum = avx._mm256_mul_ps(avx._mm256_cvtepi32_ps(sum), steps);
                *total = fma._mm256_fmadd_ps(sum, avx._mm256_set1_ps(input_step), *total);
            }
        }
    }
    totals
}

#[inline(always)]
fn pack_weights(simd: V3, columns: &[f32], inputs: usize, block: usize) -> WeightBlock {
    let V3 { avx, avx2, .. } = simd;
    let (mut quads, mut steps) = ([[0; TILE_COLUMNS]; QUADS], [0.0; TILE_COLUMNS]);
    for (column, step) in steps.iter_mut().enumerate() {
        let values = &columns[column * inputs..].as_chunks().0[block];
        *step = least_step(simd, values).max(largest_pair(simd, values) / MAX_LEVEL);
        let levels = quantise(simd, values, *step);
        for (quads, quad) in quads.iter_mut().zip(levels) {
            quads[column] = quad;
        }
    }
    let quads: [[__m256i; TILE_VECTORS]; QUADS] = cast(quads);
    let mut start = [__m256i::zeroed(); TILE_VECTORS];
    for columns in quads {
        for (start, columns) in start.iter_mut().zip(columns) {
            let excess = avx2._mm256_maddubs_epi16(avx._mm256_set1_epi8(i8::MIN), columns);
            *start = avx2._mm256_sub_epi16(*start, excess);
        }
    }
    WeightBlock { quads, start, steps: cast(steps) }
}

#[inline(always)]
fn pack_input(simd: V3, input: &[f32], inputs: usize) -> Vec<InputBlock> {
    let depth = inputs / BLOCK;
    let mut packed =
        vec![InputBlock::default(); (input.len() / inputs).div_ceil(TILE_ROWS) * depth];
    for (tile, rows) in packed.chunks_mut(depth).zip(input.chunks(TILE_ROWS * inputs)) {
        // In two passes, so that the square roots and divisions of several blocks overlap.
        for (row, values) in rows.chunks(inputs).enumerate() {
            for (block, values) in tile.iter_mut().zip(values.as_chunks().0) {
                block.steps[row] = least_step(simd, values);
            }
        }
        for (row, values) in rows.chunks(inputs).enumerate() {
            for (block, values) in tile.iter_mut().zip(values.as_chunks().0) {
                let levels = quantise(simd, values, block.steps[row]);
                for (unsigned, signed) in block.quads[row].iter_mut().zip(levels) {
                    *unsigned = signed ^ Quad::from_ne_bytes([128; 4]);
                }
            }
        }
    }
    packed
}

/// The worth of one level that keeps a block within [`MAX_LENGTH`] and [`MAX_LEVEL`].
#[inline(always)]
fn least_step(simd: V3, values: &[f32; BLOCK]) -> f32 {
    let (mut squares, mut peaks) = ([simd.splat_f32s(0.0); 2], simd.splat_f32s(0.0));
    for &[low, high] in values.as_chunks::<LANES>().0.as_chunks().0 {
        let (low, high) = (cast(low), cast(high));
        peaks = simd.max_f32s(peaks, simd.max_f32s(simd.abs_f32s(low), simd.abs_f32s(high)));
        squares[0] = simd.mul_add_f32s(low, low, squares[0]);
        squares[1] = simd.mul_add_f32s(high, high, squares[1]);
    }
    let [a, b, c, d, e, f, g, h]: [f32; LANES] = cast(simd.add_f32s(squares[0], squares[1]));
    let length = ((a + e) + (b + f)).max((c + g) + (d + h)).sqrt();
    let peak = simd.reduce_max_f32s(peaks);
    (length * MAX_LENGTH.recip()).max(peak * MAX_LEVEL.recip()).max(MIN_STEP)
}

#[inline(always)]
fn largest_pair(simd: V3, values: &[f32; BLOCK]) -> f32 {
    let mut peaks = simd.splat_f32s(0.0);
    for &[low, high] in values.as_chunks::<LANES>().0.as_chunks().0 {
        let pairs = cast(simd.avx._mm256_hadd_ps(cast(low), cast(high)));
        peaks = simd.max_f32s(peaks, simd.abs_f32s(pairs));
    }
    simd.reduce_max_f32s(peaks)
}

#[inline(always)]
fn quantise(simd: V3, values: &[f32; BLOCK], step: f32) -> [Quad; QUADS] {
    let V3 { avx, avx2, .. } = simd;
    let vectors = values.as_chunks::<LANES>().0;
    let (scale, order) = (avx._mm256_set1_ps(step.recip()), cast([0, 4, 1, 5, 2, 6, 3, 7]));
    let mut levels = [__m256i::zeroed(); QUADS / LANES];
    for (levels, vectors) in levels.iter_mut().zip(vectors.as_chunks::<4>().0) {
        let mut whole = [__m256i::zeroed(); 4];
        for (whole, &vector) in whole.iter_mut().zip(vectors) {
            *whole = avx._mm256_cvtps_epi32(avx._mm256_mul_ps(cast(vector), scale));
        }
        let low = avx2._mm256_packs_epi32(whole[0], whole[1]);
        let high = avx2._mm256_packs_epi32(whole[2], whole[3]);
        *levels = avx2._mm256_permutevar8x32_epi32(avx2._mm256_packs_epi16(low, high), order);
    }
    cast(levels)
}
