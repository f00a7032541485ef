//! Judges whether a newer statement takes the place of an older one. `training/memory` tunes it.

use super::bert::{Bert, Sequence, Wanted};
use super::linear::Linear;
use super::pieces::Pieces;
use super::{Result, offsets};
use crate::ModelError;

const START: u32 = 1;
const END: u32 = 2;
/// The lowest id that has no special meaning.
const UNKNOWN: u32 = 3;
/// Of each statement, so that the pair always fits.
const MOST_PIECES: usize = (offsets::MOST_PIECES - 3) / 2;

pub struct Judge {
    pieces: Pieces,
    bert: Bert,
    pooler: Linear,
    classifier: Linear,
}

impl Judge {
    pub(super) fn new(pieces: Pieces, bert: Bert) -> Result<Self> {
        let (pooler, classifier) =
            (bert.head("pooler.dense")?.then_gelu(), bert.head("classifier")?);
        Ok(Self { pieces, bert, pooler, classifier })
    }

    /// For each older and newer statement, the log-odds, from about -6 to 6, that the newer gives
    /// another value to what the older was about. A second measurement, a plan and a guess do not.
    /// Of each statement, the first 45 words or so are read.
    pub fn odds_of_replacing(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, ModelError> {
        let ended = |text: &str| -> Result<_> {
            let pieces = self.pieces.first(MOST_PIECES, text)?;
            Ok(pieces.into_iter().map(|id| id.max(UNKNOWN)).chain([END]))
        };
        let sequence = |&(older, newer): &(&str, &str)| {
            let ids = [START].into_iter().chain(ended(newer)?).chain(ended(older)?);
            Ok(Sequence(ids.map(|id| (id, 0)).collect()))
        };
        let sequences: Vec<_> = pairs.iter().map(sequence).collect::<Result<_>>()?;
        Ok(self.bert.encode(&sequences, Wanted::First, |first| {
            // The first of the base model's three classes was tuned to mean "replaces".
            let logits = self.classifier.forward(&self.pooler.forward(&first)?)?.squeeze(0)?;
            (logits.get(0)? - logits.narrow(0, 1, 2)?.log_sum_exp(0)?)?.to_scalar()
        })?)
    }
}
