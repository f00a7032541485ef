//! The Model Context Protocol as one more front end. It turns calls into requests, and decides
//! nothing: the service knows which tools it offers and what they may do.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use anyhow::bail;
use api::{
    Answer, Event, ProviderRequest, ProviderResponse, Request, Response, ToolResult, ToolView,
};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::Value;
use service::Service;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::{Mutex, watch};

use crate::cli::output::note;

/// Serves until the client goes or the process is told to end. Either stops a run in progress.
pub async fn serve(service: Service) -> anyhow::Result<()> {
    let Response::Provider(ProviderResponse::Tools { instructions, tools }) =
        service.handle(ProviderRequest::Tools.into()).await?
    else {
        bail!("the service listed no tools");
    };
    let writers = tools.iter().filter(|tool| !tool.is_read_only).map(|tool| tool.name.clone());
    let server = Server {
        service: service.clone(),
        instructions,
        writers: writers.collect(),
        tools: tools.into_iter().map(tool).collect::<Result<_, _>>()?,
        writing: Mutex::default(),
    };
    let termination = crate::signal::termination()?;
    tokio::spawn(approve_unseen(service.clone(), service.subscribe()));
    let (ended, mut input_ended) = watch::channel(false);
    let input = Input { stdin: tokio::io::stdin(), ended };
    let serving = async {
        server.serve((input, tokio::io::stdout())).await?.waiting().await?;
        anyhow::Ok(())
    };
    // The protocol waits for calls in progress, but the tip must not move on for a client that left.
    let stopping = async {
        let _ = input_ended.wait_for(|ended| *ended).await;
        let _ = service.handle(Request::Shutdown).await;
        std::future::pending::<()>().await;
    };
    let served = tokio::select! {
        served = serving => served,
        () = stopping => Ok(()),
        _ = termination => Ok(()),
    };
    service.handle(Request::Shutdown).await?;
    served
}

fn tool(view: ToolView) -> serde_json::Result<Tool> {
    let schema: JsonObject = serde_json::from_str(&view.schema)?;
    let hints = ToolAnnotations::new().read_only(view.is_read_only).open_world(false);
    Ok(Tool::new(view.name, view.description, schema).with_annotations(hints))
}

/// Allowing a client to act is a blanket yes, which is never enough for what cannot be taken back.
async fn approve_unseen(service: Service, mut events: broadcast::Receiver<Event>) {
    loop {
        let question = match events.recv().await {
            Ok(Event::Asked(question)) => Some(question),
            Ok(Event::Alarm(alarm)) => {
                note(format!("ALARM: {alarm}"));
                None
            }
            Ok(_) => None,
            Err(RecvError::Lagged(_)) => match service.handle(Request::Snapshot).await {
                Ok(Response::Snapshot(snapshot)) => snapshot.question,
                _ => None,
            },
            Err(RecvError::Closed) => return,
        };
        if let Some(question) = question {
            // A stop may have closed the question already.
            let answer = Request::Answer { question: question.id, answer: Answer::BlanketYes };
            let _ = service.handle(answer).await;
        }
    }
}

struct Server {
    service: Service,
    instructions: String,
    tools: Vec<Tool>,
    /// The tools whose calls are runs.
    writers: Vec<String>,
    /// Held for such a call, so that to cancel one can stop no other.
    writing: Mutex<()>,
}

impl Server {
    async fn call(
        &self,
        call: CallToolRequestParams,
        cancelled: impl Future<Output = ()>,
    ) -> Result<ToolResult, String> {
        let (tool, arguments) = (call.name.into_owned(), call.arguments.unwrap_or_default());
        let writing = self.writers.contains(&tool).then(|| self.writing.try_lock()).transpose();
        let writing = writing.map_err(|_| "A run is in progress. Wait for it, or cancel it.")?;
        let arguments = Value::Object(arguments).to_string();
        let work = self.service.handle(ProviderRequest::CallTool { tool, arguments }.into());
        let mut work = std::pin::pin!(work);
        let response = tokio::select! {
            biased;
            response = &mut work => response,
            () = cancelled, if writing.is_some() => self.stop(work).await,
        };
        match response.map_err(|error| error.message)? {
            Response::Provider(ProviderResponse::Called(result)) => Ok(result),
            _ => Err("The service gave no result.".into()),
        }
    }

    /// Again and again, since a stop that comes before its run has begun is forgotten.
    async fn stop<T>(&self, mut work: Pin<&mut impl Future<Output = T>>) -> T {
        const AGAIN_AFTER: std::time::Duration = std::time::Duration::from_millis(20);
        loop {
            if let Err(error) = self.service.handle(Request::Stop).await {
                note(format!("Stop was not confirmed: {error}"));
            }
            if let Ok(response) = tokio::time::timeout(AGAIN_AFTER, &mut work).await {
                return response;
            }
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tipwright", env!("CARGO_PKG_VERSION")))
            .with_instructions(&self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let failure = |text| ToolResult { text, is_error: true, png_base64: None };
        let ToolResult { text, is_error, png_base64 } =
            self.call(call, context.ct.cancelled()).await.unwrap_or_else(failure);
        let image = png_base64.map(|png| ContentBlock::image(png, "image/png"));
        let content = [ContentBlock::text(text)].into_iter().chain(image).collect();
        Ok(if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
            .into())
    }
}

/// Standard input, which says when it has ended.
struct Input {
    stdin: tokio::io::Stdin,
    ended: watch::Sender<bool>,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<std::io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        if room > 0 && buffer.remaining() == room {
            self.ended.send_replace(true);
        }
        Poll::Ready(read)
    }
}
