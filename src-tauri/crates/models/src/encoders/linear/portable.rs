//! Eight-bit products on `rten-gemm`, which picks VNNI, Arm's dot products or plain code.
//!
//! A row has one scale, so one of BERT's outliers would cost all its neighbours their precision.
//! Inputs and weights therefore go through one Hadamard rotation, which spreads an outlier over
//! 16 values and leaves the products as they were.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_simd::ops::{BitOps, FloatOps, NarrowSaturate, NumOps};
use rten_simd::{Isa, SimdOp};
use rten_tensor::Matrix;
use rten_vecmath::MinMax;

type Gemm = GemmExecutor<u8, i8, i32>;

/// Added to a signed input to make it unsigned.
const ZERO_POINT: u8 = 128;

/// Values that are rotated together, as 16 groups of [`STRIDE`].
const BLOCK: usize = 16 * STRIDE;
const STRIDE: usize = 8;
const ROTATION_GAIN: f32 = 4.0;

/// Without VNNI, x86 adds pairs of products in 16 bits, which two full-range ones overflow.
pub fn may_saturate() -> bool {
    Gemm::new().may_saturate()
}

pub struct Weights {
    packed: PackedBMatrix<i8>,
    inputs: usize,
    /// For each output, the worth of one unit of its weights, and their sum in those units.
    steps: Vec<f32>,
    sums: Vec<i32>,
}

impl Weights {
    pub fn new(weights: &[f32], inputs: usize) -> Self {
        let limit = if may_saturate() { 64.0 } else { 127.0 };
        let (levels, steps) = Quantise { rows: weights, width: inputs, limit }.dispatch();
        let levels: Vec<i8> = levels.into_iter().map(|level| (level ^ ZERO_POINT) as i8).collect();
        let sums = levels.chunks(inputs).map(|row| row.iter().copied().map(i32::from).sum());
        let matrix = Matrix::from_data([steps.len(), inputs], levels.as_slice());
        let packed = Gemm::new().prepack_b(matrix.transposed());
        Self { packed, inputs, steps, sums: sums.collect() }
    }

    pub fn multiply(
        &self,
        input: &[f32],
        bias: &[f32],
        output: &mut [f32],
    ) -> candle_core::Result<()> {
        let (levels, steps) = Quantise { rows: input, width: self.inputs, limit: 127.0 }.dispatch();
        let matrix = Matrix::from_data([steps.len(), self.inputs], levels.as_slice());
        let (left, right) = (GemmInputA::Unpacked(matrix), GemmInputB::Packed(&self.packed));
        let mut products = vec![0; output.len()];
        Gemm::new()
            .gemm(&mut products, left, right, GemmOptions::default())
            .map_err(candle_core::Error::wrap)?;
        let rows = output.chunks_mut(bias.len()).zip(products.chunks(bias.len())).zip(steps);
        for ((output, products), input_step) in rows {
            let columns = self.steps.iter().zip(&self.sums).zip(bias);
            for ((output, product), ((step, sum), bias)) in
                output.iter_mut().zip(products).zip(columns)
            {
                *output = (product - i32::from(ZERO_POINT) * sum) as f32 * step * input_step + bias;
            }
        }
        Ok(())
    }
}

/// Rotates the rows. Gives levels within `limit` of [`ZERO_POINT`], and for each row the worth of one level.
struct Quantise<'a> {
    rows: &'a [f32],
    /// A multiple of [`BLOCK`].
    width: usize,
    limit: f32,
}

impl SimdOp for Quantise<'_> {
    type Output = (Vec<u8>, Vec<f32>);

    #[inline(always)]
    fn eval<I: Isa>(self, isa: I) -> Self::Output {
        let (ops, lanes) = (isa.f32(), isa.u8().len());
        let zero_point = ops.splat(ZERO_POINT.into());
        let (mut levels, mut steps) = (vec![0; self.rows.len()], Vec::new());
        let mut row = vec![0.0; self.width];
        for (plain, levels) in self.rows.chunks(self.width).zip(levels.chunks_mut(self.width)) {
            for (rotated, &plain) in row.as_chunks_mut().0.iter_mut().zip(plain.as_chunks().0) {
                *rotated = rotate(plain);
            }
            let (least, most) = MinMax::new(&row).eval(isa);
            let step = (most.max(-least) / self.limit).max(f32::MIN_POSITIVE);
            let scale = ops.splat(step.recip());
            for (values, levels) in row.chunks(lanes).zip(levels.chunks_mut(lanes)) {
                let mut whole = [isa.i32().zero(); 4];
                for (whole, values) in whole.iter_mut().zip(ops.load_many::<4>(values)) {
                    *whole = ops.to_int_round(ops.mul_add(values, scale, zero_point));
                }
                let low = isa.i32().narrow_saturate(whole[0], whole[1]);
                let high = isa.i32().narrow_saturate(whole[2], whole[3]);
                isa.u8().store(isa.i16().narrow_saturate(low, high), levels);
            }
            steps.push(step / ROTATION_GAIN);
        }
        (levels, steps)
    }
}

#[inline(always)]
fn rotate(values: [f32; BLOCK]) -> [f32; BLOCK] {
    butterflies(butterflies(butterflies(butterflies(values))))
}

#[inline(always)]
fn butterflies(values: [f32; BLOCK]) -> [f32; BLOCK] {
    let mut result = [0.0; BLOCK];
    for group in 0..BLOCK / STRIDE / 2 {
        for lane in 0..STRIDE {
            let (a, b) =
                (values[2 * group * STRIDE + lane], values[(2 * group + 1) * STRIDE + lane]);
            result[group * STRIDE + lane] = a + b;
            result[group * STRIDE + lane + BLOCK / 2] = a - b;
        }
    }
    result
}
