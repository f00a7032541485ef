//! Language models behind one trait: the embedded one and GGUF files on candle, and remote ones.

mod briefing;
mod checked;
pub mod embedded;
pub mod encoders;
mod facts;
pub mod gguf;
mod hub;
mod model;
pub mod offline;
pub mod remote;
pub mod sketch;
mod tool;

pub use facts::{ABSENT, Facts, Topic};
pub use model::{
    Abilities, Call, Earlier, Loading, Model, ModelError, Observation, Prompt, Round, Turn,
    TurnError, Verdict,
};
pub use tool::Tool;
