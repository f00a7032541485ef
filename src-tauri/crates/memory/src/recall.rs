//! Searching the active and archived entries with a question as people ask it.

mod brought_back;
mod cite;
mod dense;
mod glossary;
mod index;
mod pool;
mod query;
mod rank;
mod spellings;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use api::{ModelState, Progress, Recalled};
use journal::dates;
use models::Loading;
use models::encoders::{Embedder, Reranker};
use record::{Body, RunId};

pub(crate) use self::dense::Sketches;
pub(crate) use self::index::{Indexing, downloading};
use self::pool::Pool;
use self::query::Query;
use self::rank::Ranked;
use crate::{Error, Memory, Result};

const HITS_FOR_A_MODEL: usize = 5;
const UNINDEXED: &str =
    "Some entries were searched by words alone. Memory's next sleep indexes them by meaning.";

/// Hears how long work is going, and ends it by breaking.
pub type Onlooker = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// The parts of recall, which a benchmark turns off one by one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    Words,
    Glossary,
    Meaning,
    Context,
    Dates,
    Speakers,
    Reranking,
}

/// One recall, with all that it needs on its blocking thread.
struct Search {
    memory: Memory,
    query: Query,
    asking: Option<RunId>,
    without: Vec<Stage>,
    embedder: Option<Arc<Embedder>>,
    reranker: Option<Arc<Reranker>>,
    notes: Vec<String>,
    /// Some entries were too many to embed on the spot.
    has_unindexed: bool,
}

impl Memory {
    /// Best first, or none if nothing on record comes near. Any text is a valid query.
    pub async fn recall(&self, query: &str, limit: u32, onlooker: &Onlooker) -> Result<Recalled> {
        self.recall_without(&[], query, limit, onlooker).await
    }

    pub async fn recall_without(
        &self,
        stages: &[Stage],
        query: &str,
        limit: u32,
        onlooker: &Onlooker,
    ) -> Result<Recalled> {
        let report = downloading(|progress| _ = onlooker(progress));
        let (ranked, mut search) = self.search(stages, query, None, &report).await?;
        search.notes.extend(search.has_unindexed.then(|| UNINDEXED.into()));
        let comes_near = !search.uses(Stage::Words)
            || ranked.iter().any(|it| it.fits || it.is_in_scope || it.holds_a_word);
        let shown = ranked.iter().take(if comes_near { limit as usize } else { 0 });
        Ok(Recalled { hits: self.hits(shown)?, notes: search.notes })
    }

    /// The `recall` tool, whose text is fit to show to the operator as it is. It gives only what
    /// fits, since a model would make an answer out of anything.
    pub async fn recall_for(&self, query: &str, asking: RunId) -> Result<Option<String>> {
        let wait = Wait { memory: self, is_shown: AtomicBool::new(false) };
        let (ranked, search) = self.search(&[], query, Some(asking), &|it| wait.show(it)).await?;
        let fitting = self.hits(ranked.iter().filter(|it| it.fits).take(HITS_FOR_A_MODEL))?;
        let best = ranked.iter().filter(|it| it.fits || it.is_in_scope).take(HITS_FOR_A_MODEL);
        let others = self.hits(best.filter(|it| !it.fits))?;
        let Search { query, notes: mut lines, .. } = search;
        if fitting.is_empty() && !query.has_scope() {
            return Ok(None);
        }
        for (heading, hits) in [
            ("On record, best match first:", fitting),
            ("From the day or run that you name, but not plainly on that subject:", others),
        ] {
            lines.extend((!hits.is_empty()).then(|| heading.to_owned()));
            lines.extend(hits.iter().map(|hit| cite::line(hit, &query.words)));
        }
        Ok((!lines.is_empty()).then(|| lines.join("\n")))
    }

    async fn search(
        &self,
        without: &[Stage],
        text: &str,
        asking: Option<RunId>,
        report: &(dyn Fn(Loading) + Send + Sync),
    ) -> Result<(Vec<Ranked>, Search)> {
        let today = (!without.contains(&Stage::Dates)).then(|| dates::day_of(self.journal.now()));
        let (query, mut notes) = Query::read(text, today);
        let (mut embedder, mut reranker) = (None, None);
        if query.has_subject() && self.journal.last_and_last_embedded()?.0.0 > 0 {
            match self.recall_models(report).await {
                Ok(models) => (embedder, reranker) = models.unzip(),
                Err(cause) => notes.push(format!("Searched by words alone: {cause}.")),
            }
        }
        let mut search = Search {
            memory: self.clone(),
            embedder: embedder.filter(|_| !without.contains(&Stage::Meaning)),
            reranker: reranker.filter(|_| !without.contains(&Stage::Reranking)),
            without: without.to_vec(),
            query,
            asking,
            notes,
            has_unindexed: false,
        };
        blocking(move || Ok((search.run()?, search))).await
    }
}

impl Search {
    fn run(&mut self) -> Result<Vec<Ranked>> {
        let pool = Pool::gather(self)?;
        let (after, before) = pool.unseen;
        self.has_unindexed = self.embedder.is_some()
            && self.memory.journal.oldest_to_embed(after, 1)?.iter().any(|it| it.entry.id < before);
        for &period in &self.query.periods {
            if !pool.has_any_in(period) {
                self.notes.push(format!("Nothing is on record for {period}."));
            }
        }
        for &run in &self.query.runs {
            if self.memory.journal.run(run)?.is_none() {
                self.notes.push(format!("There is no run {run}."));
            }
        }
        let mut ranked = rank::fuse(self, &pool);
        // What the bench repeats is cited once, but a simulated entry never stands for a live one.
        let mut seen = HashSet::new();
        ranked.retain(|Ranked { found, .. }| {
            matches!(found.entry.body, Body::Imported { .. })
                || seen.insert((found.entry.body.to_string(), found.simulated))
        });
        if let Some(reranker) = &self.reranker {
            rank::rerank(reranker, &self.query, &pool, &mut ranked)?;
        }
        Ok(ranked)
    }

    fn uses(&self, stage: Stage) -> bool {
        !self.without.contains(&stage)
    }
}

/// A model that has called `recall` waits for a download, which is shown as that model's state.
struct Wait<'a> {
    memory: &'a Memory,
    is_shown: AtomicBool,
}

impl Wait<'_> {
    fn show(&self, loading: Loading) {
        if let Loading::Downloading { file, done_bytes, total_bytes } = loading {
            self.is_shown.store(true, Ordering::Relaxed);
            self.memory.tell(ModelState::Downloading { file, done_bytes, total_bytes });
        }
    }
}

/// Also when a Stop ends the wait.
impl Drop for Wait<'_> {
    fn drop(&mut self) {
        if *self.is_shown.get_mut() {
            self.memory.tell(ModelState::Ready);
        }
    }
}

pub fn unwatched() -> Onlooker {
    Arc::new(|_| ControlFlow::Continue(()))
}

/// Keeps long work off the threads that serve Stop.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(fault)?
}

fn fault(cause: impl std::fmt::Display) -> Error {
    Error::Search(cause.to_string())
}
