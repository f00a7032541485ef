//! Language models behind one trait: the embedded one on candle, and remote ones.

pub mod compatible;
pub mod embedded;
pub mod encoders;
mod hub;
mod model;
pub mod sketch;
mod tool;

pub use model::{
    Call, Earlier, Loading, Model, ModelError, Observation, Prompt, Round, Turn, Verdict,
};
pub use tool::Tool;
