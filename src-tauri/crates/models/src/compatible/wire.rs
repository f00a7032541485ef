//! Reading a response within limits of time and size.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};

use eventsource_stream::{EventStreamError, Eventsource};
use futures::{StreamExt, stream};
use reqwest::Response;
use reqwest::header::CONTENT_TYPE;
use tokio::time::timeout;

use super::failure::Failure;
use super::reply::Reply;
use super::{Patience, Stream};

/// For one event, or for a body that is not a stream.
const MOST_PIECE_BYTES: usize = 1 << 20;
/// A model's hidden reasoning is streamed too, at a few hundred bytes a token.
const MOST_STREAM_BYTES: usize = 32 << 20;

pub async fn read(
    mut response: Response,
    patience: Patience,
    reply: &mut Reply,
    stream: Stream<'_>,
) -> Result<(), Failure> {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    if response.status().is_success() && kind.is_some_and(|kind| kind.contains("event-stream")) {
        return read_events(response, patience, reply, stream).await;
    }
    let wait = patience.between_events;
    let body =
        timeout(wait, read_whole(&mut response)).await.unwrap_or(Err(Failure::silence(wait)));
    if !response.status().is_success() {
        let body = body.unwrap_or_default();
        return Err(Failure::status(response.status(), response.headers(), &body));
    }
    add(reply, &body?, stream)
}

async fn read_whole(response: &mut Response) -> Result<String, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        body.extend_from_slice(&chunk);
        if body.len() > MOST_PIECE_BYTES {
            return Err(Failure::too_long());
        }
    }
    Ok(String::from_utf8_lossy(&body).into_owned())
}

async fn read_events(
    response: Response,
    patience: Patience,
    reply: &mut Reply,
    stream: Stream<'_>,
) -> Result<(), Failure> {
    let (mut total_bytes, pending_bytes) = (0, AtomicUsize::new(0));
    let bytes = response.bytes_stream().map(|chunk| {
        let chunk = chunk?;
        total_bytes += chunk.len();
        let pending_bytes = pending_bytes.fetch_add(chunk.len(), Ordering::Relaxed);
        if total_bytes > MOST_STREAM_BYTES || pending_bytes > MOST_PIECE_BYTES {
            return Err(Failure::too_long());
        }
        Ok(chunk)
    });
    // The parser panics on a stream that opens with a byte order mark, and drops a last event that
    // lacks its blank line.
    let blank = || stream::iter([Ok("\n\n".into())]);
    let mut events = pin!(blank().chain(bytes).chain(blank()).eventsource());
    let mut wait = patience.for_first_event;
    while let Some(event) =
        timeout(wait, events.next()).await.map_err(|_| Failure::silence(wait))?
    {
        let event = event.map_err(|error| match error {
            EventStreamError::Transport(failure) => failure,
            _ => Failure::lasting("sent a stream that cannot be read"),
        })?;
        pending_bytes.store(0, Ordering::Relaxed);
        wait = patience.between_events;
        match event.data.trim() {
            "[DONE]" => return Ok(()),
            "" => {}
            chunk => add(reply, chunk, stream)?,
        }
    }
    Err(Failure::cut_off())
}

fn add(reply: &mut Reply, json: &str, stream: Stream) -> Result<(), Failure> {
    match serde_json::from_str(json) {
        Ok(chunk) => reply.add(&chunk, stream),
        Err(error) if error.is_eof() => Err(Failure::cut_off()),
        Err(_) => Err(Failure::lasting("did not answer with a chat completion").quoting(json)),
    }
}
