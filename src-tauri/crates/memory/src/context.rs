//! The text that a model gets: the rules, the entries that belong to no run, and then the runs.

use std::collections::BTreeMap;

use record::{Body, Entry, Run, RunId};

use crate::account::{Account, heading};
use crate::text::{counted, hang, shorten};
use crate::{Memory, Result, rules, tokens};

/// No summary is shorter, which bounds how many are worth reading.
const LEAST_SUMMARY_TOKENS: usize = 10;
/// Set aside for the heading above the runs.
const HEADING_TOKENS: usize = 40;
/// However small the budget, a text of this size is not shortened.
const LEAST_ROOM_BYTES: usize = 2000;

/// A line or several for each run that is shown, with line ends.
type Blocks = BTreeMap<RunId, String>;

impl Memory {
    /// The rules and active memory. Once the summaries outgrow their share of the budget, the
    /// oldest give way to a count. A rule never gives way.
    pub fn context(&self) -> Result<String> {
        let runs = self.journal.counts()?.runs as usize;
        Ok(self.preamble()? + &runs_section(&self.active_blocks()?, runs))
    }

    /// The context for the model of a run, which knows that run already. It keeps within the budget
    /// even while compression is overdue, unless the rules and the newest summary exceed it.
    pub fn context_before(&self, asking: RunId) -> Result<String> {
        let others =
            self.journal.counts()?.runs as usize - usize::from(self.journal.run(asking)?.is_some());
        let preamble = self.preamble()?;
        let mut blocks = self.active_blocks()?;
        blocks.remove(&asking);
        let whole = preamble.clone() + &runs_section(&blocks, others);
        if tokens::fits(&whole, self.budget_tokens) {
            return Ok(whole);
        }
        for run in self.journal.uncompressed_runs()?.iter().rev().take(self.most_summaries()) {
            if let Some(block) = blocks.get_mut(&run.id) {
                *block = self.block(&Account::new(run, &self.journal.entries(run.id)?).summary());
            }
        }
        let room = self.budget_tokens.saturating_sub(tokens::count(&preamble) + HEADING_TOKENS);
        Ok(preamble + &runs_section(&newest_within(blocks, room), others))
    }

    fn preamble(&self) -> Result<String> {
        let rules = self.journal.rules()?;
        let mut text = String::from(match rules.is_empty() {
            true => "The operator has set no rules.\n",
            false => "The operator's rules, enforced by code unless marked:\n",
        });
        text.extend(rules.iter().map(|rule| rules::line(rule) + "\n"));

        let loose = self.journal.active_entries(None)?;
        if !loose.is_empty() {
            let lines = loose.iter().map(|entry| (entry.id, self.block(&entry_line(entry))));
            let room = (self.budget_tokens / 10).max(LEAST_ROOM_BYTES / 8);
            let lines = newest_within(lines.collect(), room);
            text += &match loose.len() - lines.len() {
                0 => "Outside any run:\n".into(),
                older => format!("Outside any run ({older} older not shown):\n"),
            };
            text.extend(lines.into_values());
        }
        Ok(text)
    }

    /// The newest summaries, and every uncompressed run in full.
    fn active_blocks(&self) -> Result<Blocks> {
        let mut summaries = Blocks::new();
        let newest = self.journal.runs(None, self.most_summaries() as u32)?;
        for run in newest.iter().filter(|run| run.compressed) {
            let entries = self.journal.active_entries(Some(run.id))?;
            summaries.insert(run.id, self.block(&transcript(run, &entries)));
        }
        // The rest is for runs in full, so that a long history does not compress each at once.
        let mut blocks = newest_within(summaries, self.budget_tokens * 2 / 3);
        for run in self.journal.uncompressed_runs()? {
            let entries = self.journal.active_entries(Some(run.id))?;
            blocks.insert(run.id, transcript(&run, &entries) + "\n");
        }
        Ok(blocks)
    }

    fn most_summaries(&self) -> usize {
        (self.budget_tokens / LEAST_SUMMARY_TOKENS).max(2)
    }

    /// Keeps one enormous `log` from taking the room of all the other runs.
    fn block(&self, text: &str) -> String {
        shorten(text, (self.budget_tokens / 2).max(LEAST_ROOM_BYTES)) + "\n"
    }
}

/// A run with the entries given. A summary brings its own heading.
pub fn transcript(run: &Run, entries: &[Entry]) -> String {
    let (first, rest) = match entries {
        [Entry { body: Body::Summary { text }, archived: false, .. }, rest @ ..] => {
            (text.clone(), rest)
        }
        _ => (format!("{}:", heading(run)), entries),
    };
    let rest = rest.iter().filter(|entry| !matches!(entry.body, Body::Summary { .. }));
    [first].into_iter().chain(rest.map(entry_line)).collect::<Vec<_>>().join("\n")
}

fn entry_line(entry: &Entry) -> String {
    format!("  {}: {}", entry.body.kind(), hang(&entry.body.to_string()))
}

/// The newest one always stays.
fn newest_within<Id: Ord>(blocks: BTreeMap<Id, String>, tokens: usize) -> BTreeMap<Id, String> {
    let kept = tokens::fitting(blocks.values().rev().map(String::as_str), tokens);
    blocks.into_iter().rev().take(kept.max(1)).collect()
}

fn runs_section(blocks: &Blocks, runs: usize) -> String {
    let so_far = counted(runs, "run");
    let mut text = match (runs, runs.saturating_sub(blocks.len())) {
        (0, _) => "No runs so far.\n".into(),
        (_, 0) => format!("{so_far} so far:\n"),
        (_, older) => {
            let older = counted(older, "older run");
            format!(
                "{so_far} so far. Not shown, but within reach of history and recall: {older}.\n"
            )
        }
    };
    text.extend(blocks.values().map(String::as_str));
    text
}
