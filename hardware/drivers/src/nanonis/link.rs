//! One connection to the controller. A task owns the socket, so an exchange that has begun is
//! finished even if its caller has gone.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use spm::InstrumentError::{self, Rejected, Unanswered, Unreachable};
use spm::{Clock, Seconds};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};

use super::connector::{Connector, Stream};
use super::protocol::{
    CLOSED_MODULE, Command, MAX_REPLY_BYTES, Message, ReplyError, Version, VersionGet, decode_reply,
};

/// The time allowed for connecting, and for an answer beyond the time that the work takes.
const GRACE: Seconds = Seconds(3.0);
const DRAIN_TIME: Seconds = Seconds(2.0);

/// What the controller first called itself. A later connection is used only if it says the same,
/// because the rules in force and the label on every result follow from it.
pub type KnownName = Arc<OnceLock<String>>;

pub struct Link {
    queue: mpsc::UnboundedSender<Exchange>,
    /// The optional commands that the controller has shown itself to have.
    present: Mutex<HashSet<&'static str>>,
}

struct Exchange {
    request: Message,
    deadline: Seconds,
    reply: oneshot::Sender<Result<Vec<u8>, InstrumentError>>,
}

impl Link {
    /// Connects on first use, and again on the first use after any failure.
    pub fn spawn(
        connector: Arc<dyn Connector>,
        offset: u16,
        clock: Arc<dyn Clock>,
        name: KnownName,
    ) -> Self {
        let (queue, exchanges) = mpsc::unbounded_channel();
        tokio::spawn(Socket { connector, offset, clock, name, stream: None }.serve(exchanges));
        Self { queue, present: Mutex::default() }
    }

    /// Sends a command that is answered at once.
    pub async fn call<C: Command>(&self, command: C) -> Result<C::Reply, InstrumentError> {
        self.call_lasting(command, Seconds(0.0)).await
    }

