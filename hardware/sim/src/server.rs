//! The simulator's end of a connection, in memory or on a loopback port.

use std::io;
use std::net::Ipv4Addr;

use drivers::nanonis::protocol::{MAX_REQUEST_BYTES, Message, Request, bare_error};
use drivers::nanonis::{Connector, Stream};
use spm::Seconds;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::{Fault, Simulator};

const PORTS: u16 = 4;
const PIPE_BYTES: usize = 1 << 20;
const INJECTED: &str = "injected fault";

/// Serves until it is dropped, which also closes its connections.
#[must_use = "the server stops when this is dropped"]
pub struct Server {
    _listeners: JoinSet<()>,
}

#[async_trait::async_trait]
impl Connector for Simulator {
    async fn open(&self, _offset: u16) -> io::Result<Box<dyn Stream>> {
        if !self.0.faults.is_plugged_in() {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let (ours, theirs) = tokio::io::duplex(PIPE_BYTES);
        tokio::spawn(self.clone().converse(ours));
        Ok(Box::new(theirs))
    }

    fn address(&self, offset: u16) -> String {
        format!("the simulator (connection {})", u32::from(offset) + 1)
    }
}

impl Simulator {
    /// Listens on `port` and the three above it, on the loopback address only.
    pub async fn serve(&self, port: u16) -> io::Result<Server> {
        let Some(last) = port.checked_add(PORTS - 1).filter(|_| port > 0) else {
            let problem = format!("the first of {PORTS} ports must be between 1 and 65532");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        };
        let mut bound = Vec::new();
        for port in port..=last {
            bound.push(TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(|error| {
                io::Error::new(error.kind(), format!("cannot listen on port {port}: {error}"))
            })?);
        }
        let listeners = bound.into_iter().map(|listener| self.clone().accept(listener));
        Ok(Server { _listeners: listeners.collect() })
    }

    async fn accept(self, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            match listener.accept().await.and_then(|(s, _)| s.set_nodelay(true).map(|()| s)) {
                Ok(stream) => drop(connections.spawn(self.clone().converse(stream))),
                Err(error) => {
                    tracing::warn!(%error, "the simulator could not accept a connection");
                    self.0.clock.sleep(Seconds(0.1)).await;
                }
            }
            while connections.try_join_next().is_some() {}
        }
    }

    /// Answers requests in order until the client leaves or talks nonsense.
    async fn converse(self, mut stream: impl Stream) {
        tokio::select! {
            biased;
            () = self.0.faults.unplugged() => {}
            Err(error) = self.answer_all(&mut stream) => {
                tracing::debug!(%error, "a connection to the simulator ended");
            }
        }
    }

    async fn answer_all(&self, stream: &mut impl Stream) -> io::Result<()> {
        loop {
            let Message { name, wants_reply, body } =
                Message::read(stream, MAX_REQUEST_BYTES).await?;
            let (body, fault) = match Request::decode(&name, &body) {
                Ok(request) => self.answer(&request).await,
                Err(mismatch) => (bare_error(&format!("cannot read {name}: {mismatch}")), None),
            };
            let reply = Message { name, wants_reply: false, body }.to_bytes();
            match fault {
                Some(Fault::DropBefore | Fault::DropAfter) => {
                    return Err(io::Error::other(INJECTED));
                }
                Some(Fault::CutShort) => {
                    stream.write_all(&reply[..reply.len() - 1]).await?;
                    return Err(io::Error::other(INJECTED));
                }
                Some(Fault::NoAnswer) => continue,
                Some(Fault::Delay(time)) => self.0.clock.sleep(time).await,
                _ => {}
            }
            if wants_reply && fault == Some(Fault::Split) {
                for piece in reply.chunks(reply.len() / 128 + 1) {
                    stream.write_all(piece).await?;
                    tokio::task::yield_now().await;
                }
            } else if wants_reply {
                stream.write_all(&reply).await?;
            }
        }
    }

    /// The reply's body, and the fault that is to befall it.
    async fn answer(&self, request: &Request) -> (Vec<u8>, Option<Fault>) {
        let fault = self.0.faults.fault_for(request.name());
        let unapplied = match fault {
            Some(Fault::Reject | Fault::DropBefore) => Some(bare_error(INJECTED)),
            Some(Fault::RejectAfterValues) => Some(request.blank_reply(Some(INJECTED))),
            Some(Fault::Ignore) => Some(request.blank_reply(None)),
            Some(Fault::NotANumber) => {
                let mut body = request.blank_reply(None);
                body.splice(..size_of::<f32>(), f32::NAN.to_be_bytes());
                Some(body)
            }
            _ => None,
        };
        self.log(request, unapplied.is_none());
        let mut body = match unapplied {
            Some(body) => body,
            None => self.execute(request).await.unwrap_or_else(|refusal| bare_error(&refusal)),
        };
        if fault == Some(Fault::Terse) {
            body.drain(..size_of::<f32>());
        }
        (body, fault)
    }
}
