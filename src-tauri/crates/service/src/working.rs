//! Active memory over time, its preview, filtered recall, and what is brought back.

use std::sync::Arc;

use api::{
    Compression, Error, Event, Hit, HitFilter, HitSource, MemorySize, MemoryStats, Recalled,
    Response, WorkingRequest, WorkingResponse,
};

use crate::errors::{failed, of_journal};
use crate::runs::check_size;
use crate::{Access, Core};

const MOST_SIZES: u32 = 400;
/// A filter chooses among so many of the best.
const HITS_FILTERED: u32 = 500;
const DAY_S: i64 = 86_400;

impl Core {
    pub(crate) async fn working(
        self: &Arc<Self>,
        request: WorkingRequest,
    ) -> Result<Response, Error> {
        let response = match request {
            WorkingRequest::Trend => {
                self.memory_stats().await?;
                WorkingResponse::Trend(self.journal().memory_sizes(MOST_SIZES).map_err(failed)?)
            }
            WorkingRequest::Preview => {
                let preview = |core: &Self| core.memory.preview_compression().map_err(failed);
                WorkingResponse::Preview(self.off_thread(preview).await?)
            }
            WorkingRequest::BroughtBack => return self.brought_back(),
            WorkingRequest::BringBack { entry, words } => {
                check_size(&words)?;
                return self.after_bringing(self.journal().bring_back(entry, &words)).await;
            }
            WorkingRequest::PutAway(entry) => {
                return self.after_bringing(self.journal().put_away(entry)).await;
            }
        };
        Ok(Response::Working(response))
    }

    pub(crate) async fn search(
        self: &Arc<Self>,
        query: &str,
        filter: HitFilter,
        limit: u32,
    ) -> Result<Recalled, Error> {
        if filter == HitFilter::default() {
            return self.recall(query, limit).await;
        }
        let stretch = filter.stretch.as_deref().map(|name| self.journal().stretch_named(name));
        let filter = HitFilter { stretch: stretch.transpose().map_err(of_journal)?, ..filter };
        let Recalled { hits, notes } = self.recall(query, HITS_FILTERED.max(limit)).await?;
        self.off_thread(move |core| {
            let passing = hits.into_iter().filter_map(|hit| core.sift(hit, &filter).transpose());
            let hits = passing.take(limit as usize).collect::<Result<_, _>>().map_err(failed)?;
            Ok(Recalled { hits, notes })
        })
        .await
    }

    /// Adds a point to the trend, unless it would repeat the last.
    pub(crate) fn note_size(&self, stats: MemoryStats) {
        let size = self.size(stats);
        let figures = |size: &MemorySize| (size.runs, size.tokens, size.budget_tokens);
        let last = self.journal().memory_sizes(1).ok().and_then(|mut last| last.pop());
        if last.as_ref().map(figures) != Some(figures(&size)) {
            self.keep_size(size);
        }
    }

    pub(crate) fn note_compression(&self, Compression { runs, before, after, .. }: &Compression) {
        if !runs.is_empty() {
            let is_undo = after.archived_entries < before.archived_entries;
            let tokens_before = Some(before.active_tokens);
            self.note_size(*before);
            self.keep_size(MemorySize { tokens_before, is_undo, ..self.size(*after) });
        }
    }

    fn size(
        &self,
        MemoryStats { runs, active_tokens, budget_tokens, .. }: MemoryStats,
    ) -> MemorySize {
        let at = self.journal().now();
        MemorySize {
            at,
            runs,
            tokens: active_tokens,
            budget_tokens,
            tokens_before: None,
            is_undo: false,
        }
    }

    /// A gap in a chart is no reason to fail what was asked for.
    fn keep_size(&self, size: MemorySize) {
        if self.parts.access == Access::Write
            && let Err(error) = self.journal().note_memory_size(size)
        {
            tracing::warn!(%error, "memory's size could not be noted");
        }
    }

    fn sift(&self, hit: Hit, filter: &HitFilter) -> journal::Result<Option<Hit>> {
        let age_s = self.journal().now().duration_since(hit.at).as_secs();
        let stretch = hit.run.filter(|_| filter.stretch.is_some());
        let stretch = stretch.map(|run| self.journal().stretch_of(run)).transpose()?.flatten();
        let passes = filter.source.is_none_or(|source| source == HitSource::of(&hit.kind))
            && filter.simulated.is_none_or(|simulated| simulated == hit.simulated)
            && filter.days.is_none_or(|days| age_s <= i64::from(days) * DAY_S)
            && stretch == filter.stretch;
        Ok(passes.then_some(hit))
    }

    async fn after_bringing(
        self: &Arc<Self>,
        change: journal::Result<()>,
    ) -> Result<Response, Error> {
        change.map_err(of_journal)?;
        self.desk.emit(Event::Memory(self.memory_stats().await?));
        self.brought_back()
    }

    fn brought_back(&self) -> Result<Response, Error> {
        let hits = self.memory.brought_back().map_err(failed)?;
        Ok(Response::Hits(Recalled { hits, notes: Vec::new() }))
    }
}