    /// Sends a command that a release, a licence or a closed module may lack. A refusal of one
    /// that has been answered before is no such lack, but an error.
    pub async fn call_if_present<C: Command>(
        &self,
        command: C,
    ) -> Result<Option<C::Reply>, InstrumentError> {
        match self.call(command).await {
            Ok(reply) => {
                self.present.lock().insert(C::NAME);
                Ok(Some(reply))
            }
            Err(Rejected(text))
                if text.contains(CLOSED_MODULE) || !self.present.lock().contains(C::NAME) =>
            {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// A module that is not open is doing nothing: its reply counts as zero.
    pub async fn call_if_open<C: Command>(&self, command: C) -> Result<C::Reply, InstrumentError> {
        match self.call(command).await {
            Err(Rejected(text)) if text.contains(CLOSED_MODULE) => Ok(C::Reply::default()),
            outcome => outcome,
        }
    }

    /// Sends a command that may hold the connection for `work`. It is sent once at most.
    pub async fn call_lasting<C: Command>(
        &self,
        command: C,
        work: Seconds,
    ) -> Result<C::Reply, InstrumentError> {
        let name = C::NAME;
        let (reply, answer) = oneshot::channel();
        let exchange = Exchange { request: command.request(), deadline: work + GRACE, reply };
        let closed = || format!("the connection was shut down before {name} was answered");
        self.queue.send(exchange).map_err(|_| Unreachable(closed()))?;
        let body = answer.await.map_err(|_| Unanswered(closed()))??;
        decode_reply(&body).map_err(|error| match error {
            ReplyError::Refused(text) => Rejected(format!("the controller refused {name}: {text}")),
            ReplyError::Layout(mismatch) => Unanswered(format!(
                "the reply to {name} has a layout that this driver does not know: {mismatch}"
            )),
        })
    }
}

struct Socket {
    connector: Arc<dyn Connector>,
    offset: u16,
    clock: Arc<dyn Clock>,
    name: KnownName,
    stream: Option<Box<dyn Stream>>,
}

impl Socket {
    async fn serve(mut self, mut exchanges: mpsc::UnboundedReceiver<Exchange>) {
        while let Some(Exchange { request, deadline, reply }) = self.next(&mut exchanges).await {
            if reply.is_closed() {
                continue;
            }
            let outcome = match self.connected().await {
                // Connecting takes time, and nothing is sent for a caller who has left.
                Ok(stream) if reply.is_closed() => {
                    self.stream = Some(stream);
                    continue;
                }
                Ok(stream) => self.exchange(stream, &request, deadline).await,
                Err(error) => Err(Unreachable(format!("cannot reach {}: {error}", self.address()))),
            };
            reply.send(outcome).ok();
        }
    }

    /// Waits for work. The controller speaks only when asked, so anything heard meanwhile means
    /// that the connection is gone, and noticing it now keeps the next request from being lost.
    async fn next(&mut self, queue: &mut mpsc::UnboundedReceiver<Exchange>) -> Option<Exchange> {
        if let Some(stream) = &mut self.stream {
            let mut unasked = [0];
            tokio::select! {
                biased;
                _ = stream.read(&mut unasked) => self.stream = None,
                exchange = queue.recv() => return exchange,
            }
        }
        queue.recv().await
    }

    async fn connected(&mut self) -> io::Result<Box<dyn Stream>> {
        match self.stream.take() {
            Some(stream) => Ok(stream),
            None => {
                let opening = open(&*self.connector, self.offset, self.name.get());
                within(&*self.clock, GRACE, opening).await
            }
        }
    }

    async fn exchange(
        &mut self,
        mut stream: Box<dyn Stream>,
        request: &Message,
        deadline: Seconds,
    ) -> Result<Vec<u8>, InstrumentError> {
        match within(&*self.clock, deadline, round_trip(&mut stream, request)).await {
            Ok(body) => {
                self.stream = Some(stream);
                Ok(body)
            }
            Err(error) => {
                // A late reply must never be taken for the answer to the next request.
                tokio::spawn(drain(stream, Arc::clone(&self.clock)));
                let cause = match error.kind() {
                    io::ErrorKind::UnexpectedEof => "the connection was closed".to_owned(),
                    _ => error.to_string(),
                };
                let (name, address) = (&request.name, self.address());
                Err(Unanswered(format!("{name} got no answer from {address}: {cause}")))
            }
        }
    }

    fn address(&self) -> String {
        self.connector.address(self.offset)
    }
}

async fn open(
    connector: &dyn Connector,
    offset: u16,
    known: Option<&String>,
) -> io::Result<Box<dyn Stream>> {
    let mut stream = connector.open(offset).await?;
    let Some(known) = known else { return Ok(stream) };
    let reply = round_trip(&mut stream, &VersionGet {}.request()).await?;
    let stranger = match decode_reply(&reply).map(|version: Version| version.name()) {
        Ok(name) if name == *known => return Ok(stream),
        Ok(name) => format!("{name:?}"),
        Err(_) => "an instrument that gives no name".to_owned(),
    };
    Err(io::Error::other(format!(
        "{stranger} answers there in place of {known:?}. Start Tipwright again to work with it"
    )))
}

impl Version {
    pub(super) fn name(&self) -> String {
        format!("{} {}", self.product, self.version)
    }
}

async fn round_trip(stream: &mut Box<dyn Stream>, request: &Message) -> io::Result<Vec<u8>> {
    stream.write_all(&request.to_bytes()).await?;
    stream.flush().await?;
    let reply = Message::read(stream, MAX_REPLY_BYTES).await?;
    if reply.name == request.name {
        Ok(reply.body)
    } else {
        Err(io::Error::other(format!("the reply was to {:?}", reply.name)))
    }
}

/// Closes gently: resetting a socket in the middle of a reply can wedge the controller's port.
async fn drain(mut stream: Box<dyn Stream>, clock: Arc<dyn Clock>) {
    let close = async {
        stream.shutdown().await?;
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
    };
    within(&*clock, DRAIN_TIME, close).await.ok();
}

async fn within<T>(
    clock: &dyn Clock,
    limit: Seconds,
    work: impl Future<Output = io::Result<T>>,
) -> io::Result<T> {
    tokio::select! {
        biased;
        outcome = work => outcome,
        () = clock.sleep(limit) => {
            Err(io::Error::new(io::ErrorKind::TimedOut, format!("timed out after {limit:.3}")))
        }
    }
}

/// For a failure before an action's own write: whatever became of this request, that was not sent.
pub fn unsent(error: InstrumentError) -> InstrumentError {
    match error {
        Unanswered(cause) => Unreachable(cause),
        other => other,
    }
}

/// For a failure after an action's own write was accepted: its outcome is unknown.
pub fn in_doubt(error: InstrumentError) -> InstrumentError {
    let (Unreachable(cause) | Rejected(cause) | Unanswered(cause)) = error;
    Unanswered(cause)
}
