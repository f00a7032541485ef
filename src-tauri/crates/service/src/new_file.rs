//! Files that the operator asks for. None is overwritten, and none is left half written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use api::Error;

use crate::errors::{failed, usage};

pub fn write_new_file(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    fill_new_file(path, |file| {
        file.write_all(content.as_ref()).map_err(|cause| failed(cannot_write(path, &cause)))
    })
}

pub fn fill_new_file<T>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut file = File::create_new(path).map_err(|cause| usage(cannot_write(path, &cause)))?;
    let filled = fill(&mut file);
    // Windows removes no file that is open.
    drop(file);
    filled.inspect_err(|_| drop(fs::remove_file(path)))
}

pub fn cannot_write(path: &Path, cause: &io::Error) -> String {
    format!("Cannot write {}: {cause}.", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_leaves_no_new_file_and_spares_an_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        let half = |file: &mut File| {
            file.write_all(b"half").unwrap();
            Err::<(), _>(failed("The disk is full."))
        };
        assert!(fill_new_file(&path, half).is_err() && !path.exists());
        write_new_file(&path, "whole").unwrap();
        assert!(write_new_file(&path, "other").is_err());
        assert_eq!(fs::read_to_string(&path).unwrap(), "whole");
    }
}
