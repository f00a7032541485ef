//! A look at each frame of a reply before the client crate decodes it.

use serde_json::{Map, Value};

use super::failure::Failure;

/// Errors end here, since the client crate would log a server's words, which can quote the key.
/// `number` tells this frame from the others of its reply.
pub fn screen(frame: String, number: usize) -> Result<String, Failure> {
    if frame.trim() == "[DONE]" {
        return Ok("[DONE]".into());
    }
    let mut chunk: Value = serde_json::from_str(&frame).map_err(|error| match error.is_eof() {
        true => Failure::cut_off(),
        false => Failure::lasting("did not answer with a chat completion").quoting(&frame),
    })?;
    if !chunk["error"].is_null() || chunk["object"] == "error" || chunk["type"] == "error" {
        return Err(Failure::reported(&chunk));
    }
    if chunk["type"] == "response.failed" {
        return Err(Failure::reported(&chunk["response"]["error"]));
    }
    if chunk["type"] == "response.refusal.done" {
        let refusal = chunk["refusal"].as_str().unwrap_or_default();
        return Err(Failure::lasting("declined").quoting(refusal));
    }
    if chunk["delta"]["stop_reason"] == "model_context_window_exceeded" {
        return Err(Failure::overflow());
    }
    let Some(Value::Array(calls)) = chunk.pointer_mut("/choices/0/delta/tool_calls") else {
        return Ok(frame);
    };
    // Whole calls that share an index and have no id would be glued into one.
    for (place, call) in calls.iter_mut().enumerate() {
        if is_whole(&call["function"]) && (call["id"].is_null() || call["id"] == "") {
            call["id"] = format!("call_{number}_{place}").into();
        }
    }
    Ok(chunk.to_string())
}

fn is_whole(function: &Value) -> bool {
    let has_arguments = match &function["arguments"] {
        Value::String(text) => serde_json::from_str::<Map<String, Value>>(text).is_ok(),
        other => other.is_object(),
    };
    has_arguments && function["name"].as_str().is_some_and(|name| !name.is_empty())
}
