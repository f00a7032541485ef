//! Receiving a reply, and judging whether it may be used.

use futures::TryStreamExt;
use record::TokenUse;
use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::message::{ToolCall, ToolFunction};
use rig_core::streaming::{CompletionStream, Item, PartKind, StreamEvent};

use super::Stream;
use super::failure::Failure;
use crate::{Call, Turn};

const MOST_KEPT_BYTES: usize = 256 * 1024;
const MOST_CALLS: usize = 64;

pub async fn receive(
    mut events: CompletionStream,
    stream: Stream<'_>,
) -> Result<CompletionResponse, Failure> {
    let (mut kept_bytes, mut calls) = (0, 0);
    while let Some(item) = events.try_next().await? {
        match item {
            Item::Event(StreamEvent::Text { text, .. }) => {
                kept_bytes += text.len();
                stream(&text);
            }
            Item::Event(StreamEvent::Arguments { json, .. }) => kept_bytes += json.len(),
            Item::Event(StreamEvent::Start { kind: PartKind::ToolCall, .. }) => calls += 1,
            _ => {}
        }
        if kept_bytes > MOST_KEPT_BYTES || calls > MOST_CALLS {
            return Err(Failure::too_long());
        }
    }
    Ok(events.finish().await?)
}

pub fn tokens(CompletionResponse { usage, .. }: &CompletionResponse) -> TokenUse {
    TokenUse {
        input: usage.input_tokens.unwrap_or_default(),
        cached: usage.cached_input_tokens.unwrap_or_default(),
        output: usage.output_tokens.unwrap_or_default(),
    }
}

/// Calls are known by their presence: some servers finish them with `stop`.
pub fn judge(response: &CompletionResponse) -> Result<Turn, Failure> {
    // The client crate takes a refusal for ordinary text.
    let refusal = response.raw["choices"][0]["message"]["refusal"].as_str();
    if let Some(refusal) = refusal.filter(|it| !it.is_empty()).or(response.error.as_deref()) {
        return Err(Failure::lasting("declined").quoting(refusal));
    }
    let stopped = |reason: &str| Err(Failure::lasting("was stopped by its server").quoting(reason));
    match response.finish_reason() {
        None => return Err(Failure::cut_off()),
        Some(FinishReason::Length) => {
            return Err(Failure::lasting("hit its length limit; its reply was not used"));
        }
        Some(FinishReason::ContentFilter) => return stopped("content_filter"),
        Some(FinishReason::Other(reason))
            if matches!(&*reason, "error" | "abort") || response.stop().is_failure() =>
        {
            return stopped(&reason);
        }
        Some(_) => {}
    }
    let turn = Turn::read(&response.text(), response.tool_calls().map(call).collect());
    let turn = turn.ok_or_else(|| Failure::lasting("gave an empty reply"))?;
    Ok(Turn { native: serde_json::to_value(response.message()).ok(), ..turn })
}

fn call(ToolCall { id, function, .. }: &ToolCall) -> Call {
    // What the client crate salvages from broken arguments could be half a script.
    let arguments = match function {
        ToolFunction { invalid_arguments: Some(raw), .. } => raw.clone(),
        ToolFunction { arguments, .. } if arguments.is_empty() => String::new(),
        whole => whole.arguments_value().to_string(),
    };
    Call::read(id.wire().into_owned(), function.name.to_string(), arguments)
}
