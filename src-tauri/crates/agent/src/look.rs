//! The tools that change nothing, as far as the journal can answer them.

mod examine;

use journal::Journal;
use memory::Memory;
use models::{Observation, Tool, Verdict};
use record::{Body, RunId};
use spm::ActionKind;

use self::examine::Subject;

/// Of a run with more measurements than this, `inspect` gives the last ones.
const MOST_MEASUREMENTS: usize = 12;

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
            _ if names(&["scan", "image"]) => self.measurements(ActionKind::Scan, &what).await?,
            _ if names(&["spectr"]) => self.measurements(ActionKind::Spectrum, &what).await?,
            _ => return Ok(Sight::Readings),
        };
        let nothing = || Observation::new(Verdict::Empty, "I found nothing on that.");
        Ok(Sight::Recorded(found.unwrap_or_else(nothing)))
    }

    async fn measurements(
        &self,
        kind: ActionKind,
        what: &str,
    ) -> journal::Result<Option<Observation>> {
        let subject = Subject::of(what);
        let Some(run) = subject.run.or(self.journal.last_measured_run(kind)?) else {
            return Ok(None);
        };
        let measurement = |entry: record::Entry| match &entry.body {
            Body::Outcome { action, read_back, file: Some(file), .. } if action.kind() == kind => {
                let settings = read_back.map(|settings| format!("At {settings}: "));
                Some((format!("{}{}", settings.unwrap_or_default(), entry.body), file.clone()))
            }
            _ => None,
        };
        let (lines, files): (Vec<String>, Vec<String>) =
            self.journal.entries(run)?.into_iter().filter_map(measurement).unzip();
        if files.is_empty() {
            return Ok(None);
        }
        let shown = &lines[lines.len().saturating_sub(MOST_MEASUREMENTS)..];
        let (count, total) = (shown.len(), lines.len());
        let draws = self.sees_images && kind == ActionKind::Scan;
        let (found, png) = subject.examine(self.journal.folder(), &files, draws).await;
        let text = format!("From run {run}, {count} of {total}:\n{}\n{found}", shown.join("\n"));
        Ok(Some(Observation { verdict: Verdict::Done, text, png }))
    }
}
