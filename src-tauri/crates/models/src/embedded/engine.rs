//! The loaded model, answering one reading at a time.

use tokio_util::sync::CancellationToken;

use super::Error;
use super::decoder::{self, Answer, Vocabulary};
use super::network::{Network, Past};
use super::reading::Reading;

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
        let mut past = self.opening.clone();
        let predict = |tokens: &[u32]| match cancel.is_cancelled() {
            true => Err(Error::Cancelled),
            false => Ok(self.network.predict(tokens, &mut past)?),
        };
        decoder::decode(&self.vocabulary, reading, predict, stream)
    }
}
