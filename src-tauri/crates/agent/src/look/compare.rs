//! `inspect compare`: which of the latest scans is the flattest, and which the roughest.

use std::path::Path;

use data::Selection;
use models::{Observation, Topic, Verdict};
use spm::{Meters, Settings};

use super::{Saved, examine, facts};

/// As many as the largest survey takes.
pub const MOST_COMPARED: usize = 400;

pub fn compare(folder: &Path, scans: &[Saved]) -> Observation {
    let mut ranked: Vec<(Meters, Settings, &Saved)> = Vec::new();
    for scan in scans {
        let found = examine::measure(&folder.join(&scan.file), &Selection::default(), false);
        match (found.map(|(found, _)| facts::roughness(&found)), scan.settings) {
            (Ok(Some(roughness)), Some(settings)) => ranked.push((roughness, settings, scan)),
            (Ok(_), _) => return unsettled(format!("{} has no heights to compare.", scan.file)),
            (Err(cause), _) => return unsettled(format!("Cannot measure {}: {cause}.", scan.file)),
        }
    }
    ranked.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let [flattest, .., roughest] = ranked[..] else {
        return unsettled("There are not two scans to compare.".into());
    };
    let line = |(roughness, settings, scan): (Meters, Settings, &Saved)| {
        let Saved { run, file, .. } = scan;
        let center = settings.scan.frame.center;
        format!("rms roughness {roughness:.3} at {settings}, center {center} (run {run}, {file})")
    };
    let text = format!(
        "Of the last {} scans:\nFlattest: {}\nRoughest: {}",
        ranked.len(),
        line(flattest),
        line(roughest)
    );
    let marks: [fn(&Settings) -> String; 3] = [
        |settings| format!("center {}", settings.scan.frame.center),
        |settings| format!("bias {}", settings.bias),
        |settings| format!("setpoint {}", settings.setpoint),
    ];
    let apart = marks.into_iter().map(|mark| (mark(&flattest.1), mark(&roughest.1)));
    let (flat, rough): (Vec<_>, Vec<_>) = apart.filter(|(flat, rough)| flat != rough).unzip();
    let facts = [(Topic::Flattest, flat.join(", ")), (Topic::Roughest, rough.join(", "))];
    let facts = facts.into_iter().filter(|(_, fact)| !fact.is_empty()).collect();
    Observation { facts, ..Observation::new(Verdict::Done, text) }
}

fn unsettled(why: String) -> Observation {
    Observation::new(Verdict::Done, why)
}
