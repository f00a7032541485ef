//! Framing: a 40-byte header and a body, which in a reply ends with an error trailer.

use std::io;

use tokio::io::{AsyncRead, AsyncReadExt};

use super::wire::{LayoutError, Trailer, Wire};

/// Room for a frame of 4096 × 4096 pixels.
pub const MAX_REPLY_BYTES: usize = 100 << 20;
pub const MAX_REQUEST_BYTES: usize = 1 << 20;
/// Occurs in the error text when a command's module is not open in the Nanonis software.
pub const CLOSED_MODULE: &str = "NeedModule";

const NAME_BYTES: usize = 32;
const HEADER_BYTES: usize = 40;

/// A request's arguments, tied to its name and its return values.
pub trait Command: Wire + Send + Sync {
    const NAME: &'static str;
    type Reply: Wire + Default + Send;

    fn request(&self) -> Message {
        Message { name: Self::NAME.to_owned(), wants_reply: true, body: self.to_bytes() }
    }

    /// The body that answers this command with success.
    fn success(&self, values: &Self::Reply) -> Vec<u8> {
        let mut body = values.to_bytes();
        Trailer::default().put(&mut body);
        body
    }
}

/// A request or a reply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub name: String,
    /// Never set in a reply.
    pub wants_reply: bool,
    pub body: Vec<u8>,
}

impl Message {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.name.as_bytes().to_vec();
        bytes.resize(NAME_BYTES, 0);
        self.body.len().put(&mut bytes);
        bytes.extend_from_slice(&[0, u8::from(self.wants_reply), 0, 0]);
        bytes.extend_from_slice(&self.body);
        bytes
    }

    /// Reads exactly one message. After an error the stream is out of step.
    pub async fn read(stream: &mut (impl AsyncRead + Unpin), max_bytes: usize) -> io::Result<Self> {
        let mut header = [0; HEADER_BYTES];
        stream.read_exact(&mut header).await?;
        let (name, mut rest) = header.split_at(NAME_BYTES);
        let name = String::from_utf8_lossy(name).trim_end_matches('\0').to_owned();
        let Some(length) = usize::take(&mut rest).ok().filter(|length| *length <= max_bytes) else {
            let problem = format!("the announced length is not between 0 and {max_bytes} bytes");
            return Err(io::Error::new(io::ErrorKind::InvalidData, problem));
        };
        let mut body = vec![0; length];
        stream.read_exact(&mut body).await?;
        Ok(Self { name, wants_reply: u16::take(&mut rest) != Ok(0), body })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReplyError {
    /// The controller's own words, which may be none.
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Layout(#[from] LayoutError),
}

/// The body of a failure that leaves the return values out.
pub fn bare_error(text: &str) -> Vec<u8> {
    Trailer { failed: true, text: text.to_owned() }.to_bytes()
}

/// The return values in a reply's body. An error may follow them or stand in their place.
pub fn decode_reply<T: Wire>(body: &[u8]) -> Result<T, ReplyError> {
    let mut rest = body;
    let whole = T::take(&mut rest).and_then(|values| Ok((values, Trailer::from_bytes(rest)?)));
    let otherwise = match whole {
        Ok((values, Trailer { failed: false, .. })) => return Ok(values),
        Ok((_, Trailer { text, .. })) => ReplyError::Refused(text),
        Err(mismatch) => mismatch.into(),
    };
    match Trailer::from_bytes(body) {
        Ok(Trailer { failed: true, text }) => Err(ReplyError::Refused(text)),
        _ => Err(otherwise),
    }
}
