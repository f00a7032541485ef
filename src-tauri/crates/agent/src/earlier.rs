//! The previous run, as far as a follow-up needs it.

use journal::Journal;
use models::{Earlier, Tool};
use record::{Body, RunId, Status};

pub fn run_before(journal: &Journal, run: RunId) -> journal::Result<Option<Earlier>> {
    let Some(run) = journal.runs(Some(run), 1)?.pop() else { return Ok(None) };
    let mut earlier = Earlier { request: run.request, ..Earlier::default() };
    let mut calls = Vec::new();
    for entry in journal.entries(run.id)? {
        match entry.body {
            Body::Call { tool, .. } => calls.extend(tool.parse::<Tool>().ok()),
            Body::Plan { script, .. } | Body::Refusal { script, .. } => {
                earlier.script = Some(script);
            }
            Body::Reply { text } if run.status == Status::NeedsInput => {
                earlier.question = Some(text);
            }
            _ => {}
        }
    }
    // A plan that followed from an observation cannot be repeated without it.
    calls.retain(|tool| matches!(tool, Tool::Act | Tool::Inspect));
    if calls.iter().skip(1).any(|&tool| tool == Tool::Act) {
        earlier.script = None;
    }
    Ok(Some(earlier))
}
