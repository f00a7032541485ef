//! Bringing an earlier release's journal up to date for a reader.

use std::path::Path;
use std::time::Duration;

use crate::database::Database;
use crate::lock::WriterLock;
use crate::{Error, Result};

/// For another process that is doing the same.
const PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: u32 = 40;

/// Changes the format and nothing else, and never while a writer holds the folder.
pub(crate) fn open_read_only(folder: &Path) -> Result<Database> {
    for _ in 0..MOST_PAUSES {
        match Database::open_read_only(folder) {
            Err(Error::Older(_)) => {}
            opened => return opened,
        }
        match WriterLock::take(folder) {
            Ok(_lock) => drop(Database::open(folder)?),
            Err(Error::InUse(_)) => std::thread::sleep(PAUSE),
            Err(error) => return Err(error),
        }
    }
    Database::open_read_only(folder)
}
