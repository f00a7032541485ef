//! The loaded model, answering one reading at a time.

use std::collections::VecDeque;

use tokio_util::sync::CancellationToken;

use super::Error;
use super::decoder::{self, Answer, Vocabulary};
use super::look::Look;
use super::network::{Network, Past};
use super::protocol::Draft;
use super::reading::Reading;

const MOST_WAYS_TRIED: usize = 8;

pub struct Engine {
    pub vocabulary: Vocabulary,
    pub network: Network,
    /// What it has read before any request.
    pub opening: Past,
}

impl Engine {
    pub fn answer(
        &self,
        reading: &Reading,
        cancel: &CancellationToken,
        stream: impl FnMut(&str),
    ) -> Result<Option<Answer>, Error> {
        let Some(mut answer) = self.decode(reading, cancel, stream)? else { return Ok(None) };
        if reading.facts.is_empty() {
            self.account_for_other_ways(&mut answer.draft, reading, cancel)?;
        } else if !self.heeds_last_fact(&answer.draft, reading, cancel)? {
            answer.confidence = 0.0;
        }
        Ok(Some(answer))
    }

    /// Tries out what a look might find, to learn whether each value has a use on one way or another.
    fn account_for_other_ways(
        &self,
        draft: &mut Draft,
        reading: &Reading,
        cancel: &CancellationToken,
    ) -> Result<(), Error> {
        let mut untried = VecDeque::from(Self::ways_on(draft, reading));
        for _ in 0..MOST_WAYS_TRIED {
            let is_open = !draft.unaccounted(reading).is_empty();
            let Some(way) = untried.pop_front().filter(|_| is_open) else { break };
            if let Some(Answer { draft: tried, .. }) = self.decode(&way, cancel, |_| {})? {
                untried.extend(Self::ways_on(&tried, &way));
                draft.used.extend(tried.used);
            }
        }
        Ok(())
    }

    /// A model that would go on alike whatever it had found has not understood the condition.
    fn heeds_last_fact(
        &self,
        draft: &Draft,
        reading: &Reading,
        cancel: &CancellationToken,
    ) -> Result<bool, Error> {
        let Some((_, before)) = reading.facts.split_last() else { return Ok(true) };
        for facts in draft.looks().nth(before.len()).iter().flat_map(Look::prospects) {
            let way = reading.clone().after([before, &[facts]].concat());
            let other = self.decode(&way, cancel, |_| {})?;
            if other.is_some_and(|other| other.draft.lines != draft.lines) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn ways_on(draft: &Draft, reading: &Reading) -> Vec<Reading> {
        let prospects = draft.awaited().into_iter().flat_map(|look| look.prospects());
        let way = |facts| reading.clone().after([reading.facts.clone(), vec![facts]].concat());
        prospects.map(way).collect()
    }

    fn decode(
        &self,
        reading: &Reading,
        cancel: &CancellationToken,
        stream: impl FnMut(&str),
    ) -> Result<Option<Answer>, Error> {
        let mut past = self.opening.clone();
        let predict = |tokens: &[u32]| match cancel.is_cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(self.network.predict(tokens, &mut past)?),
        };
        decoder::decode(&self.vocabulary, reading, predict, stream)
    }
}
