//! The BERT encoder. A batch is its sequences back to back, with no padding.

use std::ops::Range;

use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::Result;
use super::attention::{self, Attention};
use super::checkpoint::{Checkpoint, Stored};
use super::linear::{Linear, Precision};
use super::norm::AddNorm;
use super::offsets::{self, Offsets};
use super::pieces::{CLS, SEP};

/// The length of the longest sequence, `[CLS]` and `[SEP]` included.
pub const MAX_POSITIONS: usize = 512;
/// Sequences are batched up to this many pieces. More would only leave the cache.
const BATCH_PIECES: usize = 384;

/// How a model knows the order of the pieces.
#[derive(Clone, Copy)]
pub enum Family {
    /// Each piece starts out with its position and segment.
    Bert,
    /// Each layer's attention has [`Offsets`].
    Deberta,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub family: Family,
    pub layers: usize,
    pub heads: usize,
    pub width: usize,
}

/// Each piece's id and segment.
pub struct Sequence(pub Vec<(u32, u8)>);

impl Sequence {
    /// Cut to [`MAX_POSITIONS`].
    pub fn single(pieces: &[u32]) -> Self {
        let ids = [&[CLS], pieces, &[SEP]].concat();
        Self(ids.into_iter().take(MAX_POSITIONS).map(|id| (id, 0)).collect())
    }

    /// Cut to [`MAX_POSITIONS`], from the end of the longer text.
    pub fn pair(first: &[u32], second: &[u32]) -> Self {
        let room = MAX_POSITIONS - 3;
        let first = &first[..first.len().min((room / 2).max(room.saturating_sub(second.len())))];
        let second = &second[..second.len().min(room - first.len())];
        let mut pair = Self::single(first);
        pair.0.extend(second.iter().chain(&[SEP]).map(|&id| (id, 1)));
        pair
    }
}

/// The pieces whose final states are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    All,
    First,
}

pub struct Bert {
    checkpoint: Checkpoint,
    shape: Shape,
    /// The largest table by far. Rows are read as they are needed.
    words: Stored,
    positions: Vec<f32>,
    segments: Vec<f32>,
    norm: AddNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(checkpoint: Checkpoint, shape: Shape, precision: Precision) -> Result<Self> {
        let table = |name| format!("embeddings.{name}_embeddings.weight");
        let (positions, segments, offsets) = match shape.family {
            Family::Bert => {
                let read = |name| checkpoint.read([table(name)]);
                (read("position")?, read("token_type")?, None)
            }
            Family::Deberta => {
                let offsets = checkpoint.read(["encoder.rel_embeddings.weight".into()])?;
                let offsets = Tensor::from_vec(offsets, ((), shape.width), &Device::Cpu)?;
                let norm = AddNorm::load(&checkpoint, "encoder")?;
                offsets.inplace_op2(&offsets.zeros_like()?, &norm)?;
                let zeros = |rows| vec![0.0; rows * shape.width];
                (zeros(offsets::MOST_PIECES), zeros(1), Some(offsets))
            }
        };
        let layer = |index| Layer::load(&checkpoint, index, shape, offsets.as_ref(), precision);
        Ok(Self {
            words: checkpoint.find(&table("word"))?,
            positions,
            segments,
            norm: AddNorm::load(&checkpoint, "embeddings")?,
            layers: (0..shape.layers).into_par_iter().map(layer).collect::<Result<_>>()?,
            checkpoint,
            shape,
        })
    }

    /// A layer on top of the encoder. These are small, so they stay in f32.
    pub fn head(&self, name: &str) -> Result<Linear> {
        Linear::load(&self.checkpoint, &[name.into()], Precision::F32)
    }

    /// What `finish` makes of each sequence's final states, a row for each wanted piece.
    pub fn encode<T: Send>(
        &self,
        sequences: &[Sequence],
        wanted: Wanted,
        finish: impl Fn(Tensor) -> candle_core::Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let encode = |batch| {
            let (mut states, mut spans) = self.embed(batch)?;
            let mut scratch = self.layers[0].scratch(states.dim(0)?)?;
            for (index, layer) in self.layers.iter().enumerate() {
                scratch.projected.inplace_op2(&states, &layer.project)?;
                let mut context = layer.attend(&scratch.projected, &spans)?;
                if wanted == Wanted::First && index + 1 == self.layers.len() {
                    let firsts = spans.iter().map(|span| span.start as u32);
                    let firsts = Tensor::from_iter(firsts, &Device::Cpu)?;
                    states = states.index_select(&firsts, 0)?;
                    context = context.contiguous()?.index_select(&firsts, 0)?;
                    spans = (0..spans.len()).map(|row| row..row + 1).collect();
                    scratch = layer.scratch(spans.len())?;
                }
                layer.update(&states, &context, &scratch)?;
            }
            spans
                .iter()
                .map(|span| Ok(finish(states.narrow(0, span.start, span.len())?)?))
                .collect()
        };
        let batches: Result<Vec<Vec<T>>> = batches(sequences).into_par_iter().map(encode).collect();
        Ok(batches?.into_iter().flatten().collect())
    }

