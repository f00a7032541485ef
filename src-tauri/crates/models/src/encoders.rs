//! The BERT models behind memory: two embedders, the reranker, the judge and the LLMLingua-2 filter.
//!
//! They share one encoder. Its calls are synchronous and keep the cores busy, so make them from a
//! blocking thread. A text's result does not depend on the texts that come with it.

mod attention;
mod bert;
mod catalogue;
mod checkpoint;
mod embedder;
mod filter;
mod judge;
mod linear;
mod norm;
mod offsets;
mod pieces;
mod reranker;
#[cfg(test)]
mod tests;
mod topics;
mod tuning;

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Context, CpuStorage, Layout};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;

use self::bert::Bert;
pub use self::catalogue::EmbeddingModel;
use self::catalogue::Published;
use self::checkpoint::Checkpoint;
pub use self::embedder::Embedder;
pub use self::filter::{Filter, ScoredWord};
pub use self::judge::Judge;
pub(crate) use self::linear::Linear;
pub use self::linear::Precision;
use self::pieces::Pieces;
pub use self::reranker::Reranker;
pub(crate) use self::tuning::Tuning;
use crate::hub::{Hub, HubError, Pinned};
use crate::{Loading, ModelError};

type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error("a memory model's tokenizer failed: {0}")]
    Tokenizer(#[from] tokenizers::Error),
    #[error("a memory model failed: {0}")]
    Candle(#[from] candle_core::Error),
    #[error("a memory model failed: {0}")]
    Thread(#[from] tokio::task::JoinError),
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

/// Loads each model when it is first asked for, and downloads it if the cache lacks it. Clones
/// share the models. A load that failed may be tried again.
#[derive(Clone, Default)]
pub struct Encoders {
    embedding: EmbeddingModel,
    precision: Precision,
    /// In place of the one that the environment names.
    hub: Option<Hub>,
    embedder: Arc<OnceCell<Arc<Embedder>>>,
    searcher: Arc<OnceCell<Arc<Embedder>>>,
    reranker: Arc<OnceCell<Arc<Reranker>>>,
    judge: Arc<OnceCell<Arc<Judge>>>,
    filter: Arc<OnceCell<Arc<Filter>>>,
}

impl Encoders {
    /// Does no work.
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(embedding: EmbeddingModel, precision: Precision) -> Self {
        Self { embedding, precision, ..Self::default() }
    }

    /// As published.
    pub async fn embedder(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Arc<Embedder>, ModelError> {
        let recipe = self.embedding.recipe();
        let finish = move |pieces, bert| Ok(Embedder::new(pieces, bert, recipe));
        self.load(&self.embedder, &recipe.published, report, finish).await
    }

    /// The default embedder, tuned to find a lab note by a question in other words.
    pub async fn searcher(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Arc<Embedder>, ModelError> {
        let finish = |pieces, bert| Ok(Embedder::new(pieces, bert, &catalogue::SEARCHER));
        self.load(&self.searcher, &catalogue::SEARCHER.published, report, finish).await
    }

    pub async fn reranker(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Arc<Reranker>, ModelError> {
        self.load(&self.reranker, &catalogue::RERANKER, report, Reranker::new).await
    }

    pub async fn judge(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Arc<Judge>, ModelError> {
        self.load(&self.judge, &catalogue::JUDGE, report, Judge::new).await
    }

    pub async fn filter(
        &self,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<Arc<Filter>, ModelError> {
        self.load(&self.filter, &catalogue::FILTER, report, Filter::new).await
    }

    async fn load<Model: Send + Sync + 'static>(
        &self,
        cell: &OnceCell<Arc<Model>>,
        published: &'static Published,
        report: &(dyn Fn(Loading) + Send + Sync),
        finish: impl FnOnce(Pieces, Bert) -> Result<Model> + Send + 'static,
    ) -> Result<Arc<Model>, ModelError> {
        let precision = self.precision;
        let load = || async {
            let hub = self.hub.clone().unwrap_or_else(Hub::from_env);
            let vocabulary = hub.fetch(published.vocabulary(), report).await?;
            let weights = hub.fetch(published.weights(), report).await?;
            let build = move || {
                let vocabulary = published.vocabulary().read(&vocabulary)?;
                hub.check(published.weights())?;
                let checkpoint = Checkpoint::open(&weights)?.tuned(published.tuning)?;
                let (pieces, bert) = rayon::join(
                    || Pieces::new(&vocabulary, published.alphabet),
                    || Bert::load(checkpoint, published.shape, precision),
                );
                finish(pieces?, bert?).map(Arc::new)
            };
            spawn_blocking(build).await?
        };
        Ok(cell.get_or_try_init(load).await?.clone())
    }
}

/// All that [`Encoders::new`] may download.
pub(crate) fn files() -> impl Iterator<Item = Pinned> {
    let models = [
        &EmbeddingModel::default().recipe().published,
        &catalogue::RERANKER,
        &catalogue::JUDGE,
        &catalogue::FILTER,
    ];
    models.into_iter().flat_map(|model| [model.vocabulary(), model.weights()])
}

/// The elements that a custom operation was given.
fn floats<'a>(storage: &'a CpuStorage, layout: &Layout) -> candle_core::Result<&'a [f32]> {
    Ok(&storage.as_slice()?[elements(layout)?])
}

fn floats_mut<'a>(
    storage: &'a mut CpuStorage,
    layout: &Layout,
) -> candle_core::Result<&'a mut [f32]> {
    let CpuStorage::F32(values) = storage else { candle_core::bail!("expected an f32 tensor") };
    Ok(&mut values[elements(layout)?])
}

fn elements(layout: &Layout) -> candle_core::Result<Range<usize>> {
    let (start, end) = layout.contiguous_offsets().context("expected a contiguous tensor")?;
    Ok(start..end)
}
