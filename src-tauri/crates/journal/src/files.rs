//! Files beside the journal, which must be as durable as the entries that name them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Never overwrites a file, and leaves no part of one behind when the disk is full.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    let written = file.write_all(bytes).and_then(|()| file.sync_all());
    drop(file);
    written.inspect_err(|_| drop(fs::remove_file(path)))
}
