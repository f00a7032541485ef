//! Which saved measurement `inspect` is asked about, and what `data` makes of it.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use data::{Export, Region, Selection, Signal};
use record::RunId;

/// In base64 this is just within what providers take.
const MOST_PNG_BYTES: usize = 3_700_000;

/// Measurements in words, or why there are none, and perhaps a picture of what was measured.
pub type Findings = (String, Option<Vec<u8>>);

/// As in `scan 2 run 7 top-left channel current`. Other words, such as "the last", add nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub run: Option<RunId>,
    /// Among those of its run, from 1.
    pub number: Option<usize>,
    pub selection: Selection,
}

impl Subject {
    pub fn of(what: &str) -> Self {
        let what = what.to_lowercase().replace("centre", "center");
        let (what, channel) = match what.split_once("channel") {
            Some((what, channel)) => (what, Some(channel.trim().to_owned())),
            None => (what.as_str(), None),
        };
        let words: Vec<_> =
            what.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let number_after = |names: &[&str]| {
            let named = words.windows(2).filter(|pair| names.contains(&pair[0]));
            named.into_iter().find_map(|pair| pair[1].parse::<u32>().ok())
        };
        let sides = ["top", "bottom", "left", "right", "center"];
        let sides: Vec<_> = sides.into_iter().filter(|side| words.contains(side)).collect();
        Self {
            run: number_after(&["run"]).map(RunId),
            number: number_after(&["scan", "image", "spectrum"]).map(|number| number as usize),
            // The answer names the region that it is about, so a muddle here misleads nobody.
            selection: Selection {
                channel,
                region: sides.join("-").parse().unwrap_or(Region::Whole),
            },
        }
    }

    /// Examines the one asked for, or else the last, of a run's files.
    pub async fn examine(self, folder: &Path, files: &[String], draws: bool) -> Findings {
        let (number, count) = (self.number.unwrap_or(files.len()), files.len());
        let Some(name) = number.checked_sub(1).and_then(|index| files.get(index)) else {
            return (format!("There is no number {number} among those {count}."), None);
        };
        let path = folder.join(name);
        let work = tokio::task::spawn_blocking(move || measure(&path, &self.selection, draws));
        match work.await.unwrap_or_else(|cause| Err(cause.into())) {
            Ok((text, png)) if count > 1 => (format!("Number {number}. {text}"), png),
            Ok(findings) => findings,
            Err(cause) => (format!("Cannot measure {name}: {cause}."), None),
        }
    }
}

fn measure(
    path: &Path,
    selection: &Selection,
    draws: bool,
) -> Result<Findings, Box<dyn Error + Send + Sync>> {
    let is_named = |signal: &Signal| selection.channel == Some(signal.name.to_lowercase());
    let file = data::read_some(File::open(path)?, is_named)?;
    let png = draws.then(|| file.export(Export::Png, selection)).transpose()?;
    Ok((file.measure(selection)?.to_string(), png.filter(|png| png.len() <= MOST_PNG_BYTES)))
}
