//! The `memory` commands, and memos as text for a terminal.

use api::{
    EntryId, LongTermRequest, LongTermResponse, Memo, MemoId, MemoState, Request, Wording,
    WorkingRequest,
};
use serde_json::json;

use super::Result;
use super::args::MemoryCommand;
use super::output::Output;
use super::views::{mark, minute};

pub fn request(command: MemoryCommand) -> Request {
    use MemoryCommand as Command;
    Request::LongTerm(match command {
        Command::Stats => return Request::MemoryStats,
        Command::Compress => return Request::Compress,
        Command::Preview => return WorkingRequest::Preview.into(),
        Command::Trend => return WorkingRequest::Trend.into(),
        Command::BringBack { entry: None } => return WorkingRequest::BroughtBack.into(),
        Command::BringBack { entry: Some(entry) } => {
            return WorkingRequest::BringBack { entry: EntryId(entry), words: String::new() }
                .into();
        }
        Command::PutAway { entry } => return WorkingRequest::PutAway(EntryId(entry)).into(),
        Command::Undo => return Request::UndoCompression,
        Command::Context { message: None } => return Request::Context,
        Command::Context { message: Some(request) } => LongTermRequest::ContextFor { request },
        Command::Sleep { undo: false } => LongTermRequest::Sleep,
        Command::Sleep { undo: true } => LongTermRequest::UndoSleep,
        Command::Entries { limit } => LongTermRequest::Memos { limit: limit.unwrap_or(u32::MAX) },
        Command::Correct { id, text } => LongTermRequest::Correct { id: MemoId(id), text },
        Command::Retract { id } => LongTermRequest::Retract(MemoId(id)),
        Command::Restore { id } => LongTermRequest::Restore(MemoId(id)),
    })
}

pub fn print(response: &LongTermResponse, output: &mut Output) -> Result<()> {
    match response {
        LongTermResponse::Slept(report) => output.print(&json!(report), &report.to_string()),
        LongTermResponse::Memos(memos) if memos.is_empty() => output.for_people("No memos."),
        LongTermResponse::Memos(memos) => {
            memos.iter().try_for_each(|memo| output.print(&json!(memo), &text(memo)))
        }
        LongTermResponse::Stages(stages) => {
            let text = format!("Memos: {}. Turns not yet read: {}.", stages.memos, stages.unread);
            output.print(&json!(stages), &text)
        }
    }
}

fn text(memo: &Memo) -> String {
    let Memo { id, kind, origin, summary, topic, .. } = memo;
    let state = match (memo.state, memo.successor) {
        (MemoState::Current, _) => String::new(),
        (state @ MemoState::Retracted, _) | (state, None) => format!("[{state}] "),
        (state, Some(successor)) => format!("[{state} by {successor}] "),
    };
    let wording = match memo.wording {
        Wording::Extract => "",
        Wording::Model => ", in a model's words",
        Wording::Operator => ", your correction",
    };
    let place = origin.run.map_or("imported".into(), |run| format!("run {run}"));
    let (at, simulated) = (minute(origin.at), mark(origin.simulated));
    let revised = memo.revised_at.map(|at| format!("; {} since {}", memo.state, minute(at)));
    let revised = revised.unwrap_or_default();
    format!(
        "{id}. {state}{summary}\n   {kind}, {place}, entry {}, {at}{simulated}{wording}; topic: {}{revised}",
        origin.entry, topic.title
    )
}
