//! Compression on request, and by itself once a run leaves memory over its budget.

mod trend;

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use api::{Activity, Compression, Error, Event, MemoryStats};
use tokio_util::task::TaskTracker;

use crate::Core;
use crate::errors::failed;

const WITHOUT_NOTE: &str = "Memory was compressed. Some summaries have the journal's facts alone, \
                            because the model's note was missing or dropped.";

/// Work that goes on behind the runs.
#[derive(Default)]
pub struct Housekeeping {
    tasks: TaskTracker,
    /// A front end shows the statistics. Until then, no run pays for loading the tokenizer.
    gauge_shown: AtomicBool,
    /// Keeps the points of the trend in order around a compression.
    noting: tokio::sync::Mutex<()>,
    /// The operator has been told that the rules alone pass the budget.
    has_complained: AtomicBool,
    setbacks_told: parking_lot::Mutex<HashSet<String>>,
}

impl Housekeeping {
    pub fn close(&self) {
        self.tasks.close();
    }

    pub fn is_closed(&self) -> bool {
        self.tasks.is_closed()
    }

    pub async fn finish(&self) {
        self.tasks.wait().await;
    }
}

impl Core {
    pub(crate) async fn memory_stats(self: &Arc<Self>) -> Result<MemoryStats, Error> {
        self.housekeeping.gauge_shown.store(true, Ordering::Relaxed);
        self.off_thread(|core| {
            let noting = core.housekeeping.noting.try_lock();
            let stats = core.memory.stats().map_err(failed)?;
            // The gauge follows a run as it goes, but the trend gets one point for all of it.
            if noting.is_ok() && core.desk.live().activity == Activity::Idle {
                core.note_size(stats);
            }
            Ok(stats)
        })
        .await
    }

    pub(crate) async fn compress(&self) -> Result<Compression, Error> {
        let _noting = self.housekeeping.noting.lock().await;
        let compression =
            self.memory.compress(self.parts.model.as_deref()).await.map_err(failed)?;
        self.note_compression(&compression);
        self.desk.emit(Event::Memory(compression.after));
        Ok(compression)
    }

    pub(crate) async fn undo_compression(self: &Arc<Self>) -> Result<Compression, Error> {
        let _noting = self.housekeeping.noting.lock().await;
        let undone = self.off_thread(|core| core.memory.undo().map_err(failed)).await?;
        self.note_compression(&undone);
        self.desk.emit(Event::Memory(undone.after));
        Ok(undone)
    }

    /// Once for each, since the work is tried again and again.
    pub(crate) fn tell_setback(&self, text: String) {
        tracing::warn!(text, "memory had a setback");
        if self.housekeeping.setbacks_told.lock().insert(text.clone()) {
            self.desk.emit(Event::Setback(text));
        }
    }

    pub(crate) fn tidy_memory(self: &Arc<Self>) {
        self.rest_when_idle();
        let core = self.clone();
        self.housekeeping.tasks.spawn(async move {
            let noting = core.housekeeping.noting.lock().await;
            match core.memory.compress_if_over_budget(core.parts.model.as_deref()).await {
                Ok(None) => {}
                Ok(Some(compression)) => {
                    core.note_compression(&compression);
                    if compression.fallbacks > 0 {
                        core.tell_setback(WITHOUT_NOTE.into());
                    }
                }
                Err(error) => core.tell_setback(format!("Memory could not be compressed: {error}")),
            }
            drop(noting);
            if let Ok(complaint) =
                core.off_thread(|core| core.memory.complaint_about_rules().map_err(failed)).await
                && !core.housekeeping.has_complained.swap(complaint.is_some(), Ordering::Relaxed)
                && let Some(complaint) = complaint
            {
                core.desk.emit(Event::Alarm(complaint));
            }
            if core.housekeeping.gauge_shown.load(Ordering::Relaxed)
                && let Ok(stats) = core.memory_stats().await
            {
                core.desk.emit(Event::Memory(stats));
            }
        });
    }
}
