//! Bringing records in, and taking them out.

use std::path::PathBuf;

use record::RunId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ArchiveRequest {
    /// Files, and the files in folders: [`crate::Response::Imported`].
    Import(Vec<PathBuf>),
    /// One run or everything, to a new `.md` or `.jsonl` file: [`crate::Response::Text`].
    Export {
        run: Option<RunId>,
        file: PathBuf,
    },
    /// To a new data folder: [`crate::Response::Text`].
    Backup(PathBuf),
    /// Chooses the folder to watch, or none: [`crate::Response::Watched`], like the next.
    Watch(Option<PathBuf>),
    Watched,
    /// Until shutdown, whenever the bench is idle: imports what appears in the watched folder, and
    /// embeds new entries.
    KeepUp,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImportReport {
    /// How many were read whole.
    pub files: u32,
    pub added: u32,
    /// Entries that an earlier import had added.
    pub known: u32,
    /// One for each file of which nothing was added.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl ImportReport {
    pub fn counts(&self) -> String {
        let Self { files, added, known, .. } = self;
        format!("Files read: {files}. Entries added: {added}. Already on record: {known}.")
    }
}

impl std::fmt::Display for ImportReport {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.counts())?;
        self.problems.iter().chain(&self.notes).try_for_each(|line| write!(f, "\n{line}"))
    }
}
