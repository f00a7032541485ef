//! Searching the journal, and narrowing the hits down.

use std::sync::Arc;

use api::{Error, Hit, HitFilter, HitSource, Recalled};

use crate::Core;
use crate::errors::{failed, of_journal};

/// A filter chooses among so many of the best.
const HITS_FILTERED: u32 = 500;
const DAY_S: i64 = 86_400;

impl Core {
    pub(crate) async fn recall(
        self: &Arc<Self>,
        query: &str,
        filter: HitFilter,
        limit: u32,
    ) -> Result<Recalled, Error> {
        if filter == HitFilter::default() {
            return self.memory.recall(query, limit, &self.onlooker()).await.map_err(failed);
        }
        let stretch = filter.stretch.as_deref().map(|name| self.journal().stretch_named(name));
        let filter = HitFilter { stretch: stretch.transpose().map_err(of_journal)?, ..filter };
        let found = self.memory.recall(query, HITS_FILTERED.max(limit), &self.onlooker()).await;
        let Recalled { hits, notes } = found.map_err(failed)?;
        self.off_thread(move |core| {
            let passing = hits.into_iter().filter_map(|hit| core.sift(hit, &filter).transpose());
            let hits = passing.take(limit as usize).collect::<Result<_, _>>().map_err(failed)?;
            Ok(Recalled { hits, notes })
        })
        .await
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
}
