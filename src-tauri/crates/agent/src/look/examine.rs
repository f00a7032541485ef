//! Which saved measurement `inspect` is asked about, and what `data` makes of it.

use std::error::Error;
use std::fs::File;
use std::path::Path;

use data::{Export, Measurements, Region, Selection, Signal};
use models::{Observation, Verdict};
use record::RunId;

use super::{Saved, facts};

/// In base64 this is just within what providers take.
const MOST_PNG_BYTES: usize = 3_700_000;

type Png = Vec<u8>;

/// As in `scan 2 run 7 top-left channel current`. Other words, such as "the last", add nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub run: Option<RunId>,
    /// Among those of its run, from 1; or how many to compare.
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
            number: number_after(&["scan", "image", "spectrum", "compare"])
                .map(|number| number as usize),
            // The answer names the region that it is about, so a muddle here misleads nobody.
            selection: Selection {
                channel,
                region: sides.join("-").parse().unwrap_or(Region::Whole),
            },
        }
    }

    /// Examines the one asked for, or else the last, of a run's files.
    pub fn examine(&self, folder: &Path, files: &[Saved], draws: bool) -> Observation {
        let said = |text| Observation::new(Verdict::Done, text);
        let (number, count) = (self.number.unwrap_or(files.len()), files.len());
        let Some(Saved { file, .. }) = number.checked_sub(1).and_then(|it| files.get(it)) else {
            return said(format!("There is no number {number} among those {count}."));
        };
        match measure(&folder.join(file), &self.selection, draws) {
            Ok((found, png)) => {
                let which = if count > 1 { format!("Number {number}. ") } else { String::new() };
                let facts = facts::of_measurements(&found);
                Observation { png, facts, ..said(format!("{which}{found}")) }
            }
            Err(cause) => said(format!("Cannot measure {file}: {cause}.")),
        }
    }
}

/// With a picture of what was measured, if it `draws`.
pub fn measure(
    path: &Path,
    selection: &Selection,
    draws: bool,
) -> Result<(Measurements, Option<Png>), Box<dyn Error>> {
    let is_named = |signal: &Signal| selection.channel == Some(signal.name.to_lowercase());
    let file = data::read_some(File::open(path)?, is_named)?;
    let png = draws.then(|| file.export(Export::Png, selection)).transpose()?;
    Ok((file.measure(selection)?, png.filter(|png| png.len() <= MOST_PNG_BYTES)))
}
