//! Routines judge by the saved files, as an operator would.

use std::path::Path;

use data::DataFile;

/// `file` is relative to the data folder.
pub fn load(folder: &Path, file: &str) -> Result<DataFile, String> {
    let unreadable = |cause: &dyn std::fmt::Display| format!("Cannot read {file}: {cause}.");
    let bytes = std::fs::read(folder.join(file)).map_err(|cause| unreadable(&cause))?;
    data::read(&bytes).map_err(|cause| unreadable(&cause))
}
