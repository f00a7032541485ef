//! Reading and changing `settings.toml`. Comments, order and all that is not changed stay as the
//! operator wrote them.

use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use api::{Error, SettingValues, setting};
use toml::de::DeTable;
use toml::{Table, Value};

use crate::errors::{failed, usage};
use crate::{InstrumentSpec, ModelSpec, Settings};

const BUDGETS: RangeInclusive<i64> = 500..=1_000_000;

pub struct SettingsFile {
    pub path: PathBuf,
}

impl SettingsFile {
    pub fn of(data_folder: &Path) -> Self {
        Self { path: data_folder.join("settings.toml") }
    }

    /// No file is an empty one.
    pub fn text(&self) -> Result<String, Error> {
        match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            text => text.map_err(|cause| self.complaint(cause)),
        }
    }

    pub fn settings(&self) -> Result<Settings, Error> {
        Settings::parse(&self.text()?).map_err(|cause| self.complaint(cause))
    }

    pub fn salvage(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.path).unwrap_or_default()).into_owned()
    }

    pub fn values(&self) -> Result<SettingValues, Error> {
        let Settings { window, preamp_range, budget_tokens, .. } = self.settings()?;
        let table: Table = self.text()?.parse().map_err(|cause| self.complaint(cause))?;
        let calibration = setting::RED_PANDA.into_iter().filter_map(|(key, ..)| {
            let (section, name) = key.split_once('.')?;
            let value = table.get(section)?.get(name)?;
            let unbracketed = || value.to_string().trim_matches(['[', ']']).to_owned();
            Some((key, value.as_str().map_or_else(unbracketed, str::to_owned)))
        });
        let general = [
            (setting::INSTRUMENT, window.instrument.unwrap_or_default().to_string()),
            (setting::MODEL, window.model.unwrap_or_default().to_string()),
            (setting::PREAMP_RANGE, preamp_range.to_string()),
            (setting::BUDGET_TOKENS, budget_tokens.to_string()),
        ];
        Ok(general.into_iter().chain(calibration).map(|(key, text)| (key.into(), text)).collect())
    }

    /// The file's text with these values, which is not yet saved.
    pub fn with(&self, values: &SettingValues) -> Result<String, Error> {
        self.settings()?;
        let text = values.iter().try_fold(self.text()?, |text, (key, typed)| {
            let unusual = || format!("`{key}` is not in a plain table, so change it by hand");
            set(&text, key, value(key, typed.trim())?).ok_or_else(|| self.complaint(unusual()))
        })?;
        let nothing_saved = |cause: &str| usage(format!("Nothing was saved: {cause}."));
        Settings::parse(&text).map_err(|error| nothing_saved(error.message()))?;
        Ok(text)
    }

    /// A power cut leaves the old file or the new one.
    pub fn replace(&self, text: &str) -> Result<(), Error> {
        let write = || {
            // A lab may link several data folders to one file.
            let target = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
            let draft = target.with_extension("toml.new");
            let _ = fs::remove_file(&draft);
            journal::write_new(&draft, text.as_bytes())?;
            fs::rename(draft, target)
        };
        write().map_err(|cause: io::Error| self.complaint(cause))
    }

    pub fn keep_a_copy(&self) -> Result<(), Error> {
        let mut names = (1..).map(|n: u32| self.path.with_extension(format!("toml.before-{n}")));
        match names.find(|name| !name.exists()).filter(|_| self.path.exists()) {
            Some(copy) => fs::copy(&self.path, copy).map(drop).map_err(|it| self.complaint(it)),
            None => Ok(()),
        }
    }

    pub fn complaint(&self, cause: impl Display) -> Error {
        failed(format!("{}: {cause}", self.path.display()))
    }
}

