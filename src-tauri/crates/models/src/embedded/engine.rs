//! The loaded model, answering one reading at a time.

use std::collections::VecDeque;

use tokio_util::sync::CancellationToken;

use super::Error;
use super::decoder::{self, Answer, Vocabulary};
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
    /// Before the first step of an answer that depends on a look, it also tries out what the look
    /// might find, to learn whether each value of the request has a use on one way or another.
    pub fn answer(
        &self,
        reading: &Reading,
        cancel: &CancellationToken,
        stream: impl FnMut(&str),
    ) -> Result<Option<Answer>, Error> {
        let mut answer = self.decode(reading, cancel, stream)?;
        let Some(Answer { draft, .. }) = &mut answer else { return Ok(None) };
        let mut untried = VecDeque::from(Self::ways_on(draft, reading));
        for _ in 0..MOST_WAYS_TRIED {
            let is_open = reading.facts.is_empty() && !draft.unaccounted(reading).is_empty();
            let Some(way) = untried.pop_front().filter(|_| is_open) else { break };
            if let Some(Answer { draft: tried, .. }) = self.decode(&way, cancel, |_| {})? {
                untried.extend(Self::ways_on(&tried, &way));
                draft.used.extend(tried.used);
            }
        }
        Ok(answer)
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
