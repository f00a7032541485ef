//! A consistent copy of the journal, taken while it is in use.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use crate::database::FILE;
use crate::{Error, Journal, Result};

impl Journal {
    /// Makes `folder`, which holds no journal yet, a data folder with all that is committed now.
    /// Writers go on meanwhile. A copy that was cut short never bears the journal's name.
    pub fn back_up(&self, folder: &Path) -> Result<()> {
        // SQLite would take a relative path that starts with `file:` for a URI.
        let folder = std::path::absolute(folder).map_err(Error::file(folder))?;
        let partial = folder.join(FILE).with_extension("partial");
        let name = partial.to_str().ok_or_else(|| io::Error::other("its name is not Unicode"));
        let name = name.map_err(Error::file(&folder))?;
        match self.0.database.outside_transaction(|db| Ok(db.execute("VACUUM INTO ?", [name])?)) {
            // The disk of the copy, which need not be the journal's.
            Err(Error::DiskFull | Error::DiskRefused) => {
                return Err(Error::file(folder)(io::Error::other(
                    "its disk has no room for the copy",
                )));
            }
            copied => copied?,
        };
        (File::options().write(true).open(&partial))
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(&partial, folder.join(FILE)))
            .map_err(Error::file(&partial))
    }
}