fn value(key: &str, typed: &str) -> Result<Value, Error> {
    let wrong = |why: &dyn Display| usage(format!("Nothing was saved. `{key}`: {why}."));
    match key {
        setting::INSTRUMENT => {
            Ok(typed.parse::<InstrumentSpec>().map_err(|why| wrong(&why))?.to_string().into())
        }
        setting::MODEL => match typed.parse().map_err(|why: String| wrong(&why))? {
            // The file gets copied and shared.
            ModelSpec::Remote { base_url: Some(url), .. } if url.contains(['@', '?']) => {
                Err(wrong(&"an address with a password or a query is not saved; set a key instead"))
            }
            // The window may start in any folder.
            ModelSpec::Gguf(path) => {
                let path = fs::metadata(&path).and_then(|_| std::path::absolute(&path));
                Ok(ModelSpec::Gguf(path.map_err(|why| wrong(&why))?).to_string().into())
            }
            spec => Ok(spec.to_string().into()),
        },
        setting::BUDGET_TOKENS => {
            let tokens = typed.parse::<i64>().ok().filter(|tokens| BUDGETS.contains(tokens));
            let (least, most) = BUDGETS.into_inner();
            let advice = format!("expected a whole number from {least} to {most}");
            tokens.map(Value::from).ok_or_else(|| wrong(&advice))
        }
        setting::APPROACH_STEPS => {
            typed.parse::<i64>().map(Value::from).map_err(|_| wrong(&"expected a whole number"))
        }
        setting::GAINS => {
            let gains = typed.trim_matches(['[', ']']).split(',').map(|it| it.trim().parse());
            let gains = gains.collect::<Result<Vec<f64>, _>>().ok().filter(|it| it.len() == 2);
            gains.map(Value::from).ok_or_else(|| wrong(&"expected two numbers, as in 0.5, 0.001"))
        }
        _ if setting::keys().any(|known| known == key) => Ok(typed.into()),
        _ => Err(wrong(&format!("the keys are {}", Vec::from_iter(setting::keys()).join(", ")))),
    }
}

/// `None` unless the result reads as the old text does, with this one value changed.
fn set(text: &str, key: &str, value: Value) -> Option<String> {
    let (section, name) = key.split_once('.').map_or((None, key), |(it, name)| (Some(it), name));
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut edited = text.to_owned();
    if !text.trim_start_matches('\u{feff}').is_empty() && !text.ends_with('\n') {
        edited += newline;
    }
    let source = edited.clone();
    let root = DeTable::parse(&source).ok()?.into_inner();
    let next_line = |at: usize| source[at..].find('\n').map_or(source.len(), |end| at + end + 1);
    let (table, start) = match section.map(|section| root.get_key_value(section)) {
        None => (Some(&root), source.len() - source.trim_start_matches('\u{feff}').len()),
        Some(Some((header, table))) => (table.get_ref().as_table(), next_line(header.span().end)),
        Some(None) => {
            let gap = if source.is_empty() { "" } else { newline };
            edited += &format!("{gap}[{}]{newline}", section?);
            (None, edited.len())
        }
    };
    match table.and_then(|table| table.get(name)) {
        Some(old) => edited.replace_range(old.span(), &value.to_string()),
        None => {
            let plain =
                table.into_iter().flat_map(DeTable::values).filter(|it| !it.get_ref().is_table());
            let place = plain.map(|it| next_line(it.span().end)).max().unwrap_or(start);
            edited.insert_str(place, &format!("{name} = {value}{newline}"));
        }
    }

    let mut expected: Table = text.parse().ok()?;
    let table = match section {
        Some(section) => expected.entry(section).or_insert(Table::new().into()).as_table_mut()?,
        None => &mut expected,
    };
    table.insert(name.into(), value);
    (edited.parse::<Table>().ok()? == expected).then_some(edited)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_set_in_place_and_all_else_stays() {
        let set = |text, key| set(text, key, "x\"y".into());
        for (before, key, after) in [
            ("", "a", "a = 'x\"y'\n"),
            ("", "t.a", "[t]\na = 'x\"y'\n"),
            ("\u{feff}# ours\r\na = 1 # why", "a", "\u{feff}# ours\r\na = 'x\"y' # why\r\n"),
            ("\u{feff}[t]\nb = 1\n", "a", "\u{feff}a = 'x\"y'\n[t]\nb = 1\n"),
            ("b = 1 # one\n[t]\n", "a", "b = 1 # one\na = 'x\"y'\n[t]\n"),
            ("[t] # ours\n[u]\na = 1\n", "t.a", "[t] # ours\na = 'x\"y'\n[u]\na = 1\n"),
            ("b = 1\r\n", "t.a", "b = 1\r\n\r\n[t]\r\na = 'x\"y'\r\n"),
            ("t = { a = 1 }\n", "t.a", "t = { a = 'x\"y' }\n"),
        ] {
            assert_eq!(set(before, key).as_deref(), Some(after));
        }
        assert_eq!(set("t = { b = 1 }\n", "t.a"), None);
    }
}
