//! SmolLM2's forward pass, on the encoders' eight-bit products.
//!
//! A pass costs about as much as reading the weights once, for one token as for a dozen.

use std::io::Cursor;

use candle_core::Result;
use candle_core::quantized::gguf_file::Content;
use half::f16;
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp, SimdUnaryOp};
use rten_vecmath::{Silu, Softmax};

use crate::encoders::{Linear, Precision};

pub const LAYERS: usize = 32;
pub const WIDTH: usize = 960;
pub const HIDDEN_WIDTH: usize = 2560;
pub const HEADS: usize = 15;
pub const KEY_VALUE_HEADS: usize = 5;
pub const HEAD_WIDTH: usize = WIDTH / HEADS;
pub const VOCABULARY: usize = 49_152;
pub const NORM_EPSILON: f32 = 1e-5;
pub const ROTARY_BASE: f32 = 100_000.0;

/// The products take their inputs in blocks of 128, so rows are filled up with zeros.
const ROW: usize = WIDTH.next_multiple_of(128);
/// A query, then a key and a value.
const PROJECTED: usize = WIDTH + 2 * KEY_WIDTH;
const KEY_WIDTH: usize = KEY_VALUE_HEADS * HEAD_WIDTH;
/// More threads than this only wait for the memory.
const MOST_PARTS: usize = 8;

/// Q8_0: a scale in f16, and 32 levels.
type Block = [u8; 34];
const BLOCK_VALUES: usize = 32;

pub struct Network {
    embeddings: Vec<Block>,
    layers: Vec<Layer>,
    last_norm: Vec<f32>,
    head: Shared,
}

struct Layer {
    attention_norm: Vec<f32>,
    query_key_value: Shared,
    attention_output: Shared,
    mlp_norm: Vec<f32>,
    gate_and_up: Shared,
    down: Shared,
}

/// For each layer, the key and the value of every token so far.
#[derive(Clone, Default)]
pub struct Past([Vec<[f32; 2 * KEY_WIDTH]>; LAYERS]);

impl Network {
    /// `gguf` is as [`super::weights`] wrote it.
    pub fn new(gguf: &[u8], precision: Precision) -> Result<Self> {
        let content = Content::read(&mut Cursor::new(gguf))?;
        let bytes = |name: &str| {
            let tensor = &content.tensor_infos[&format!("{name}.weight")];
            let blocks = tensor.shape.elem_count() / tensor.ggml_dtype.block_size();
            let start = (content.tensor_data_offset + tensor.offset) as usize;
            &gguf[start..][..blocks * tensor.ggml_dtype.type_size()]
        };
        let gains = |name: &str| {
            Vec::from_iter(bytes(name).as_chunks().0.iter().copied().map(f32::from_le_bytes))
        };
        let layer = |index| {
            let name = |name| format!("blk.{index}.{name}");
            let shared = |names: &[&'static str], inputs| {
                let matrices = Vec::from_iter(names.iter().map(|&it| bytes(&name(it))));
                Shared::new(&matrices, inputs, precision)
            };
            Ok(Layer {
                attention_norm: gains(&name("attn_norm")),
                query_key_value: shared(&["attn_q", "attn_k", "attn_v"], WIDTH)?,
                attention_output: shared(&["attn_output"], WIDTH)?,
                mlp_norm: gains(&name("ffn_norm")),
                gate_and_up: shared(&["ffn_gate", "ffn_up"], WIDTH)?,
                down: shared(&["ffn_down"], HIDDEN_WIDTH)?,
            })
        };
        Ok(Self {
            embeddings: bytes("token_embd").as_chunks().0.to_vec(),
            layers: (0..LAYERS).into_par_iter().map(layer).collect::<Result<_>>()?,
            last_norm: gains("output_norm"),
            head: Shared::new(&[bytes("token_embd")], WIDTH, precision)?,
        })
    }

    /// Reads the tokens into `past`, and gives the probabilities of the one that follows.
    pub fn predict(&self, tokens: &[u32], past: &mut Past) -> Result<Vec<f32>> {
        // Entering the pool once spares each product the waking of a thread.
        rayon::scope(|_| {
            let mut states = vec![0.0; tokens.len() * WIDTH];
            for (state, &token) in states.chunks_mut(WIDTH).zip(tokens) {
                dequantise(&self.embeddings[token as usize * WIDTH / BLOCK_VALUES..], state);
            }
            let first = past.0[0].len();
            let turns = Vec::from_iter((first..first + tokens.len()).map(rotation));
            for (layer, past) in self.layers.iter().zip(&mut past.0) {
                layer.attend(&mut states, &turns, past)?;
                layer.transform(&mut states)?;
            }
            let last = normalised(&states[states.len() - WIDTH..], &self.last_norm);
            let mut scores = self.head.multiply(&last)?;
            Softmax::new_mut(&mut scores).dispatch();
            Ok(scores)
        })
    }
}

impl Layer {
    fn attend(
        &self,
        states: &mut [f32],
        turns: &[Rotation],
        past: &mut Vec<[f32; 2 * KEY_WIDTH]>,
    ) -> Result<()> {
        let first = past.len();
        let mut projected =
            self.query_key_value.multiply(&normalised(states, &self.attention_norm))?;
        for (row, turn) in projected.chunks_mut(PROJECTED).zip(turns) {
            let pairs = row[..WIDTH + KEY_WIDTH].as_chunks_mut().0;
            for ([a, b], (sin, cos)) in pairs.iter_mut().zip(turn.iter().cycle()) {
                (*a, *b) = (*a * cos - *b * sin, *a * sin + *b * cos);
            }
            past.extend(row.last_chunk());
        }
        let mut mixed = vec![0.0; turns.len() * ROW];
        mixed.par_chunks_mut(ROW).enumerate().for_each(|(row, output)| {
            let queries = &projected[row * PROJECTED..][..WIDTH];
            Attention { queries, past: &past[..=first + row], output }.dispatch();
        });
        add(states, &self.attention_output.multiply(&mixed)?);
        Ok(())
    }

