//! The `[devices.NAME]` tables of `settings.toml`. The rest of the file, comments and all, stays
//! as the operator wrote it.

use std::collections::BTreeMap;
use std::path::Path;

use api::Error;
use drivers::serial::Address;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::errors::failed;
use crate::settings::file::SettingsFile;

const KEY: &str = "devices";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListedDevice {
    pub profile: String,
    pub address: Address,
}

pub fn add(data_folder: &Path, name: &str, device: &ListedDevice) -> Result<(), Error> {
    let table = BTreeMap::from([(KEY, BTreeMap::from([(name, device)]))]);
    let table = toml::to_string(&table).map_err(failed)?;
    rewrite(data_folder, name, true, |text| {
        let end = line_end(text);
        match text.trim_end() {
            "" => table.clone(),
            earlier => format!("{earlier}{end}{end}{}", table.replace('\n', end)),
        }
    })
}

pub fn remove(data_folder: &Path, name: &str) -> Result<(), Error> {
    rewrite(data_folder, name, false, |text| {
        let mut inside = false;
        let stays = |line: &&str| {
            let start = line.trim_start_matches(['\u{feff}', ' ', '\t']);
            if start.starts_with('[') {
                inside = split(line, name).is_ok_and(|(_, listed)| listed);
            }
            !inside || start.starts_with('#')
        };
        let kept: String = text.split_inclusive('\n').filter(stays).collect();
        format!("{}{}", kept.trim_end(), line_end(text))
    })
}

fn line_end(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

/// Saves the edit only if it leaves the device `listed` or not, and all else as it was.
fn rewrite(
    data_folder: &Path,
    name: &str,
    listed: bool,
    edit: impl Fn(&str) -> String,
) -> Result<(), Error> {
    let file = SettingsFile::of(data_folder);
    let text = file.text()?;
    let (rest, _) = split(&text, name).map_err(|error| file.complaint(error))?;
    let edited = edit(&text);
    if split(&edited, name) != Ok((rest, listed)) {
        return Err(file.complaint(format!(
            "its devices are not plain [{KEY}.{name}] tables, so change it by hand"
        )));
    }
    file.replace(&edited)
}

/// The settings without the device, and whether it was among them.
fn split(text: &str, name: &str) -> Result<(Table, bool), toml::de::Error> {
    let mut settings: Table = text.parse()?;
    let devices = settings.get_mut(KEY).and_then(Value::as_table_mut);
    let listed = devices.is_some_and(|devices| devices.remove(name).is_some());
    settings.retain(|key, value| key != KEY || value.as_table().is_none_or(|it| !it.is_empty()));
    Ok((settings, listed))
}
