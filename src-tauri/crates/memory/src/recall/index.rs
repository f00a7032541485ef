//! Getting the models, and giving new entries their vectors.

use std::sync::Arc;

use api::Progress;
use jiff::SignedDuration;
use journal::Blob;
use models::encoders::{Embedder, Reranker};
use models::sketch::Sketch;
use models::{Loading, ModelError};
use spm::Timestamp;

use super::{Onlooker, blocking, dense, fault};
use crate::{Memory, Result};

/// Work of a fraction of a second, after which a run can have the processor.
const ENTRIES_PER_BATCH: u32 = 64;
const VECTORS_PER_SKETCH: usize = 256;
/// After a download has failed, searches do not each wait for it to fail again.
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(5);

#[derive(Default)]
pub struct Indexing {
    under_way: tokio::sync::Mutex<()>,
    failure: parking_lot::Mutex<Option<(Timestamp, ModelError)>>,
}

impl Memory {
    /// Embeds the entries that have no vector yet, and returns how many. It can be broken off at
    /// any time, and goes on from there when it is next called.
    pub async fn index(&self, onlooker: &Onlooker) -> Result<u32> {
        let _alone = self.indexing.under_way.lock().await;
        let (last, start) = self.journal.last_and_last_embedded()?;
        if self.journal.oldest_to_embed(start, 1)?.is_empty() {
            return Ok(0);
        }
        let report = downloading(|progress| _ = onlooker(progress));
        let Some((embedder, _)) = self.recall_models(&report).await.map_err(fault)? else {
            return Ok(0);
        };
        let (journal, onlooker) = (self.journal.clone(), onlooker.clone());
        blocking(move || {
            let mut embedded = 0;
            loop {
                // Asked each time, in case a call that was dropped has left a batch running.
                let (_, reached) = journal.last_and_last_embedded()?;
                let batch = journal.oldest_to_embed(reached, ENTRIES_PER_BATCH)?;
                let [done, total] =
                    [reached, last.max(reached)].map(|id| u64::from(id.0 - start.0));
                let progress = Progress { task: "Indexing by meaning".into(), done, total };
                if batch.is_empty() || onlooker(progress).is_break() {
                    return Ok(embedded);
                }
                journal.add_vectors(
                    &dense::embed(&embedder, &batch)?,
                    VECTORS_PER_SKETCH,
                    sketch,
                )?;
                embedded += batch.len() as u32;
            }
        })
        .await
    }

    /// `None` for a memory that was made without encoders.
    pub(super) async fn recall_models(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Option<(Arc<Embedder>, Arc<Reranker>)>, ModelError> {
        let Some(encoders) = &self.encoders else { return Ok(None) };
        if let Some((at, cause)) = self.indexing.failure.lock().clone()
            && self.journal.now().duration_since(at) < RETRY_AFTER
        {
            return Err(cause);
        }
        let both =
            async { Ok((encoders.searcher(report).await?, encoders.reranker(report).await?)) };
        both.await.map(Some).inspect_err(|cause: &ModelError| {
            *self.indexing.failure.lock() = Some((self.journal.now(), cause.clone()));
        })
    }
}

/// Shows the download of a model as progress.
pub fn downloading(show: impl Fn(Progress) + Send + Sync) -> impl Fn(Loading) + Send + Sync {
    move |loading| {
        if let Loading::Downloading { file, done_bytes: done, total_bytes: total } = loading {
            show(Progress { task: format!("Downloading {file}"), done, total });
        }
    }
}

fn sketch(vectors: &[Blob]) -> Vec<u8> {
    Sketch::new(vectors.iter().map(|(entry, vector)| (entry.0, vector.as_slice()))).to_bytes()
}