    /// How much each piece attends to each other, summed over the layers from `first_layer` on.
    pub fn attention(&self, sequence: Sequence, first_layer: usize) -> Result<Vec<Vec<f32>>> {
        let (states, spans) = self.embed(&[sequence])?;
        let scratch = self.layers[0].scratch(states.dim(0)?)?;
        let (heads, mut weights) = (self.shape.heads, Vec::new());
        for (index, layer) in self.layers.iter().enumerate() {
            scratch.projected.inplace_op2(&states, &layer.project)?;
            if index >= first_layer {
                weights.push(attention::weights(&scratch.projected, heads)?);
            }
            if index + 1 < self.layers.len() {
                let context = layer.attend(&scratch.projected, &spans)?;
                layer.update(&states, &context, &scratch)?;
            }
        }
        Ok(Tensor::stack(&weights, 0)?.sum(0)?.to_vec2()?)
    }

    /// The first states, and the rows of each sequence.
    fn embed(&self, batch: &[Sequence]) -> Result<(Tensor, Vec<Range<usize>>)> {
        let width = self.shape.width;
        let (mut words, mut places, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for sequence in batch {
            let start = words.len() / width;
            spans.push(start..start + sequence.0.len());
            words.resize(words.len() + sequence.0.len() * width, 0.0);
            let rows = words[start * width..].chunks_mut(width).zip(self.positions.chunks(width));
            for (&(id, segment), (word, position)) in sequence.0.iter().zip(rows) {
                self.checkpoint.read_row(&self.words, id, word)?;
                let segment = &self.segments[usize::from(segment) * width..];
                places.extend(position.iter().zip(segment).map(|(a, b)| a + b));
            }
        }
        let matrix = |values| Tensor::from_vec(values, ((), width), &Device::Cpu);
        let states = matrix(words)?;
        states.inplace_op2(&matrix(places)?, &self.norm)?;
        Ok((states, spans))
    }
}

fn batches(mut sequences: &[Sequence]) -> Vec<&[Sequence]> {
    let mut batches = Vec::new();
    while !sequences.is_empty() {
        let mut pieces = 0;
        let fitting = sequences.iter().take_while(|sequence| {
            pieces += sequence.0.len();
            pieces <= BATCH_PIECES
        });
        let (batch, rest) = sequences.split_at(fitting.count().max(1));
        batches.push(batch);
        sequences = rest;
    }
    batches
}

/// What every layer writes to in turn. Fresh tensors would cost a twentieth more time.
struct Scratch {
    projected: Tensor,
    merged: Tensor,
    expanded: Tensor,
}

struct Layer {
    /// To query, key and value.
    project: Linear,
    heads: usize,
    offsets: Option<Offsets>,
    merge: Linear,
    merge_norm: AddNorm,
    expand: Linear,
    contract: Linear,
    contract_norm: AddNorm,
}

impl Layer {
    fn load(
        checkpoint: &Checkpoint,
        index: usize,
        Shape { family, heads, .. }: Shape,
        offsets: Option<&Tensor>,
        precision: Precision,
    ) -> Result<Self> {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let dense = |part| Linear::load(checkpoint, &[name(part) + ".dense"], precision);
        let projections = match family {
            Family::Bert => ["query", "key", "value"],
            Family::Deberta => ["query_proj", "key_proj", "value_proj"],
        };
        let projections = projections.map(|part| name("attention.self.") + part);
        let project = Linear::load(checkpoint, &projections, precision)?;
        Ok(Self {
            offsets: offsets.map(|it| Offsets::new(it, &project, heads)).transpose()?,
            project,
            heads,
            merge: dense("attention.output")?,
            merge_norm: AddNorm::load(checkpoint, &name("attention.output"))?,
            expand: dense("intermediate")?.then_gelu(),
            contract: dense("output")?,
            contract_norm: AddNorm::load(checkpoint, &name("output"))?,
        })
    }

    fn attend(
        &self,
        projected: &Tensor,
        sequences: &[Range<usize>],
    ) -> candle_core::Result<Tensor> {
        match &self.offsets {
            Some(offsets) => offsets.attend(projected, sequences),
            None => Attention { heads: self.heads, sequences }.forward(projected),
        }
    }

    fn scratch(&self, rows: usize) -> candle_core::Result<Scratch> {
        Ok(Scratch {
            projected: self.project.blank_output(rows)?,
            merged: self.merge.blank_output(rows)?,
            expanded: self.expand.blank_output(rows)?,
        })
    }

    /// Replaces the states with the next ones, given what attention gathered.
    fn update(
        &self,
        states: &Tensor,
        context: &Tensor,
        scratch: &Scratch,
    ) -> candle_core::Result<()> {
        let Scratch { merged, expanded, .. } = scratch;
        merged.inplace_op2(context, &self.merge)?;
        merged.inplace_op2(states, &self.merge_norm)?;
        expanded.inplace_op2(merged, &self.expand)?;
        states.inplace_op2(expanded, &self.contract)?;
        states.inplace_op2(merged, &self.contract_norm)
    }
}
