//! HTTP for the client crate: to one server only, and within limits of time and size.

use std::collections::VecDeque;
use std::net::IpAddr;

use futures::stream;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, Response, Url, redirect};
use rig_core::ProviderError;
use rig_core::driver::{Exchange, Opened, Opening, Transport};
use rig_core::http_client::framing::{NdjsonFramer, SseFramer};
use rig_core::wire::{Body, Encoded, Framing, Wire, WireFrame};
use tokio::time::timeout;

use super::failure::Failure;
use super::screen::screen;
use super::{PATIENCE, Patience};
use crate::ModelError;

/// For one frame, or for a body that is not a stream.
const MOST_PIECE_BYTES: usize = 1 << 20;
/// A model's hidden reasoning is streamed too, at a few hundred bytes a token.
const MOST_STREAM_BYTES: usize = 32 << 20;

#[derive(Clone)]
pub struct Http {
    client: Client,
    pub base: Url,
    pub(super) patience: Patience,
}

/// What is sent goes where the operator sent it: it follows no redirect, and what is meant for
/// this machine does not leave it through a proxy.
pub fn client_for(url: &Url) -> Result<Client, ModelError> {
    let mut client =
        Client::builder().connect_timeout(PATIENCE.to_connect).redirect(redirect::Policy::none());
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    if host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback()) {
        client = client.no_proxy();
    }
    client.build().map_err(|error| ModelError(format!("Cannot set up HTTP: {error}.")))
}

impl Http {
    pub fn new(base: Url) -> Result<Self, ModelError> {
        let client = client_for(&base)?;
        Ok(Self { client, base, patience: PATIENCE })
    }

    /// Any answer will do, since not every server lists its models.
    pub async fn probe(&self) -> Result<(), Failure> {
        let url = self.url(&format!("{}/models", self.base.path().trim_end_matches('/')));
        match self.client.get(url).timeout(self.patience.to_connect * 2).send().await {
            Err(error) if error.is_connect() => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// With the login and the query of the operator's address.
    fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(path);
        url
    }

    async fn open(self, Encoded { request, framing, .. }: Encoded) -> Result<Frames, Failure> {
        let (head, Body::Bytes(body)) = request.into_parts() else {
            return Err(Failure::lasting("could not be asked in JSON"));
        };
        let request = self.client.post(self.url(head.uri.path())).headers(head.headers).body(body);
        let wait = self.patience.for_first_event;
        let response =
            timeout(wait, request.send()).await.map_err(|_| Failure::silence(wait))??;

        let (status, headers) = (response.status(), response.headers().clone());
        let kind = headers.get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
        let framer = match framing {
            _ if !status.is_success() => Framer::Whole(Vec::new()),
            Framing::Ndjson => Framer::Lines(NdjsonFramer::new()),
            _ if kind.is_some_and(|kind| kind.contains("event-stream")) => {
                Framer::Events(SseFramer::new())
            }
            _ => Framer::Whole(Vec::new()),
        };
        let mut frames = Frames {
            response: Some(response),
            framer,
            ready: VecDeque::new(),
            patience: self.patience,
            total_bytes: 0,
            count: 0,
        };
        if !status.is_success() {
            let body = frames.next().await.unwrap_or_default();
            return Err(Failure::status(status, &headers, &body));
        }
        Ok(frames)
    }
}

impl<W: Wire<Payload = Encoded, Frame = WireFrame>> Transport<W> for Http {
    fn send(&self, payload: Encoded, _: Exchange) -> Opening<WireFrame> {
        let opening = self.clone().open(payload);
        Opening::new(async move {
            Ok(Opened::new(stream::try_unfold(opening.await?, |mut frames: Frames| async move {
                let frame = screen(frames.next().await?, frames.count)?;
                Ok::<_, ProviderError>(Some((WireFrame::Text(frame), frames)))
            })))
        })
    }
}

struct Frames {
    /// `None` once the body has ended.
    response: Option<Response>,
    framer: Framer,
    ready: VecDeque<String>,
    patience: Patience,
    total_bytes: usize,
    count: usize,
}

impl Frames {
    /// Nobody asks past a reply's terminator, so to run out of frames is to have been cut off.
    async fn next(&mut self) -> Result<String, Failure> {
        let Patience { for_first_event, between_events, .. } = self.patience;
        let wait = if self.count == 0 { for_first_event } else { between_events };
        timeout(wait, self.fill()).await.map_err(|_| Failure::silence(wait))??;
        self.count += 1;
        self.ready.pop_front().ok_or_else(Failure::cut_off)
    }

    async fn fill(&mut self) -> Result<(), Failure> {
        while self.ready.is_empty()
            && let Some(response) = &mut self.response
        {
            let chunk = response.chunk().await?;
            if chunk.is_none() {
                self.response = None;
            }
            self.total_bytes += chunk.as_deref().map_or(0, <[u8]>::len);
            let frames = self.framer.push(chunk.as_deref());
            self.ready.extend(frames.into_iter().filter(|frame| !frame.trim().is_empty()));
            if self.total_bytes > MOST_STREAM_BYTES || self.framer.pending() > MOST_PIECE_BYTES {
                return Err(Failure::too_long());
            }
        }
        Ok(())
    }
}

/// Buffers bytes before it decodes them, since a chunk can end within a character.
enum Framer {
    Events(SseFramer),
    Lines(NdjsonFramer),
    Whole(Vec<u8>),
}

impl Framer {
    /// `None` is the end of the body, which also ends a last frame that lacks its line end.
    fn push(&mut self, chunk: Option<&[u8]>) -> Vec<String> {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let bytes = chunk.unwrap_or(b"\n\n");
        match self {
            Self::Events(events) => events.push(bytes).map(|event| event.data).collect(),
            Self::Lines(lines) => lines.push(bytes).map(text).collect(),
            Self::Whole(body) if chunk.is_none() => vec![text(std::mem::take(body))],
            Self::Whole(body) => {
                body.extend_from_slice(bytes);
                Vec::new()
            }
        }
    }

    fn pending(&self) -> usize {
        match self {
            Self::Events(events) => events.pending(),
            Self::Lines(lines) => lines.pending(),
            Self::Whole(body) => body.len(),
        }
    }
}
