//! Procedures, unattended work, alerts and reports.

mod args;

use api::{
    Delivery, NightRequest, NightResponse, Overview, Permission, Procedure, ProcedureSource,
    Rehearsal, Request, Response, RunId, Secret, Span, Unfinished, Work, usage,
};
use serde_json::json;
use service::Access;

pub use self::args::NightCommand;
use self::args::{AlertsCommand, ProceduresCommand, WorkArgs};
use super::args::Options;
use super::exit::Exit;
use super::input::script_from;
use super::output::{Output, note};
use super::session::Session;
use super::{Result, views, with_session};

/// The part of the overview that a command is about.
enum Part {
    All,
    Procedures,
    Procedure(String),
    Permission,
    Unfinished,
    Alerts,
}

pub async fn run(command: NightCommand, options: &Options) -> Result<Exit> {
    let asks_for_address = matches!(
        command,
        NightCommand::Alerts { command: Some(AlertsCommand::Webhook { off: false }) }
    );
    let (mut request, part) = prepare(command)?;
    let needs_no_lock = matches!(
        request,
        NightRequest::Overview
            | NightRequest::Rehearse { .. }
            | NightRequest::Report { .. }
            | NightRequest::Revoke
            | NightRequest::SetWebhook(_)
            | NightRequest::TestAlert
    );
    let work = async |session: &mut Session, output: &mut Output| {
        if asks_for_address {
            note("Paste the webhook's address, and press Enter.");
            let address = session.next_line().await?.unwrap_or_default();
            request = NightRequest::SetWebhook(Some(Secret(address)));
        }
        let response = session.ask(Request::Night(request)).await?;
        match &response {
            Response::Night(NightResponse::Overview(overview)) => show(overview, &part, output)?,
            other => output.response(other)?,
        }
        Ok(Exit::of(&response))
    };
    with_session(options, if needs_no_lock { Access::Read } else { Access::Write }, work).await
}

/// Reads the files that a command names, so that a bad one is refused before anything is opened.
fn prepare(command: NightCommand) -> Result<(NightRequest, Part)> {
    use NightRequest as Ask;
    Ok(match command {
        NightCommand::Procedures { command } => match command {
            None => (Ask::Overview, Part::Procedures),
            Some(ProceduresCommand::Show { name }) => (Ask::Overview, Part::Procedure(name)),
            Some(ProceduresCommand::Remove { name }) => (Ask::Remove { name }, Part::Procedures),
            Some(ProceduresCommand::Save { name, script, file, run, parameters, replace }) => {
                let source = match run {
                    Some(run) => ProcedureSource::Run(RunId(run)),
                    None => ProcedureSource::Script(script_from(file, script)?),
                };
                (Ask::Save { name, source, parameters, replace }, Part::All)
            }
        },
        NightCommand::Permit { revoke: true, .. } => (Ask::Revoke, Part::Permission),
        NightCommand::Permit { terms, .. } => {
            let terms = api::Terms::from(*terms);
            let is_blank = terms == api::Terms::default();
            (if is_blank { Ask::Overview } else { Ask::Permit(terms.into()) }, Part::Permission)
        }
        NightCommand::Start(args) => {
            (Ask::Start { unattended: args.unattended, work: work(args)? }, Part::All)
        }
        NightCommand::Rehearse(args) => {
            (Ask::Rehearse { unattended: args.unattended, work: work(args)? }, Part::All)
        }
        NightCommand::Resume { list: true, .. } => (Ask::Overview, Part::Unfinished),
        NightCommand::Resume { run: Some(run), abandon: true, .. } => {
            (Ask::Abandon(RunId(run)), Part::Unfinished)
        }
        NightCommand::Resume { run, unattended, .. } => {
            (Ask::Start { work: Work::Rest(run.map(RunId)), unattended }, Part::All)
        }
        NightCommand::Alerts { command } => match command {
            None => (Ask::Overview, Part::Alerts),
            Some(AlertsCommand::Test) => (Ask::TestAlert, Part::All),
            Some(AlertsCommand::Webhook { .. }) => (Ask::SetWebhook(None), Part::Alerts),
        },
        NightCommand::Report { run, output } => {
            let span = run.map_or(Span::Night, |run| Span::Run(RunId(run)));
            (Ask::Report { span, file: output }, Part::All)
        }
    })
}

