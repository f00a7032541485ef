//! Noticing damage to a large file without hashing it at every start.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::hub::{Hub, HubError, Pinned};

/// A failing disk changes a file but not its time.
const TRUSTED_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

impl Hub {
    /// Hashes the cached file, unless it was lately found sound and has not been written to since.
    pub(crate) fn check(&self, file: Pinned) -> Result<(), HubError> {
        let (path, folder) = (self.path(file), self.prepared_folder().join("checked"));
        let about = path.metadata().map_err(HubError::at(&path))?;
        let stamp = format!("{} {:?}", about.len(), about.modified().map_err(HubError::at(&path))?);
        let note = folder.join(file.sha256);
        let age = note.metadata().and_then(|note| note.modified()).map(|at| at.elapsed());
        if matches!(age, Ok(Ok(age)) if age < TRUSTED_FOR)
            && fs::read_to_string(&note).is_ok_and(|noted| noted == stamp)
        {
            return Ok(());
        }
        if !is_sound(file, &path).map_err(HubError::at(&path))? {
            return Err(HubError::Damaged(path));
        }
        // A cache that cannot be written to is hashed every time.
        let _ = fs::create_dir_all(folder).and_then(|()| fs::write(note, stamp));
        Ok(())
    }
}

pub(crate) fn is_sound(file: Pinned, path: &Path) -> io::Result<bool> {
    if !path.exists() {
        return Ok(false);
    }
    let mut digest = Sha256::new();
    io::copy(&mut File::open(path)?, &mut digest)?;
    Ok(format!("{:x}", digest.finalize()) == file.sha256)
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    const FILE: Pinned = Pinned {
        repo: "lab/model",
        revision: "1",
        name: "weights",
        sha256: "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824",
    };

    fn date(path: &Path, seconds: u64) {
        let at = SystemTime::UNIX_EPOCH + Duration::from_secs(seconds);
        File::options().write(true).open(path).unwrap().set_modified(at).unwrap();
    }

    #[test]
    fn a_changed_file_is_damaged_at_once_and_a_rotten_one_when_its_check_is_old() {
        let home = tempfile::tempdir().unwrap();
        let hub = Hub { cache: hf_hub::Cache::new(home.path().join("hub")), endpoint: None };
        let path = hub.path(FILE);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let is_damaged = |text: &str, seconds| {
            fs::write(&path, text).unwrap();
            date(&path, seconds);
            matches!(hub.check(FILE), Err(HubError::Damaged(_)))
        };
        assert!(!is_damaged("hello", 10));
        assert!(is_damaged("hell0", 20) && is_damaged("hell", 10));
        assert!(!is_damaged("hell0", 10), "a start hashes nothing");
        date(&hub.prepared_folder().join("checked").join(FILE.sha256), 30);
        assert!(is_damaged("hell0", 10));
    }
}
