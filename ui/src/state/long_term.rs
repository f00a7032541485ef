//! The three stages of memory, as last reported.

use api::{Event, LongTermResponse, MemoryStages};

pub struct LongTerm {
    /// Stays on screen while newer ones are fetched.
    pub stages: Option<Result<MemoryStages, String>>,
    pub is_stale: bool,
}

impl Default for LongTerm {
    fn default() -> Self {
        Self { stages: None, is_stale: true }
    }
}

impl LongTerm {
    pub(super) fn follow(&mut self, event: &Event) {
        self.is_stale |= matches!(event, Event::Progress(None) | Event::Run(_));
    }

    /// Returns what the operator is to be told.
    pub(super) fn apply(&mut self, response: LongTermResponse) -> Option<String> {
        self.is_stale = true;
        match response {
            LongTermResponse::Stages(stages) => self.show(Ok(stages)),
            LongTermResponse::Slept(report) => return Some(report.to_string()),
            LongTermResponse::Memos(_) => {}
        }
        None
    }

    pub(super) fn show(&mut self, stages: Result<MemoryStages, String>) {
        (self.stages, self.is_stale) = (Some(stages), false);
    }
}
