//! The files in a folder, and importing them as they appear.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use api::ImportReport;

use super::{Stamp, kind};
use crate::{Error, Memory, Onlooker, Result};

/// Of any kind, folders included.
const MOST_NAMES: usize = 200_000;

/// The files of known kinds, in order. Passes over hidden names, links to folders, and `except`.
pub(super) fn files(folder: &Path, except: &Path, problems: &mut Vec<String>) -> Vec<PathBuf> {
    let except = except.canonicalize().ok();
    let (mut files, mut folders, mut names) = (Vec::new(), vec![folder.to_owned()], 0);
    while let Some(inner) = folders.pop() {
        let entries = match fs::read_dir(&inner) {
            Ok(_) if inner.canonicalize().ok() == except => continue,
            Ok(entries) => entries.flatten(),
            Err(cause) => {
                problems.push(format!("Cannot read {}: {cause}.", inner.display()));
                continue;
            }
        };
        for entry in entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b".")) {
            let path = entry.path();
            names += 1;
            if names > MOST_NAMES {
                let folder = folder.display();
                problems.push(format!(
                    "Nothing was imported from {folder}: it has more than {MOST_NAMES} files."
                ));
                return Vec::new();
            } else if entry.file_type().is_ok_and(|it| it.is_dir()) {
                folders.push(path);
            } else if kind(&path).is_some() && path.is_file() {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}

/// What the last look at a folder saw.
#[derive(Default)]
pub struct Watcher {
    /// With whether the file has been dealt with as it is.
    files: HashMap<PathBuf, (Stamp, bool)>,
    problems: Vec<String>,
}

impl Watcher {
    /// Imports each new or changed file that has stayed the same since the last look, since one
    /// that has not is still being written. A problem is reported once.
    pub fn look(
        &mut self,
        memory: &Memory,
        folder: &Path,
        onlooker: &Onlooker,
    ) -> Result<ImportReport> {
        let (mut report, mut problems) = (ImportReport::default(), Vec::new());
        let files = files(folder, memory.journal.folder(), &mut problems);
        report.problems.extend(problems.iter().filter(|it| !self.problems.contains(it)).cloned());
        self.problems = problems;
        self.files.retain(|file, _| files.binary_search(file).is_ok());
        for (done, file) in (0..).zip(&files) {
            let Ok(stamp) = Stamp::of(file) else { continue };
            match self.files.get_mut(file).filter(|(seen, _)| *seen == stamp) {
                None => {
                    let is_known = memory.journal.has_imported(stamp.source())?;
                    self.files.insert(file.clone(), (stamp, is_known));
                }
                Some((_, true)) => {}
                Some((_, is_dealt_with)) => {
                    let total = files.len() as u64;
                    if onlooker(api::Progress { task: "Importing".into(), done, total }).is_break()
                    {
                        break;
                    }
                    match memory.import_file(file, &mut report, onlooker) {
                        Err(Error::GaveWay) => break,
                        imported => imported?,
                    }
                    *is_dealt_with = true;
                }
            }
        }
        Ok(report)
    }
}
