//! The window's one link to the service.

use api::{Error, Request, Response, Update};

/// Neither method blocks. An implementation asks egui to repaint when something arrives.
pub trait Transport {
    /// Every call comes back in an [`Incoming::Reply`].
    fn send(&self, call: Call);

    fn receive(&self) -> Option<Incoming>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Call {
    Service(Request),
    /// Lets the operator choose a file, and adds its rules: [`Response::Rules`].
    ImportRules,
    /// Lets the operator choose a file, and saves the rules: its path as [`Response::Text`].
    ExportRules,
    /// Lets the operator choose files, and answers as that [`api::ArchiveRequest`] does.
    Choose(api::Choice),
    /// Lets the operator choose a scan or a spectrum: its path as [`Response::Text`].
    PickMeasurement,
    /// Lets the operator name a new file, and answers as [`api::GalleryRequest::Export`] does.
    ExportMeasurement {
        file: String,
        channel: Option<String>,
    },
}

impl From<Request> for Call {
    fn from(request: Request) -> Self {
        Self::Service(request)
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
