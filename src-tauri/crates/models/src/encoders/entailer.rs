//! Judges whether two sentences can both be true.

use super::Result;
use super::bert::{Bert, MAX_POSITIONS, Sequence, Wanted};
use super::linear::Linear;
use super::pieces::Pieces;
use crate::ModelError;

/// Of each sentence, so that the pair always fits.
const MOST_PIECES: usize = MAX_POSITIONS / 2 - 2;

pub struct Entailer {
    pieces: Pieces,
    bert: Bert,
    pooler: Linear,
    classifier: Linear,
}

impl Entailer {
    pub(super) fn new(pieces: Pieces, bert: Bert) -> Result<Self> {
        let pooler = bert.head("classifier.dense")?;
        Ok(Self { pooler, classifier: bert.head("classifier.out_proj")?, pieces, bert })
    }

    /// Log-odds that `premise` contradicts `claim`, from about -6 to 6. The model takes both to
    /// speak of one thing, so sentences on two different things often score high too.
    pub fn contradiction(&self, premise: &str, claim: &str) -> Result<f32, ModelError> {
        let pieces = |text| self.pieces.first(MOST_PIECES, text);
        let pair = Sequence::roberta_pair(&pieces(premise)?, &pieces(claim)?);
        let odds = self.bert.encode(&[pair], Wanted::First, |first| {
            let logits = self.classifier.forward(&self.pooler.forward(&first)?.tanh()?)?;
            // Contradiction, then entailment and neither.
            let logits = logits.squeeze(0)?;
            (logits.get(0)? - logits.narrow(0, 1, 2)?.log_sum_exp(0)?)?.to_scalar::<f32>()
        })?;
        Ok(odds[0])
    }
}
