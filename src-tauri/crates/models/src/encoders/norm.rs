//! The residual sum and layer normalisation, as one operation in place.

use candle_core::{CpuStorage, InplaceOp2, Layout};
use rten_simd::{Isa, SimdOp};
use rten_vecmath::{Normalize, NormalizeOptions, Sum, SumSquareSub};

use super::checkpoint::Checkpoint;
use super::{Result, floats, floats_mut};

const EPSILON: f32 = 1e-12;

pub struct AddNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
}

impl AddNorm {
    pub fn load(checkpoint: &Checkpoint, parent: &str) -> Result<Self> {
        let read = |part| checkpoint.read([format!("{parent}.LayerNorm.{part}")]);
        Ok(Self { gain: read("weight")?, bias: read("bias")? })
    }
}

impl InplaceOp2 for AddNorm {
    fn name(&self) -> &'static str {
        "add-norm"
    }

    fn cpu_fwd(
        &self,
        values: &mut CpuStorage,
        layout: &Layout,
        residual: &CpuStorage,
        residual_layout: &Layout,
    ) -> candle_core::Result<()> {
        let (values, residual) = (floats_mut(values, layout)?, floats(residual, residual_layout)?);
        Rows { norm: self, values, residual }.dispatch();
        Ok(())
    }
}

struct Rows<'a> {
    norm: &'a AddNorm,
    values: &'a mut [f32],
    residual: &'a [f32],
}

impl SimdOp for Rows<'_> {
    type Output = ();

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) {
        let width = self.norm.gain.len();
        for (row, residual) in self.values.chunks_mut(width).zip(self.residual.chunks(width)) {
            for (value, residual) in row.iter_mut().zip(residual) {
                *value += residual;
            }
            let mean = Sum::new(row).eval(isa) / width as f32;
            let variance = SumSquareSub::new(row, mean).eval(isa) / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + EPSILON).sqrt().recip(),
                element_scale: Some(&self.norm.gain),
                bias: 0.0,
                element_bias: Some(&self.norm.bias),
            };
            Normalize::new_mut(row, options).eval(isa);
        }
    }
}
