//! The tools that change nothing, as far as the journal can answer them.

use std::error::Error;
use std::path::PathBuf;

use data::{Export, Selection};
use journal::Journal;
use memory::Memory;
use models::{Observation, Tool, Verdict};
use record::{Body, RunId};
use spm::ActionKind;

/// Of a run with more measurements than this, `inspect` gives the last ones.
const MOST_MEASUREMENTS: usize = 12;
/// In base64 this is just within what providers take.
const MOST_PNG_BYTES: usize = 3_700_000;

#[derive(Clone, Copy)]
pub struct Lookout<'a> {
    pub journal: &'a Journal,
    pub memory: &'a Memory,
    /// Only the runs before this one are history.
    pub asking: RunId,
    pub sees_images: bool,
}

pub enum Sight {
    Recorded(Observation),
    /// Only the instrument can answer.
    Readings,
}

impl Lookout<'_> {
    pub async fn look(&self, tool: Tool, argument: &str) -> journal::Result<Sight> {
        let what = argument.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| what.contains(word));
        let found = |text: Option<String>| text.map(|text| Observation::new(Verdict::Done, text));
        let found = match tool {
            Tool::History => found(self.memory.history(argument, self.asking)?),
            Tool::Recall => found(self.memory.recall_for(argument, self.asking).await?),
            _ if names(&["scan", "image"]) => self.measurements(ActionKind::Scan).await?,
            _ if names(&["spectr"]) => self.measurements(ActionKind::Spectrum).await?,
            _ => return Ok(Sight::Readings),
        };
        let nothing = || Observation::new(Verdict::Empty, "I found nothing on that.");
        Ok(Sight::Recorded(found.unwrap_or_else(nothing)))
    }

    async fn measurements(&self, kind: ActionKind) -> journal::Result<Option<Observation>> {
        let Some(run) = self.journal.last_measured_run(kind)? else { return Ok(None) };
        let measurement = |entry: record::Entry| match &entry.body {
            Body::Outcome { action, read_back, file: Some(file), .. } if action.kind() == kind => {
                let settings = read_back.map(|settings| format!("At {settings}: "));
                Some((format!("{}{}", settings.unwrap_or_default(), entry.body), file.clone()))
            }
            _ => None,
        };
        let (lines, files): (Vec<String>, Vec<String>) =
            self.journal.entries(run)?.into_iter().filter_map(measurement).unzip();
        let shown = &lines[lines.len().saturating_sub(MOST_MEASUREMENTS)..];
        let (count, total) = (shown.len(), lines.len());
        let text = format!("From run {run}, {count} of {total}:\n{}", shown.join("\n"));
        let png = match files.last().filter(|_| self.sees_images && kind == ActionKind::Scan) {
            Some(file) => picture(self.journal.folder().join(file)).await,
            None => None,
        };
        Ok(Some(Observation { verdict: Verdict::Done, text, png }))
    }
}

/// The measurements stand without it, so a file that has been moved away is no failure.
async fn picture(path: PathBuf) -> Option<Vec<u8>> {
    let draw = move || -> Result<Vec<u8>, Box<dyn Error + Send + Sync>> {
        Ok(data::read(&std::fs::read(path)?)?.export(Export::Png, &Selection::default())?)
    };
    let png = tokio::task::spawn_blocking(draw).await.ok()?;
    let png = png.inspect_err(|error| tracing::warn!(%error, "a scan could not be drawn")).ok()?;
    (png.len() <= MOST_PNG_BYTES).then_some(png)
}
