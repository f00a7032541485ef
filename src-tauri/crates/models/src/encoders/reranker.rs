//! Judges how well a passage answers a query, by reading the two together.

use super::Result;
use super::bert::{Bert, MAX_POSITIONS, Sequence, Wanted};
use super::linear::Linear;
use super::pieces::Pieces;
use crate::ModelError;

pub struct Reranker {
    pieces: Pieces,
    bert: Bert,
    pooler: Linear,
    classifier: Linear,
}

impl Reranker {
    pub(super) fn new(pieces: Pieces, bert: Bert) -> Result<Self> {
        let (pooler, classifier) = (bert.head("pooler.dense")?, bert.head("classifier")?);
        Ok(Self { pieces, bert, pooler, classifier })
    }

    /// A logit for each passage, from about -11 (unrelated) to 11 (answers the query). Of a long
    /// pair, the first 350 words or so are read.
    pub fn score(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>, ModelError> {
        let pieces = |text| self.pieces.first(MAX_POSITIONS, text);
        let query = pieces(query)?;
        let pairs = passages.iter().map(|passage| Ok(Sequence::pair(&query, &pieces(passage)?)));
        Ok(self.bert.encode(&pairs.collect::<Result<Vec<_>>>()?, Wanted::First, |first| {
            self.classifier.forward(&self.pooler.forward(&first)?.tanh()?)?.reshape(())?.to_scalar()
        })?)
    }
}
