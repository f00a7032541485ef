//! What training shares with use, so that the two cannot drift apart.

use std::path::PathBuf;

pub use super::course::Course;
pub use super::decoder::Vocabulary;
pub use super::fingerprint::fingerprint;
pub use super::look::{BLANKS, with_examples};
pub use super::protocol::{Draft, Head, Line, Piece};
pub use super::reading::Reading;
pub use super::weights::{BASE, REVISION};
use super::{Error, turns, weights};
use crate::encoders::Precision;
use crate::hub::Hub;

/// The model as it is shipped, or changed so as to measure what one part contributes.
#[derive(Clone)]
pub struct Variant {
    /// Tokens of worked examples, which take the place of the adapter.
    pub untuned: Option<Vec<u32>>,
    /// The least confidence at which it acts.
    pub sure: f32,
    pub precision: Precision,
}

impl Default for Variant {
    fn default() -> Self {
        Self { untuned: None, sure: turns::SURE, precision: Precision::default() }
    }
}

/// Where the converted weights are, once the model has been loaded.
pub fn prepared_path() -> PathBuf {
    weights::prepared_path(&Hub::from_env().prepared_folder())
}

pub async fn vocabulary() -> Result<Vocabulary, Error> {
    super::vocabulary(&Hub::from_env(), &|_| {}).await
}
