//! A copy of the data folder that is a data folder itself.

use std::path::Path;
use std::{fs, io};

use api::Error;

use crate::errors::{failed, usage};
use crate::new_file::cannot_write;
use crate::settings::file::SettingsFile;
use crate::{Core, devices, night};

/// What a backup takes besides the journal and the settings. No secret is among them.
const FOLDERS: [&str; 3] = ["scans", devices::profiles::FOLDER, night::REPORTS_FOLDER];

impl Core {
    pub(super) fn back_up(&self, folder: &Path) -> Result<String, Error> {
        fs::create_dir(folder).map_err(|cause| usage(cannot_write(folder, &cause)))?;
        // The journal first, so that every scan that it names is there to be copied.
        let copied = self.journal().back_up(folder).map_err(failed).and_then(|()| {
            let copied = copy_files(self.journal().folder(), folder);
            copied.map_err(|cause| failed(cannot_write(folder, &cause)))
        });
        copied.inspect_err(|_| drop(fs::remove_dir_all(folder)))?;
        Ok(format!("Backed up to {}. To use the backup, name it with --data.", folder.display()))
    }
}

fn copy_files(from: &Path, to: &Path) -> io::Result<()> {
    let settings = SettingsFile::of(from).path;
    if settings.try_exists()? {
        fs::copy(settings, SettingsFile::of(to).path)?;
    }
    for file in fs::read_dir(from)? {
        let name = file?.file_name();
        let text = name.to_string_lossy();
        let is_state = text.starts_with(devices::RED_PANDA_PREFIX) && text.ends_with(".toml");
        if is_state || text.starts_with(safety::permission::REVOKED_PREFIX) {
            fs::copy(from.join(&name), to.join(&name))?;
        }
    }
    for folder in FOLDERS {
        let (from, to) = (from.join(folder), to.join(folder));
        if from.try_exists()? {
            fs::create_dir(&to)?;
            for file in fs::read_dir(from)? {
                let file = file?;
                if file.path().is_file() {
                    fs::copy(file.path(), to.join(file.file_name()))?;
                }
            }
        }
    }
    Ok(())
}
