//! Keeping other processes from resetting the index of SQLite's log under a writer.
//!
//! SQLite says that it uses the index with a POSIX lock, which a process loses on closing any handle
//! to the file. GTK's file dialog does that when it shows the data folder. The next reader would
//! then empty the index, and the writer, which has it mapped, would die of a bus error.

use std::fs::File;
use std::io;
use std::path::Path;

/// The same lock, in a form that belongs to one handle.
pub(crate) struct Pin(File);

impl Pin {
    /// Windows' locks belong to their handles, and macOS draws its dialogs in another process.
    pub fn take(journal: &Path) -> Option<Self> {
        let index = cfg!(target_os = "linux").then(|| File::open(journal.with_extension("db-shm")));
        let pin = index?.and_then(|index| lock(&index, true).map(|()| Self(index)));
        pin.inspect_err(|error| tracing::warn!(%error, "the log's index is not pinned")).ok()
    }

    /// Otherwise SQLite takes it for another process, and leaves its log behind on closing.
    pub fn release(&self) {
        let _ = lock(&self.0, false);
    }
}

#[cfg(target_os = "linux")]
fn lock(index: &File, is_held: bool) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use nix::fcntl::{FcntlArg, fcntl};
    use nix::libc;

    /// The "DMS" byte, on which each user of the index holds a shared lock.
    const IN_USE_BYTE: libc::off_t = 128;

    let kind = if is_held { libc::F_RDLCK } else { libc::F_UNLCK };
    let lock = libc::flock {
        l_type: kind as libc::c_short,
        l_whence: libc::SEEK_SET as libc::c_short,
        l_start: IN_USE_BYTE,
        l_len: 1,
        l_pid: 0,
    };
    fcntl(index.as_raw_fd(), FcntlArg::F_OFD_SETLK(&lock))?;
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn lock(_: &File, _: bool) -> io::Result<()> {
    Ok(())
}
