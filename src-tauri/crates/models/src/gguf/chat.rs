//! ChatML with tool calls in `<tool_call>` tags, as Qwen, Hermes and SmolLM models were trained.

use candle_core::quantized::gguf_file::{Content, Value as Metadata};
use candle_core::quantized::tokenizer::TokenizerFromGguf;
use serde_json::{Value, json};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::{AddedToken, Tokenizer};

use super::Error;
use crate::briefing::Briefing;
use crate::{Call, Tool, Turn};

const CALL: [&str; 2] = ["<tool_call>", "</tool_call>"];
const RESULT: [&str; 2] = ["<tool_response>", "</tool_response>"];
const THOUGHT: [&str; 2] = ["<think>", "</think>"];

/// A role and its text.
pub type Message = (&'static str, String);

pub struct Chat {
    pub tokenizer: Tokenizer,
    first: Option<u32>,
    start: u32,
    end: u32,
    end_of_text: Option<u32>,
    /// Opens each of the model's turns. An empty thought spares a CPU minutes of thinking.
    lead: &'static str,
}

impl Chat {
    pub fn new(content: &mut Content) -> Result<Self, Error> {
        // With no control tokens to match, an operator who types `<|im_start|>` has typed text.
        content.metadata.remove("tokenizer.ggml.token_type");
        let content = &*content;
        let field = |name: &str| content.metadata.get(&format!("tokenizer.{name}"));
        let text = |name: &str| field(name).and_then(|it| it.to_string().ok());
        let id = |name: &str| field(name).and_then(|it| it.to_u32().ok());
        let unsupported = |why: &str| Error::Unsupported(why.into());
        let template = text("chat_template").filter(|it| it.contains("<|im_start|>"));
        let template = template.ok_or_else(|| unsupported("its chat template is not ChatML"))?;
        let mut tokenizer = Tokenizer::from_gguf(content)
            .map_err(|_| unsupported("its tokenizer is not byte-level BPE"))?;
        match text("ggml.pre").map(String::as_str) {
            Some("qwen2") => {}
            Some("smollm") => {
                let steps =
                    vec![Digits::new(true).into(), ByteLevel::new(false, true, true).into()];
                tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
            }
            // candle would split the text as GPT-2 does, whatever the model expects.
            _ => return Err(unsupported("its tokenizer is neither Qwen's nor SmolLM's")),
        }
        tokenizer.set_encode_special_tokens(true);
        let tags = [CALL, RESULT, THOUGHT].concat().into_iter();
        let tags: Vec<_> = tags.filter(|tag| tokenizer.token_to_id(tag).is_some()).collect();
        tokenizer.add_tokens(tags.into_iter().map(|tag| AddedToken::from(tag, false)))?;
        let marker = |name| {
            tokenizer.token_to_id(name).ok_or_else(|| unsupported("it lacks ChatML's tokens"))
        };
        let adds_first = matches!(field("ggml.add_bos_token"), Some(Metadata::Bool(true)));
        Ok(Self {
            first: id("ggml.bos_token_id").filter(|_| adds_first),
            start: marker("<|im_start|>")?,
            end: marker("<|im_end|>")?,
            end_of_text: id("ggml.eos_token_id"),
            lead: if template.contains("enable_thinking") { "<think>\n\n</think>\n\n" } else { "" },
            tokenizer,
        })
    }

    /// Up to where the model's next turn begins.
    pub fn encode(&self, messages: &[Message]) -> Result<Vec<u32>, Error> {
        let plain = |text: &str| {
            Ok::<_, Error>(self.tokenizer.encode_fast(text, false)?.get_ids().to_vec())
        };
        let opening = |role: &str| {
            let lead = if role == "assistant" { self.lead } else { "" };
            Ok::<_, Error>([vec![self.start], plain(&format!("{role}\n{lead}"))?].concat())
        };
        let mut tokens = Vec::from_iter(self.first);
        for (role, text) in messages {
            tokens.extend([opening(role)?, plain(text)?, vec![self.end], plain("\n")?].concat());
        }
        Ok([tokens, opening("assistant")?].concat())
    }

    pub fn ends_turn(&self, token: u32) -> bool {
        token == self.end || Some(token) == self.end_of_text
    }
}

pub fn messages(briefing: &Briefing) -> Vec<Message> {
    let system = briefing.system.clone() + &tools(briefing.tools);
    let mut messages = vec![("system", system), ("user", briefing.user.clone())];
    for round in briefing.rounds {
        let written = written(&round.turn);
        messages.extend((!written.is_empty()).then_some(("assistant", written)));
        // What a result quotes must not be able to close it and speak as the operator.
        let results = round.results().map(|(_, it)| tagged(RESULT, &it.replace("</", "<\\/")));
        messages.push(("user", results.chain(round.additions()).collect::<Vec<_>>().join("\n")));
    }
    messages
}

pub fn read(written: &str) -> Option<Turn> {
    // A call that the model only thought about is no call.
    let (_, said) = written.rsplit_once(THOUGHT[1]).unwrap_or(("", written));
    let (said, _) = said.split_once(THOUGHT[0]).unwrap_or((said, ""));
    let mut parts = said.split(CALL[0]);
    let text = parts.next()?;
    let calls = parts.zip(1..).map(|(part, number)| {
        let json = part.split_once(CALL[1]).map_or(part, |(json, _)| json);
        let call: Value = serde_json::from_str(json).unwrap_or_default();
        let tool = call["name"].as_str().unwrap_or_default().to_owned();
        let arguments = if tool.is_empty() { json.into() } else { call["arguments"].to_string() };
        Call::read(format!("call_{number}"), tool, arguments)
    });
    Some(Turn { native: Some(written.into()), ..Turn::read(text, calls.collect())? })
}

/// Word for word if it can be, so that the attention cache still holds.
fn written(turn: &Turn) -> String {
    if let Some(Value::String(written)) = &turn.native {
        return written.clone();
    }
    let calls = turn.calls.iter().map(Call::replayed).map(|(name, arguments)| {
        tagged(CALL, &json!({ "name": name, "arguments": arguments }).to_string())
    });
    [turn.text.clone()].into_iter().chain(calls).collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn tools(tools: &[Tool]) -> String {
    let signature = |tool: &Tool| {
        let (name, description) = (tool.to_string(), tool.description());
        let function =
            json!({ "name": name, "description": description, "parameters": tool.schema() });
        format!("{}\n", json!({ "type": "function", "function": function }))
    };
    if tools.is_empty() {
        return String::new();
    }
    format!(
        "\n\n# Tools\n\nYou may call one or more functions to assist with the user query.\n\n\
         You are provided with function signatures within <tools></tools> XML tags:\n\
         <tools>\n{}</tools>\n\nFor each function call, return a json object with function name \
         and arguments within <tool_call></tool_call> XML tags:\n{}",
        tools.iter().map(signature).collect::<String>(),
        tagged(CALL, r#"{"name": <function-name>, "arguments": <args-json-object>}"#),
    )
}

fn tagged([open, close]: [&str; 2], text: &str) -> String {
    format!("{open}\n{text}\n{close}")
}
