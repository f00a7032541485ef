//! The journal through its public interface, on real files.
#![cfg(test)]

mod folder;
mod format;
mod records;

use std::path::Path;
use std::sync::Arc;

use journal::{Journal, NewRule, NewRun};
use record::{Body, Mode, RunId, Scope};
use spm::{Clock, Seconds, Timestamp};

struct StoppedClock;

#[async_trait::async_trait]
impl Clock for StoppedClock {
    fn now(&self) -> Timestamp {
        "2026-03-01T09:00:00.25Z".parse().unwrap()
    }

    async fn sleep(&self, _: Seconds) {}
}

fn clock() -> Arc<dyn Clock> {
    Arc::new(StoppedClock)
}

fn in_memory() -> Journal {
    Journal::in_memory(Path::new("unused"), clock()).unwrap()
}

fn begin_on(journal: &Journal, instrument: &str) -> RunId {
    let new = NewRun { request: "Scan.", mode: Mode::Chat, instrument, simulated: true };
    journal.begin_run(new).unwrap().id
}

fn begin(journal: &Journal) -> RunId {
    begin_on(journal, "sim")
}

fn log(text: &str) -> Body {
    Body::Log { text: text.into() }
}

fn rule(proposed: bool) -> NewRule {
    NewRule {
        rule: "forbid pulse".into(),
        words: "No pulses'; DROP TABLE rules; --".into(),
        scope: Scope::Microscope,
        proposed,
        run: None,
        instrument: "sim".into(),
        met_hardware: false,
    }
}