fn work(WorkArgs { script, file, procedure, values, .. }: WorkArgs) -> Result<Work> {
    Ok(match procedure {
        Some(name) => Work::Procedure { name, values },
        None => Work::Script(script_from(file, script)?),
    })
}

pub fn print(response: &NightResponse, output: &mut Output) -> Result<()> {
    match response {
        NightResponse::Overview(overview) => show(overview, &Part::All, output),
        NightResponse::Spoiled(sites) => sites.iter().try_for_each(|site| {
            output.print(&json!(site), &format!("{} around {:.4}", site.radius, site.center))
        }),
        NightResponse::Saved(saved) => output.print(&json!(saved), &procedure(saved)),
        NightResponse::Rehearsal(tried) => output.print(&json!(tried), &rehearsal(tried)),
        NightResponse::Delivered(all) => all.iter().try_for_each(|delivery| {
            let Delivery { channel, failure } = delivery;
            let outcome = failure.as_ref().map_or("sent".into(), |why| format!("failed: {why}"));
            output.print(&json!(delivery), &format!("{channel}: {outcome}"))
        }),
        NightResponse::Report(file) => {
            let file = file.display().to_string();
            output.print(&json!({ "file": file }), &format!("Wrote the report to {file}."))
        }
    }
}

fn show(overview: &Overview, part: &Part, output: &mut Output) -> Result<()> {
    let Overview { procedures, permission: granted, unfinished, has_webhook } = overview;
    match part {
        Part::All => output.print(&json!(overview), "Done."),
        Part::Procedures if procedures.is_empty() => output.for_people("No procedure is saved."),
        Part::Procedures => {
            procedures.iter().try_for_each(|it| output.print(&json!(it), &heading(it)))
        }
        Part::Procedure(name) => {
            let found = procedures.iter().find(|it| it.name.to_lowercase() == name.to_lowercase());
            let found = found.ok_or_else(|| usage(format!("There is no procedure `{name}`.")))?;
            output.print(&json!(found), &procedure(found))
        }
        Part::Permission => {
            let text =
                granted.as_ref().map_or("No unattended work is permitted.".into(), permission);
            output.print(&json!({ "permission": granted }), &text)
        }
        Part::Unfinished if unfinished.is_empty() => {
            output.for_people("No run waits to be resumed.")
        }
        Part::Unfinished => unfinished.iter().try_for_each(|it| {
            let Unfinished { run, script, steps_done, steps } = it;
            output.print(&json!(it), &format!("{run:>4}  {steps_done} of {steps} steps  {script}"))
        }),
        Part::Alerts => {
            let also =
                if *has_webhook { "and to the webhook" } else { "only; there is no webhook" };
            output.print(
                &json!({ "webhook": has_webhook }),
                &format!("Alerts go to the desktop {also}."),
            )
        }
    }
}

fn heading(Procedure { name, parameters, .. }: &Procedure) -> String {
    parameters.iter().fold(name.clone(), |line, it| format!("{line}  {}={}", it.name, it.value))
}

fn procedure(procedure: &Procedure) -> String {
    format!("{}\n{}", heading(procedure), procedure.script)
}

fn permission(Permission { bounds, expires, parking, simulated }: &Permission) -> String {
    format!(
        "Unattended work is permitted until {}{}:\n  {}\n  parking: {parking}",
        views::minute(*expires),
        if *simulated { ", on the simulator" } else { "" },
        bounds.lines().join("\n  ")
    )
}

fn rehearsal(Rehearsal { status, duration, interventions, trouble, reply }: &Rehearsal) -> String {
    let list = |lines: &[String]| match lines {
        [] => " none".to_owned(),
        _ => format!("\n  {}", lines.join("\n  ")),
    };
    format!(
        "Rehearsed on a simulator: {} after {}.\nRule interventions:{}\nTrouble:{}\n\n{reply}\n\n\
         Nothing was written to the instrument. A real tip may fare worse.",
        views::words(*status),
        duration.roughly(),
        list(interventions),
        list(trouble),
    )
}
