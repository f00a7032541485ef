//! Requests whose files the operator has yet to choose, in a dialog of the system.

use record::RunId;
use serde::{Deserialize, Serialize};

/// Each is answered as the request that it leads to, or with [`crate::Response::Done`] if the
/// operator cancels.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Dialog {
    Import,
    ImportFolder,
    Watch,
    Export(Option<RunId>),
    Backup,
    ImportRules,
    /// Answered in words, like the two after it: [`crate::Response::Text`].
    ExportRules,
    FetchModels,
    InstallModels,
    /// With a `channel` if the file is an image.
    ExportMeasurement {
        file: String,
        channel: Option<String>,
    },
    /// Leads to no request, like the next: the path as [`crate::Response::Text`].
    PickMeasurement,
    PickModel,
}