    fn transform(&self, states: &mut [f32]) -> Result<()> {
        let mut both = self.gate_and_up.multiply(&normalised(states, &self.mlp_norm))?;
        let mut hidden = Vec::with_capacity(both.len() / 2);
        for row in both.chunks_mut(2 * HIDDEN_WIDTH) {
            let (gates, values) = row.split_at_mut(HIDDEN_WIDTH);
            Silu {}.map_mut(gates);
            hidden.extend(gates.iter().zip(values).map(|(gate, value)| gate * *value));
        }
        add(states, &self.down.multiply(&hidden)?);
        Ok(())
    }
}

/// A matrix whose outputs are shared among the threads, since its inputs have too few rows to be.
struct Shared {
    parts: Vec<Linear>,
    inputs: usize,
}

impl Shared {
    /// Gives the outputs of the Q8_0 matrices side by side.
    fn new(matrices: &[&[u8]], width: usize, precision: Precision) -> Result<Self> {
        let inputs = width.next_multiple_of(128);
        let rows = matrices.iter().flat_map(|it| it.as_chunks().0.chunks(width / BLOCK_VALUES));
        let rows: Vec<&[Block]> = rows.collect();
        let share = rows.len().div_ceil(rayon::current_num_threads().min(MOST_PARTS));
        // A bound on the part keeps small the copy in f32 that it is made from.
        let parts = rows.par_chunks(share.next_multiple_of(16).min(HIDDEN_WIDTH)).map(|rows| {
            let mut weights = vec![0.0; rows.len() * inputs];
            for (weights, row) in weights.chunks_mut(inputs).zip(rows) {
                dequantise(row, weights);
            }
            Linear::new(&weights, vec![0.0; rows.len()], precision)
        });
        Ok(Self { parts: parts.collect::<Result<_>>()?, inputs })
    }

    fn multiply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let rows = input.len() / self.inputs;
        let parts = self.parts.par_iter().map(|part| part.multiply(input, rows));
        let parts: Vec<Vec<f32>> = parts.collect::<Result<_>>()?;
        let mut output = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        for row in 0..rows {
            for part in &parts {
                let width = part.len() / rows;
                output.extend_from_slice(&part[row * width..][..width]);
            }
        }
        Ok(output)
    }
}

fn dequantise(blocks: &[Block], values: &mut [f32]) {
    for (values, [low, high, levels @ ..]) in values.chunks_mut(BLOCK_VALUES).zip(blocks) {
        let step = f16::from_le_bytes([*low, *high]).to_f32();
        for (value, level) in values.iter_mut().zip(levels) {
            *value = f32::from(level.cast_signed()) * step;
        }
    }
}

/// The sine and cosine by which each pair of a head is turned.
type Rotation = [(f32, f32); HEAD_WIDTH / 2];

fn rotation(position: usize) -> Rotation {
    std::array::from_fn(|pair| {
        (position as f32 * ROTARY_BASE.powf(-2.0 * pair as f32 / HEAD_WIDTH as f32)).sin_cos()
    })
}

/// RMSNorm, into rows that a product can take.
fn normalised(states: &[f32], gains: &[f32]) -> Vec<f32> {
    let mut rows = vec![0.0; states.len() / WIDTH * ROW];
    for (row, state) in rows.chunks_mut(ROW).zip(states.chunks(WIDTH)) {
        let scale = (dot(state, state) / WIDTH as f32 + NORM_EPSILON).sqrt().recip();
        for ((value, state), gain) in row.iter_mut().zip(state).zip(gains) {
            *value = state * scale * gain;
        }
    }
    rows
}

fn add(states: &mut [f32], changes: &[f32]) {
    for (state, change) in states.iter_mut().zip(changes) {
        *state += change;
    }
}

/// In several sums at once, which the compiler may then keep in a vector.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum()
}

/// One token's heads. As an operation, it is compiled for the processor's widest vectors.
struct Attention<'a> {
    queries: &'a [f32],
    past: &'a [[f32; 2 * KEY_WIDTH]],
    output: &'a mut [f32],
}

impl SimdOp for Attention<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let queries = self.queries.as_chunks::<HEAD_WIDTH>().0;
        let outputs = self.output.as_chunks_mut::<HEAD_WIDTH>().0;
        let mut shares = vec![0.0; self.past.len()];
        for (head, (query, output)) in queries.iter().zip(outputs).enumerate() {
            let key = head / (HEADS / KEY_VALUE_HEADS) * HEAD_WIDTH;
            for (share, token) in shares.iter_mut().zip(self.past) {
                *share = dot(query, &token[key..][..HEAD_WIDTH]) / (HEAD_WIDTH as f32).sqrt();
            }
            Softmax::new_mut(&mut shares).eval(isa);
            for (share, token) in shares.iter().zip(self.past) {
                for (sum, value) in output.iter_mut().zip(&token[KEY_WIDTH + key..][..HEAD_WIDTH]) {
                    *sum += share * value;
                }
            }
        }
    }
}
