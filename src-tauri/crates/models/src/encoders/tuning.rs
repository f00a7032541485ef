//! What our own training changed in a published model. It is compiled in, as half-precision safetensors.

use candle_core::safetensors::SliceSafetensors;
use candle_core::{DType, Device, Result, Tensor};

pub struct Tuning(SliceSafetensors<'static>);

impl Tuning {
    pub fn new(bytes: &'static [u8]) -> Result<Self> {
        SliceSafetensors::new(bytes).map(Self)
    }

    /// A tensor that is new, or takes the place of the published one.
    pub fn own(&self, name: &str) -> Result<Option<Vec<f32>>> {
        self.tensor(name)?.map(|tensor| tensor.flatten_all()?.to_vec1()).transpose()
    }

    /// To `LAYER.weight`, adds the product of `LAYER.up` and `LAYER.down` if there are such.
    pub fn adapt(&self, name: &str, values: &mut [f32]) -> Result<()> {
        let Some(layer) = name.strip_suffix(".weight") else { return Ok(()) };
        let factor = |part| self.tensor(&format!("{layer}.{part}"));
        if let (Some(up), Some(down)) = (factor("up")?, factor("down")?) {
            let changes: Vec<f32> = up.matmul(&down)?.flatten_all()?.to_vec1()?;
            values.iter_mut().zip(changes).for_each(|(value, change)| *value += change);
        }
        Ok(())
    }

    fn tensor(&self, name: &str) -> Result<Option<Tensor>> {
        let load = |_| self.0.load(name, &Device::Cpu)?.to_dtype(DType::F32);
        self.0.get(name).ok().map(load).transpose()
    }
}
