//! Eight-bit products for x86 processors without VNNI.
//!
//! The usual kernel widens each pair of products to 32 bits, which costs a second multiplication.
//! This one adds 64 products in a 16-bit lane before it widens. Both operands are scaled so that
//! their 64 values have a Euclidean length of at most 181, so by the Cauchy-Schwarz inequality the
//! sum is at most 181² < 2¹⁵, whatever the input. Partial sums may wrap: the total is still exact.
//! A scale for each block also confines the harm of an outlier to that block.

use std::arch::x86_64::{__m256, __m256i};

use bytemuck::{Zeroable, cast};
use pulp::Simd;
use pulp::x86::V3;

/// Inputs that share a scale. Of each four, one lane takes the first two and its neighbour the rest.
const BLOCK: usize = 128;
const QUADS: usize = BLOCK / 4;
/// Rounding 64 values adds at most 4 to their length.
const MAX_LENGTH: f32 = 177.0;
/// For a value or the sum of a pair. `vpmaddubsw` cannot saturate, as 255 × 128 < 2¹⁵.
const MAX_LEVEL: f32 = 127.0;

/// A tile of the output, whose sums stay in registers.
const TILE_ROWS: usize = 4;
const TILE_VECTORS: usize = 2;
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
        let mut blocks = Vec::with_capacity(weights.len() / (BLOCK * TILE_COLUMNS));
        V3::vectorize(
            simd,
            #[inline(always)]
            || {
                for columns in weights.chunks(inputs * TILE_COLUMNS) {
                    for block in 0..inputs / BLOCK {
                        blocks.push(pack_weights(simd, columns, inputs, block));
                    }
                }
            },
        );
        Some(Self { simd, inputs, blocks })
    }

    pub fn multiply(&self, input: &[f32], bias: &[f32], output: &mut [f32]) {
        let (simd, depth, outputs) = (self.simd, self.inputs / BLOCK, bias.len());
        V3::vectorize(
            simd,
            #[inline(always)]
            || {
                let input = pack_input(simd, input, self.inputs);
                let panels = self.blocks.chunks(depth).zip(bias.as_chunks().0);
                for (panel, (weights, bias)) in panels.enumerate() {
                    let tiles = input.chunks(depth).zip(output.chunks_mut(TILE_ROWS * outputs));
                    for (input, output) in tiles {
                        let tile = multiply_tile(simd, input, weights, bias);
                        for (row, sums) in tile.into_iter().enumerate() {
                            let start = row * outputs + panel * TILE_COLUMNS;
                            if let Some(output) = output.get_mut(start..start + TILE_COLUMNS) {
                                output.copy_from_slice(&cast::<_, [f32; TILE_COLUMNS]>(sums));
                            }
                        }
                    }
                }
            },
        );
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
        for (quad, columns) in weights.quads.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(&input.quads) {
                let levels = avx._mm256_set1_epi32(row[quad]);
                for (sum, &columns) in sums.iter_mut().zip(columns) {
                    *sum = avx2._mm256_add_epi16(*sum, avx2._mm256_maddubs_epi16(levels, columns));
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
        let levels;
        (levels, *step) = quantise(simd, &columns[column * inputs..].as_chunks().0[block]);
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
    for (row, values) in input.chunks(inputs).enumerate() {
        for (block, values) in
            packed[row / TILE_ROWS * depth..].iter_mut().zip(values.as_chunks().0)
        {
            let (levels, step) = quantise(simd, values);
            for (unsigned, signed) in block.quads[row % TILE_ROWS].iter_mut().zip(levels) {
                *unsigned = signed ^ Quad::from_ne_bytes([128; 4]);
            }
            block.steps[row % TILE_ROWS] = step;
        }
    }
    packed
}

/// Signed levels within [`MAX_LENGTH`] and [`MAX_LEVEL`], and the worth of one level.
#[inline(always)]
fn quantise(simd: V3, values: &[f32; BLOCK]) -> ([Quad; QUADS], f32) {
    const SWAP_NEIGHBOURS: i32 = 0b10_11_00_01;
    let V3 { avx, avx2, fma, .. } = simd;
    let vectors = values.as_chunks::<LANES>().0;
    let (sign, mut squares, mut peaks) =
        (avx._mm256_set1_ps(-0.0), cast([0.0f32; 8]), cast([0.0f32; 8]));
    for &vector in vectors {
        let vector = cast(vector);
        let pairs = avx._mm256_add_ps(vector, avx._mm256_permute_ps::<SWAP_NEIGHBOURS>(vector));
        let peak = avx
            ._mm256_max_ps(avx._mm256_andnot_ps(sign, vector), avx._mm256_andnot_ps(sign, pairs));
        peaks = avx._mm256_max_ps(peaks, peak);
        squares = fma._mm256_fmadd_ps(vector, vector, squares);
    }
    let [a, b, c, d, e, f, g, h]: [f32; LANES] = cast(squares);
    let length = ((a + b) + (e + f)).max((c + d) + (g + h)).sqrt();
    let step = (length / MAX_LENGTH).max(simd.reduce_max_f32s(cast(peaks)) / MAX_LEVEL).max(1e-18);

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
    (cast(levels), step)
}
