//! A conversation in the client crate's terms. It only ever grows at its end.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rig_core::completion::{CompletionRequest, ToolDefinition};
use rig_core::message::{
    AssistantContent, AssistantMessage, ImageMediaType, Message, ToolName, ToolResult,
    ToolResultContent, UserContent,
};

use super::failure::Failure;
use crate::briefing::Briefing;
use crate::{Call, Round, Tool, Turn};

const CAPTION: &str = "The last scan of the result above, levelled. It is a record too.";

pub fn has_images(briefing: &Briefing) -> bool {
    briefing.rounds.iter().flat_map(images).next().is_some()
}

pub fn build(briefing: &Briefing, shows_images: bool) -> Result<CompletionRequest, Failure> {
    let mut history = vec![Message::system(&briefing.system), Message::user(&briefing.user)];
    for round in briefing.rounds {
        let assistant = assistant(&round.turn)?;
        let answer = answer(round, &assistant, shows_images);
        if !assistant.content.is_empty() {
            history.push(assistant.into());
        }
        match history.last_mut() {
            Some(Message::User { content }) => content.extend(answer),
            _ => history.push(answer.into()),
        }
    }
    let define = |&tool: &Tool| {
        Ok(ToolDefinition::new(name(tool.into())?, tool.description(), tool.schema()))
    };
    let tools = briefing.tools.iter().map(define).collect::<Result<_, Failure>>()?;
    Ok(CompletionRequest::from(history).tools(tools))
}

fn assistant(turn: &Turn) -> Result<AssistantMessage, Failure> {
    let native = turn.native.clone().filter(|_| turn.calls.iter().all(Call::has_sound_name));
    if let Some(Ok(Message::Assistant(message))) = native.map(serde_json::from_value) {
        return Ok(message);
    }
    let mut content =
        Vec::from_iter((!turn.text.is_empty()).then(|| AssistantContent::text(&turn.text)));
    for call in &turn.calls {
        let (tool, arguments) = call.replayed();
        content.push(AssistantContent::tool_call(&call.id, name(tool)?, arguments));
    }
    Ok(AssistantMessage::new(content))
}

/// Results come first, as Anthropic demands. Images follow, since most results carry only text.
fn answer(round: &Round, assistant: &AssistantMessage, shows_images: bool) -> Vec<UserContent> {
    let results = assistant.tool_calls().zip(round.results()).map(|(call, (went_well, text))| {
        let result = call.result(vec![ToolResultContent::text(text)]);
        UserContent::ToolResult(ToolResult { is_error: !went_well, ..result })
    });
    let images = images(round).filter(|_| shows_images).flat_map(|png| {
        let png = BASE64_STANDARD.encode(png);
        [
            UserContent::text(CAPTION),
            UserContent::image_base64(png, Some(ImageMediaType::PNG), None),
        ]
    });
    results.chain(images).chain(round.additions().map(UserContent::text)).collect()
}

fn images(round: &Round) -> impl Iterator<Item = &Vec<u8>> {
    round.observations.iter().filter_map(|seen| seen.png.as_ref())
}

fn name(tool: &str) -> Result<ToolName, Failure> {
    ToolName::new(tool).map_err(|_| Failure::lasting("called a tool that has no name"))
}
