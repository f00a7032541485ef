//! A first, read-only contact with an instrument.

use api::{Examination, Request};
use serde_json::json;
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::output::Output;
use super::{Result, ask_once};

pub async fn run(options: &Options) -> Result<Exit> {
    ask_once(options, Access::Read, Request::Examine { instrument: None }).await
}

pub fn print(it: &Examination, output: &mut Output) -> Result<()> {
    let json = json!({
        "instrument": it.instrument,
        "usable": it.is_usable(),
        "name": it.identity.as_ref().map(|identity| &identity.name),
        "simulated": it.identity.as_ref().map(|identity| identity.simulated),
        "findings": it.findings,
    });
    output.print(&json, &as_text(it))
}

fn as_text(Examination { instrument, identity, findings }: &Examination) -> String {
    let mut lines = vec![match identity {
        Some(it) if it.simulated => format!("{instrument} is simulated: {}", it.name),
        Some(it) => format!("{instrument} is LIVE: {}", it.name),
        None => format!("{instrument} is not connected."),
    }];
    let width = findings.iter().map(|finding| finding.topic.len()).max().unwrap_or(0);
    for group in findings.chunk_by(|a, b| a.verdict == b.verdict) {
        lines.push(format!("\n{}", group[0].verdict.heading()));
        lines.extend(group.iter().map(|it| format!("  {:width$}  {}", it.topic, it.text)));
    }
    lines.push("\nNothing was written.".into());
    lines.join("\n")
}
