//! The tools that change nothing, as far as the journal can answer them.

mod compare;
mod examine;
pub mod facts;

use std::path::Path;

use journal::Journal;
use memory::Memory;
use models::{Facts, Observation, Tool, Verdict};
use record::{Body, EntryId, RunId};
use spm::{ActionKind, Settings};

use self::compare::{MOST_COMPARED, compare};
use self::examine::Subject;

/// Of a run with more measurements than this, `inspect` gives the last ones.
const MOST_MEASUREMENTS: usize = 12;
/// After more runs than this, a measurement is no ground for the next step.
const MOST_RUNS_SINCE: u32 = 20;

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

/// A scan or a spectrum on record.
struct Saved {
    entry: EntryId,
    run: RunId,
    file: String,
    settings: Option<Settings>,
    line: String,
}

impl Lookout<'_> {
    pub async fn look(&self, tool: Tool, argument: &str) -> journal::Result<Sight> {
        let what = argument.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| what.contains(word));
        let found = |text: Option<String>| text.map(|text| Observation::new(Verdict::Done, text));
        let found = match tool {
            Tool::History => found(self.memory.history(argument, self.asking)?),
            Tool::Recall => found(self.memory.recall_for(argument, self.asking).await?),
            _ if what.starts_with("compare") => self.comparison(&what).await?,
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
        let latest = self.journal.last_measured_runs(kind, 1)?.pop();
        let Some(run) = subject.run.or(latest) else { return Ok(None) };
        let files = self.saved(run, kind)?;
        if files.is_empty() {
            return Ok(None);
        }
        let shown = &files[files.len().saturating_sub(MOST_MEASUREMENTS)..];
        let lines = Vec::from_iter(shown.iter().map(|saved| saved.line.as_str())).join("\n");
        let list = format!("From run {run}, {} of {}:\n{lines}", shown.len(), files.len());
        let draws = self.sees_images && kind == ActionKind::Scan;
        let is_current = self.are_current(&files[files.len() - 1..])? && subject.number.is_none();
        let examine = move |folder: &Path| subject.examine(folder, &files, draws);
        let found = self.measuring(is_current, examine).await;
        Ok(Some(Observation { text: format!("{list}\n{}", found.text), ..found }))
    }

    /// Of as many scans as are asked for, or else of the latest run's, which are at least two.
    async fn comparison(&self, what: &str) -> journal::Result<Option<Observation>> {
        let mut runs = self.journal.last_measured_runs(ActionKind::Scan, MOST_COMPARED as u32)?;
        let of_latest = runs.iter().take_while(|&run| Some(run) == runs.first()).count();
        let count = Subject::of(what).number.unwrap_or(of_latest).clamp(2, MOST_COMPARED);
        runs.truncate(count);
        runs.dedup();
        let mut scans = Vec::new();
        for &run in runs.iter().rev() {
            scans.extend(self.saved(run, ActionKind::Scan)?);
        }
        scans.drain(..scans.len().saturating_sub(count));
        let is_current = self.are_current(&scans)?;
        Ok(Some(self.measuring(is_current, move |folder| compare(folder, &scans)).await))
    }

    /// Whether they show the bench as it is: they are of this instrument, the tip and the sample
    /// have not been changed since, and if this run has done anything, it took the last of them.
    fn are_current(&self, files: &[Saved]) -> journal::Result<bool> {
        let (Some(oldest), Some(newest)) = (files.first(), files.last()) else { return Ok(false) };
        let mut runs = self.journal.runs(None, MOST_RUNS_SINCE)?;
        runs.retain(|run| run.id >= oldest.run);
        let is_one_bench = runs.windows(2).all(|pair| pair[0].instrument == pair[1].instrument);
        if !is_one_bench || runs.first().is_none_or(|run| run.id != oldest.run) {
            return Ok(false);
        }
        for run in runs {
            let took_none = run.id == self.asking && run.id != newest.run;
            let outdates = |entry: &record::Entry| match &entry.body {
                _ if entry.id < oldest.entry => false,
                Body::Intent { action, .. } => took_none || action.kind().is_irreversible(),
                body => matches!(body, Body::Declaration { .. }),
            };
            if self.journal.entries(run.id)?.iter().any(outdates) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn saved(&self, run: RunId, kind: ActionKind) -> journal::Result<Vec<Saved>> {
        let saved = |entry: record::Entry| match &entry.body {
            Body::Outcome { action, read_back, file: Some(file), .. } if action.kind() == kind => {
                let at = read_back.map(|settings| format!("At {settings}: ")).unwrap_or_default();
                let line = format!("{at}{}", entry.body);
                Some(Saved { entry: entry.id, run, file: file.clone(), settings: *read_back, line })
            }
            _ => None,
        };
        Ok(self.journal.entries(run)?.into_iter().filter_map(saved).collect())
    }

    /// What is not current is described, but yields no facts to act on.
    async fn measuring(
        &self,
        is_current: bool,
        work: impl FnOnce(&Path) -> Observation + Send + 'static,
    ) -> Observation {
        let folder = self.journal.folder().to_owned();
        let failure = |cause| Observation::new(Verdict::Done, format!("Cannot measure: {cause}."));
        let found =
            tokio::task::spawn_blocking(move || work(&folder)).await.unwrap_or_else(failure);
        if is_current { found } else { Observation { facts: Facts::new(), ..found } }
    }
}
