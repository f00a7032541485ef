//! A first, read-only contact with an instrument.

use api::{DoctorRequest, DoctorResponse, Examination, Request, Response};
use serde_json::json;
use service::Access;

use super::args::Options;
use super::exit::Exit;
use super::output::Output;
use super::{Result, with_session};

#[derive(clap::Subcommand)]
pub enum DoctorCommand {
    /// Test the connection by reading only: what works, and what to confirm on site
    Doctor,
}

pub async fn run(DoctorCommand::Doctor: DoctorCommand, options: &Options) -> Result<Exit> {
    with_session(options, Access::Read, async |session, output| {
        let request = Request::Doctor(DoctorRequest::Examine { instrument: None });
        let response = session.ask(request).await?;
        output.response(&response)?;
        Ok(match response {
            Response::Doctor(DoctorResponse::Examined(it)) if it.is_usable() => Exit::Done,
            _ => Exit::Failed,
        })
    })
    .await
}

pub fn print(DoctorResponse::Examined(it): &DoctorResponse, output: &mut Output) -> Result<()> {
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
