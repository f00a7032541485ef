//! Whether a newer statement takes the place of an older one: same subject, another value.
//!
//! The weights are those of a logistic regression on the files `benches/data/facts-*.txt` other than
//! the held-out one, rounded. The bias is lowered, since a doubtful pair had better both stay.

use models::ModelError;
use models::encoders::{Entailer, Reranker};

use super::claim::Claim;
use super::kinds::Scores;
use super::stance::Stance;
use super::terms::is_negated;

const BIAS: f32 = -1.9;
/// For each logit of the reranker, asked the older statement and shown the newer.
const ANSWERS: f32 = 0.6;
/// For each unit of the log-odds that the newer statement contradicts the older.
const CONTRADICTS: f32 = 0.65;
const READS_AS_A_CHANGE: f32 = 3.3;
const NAMES_THE_SUBJECT: f32 = 1.7;
const FOR_EACH_OTHER_LOST_TERM: f32 = -1.1;
const LIKE_NUMBERS: f32 = 0.85;
const UNLIKE_NUMBERS: f32 = -1.7;
const ANOTHER_ROLE: f32 = -0.7;
const POSSESSION: f32 = -1.1;
/// About the most that the entailer can add, so with less than its opposite it is not asked.
const MOST_FROM_CONTRADICTION: f32 = 6.5 * CONTRADICTS;
/// Two sentences that together read more like measurements than this are left alone.
const LEAST_STANDING: f32 = 0.35;
/// A second measurement announces no change, so the less the newer does, the surer both must be facts.
const STANDING_OF_NEWS: f32 = 1.5;
/// Two sentences that read more like talk than this are left alone too.
const LEAST_SUBSTANCE: f32 = 0.6;
/// For the same sentence with another value, of which no model need be asked.
const RESTATED: f32 = 10.0;

pub struct Statement {
    pub claim: Claim,
    pub scores: Scores,
}

impl Statement {
    /// Log-odds that `newer` supersedes this. `None` if it does not.
    pub fn odds_of_yielding_to(
        &self,
        newer: &Self,
        reranker: &Reranker,
        entailer: &Entailer,
    ) -> Result<Option<f32>, ModelError> {
        let (old, new) = (&self.claim.text, &newer.claim.text);
        if !Stance::of(old).may_yield_to(Stance::of(new)) {
            return Ok(None);
        }
        if self.claim.is_restated_by(&newer.claim) {
            return Ok(Some(RESTATED));
        }
        let Some(mut odds) = self.odds_by_words(newer) else { return Ok(None) };
        odds += ANSWERS * reranker.score(old, &[new])?.iter().sum::<f32>();
        if odds > -MOST_FROM_CONTRADICTION {
            odds += CONTRADICTS * entailer.contradiction(new, old)?;
        }
        Ok((odds > 0.0).then_some(odds))
    }

    fn odds_by_words(&self, newer: &Self) -> Option<f32> {
        let both = |score: fn(Scores) -> f32| score(self.scores) + score(newer.scores);
        let standing = both(Scores::standing) + STANDING_OF_NEWS * newer.scores.novelty();
        if standing < LEAST_STANDING || both(Scores::substance) < LEAST_SUBSTANCE {
            return None;
        }
        let is_denied = is_negated(&self.claim.text) != is_negated(&newer.claim.text);
        let difference = self.claim.difference(&newer.claim, is_denied)?;
        let numbers = |are_alike| if are_alike { LIKE_NUMBERS } else { UNLIKE_NUMBERS };
        Some(
            BIAS + READS_AS_A_CHANGE * newer.scores.novelty()
                + NAMES_THE_SUBJECT * difference.subject_named
                + FOR_EACH_OTHER_LOST_TERM * difference.also_lost as f32
                + difference.numbers_are_alike.map_or(0.0, numbers)
                + ANOTHER_ROLE * f32::from(difference.has_another_role)
                + POSSESSION * f32::from(difference.is_possession),
        )
    }
}
