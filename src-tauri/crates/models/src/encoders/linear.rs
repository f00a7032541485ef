//! Linear layers, as a candle operation whose arithmetic suits the processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod portable;

use candle_core::{CpuStorage, DType, Device, InplaceOp2, Layout, Tensor};
use rayon::prelude::*;
use rten_simd::ops::{BitOps, NumOps};
use rten_simd::{Isa, SimdUnaryOp};
use rten_vecmath::Gelu;

use super::checkpoint::Checkpoint;
use super::{Result, floats, floats_mut};

/// Rows that go through a layer together: enough to repay fetching its weights, and few enough
/// to stay in the cache.
const MAX_BLOCK_ROWS: usize = 96;
const MIN_BLOCK_ROWS: usize = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Precision {
    /// Eight-bit products, by the fastest kernel for this processor.
    #[default]
    Int8,
    /// Eight-bit products by `rten-gemm`, even where our AVX2 kernel is faster.
    PortableInt8,
    /// As published. Slow, and there to check the others.
    F32,
}

pub struct Linear {
    weights: Weights,
    bias: Vec<f32>,
    gelu: bool,
}

enum Weights {
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Weights),
    Portable(portable::Weights),
    F32(Tensor),
}

impl Linear {
    /// One layer that gives the outputs of all the named ones, side by side.
    pub(super) fn load(
        checkpoint: &Checkpoint,
        names: &[String],
        precision: Precision,
    ) -> Result<Self> {
        let read = |part| checkpoint.read(names.iter().map(|name| format!("{name}.{part}")));
        Ok(Self::new(&read("weight")?, read("bias")?, precision)?)
    }

    /// `weights` has a row for each output.
    pub fn new(weights: &[f32], bias: Vec<f32>, precision: Precision) -> candle_core::Result<Self> {
        let inputs = weights.len() / bias.len();
        let weights = match precision {
            Precision::F32 => {
                Weights::F32(Tensor::from_slice(weights, (bias.len(), inputs), &Device::Cpu)?)
            }
            #[cfg(target_arch = "x86_64")]
            Precision::Int8
                if portable::may_saturate()
                    && let Some(weights) = avx2::Weights::new(weights, inputs) =>
            {
                Weights::Avx2(weights)
            }
            _ => Weights::Portable(portable::Weights::new(weights, inputs)),
        };
        Ok(Self { weights, bias, gelu: false })
    }

    pub fn then_gelu(self) -> Self {
        Self { gelu: true, ..self }
    }

    pub fn forward(&self, input: &Tensor) -> candle_core::Result<Tensor> {
        let output = self.blank_output(input.dim(0)?)?;
        output.inplace_op2(input, self)?;
        Ok(output)
    }

    /// For use as an operation in place, which overwrites it.
    pub fn blank_output(&self, rows: usize) -> candle_core::Result<Tensor> {
        Tensor::zeros((rows, self.bias.len()), DType::F32, &Device::Cpu)
    }

    /// On the calling thread.
    pub fn multiply(&self, input: &[f32], rows: usize) -> candle_core::Result<Vec<f32>> {
        let mut output = vec![0.0; rows * self.bias.len()];
        self.block(input, &mut output)?;
        Ok(output)
    }

    fn block(&self, input: &[f32], output: &mut [f32]) -> candle_core::Result<()> {
        match &self.weights {
            #[cfg(target_arch = "x86_64")]
            Weights::Avx2(weights) => weights.multiply(input, &self.bias, output),
            Weights::Portable(weights) => weights.multiply(input, &self.bias, output)?,
            Weights::F32(weights) => {
                let input = Tensor::from_slice(input, ((), weights.dim(1)?), &Device::Cpu)?;
                let bias = Tensor::new(self.bias.as_slice(), &Device::Cpu)?;
                let sums = input.matmul(&weights.t()?)?.broadcast_add(&bias)?;
                output.copy_from_slice(&sums.flatten_all()?.to_vec1()?);
            }
        }
        match self.weights {
            _ if !self.gelu => {}
            Weights::F32(_) => Gelu {}.map_mut(output),
            _ => QuickGelu.map_mut(output),
        }
        Ok(())
    }
}

/// GELU to within 3e-4, which is far below the rounding to eight bits that follows.
struct QuickGelu;

impl SimdUnaryOp<f32> for QuickGelu {
    #[inline(always)]
    fn eval<I: Isa>(&self, isa: I, x: I::F32) -> I::F32 {
        /// A minimax fit of (Φ(x) - ½) / x in x², up to `REACH`. The highest power comes first.
        const FIT: [f32; 7] = [
            2.394433e-8,
            -1.6657985e-6,
            4.9491e-5,
            -8.315609e-4,
            8.876335e-3,
            -6.486834e-2,
            0.3981853,
        ];
        const REACH: f32 = 4.0;
        let ops = isa.f32();
        let x = ops.max(x, ops.splat(-REACH));
        let near = ops.min(x, ops.splat(REACH));
        let (square, mut slope) = (ops.mul(near, near), ops.splat(FIT[0]));
        for &coefficient in &FIT[1..] {
            slope = ops.mul_add(slope, square, ops.splat(coefficient));
        }
        ops.mul(x, ops.mul_add(slope, near, ops.splat(0.5)))
    }
}

impl InplaceOp2 for Linear {
    fn name(&self) -> &'static str {
        "linear"
    }

    fn cpu_fwd(
        &self,
        output: &mut CpuStorage,
        output_layout: &Layout,
        input: &CpuStorage,
        layout: &Layout,
    ) -> candle_core::Result<()> {
        let ((rows, inputs), outputs) = (layout.shape().dims2()?, self.bias.len());
        let blocks = rows.div_ceil(MAX_BLOCK_ROWS).next_multiple_of(rayon::current_num_threads());
        let block_rows = rows.div_ceil(blocks).next_multiple_of(MIN_BLOCK_ROWS);
        floats(input, layout)?
            .par_chunks(block_rows * inputs)
            .zip(floats_mut(output, output_layout)?.par_chunks_mut(block_rows * outputs))
            .try_for_each(|(input, output)| self.block(input, output))
    }
}
