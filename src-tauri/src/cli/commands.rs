//! From a command to its requests.

use std::path::PathBuf;

use api::{Request, Response, RuleId, RunId, failed};
use serde_json::json;
use service::write_new_file;

use super::Result;
use super::archive::ArchiveCommand;
use super::args::{RulesCommand, ServiceCommand};
use super::exit::Exit;
use super::input::{read_file, script_from};
use super::output::Output;
use super::session::Session;

const STANDARD_INPUT: &str = "-";

pub enum Job {
    Once(Request),
    Conversation(api::ModeChoice),
    Queries { filter: api::HitFilter, limit: u32 },
    Approval(Option<api::ApprovalLevel>),
    Export(PathBuf),
    Archive(ArchiveCommand),
}

/// Reads the files that a command names, so that a bad one is refused before anything is opened.
pub fn prepare(command: ServiceCommand) -> Result<Job> {
    use ServiceCommand as Command;
    Ok(Job::Once(match command {
        Command::Say { text, mode } if text == STANDARD_INPUT => {
            return Ok(Job::Conversation(mode));
        }
        Command::Say { text, mode } => Request::Say { text, mode },
        Command::Do { script, file, dry_run, suspend } => {
            let script = script_from(file, script)?;
            let suspend = suspend.into_iter().map(RuleId).collect();
            if dry_run {
                Request::DryRun { script, suspend }
            } else {
                Request::Do { script, suspend }
            }
        }
        Command::Runs { run: None } => Request::Runs { before: None, limit: u32::MAX },
        Command::Runs { run: Some(run) } => Request::Run(RunId(run)),
        Command::Rules { command: None } => Request::Rules,
        Command::Rules { command: Some(command) } => match command {
            RulesCommand::Add { rule, scope } => Request::AddRule { rule, scope },
            RulesCommand::Check { rule } => Request::ReviewRule { rule },
            RulesCommand::Confirm { id, scope } => Request::ConfirmRule { id: RuleId(id), scope },
            RulesCommand::Edit { id, rule, scope } => {
                Request::EditRule { id: RuleId(id), rule, scope }
            }
            RulesCommand::Remove { id } => Request::RemoveRule(RuleId(id)),
            RulesCommand::Export { file: None } => Request::ExportRules,
            RulesCommand::Export { file: Some(file) } => return Ok(Job::Export(file)),
            RulesCommand::Import { file } => Request::ImportRules { text: read_file(&file)? },
        },
        Command::Memory(command) => super::memos::request(command),
        Command::Recall { query, limit, filter } if query == STANDARD_INPUT => {
            return Ok(Job::Queries { filter: filter.into(), limit });
        }
        Command::Recall { query, limit, filter } => {
            Request::Recall { query, filter: filter.into(), limit }
        }
        Command::Archive(command) => return Ok(Job::Archive(command)),
        Command::Approval { level } => return Ok(Job::Approval(level)),
        Command::Recover { dismiss: false } => Request::Recover,
        Command::Recover { dismiss: true } => Request::DismissRecovery,
        Command::Stop => Request::Stop,
        Command::Withdraw => Request::Withdraw,
    }))
}

pub async fn carry_out(job: Job, session: &mut Session, output: &mut Output) -> Result<Exit> {
    match job {
        Job::Once(request) => return once(request, session, output).await,
        Job::Conversation(mode) => return converse(mode, session, output).await,
        Job::Archive(command) => return command.carry_out(session, output).await,
        Job::Queries { filter, limit } => {
            while !output.is_closed
                && let Some(query) = session.next_line().await?
            {
                once(Request::Recall { query, filter: filter.clone(), limit }, session, output)
                    .await?;
            }
        }
        Job::Approval(level) => {
            if let Some(level) = level {
                session.ask(Request::SetApprovalLevel(level)).await?;
            }
            let level = session.snapshot().await?.approval_level;
            output.print(&json!({ "approval": level }), &level.to_string())?;
        }
        Job::Export(file) => {
            let Response::Text(rules) = session.ask(Request::ExportRules).await? else {
                return Err(failed("The rules could not be exported."));
            };
            write_new_file(&file, &rules)?;
            let file = file.display().to_string();
            output.print(&json!({ "file": file }), &format!("Wrote the rules to {file}."))?;
        }
    }
    Ok(Exit::Done)
}

pub async fn once(request: Request, session: &mut Session, output: &mut Output) -> Result<Exit> {
    let is_search = matches!(request, Request::Recall { .. });
    let response = session.ask(request).await?;
    match &response {
        Response::Hits(quoted) if !is_search && quoted.hits.is_empty() => {
            output.print(&json!(quoted), "No entry is brought back.")?;
        }
        response => output.response(response)?,
    }
    Ok(Exit::of(&response))
}

/// Exits as the first run that was not done. The next line may answer a question or a refusal, but
/// lines written in advance must not go on after a stop or a failure.
async fn converse(
    mode: api::ModeChoice,
    session: &mut Session,
    output: &mut Output,
) -> Result<Exit> {
    let mut first_trouble = None;
    session.take_messages(mode);
    while !output.is_closed
        && let Some(text) = session.next_line().await?
    {
        if text.trim().is_empty() {
            continue;
        }
        let exit = once(Request::Say { text, mode }, session, output).await;
        let exit = exit.unwrap_or_else(|error| Exit::report(&error));
        first_trouble = first_trouble.or((exit != Exit::Done).then_some(exit));
        if matches!(exit, Exit::Failed | Exit::Usage) && !session.has_terminal() {
            break;
        }
    }
    Ok(first_trouble.unwrap_or(Exit::Done))
}
