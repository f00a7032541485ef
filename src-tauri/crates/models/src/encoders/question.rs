//! Moves a question's embedding towards its answer's. `training/questions` fits it.

use candle_core::{Device, Tensor};

use super::Result;
use super::bert::Bert;
use super::linear::Linear;

pub struct QuestionLayer {
    answer: Linear,
    /// 1 or more for a question like those it was fitted to, and 0 or less for one on another subject.
    familiarity: Linear,
}

impl QuestionLayer {
    pub fn load(bert: &Bert) -> Result<Self> {
        Ok(Self { answer: bert.head("question")?, familiarity: bert.head("familiarity")? })
    }

    /// An unfamiliar question stays where it is, since the layer would only lead it astray.
    pub fn apply(&self, vector: Vec<f32>) -> Result<Vec<f32>> {
        let asked = Tensor::from_vec(vector, (1, ()), &Device::Cpu)?;
        let share = self.familiarity.forward(&asked)?.clamp(0f32, 1f32)?;
        let shift = (self.answer.forward(&asked)? - &asked)?.broadcast_mul(&share)?;
        Ok((asked + shift)?.squeeze(0)?.to_vec1()?)
    }
}
