//! The previous run, as far as a follow-up needs it.

use journal::Journal;
use models::Earlier;
use record::{Body, RunId, Status};

pub fn run_before(journal: &Journal, run: RunId) -> journal::Result<Option<Earlier>> {
    let Some(run) = journal.runs(Some(run), 1)?.pop() else { return Ok(None) };
    let mut earlier = Earlier { request: run.request, ..Earlier::default() };
    for entry in journal.entries(run.id)? {
        match entry.body {
            Body::Plan { script, .. } | Body::Refusal { script, .. } => {
                earlier.script = Some(script);
            }
            Body::Reply { text } if run.status == Status::NeedsInput => {
                earlier.question = Some(text);
            }
            _ => {}
        }
    }
    Ok(Some(earlier))
}
