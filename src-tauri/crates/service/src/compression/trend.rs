//! The size of active memory over time.

use api::{Compression, MemorySize, MemoryStats};

use crate::Core;

impl Core {
    /// Adds a point to the trend, unless it would repeat the last.
    pub(super) fn note_size(&self, stats: MemoryStats) {
        let size = self.size(stats);
        let figures = |size: &MemorySize| (size.runs, size.tokens, size.budget_tokens);
        let last = self.journal().memory_sizes(1).ok().and_then(|mut last| last.pop());
        if last.as_ref().map(figures) != Some(figures(&size)) {
            self.keep_size(size);
        }
    }

    pub(super) fn note_compression(&self, compression: &Compression) {
        let Compression { runs, before, after, .. } = compression;
        if !runs.is_empty() {
            let (tokens_before, is_undo) = (Some(before.active_tokens), compression.is_undo());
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
        if self.may_write()
            && let Err(error) = self.journal().note_memory_size(size)
        {
            tracing::warn!(%error, "memory's size could not be noted");
        }
    }
}
