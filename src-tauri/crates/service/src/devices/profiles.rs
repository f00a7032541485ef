//! The shipped profiles, and the operator's own in `profiles/` in the data folder.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use api::DeviceProfile;
use drivers::devices::{Profile, SHIPPED_PROFILES};
use spm::device::{NAME_ADVICE, is_name};

pub const FOLDER: &str = "profiles";
const MOST_BYTES: u64 = 64 * 1024;

/// The operator's own comes before a shipped one of the same name.
pub fn load(data_folder: &Path, name: &str) -> Result<Profile, String> {
    if !is_name(name) {
        return Err(format!("{name:?} names no profile: {NAME_ADVICE}"));
    }
    let path = data_folder.join(FOLDER).join(format!("{name}.toml"));
    let complaint =
        |cause: &dyn ToString| format!("{}: {}", path.display(), cause.to_string().trim_end());
    let text = match File::open(&path).and_then(|it| io::read_to_string(it.take(MOST_BYTES + 1))) {
        Ok(text) if text.len() as u64 > MOST_BYTES => {
            return Err(complaint(&format!("a profile has {MOST_BYTES} bytes at most")));
        }
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let shipped = SHIPPED_PROFILES.iter().find(|(shipped, _)| *shipped == name);
            let unknown = || {
                let known = Vec::from_iter(names(data_folder)).join(", ");
                format!("there is no profile {name}, only {known}")
            };
            shipped.ok_or_else(unknown)?.1.to_owned()
        }
        Err(error) => return Err(complaint(&error)),
    };
    text.parse().map_err(|error| complaint(&error))
}

pub fn all(data_folder: &Path) -> Vec<DeviceProfile> {
    let view = |name: String| DeviceProfile {
        title: load(data_folder, &name).map(|profile| profile.title),
        name,
    };
    names(data_folder).into_iter().map(view).collect()
}

fn names(data_folder: &Path) -> BTreeSet<String> {
    let files = std::fs::read_dir(data_folder.join(FOLDER)).into_iter().flatten().flatten();
    let own =
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.into()));
    SHIPPED_PROFILES.iter().map(|(name, _)| (*name).to_owned()).chain(own).collect()
}
