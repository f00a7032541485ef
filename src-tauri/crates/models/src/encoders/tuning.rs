//! What our own training changed in a published model. It is compiled in, as half-precision safetensors.

use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Result, Tensor};

pub struct Tuning(SliceSafetensors<'static>);

impl Tuning {
    pub fn new(bytes: &'static [u8]) -> Result<Self> {
        SliceSafetensors::new(bytes).map(Self)
    }

    /// What is added to `LAYER.weight`: the product of `LAYER.up` and `LAYER.down`, if there are such.
    pub fn change(&self, name: &str) -> Result<Option<Tensor>> {
        let Some(layer) = name.strip_suffix(".weight") else { return Ok(None) };
        let factor = |part| self.tensor(&format!("{layer}.{part}"));
        factor("up")?.zip(factor("down")?).map(|(up, down)| up.matmul(&down)).transpose()
    }

    fn tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let load = |_| self.0.load(name, &Device::Cpu)?.to_dtype(DType::F32);
        self.0.get(name).ok().map(load).transpose()
    }
}
