//! One writer for each data folder, and a way for readers to tell whether it is alive.
//!
//! These are two files, because a reader that probed the writers' own lock would turn a starting
//! writer away. The operating system frees both when their process ends, however it ends.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

const WRITER: &str = "writer.lock";
const ALIVE: &str = "alive.lock";

struct LockFile {
    file: File,
    path: PathBuf,
}

impl LockFile {
    fn create(path: PathBuf) -> Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        Ok(Self { file: file.map_err(Error::file(&path))?, path })
    }
}

impl Drop for LockFile {
    /// Closing is not enough while a child process that is being started shares the file.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}

pub(crate) struct WriterLock {
    alive: LockFile,
    _writer: LockFile,
}

impl WriterLock {
    pub fn take(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(Error::file(folder))?;
        let writer = LockFile::create(folder.join(WRITER))?;
        match writer.file.try_lock() {
            Ok(()) => Ok(Self { alive: LockFile::create(folder.join(ALIVE))?, _writer: writer }),
            Err(TryLockError::WouldBlock) => Err(Error::InUse(folder.into())),
            Err(TryLockError::Error(cause)) => Err(Error::file(&writer.path)(cause)),
        }
    }

    /// From here on, readers believe a run that says it is running. Waits for a probe under way.
    pub fn show_alive(&self) -> Result<()> {
        self.alive.file.lock().map_err(Error::file(&self.alive.path))
    }
}

/// Proof that no writer is alive. None can begin a run while this is held.
pub(crate) struct NoWriter {
    _alive: Option<LockFile>,
}

impl NoWriter {
    pub fn probe(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(ALIVE);
        let file = match File::open(&path) {
            Ok(file) => file,
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return Ok(Some(Self { _alive: None }));
            }
            Err(cause) => return Err(Error::File { path, cause }),
        };
        match file.try_lock_shared() {
            Ok(()) => Ok(Some(Self { _alive: Some(LockFile { file, path }) })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(Error::File { path, cause }),
        }
    }
}
