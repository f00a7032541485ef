//! Assembling a reply from its chunks, whichever way a server divides it.

use serde_json::{Map, Value};

use super::Stream;
use super::failure::Failure;
use super::request::QUESTION_MARKER;
use crate::{Call, Tool, Turn};

const MOST_KEPT_BYTES: usize = 256 * 1024;
const MOST_CALLS: usize = 64;

#[derive(Default)]
pub struct Reply {
    pub text: String,
    refusal: String,
    calls: Vec<PartialCall>,
    finish_reason: Option<String>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl Reply {
    /// Takes a chunk of a stream, or a whole completion from a server that does not stream.
    pub fn add(&mut self, chunk: &Value, stream: Stream) -> Result<(), Failure> {
        if !chunk["error"].is_null() || chunk["object"] == "error" {
            return Err(Failure::reported(chunk));
        }
        let choice = &chunk["choices"][0];
        let delta = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        if let Some(text) = present(&delta["content"]) {
            self.text += text;
            stream(text);
        }
        self.refusal.extend(present(&delta["refusal"]));
        for fragment in delta["tool_calls"].as_array().into_iter().flatten().take(MOST_CALLS + 1) {
            self.add_fragment(fragment);
        }
        if let Some(reason) = present(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.into());
        }
        let calls: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        let kept_bytes = self.text.len() + self.refusal.len() + calls;
        if kept_bytes > MOST_KEPT_BYTES || self.calls.len() > MOST_CALLS {
            return Err(Failure::too_long());
        }
        Ok(())
    }

    /// Some servers give every call the index 0, and some give no index or no id.
    fn add_fragment(&mut self, fragment: &Value) {
        let (index, id) = (fragment["index"].as_u64(), present(&fragment["id"]));
        let name = present(&fragment["function"]["name"]);
        let known = self.calls.iter().rposition(|call| {
            (index.is_none() || call.index == index)
                && id.is_none_or(|id| call.id == id || (index.is_some() && call.id.is_empty()))
        });
        let is_next_call = |call: &PartialCall| {
            id.is_none() && name.is_some() && serde_json::from_str::<Value>(&call.arguments).is_ok()
        };
        let at = known.filter(|&at| !is_next_call(&self.calls[at])).unwrap_or_else(|| {
            self.calls.push(PartialCall { index, ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if let Some(id) = id {
            call.id = id.into();
        }
        if let Some(name) = name {
            call.name = name.into();
        }
        match &fragment["function"]["arguments"] {
            Value::Null => {}
            Value::String(part) => call.arguments += part,
            whole => call.arguments += &whole.to_string(),
        }
    }

    pub fn check_finished(&self) -> Result<(), Failure> {
        if !self.refusal.is_empty() {
            return Err(Failure::lasting("declined").quoting(&self.refusal));
        }
        match self.finish_reason.as_deref() {
            None => Err(Failure::cut_off()),
            Some("length") => Err(Failure::lasting("hit its length limit; its reply was not used")),
            Some(reason @ ("content_filter" | "error" | "abort")) => {
                Err(Failure::lasting("was stopped by its server").quoting(reason))
            }
            Some(_) => Ok(()),
        }
    }

    /// Calls are known by their presence: some servers finish them with `stop`.
    pub fn into_turn(self, round: usize) -> Result<Turn, Failure> {
        let text = self.text.trim();
        if text.is_empty() && self.calls.is_empty() {
            return Err(Failure::lasting("gave an empty reply"));
        }
        let question = text.strip_prefix(QUESTION_MARKER).filter(|_| self.calls.is_empty());
        let mut calls: Vec<Call> = Vec::new();
        for (number, PartialCall { id, name, arguments, .. }) in self.calls.into_iter().enumerate()
        {
            let is_usable = !id.is_empty() && calls.iter().all(|other| other.id != id);
            let id = if is_usable { id } else { format!("call_{round}_{number}") };
            calls.push(Call {
                id,
                argument: argument(&name, &arguments).ok_or(arguments),
                tool: name,
            });
        }
        let text = question.unwrap_or(text).trim_start().to_owned();
        Ok(Turn { text, calls, needs_input: question.is_some() })
    }
}

fn argument(tool: &str, arguments: &str) -> Option<String> {
    let tool: Tool = tool.parse().ok()?;
    let mut arguments: Map<String, Value> = serde_json::from_str(arguments).ok()?;
    match (tool, arguments.remove(tool.parameter())?) {
        // An invented key such as `dry_run` means that the model expects something else to happen.
        (Tool::Act, _) if !arguments.is_empty() => None,
        (_, Value::String(argument)) => Some(argument),
        (Tool::History, runs @ (Value::Number(_) | Value::Array(_))) => Some(runs.to_string()),
        _ => None,
    }
}

fn present(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}
