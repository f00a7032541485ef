//! The window's one link to the service.

use api::{Dialog, Error, Request, Response, Update};

/// Neither method blocks. An implementation asks egui to repaint when something arrives.
pub trait Transport {
    /// Every call comes back in an [`Incoming::Reply`].
    fn send(&self, call: Call);

    fn receive(&self) -> Option<Incoming>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Service(Request),
    Dialog(Dialog),
}

impl From<Request> for Call {
    fn from(request: Request) -> Self {
        Self::Service(request)
    }
}

impl From<Dialog> for Call {
    fn from(dialog: Dialog) -> Self {
        Self::Dialog(dialog)
    }
}

#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant, reason = "each is taken from the queue within a frame")]
pub enum Incoming {
    Update(Update),
    Reply(Call, Result<Response, Error>),
    /// The transport could not deliver an update.
    Fault(String),
}
