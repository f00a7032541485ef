//! A run, or the whole journal, as Markdown for people or JSON Lines for programs.

use std::io::Write;
use std::path::Path;

use journal::Match;
use record::{Body, Entry, EntryId, RunId};
use serde_json::json;
use spm::Timestamp;

use crate::text::one_line;
use crate::{Error, Memory, Result};

const ENTRIES_PER_READ: u32 = 1000;
const MOST_TITLE_BYTES: usize = 300;
pub(crate) const ENTRY_START: &str = "**Entry ";
pub(crate) const CAVEAT_START: &str = "> Since then: ";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportFormat {
    Markdown,
    /// In the form that import reads.
    JsonLines,
}

impl ExportFormat {
    pub fn of(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_lowercase().as_str() {
            "md" => Some(Self::Markdown),
            "jsonl" => Some(Self::JsonLines),
            _ => None,
        }
    }
}

impl Memory {
    /// Writes the entries, active and archived alike, and returns how many. `name` is for errors.
    pub fn export(
        &self,
        run: Option<RunId>,
        format: ExportFormat,
        out: &mut impl Write,
        name: &Path,
    ) -> Result<u32> {
        let (mut count, mut after, mut section) = (0, EntryId(0), None);
        loop {
            let page = self.journal.page(run, after, ENTRIES_PER_READ)?;
            let Some(last) = page.last() else { return Ok(count) };
            (count, after) = (count + page.len() as u32, last.entry.id);
            let mut text = String::new();
            for found in &page {
                let caveat = self.whole_caveat(&found.entry)?;
                if format == ExportFormat::JsonLines {
                    text += &json_line(found, caveat.as_deref());
                    continue;
                }
                let thread = thread(&found.entry);
                if section.as_ref() != Some(&thread) {
                    text += &self.heading(&found.entry)?;
                    section = Some(thread);
                }
                text += &markdown(found);
                text.extend(caveat.map(|caveat| format!("{CAVEAT_START}{caveat}\n\n")));
            }
            out.write_all(text.as_bytes())
                .map_err(|cause| Error::File { path: name.into(), cause })?;
        }
    }

    pub(crate) fn heading(&self, entry: &Entry) -> Result<String> {
        let mut heading = format!("# {}\n\n", one_line(&thread(entry), MOST_TITLE_BYTES));
        if let Some(run) = entry.run.map(|run| self.journal.run(run)).transpose()?.flatten() {
            let mark = if run.simulated { " **Simulated: not a measurement.**" } else { "" };
            let (started, record::Run { mode, status, instrument, .. }) =
                (minute(run.started), run);
            heading += &format!("{started}, {mode} run on `{instrument}`: {status}.{mark}\n\n");
        }
        Ok(heading)
    }
}

fn thread(entry: &Entry) -> String {
    match (&entry.body, entry.run) {
        (Body::Imported { source, thread, .. }, _) => {
            format!("{source} {thread}").trim_end().into()
        }
        (_, Some(run)) => format!("Run {run}"),
        (_, None) => "Outside any run".into(),
    }
}

/// In UTC, so that an export reads the same wherever it is made.
fn minute(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

fn speaker(body: &Body) -> &str {
    match body {
        Body::Imported { speaker, .. } => speaker,
        Body::Thought { .. } | Body::Reply { .. } | Body::Call { .. } => "assistant",
        body => body.kind(),
    }
}

fn json_line(Match { entry, simulated }: &Match, caveat: Option<&str>) -> String {
    let (thread, reference) = match &entry.body {
        Body::Imported { thread, reference, .. } => (thread.clone(), reference.clone()),
        _ => (thread(entry), entry.id.to_string()),
    };
    let line = json!({
        "thread": thread,
        "ref": reference,
        "time": entry.at,
        "time_guessed": matches!(entry.body, Body::Imported { is_time_guessed: Some(true), .. }),
        "speaker": speaker(&entry.body),
        "text": entry.body.to_string(),
        "caveat": caveat,
        "simulated": simulated,
        "run": entry.run,
        "entry": entry.id,
        "body": entry.body,
    });
    format!("{line}\n")
}

/// The text is fenced, so that it shows verbatim and cannot pass for a heading.
pub(crate) fn markdown(Match { entry, simulated }: &Match) -> String {
    let text = entry.body.to_string();
    let longest_ticks = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest_ticks.max(2) + 1);
    let kind = match &entry.body {
        Body::Imported { speaker, .. } if !speaker.is_empty() => {
            one_line(speaker, MOST_TITLE_BYTES)
        }
        body => body.kind().into(),
    };
    let (id, at, mark) = (entry.id, minute(entry.at), if *simulated { ", simulated" } else { "" });
    format!("{ENTRY_START}{id}**, {kind}, {at}{mark}\n\n{fence}text\n{text}\n{fence}\n\n")
}
