//! The text that a model gets: the rules, the entries that belong to no run, the memos that bear on
//! the request, and then the runs.

use std::collections::BTreeMap;

use record::{Body, Entry, Run, RunId, Status};

use crate::account::{Account, heading};
use crate::long_term::Line;
use crate::text::{counted, hang, shorten};
use crate::{Memory, Result, days, rules, tokens};

/// Up to this many runs the context may fill the budget. From then on it stays flat, at a quarter.
const RUNS_OF_A_SHORT_HISTORY: u32 = 24;
/// A run cannot be compressed before it ends, so from here on its summary so far stands for it.
const ENTRIES_OF_A_LONG_RUN: usize = 40;
const LEAST_FLAT_TOKENS: usize = 2000;
/// No summary is shorter, which bounds how many are worth reading.
const LEAST_SUMMARY_TOKENS: usize = 10;
/// The same for the entries outside any run.
const LEAST_LINE_TOKENS: usize = 4;
/// No summary is sparser, so older ones than these bytes hold would not be shown.
const MOST_BYTES_PER_TOKEN: usize = 6;
/// Set aside for the heading above the runs.
const HEADING_TOKENS: usize = 40;
/// However small the budget, a text of this size is not shortened.
const LEAST_ROOM_BYTES: usize = 2000;

/// A line or several for each run that is shown, with line ends.
type Blocks = BTreeMap<RunId, String>;

/// All of a context but its runs.
struct Frame<'a> {
    memory: &'a Memory,
    most_tokens: usize,
    /// Other than the one that asks.
    runs: usize,
    asking: Option<RunId>,
    preamble: String,
    memos: Vec<Line>,
}

impl Memory {
    /// The rules and active memory, with the newest facts. Once the summaries outgrow their share,
    /// the oldest are rolled up by day. A rule never gives way.
    pub fn context(&self) -> Result<String> {
        let frame = self.frame(None, None)?;
        frame.text(&frame.active_blocks()?)
    }

    /// The context for the model of a run, which knows that run already. It keeps within its limit
    /// even while compression is overdue, unless the rules and the newest summary exceed it.
    pub fn context_before(&self, asking: RunId) -> Result<String> {
        let run = self.journal.run(asking)?;
        let (asking, request) = run.as_ref().map(|run| (run.id, run.request.as_str())).unzip();
        self.frame(asking, request)?.fitted()
    }

    /// The same for a message that has not been sent.
    pub fn context_for(&self, request: &str) -> Result<String> {
        self.frame(None, Some(request))?.fitted()
    }

    /// What the operator must be told if no compression can bring the context within its budget.
    pub fn complaint_about_rules(&self) -> Result<Option<String>> {
        let text: String = self.journal.rules()?.iter().map(|it| rules::line(it) + "\n").collect();
        Ok((!tokens::fits(&text, self.budget_tokens)).then(|| {
            format!(
                "The rules alone take {} tokens, and memory's budget is {}. All of them still bind \
                 and reach the model, but little else does. Remove some, or raise the budget \
                 in Settings (`budget_tokens` in settings.toml).",
                tokens::count(&text),
                self.budget_tokens
            )
        }))
    }

    /// Past this, finished runs are compressed.
    pub(crate) fn most_tokens(&self, runs: u32) -> usize {
        let flat = (self.budget_tokens / 4).max(LEAST_FLAT_TOKENS).min(self.budget_tokens);
        if runs > RUNS_OF_A_SHORT_HISTORY { flat } else { self.budget_tokens }
    }

    fn frame(&self, asking: Option<RunId>, request: Option<&str>) -> Result<Frame<'_>> {
        let runs = self.journal.run_total()?;
        let mut frame = Frame {
            memory: self,
            most_tokens: self.most_tokens(runs),
            runs: runs as usize - usize::from(asking.is_some()),
            asking,
            preamble: String::new(),
            memos: self.memo_lines(request)?,
        };
        frame.preamble = frame.rules_and_loose_entries()?;
        Ok(frame)
    }
}

impl Frame<'_> {
    fn fitted(&self) -> Result<String> {
        let journal = &self.memory.journal;
        let mut blocks = self.active_blocks()?;
        let whole = self.text(&blocks)?;
        if tokens::fits(&whole, self.most_tokens) {
            return Ok(whole);
        }
        for run in journal.uncompressed_runs()?.iter().rev().take(self.most_summaries()) {
            if let Some(block) = blocks.get_mut(&run.id) {
                let summary = Account::new(run, &journal.entries(run.id)?).summary();
                *block = self.with_caveat(run.id, self.block(&summary))?;
            }
        }
        self.text(&newest_within(blocks, self.room_for_runs()?))
    }

    fn text(&self, blocks: &Blocks) -> Result<String> {
        let is_covered = |line: &Line| line.covered_by.is_some_and(|run| blocks.contains_key(&run));
        let mut lines: Vec<&Line> = self.memos.iter().filter(|line| !is_covered(line)).collect();
        lines
            .truncate(tokens::fitting(lines.iter().map(|it| it.text.as_str()), self.memo_tokens()));
        // Where the update was in doubt and kept two memos, the newer comes first.
        lines.sort_by_key(|line| std::cmp::Reverse(line.said));
        let memos: String = lines.iter().map(|line| line.text.as_str()).collect();
        let mut text = self.preamble.clone();
        if !memos.is_empty() {
            text += &format!("From long-term memory:\n{memos}");
        }
        let so_far = counted(self.runs, "run");
        text += &match (self.runs, self.runs.saturating_sub(blocks.len())) {
            (0, _) => "No runs so far.\n".into(),
            (_, 0) => format!("{so_far} so far:\n"),
            (_, older) => format!(
                "{so_far} so far. Only counted here, but within reach of history and recall: {}.\n{}",
                counted(older, "older run"),
                self.roll_up(blocks)?
            ),
        };
        text.extend(blocks.values().map(String::as_str));
        Ok(text)
    }

    fn roll_up(&self, shown: &Blocks) -> Result<String> {
        let except: Vec<RunId> = shown.keys().copied().chain(self.asking).collect();
        Ok(days::roll_up(&self.memory.journal.count_runs_by_day(&except)?))
    }

    fn memo_tokens(&self) -> usize {
        self.most_tokens / 5
    }

    /// What is left beside the preamble, the memos and the roll-up.
    fn room_for_runs(&self) -> Result<usize> {
        let memos = if self.memos.is_empty() { 0 } else { self.memo_tokens() };
        let rest = self.preamble.clone() + &self.roll_up(&Blocks::new())?;
        Ok(self.most_tokens.saturating_sub(tokens::count(&rest) + memos + 2 * HEADING_TOKENS))
    }

    fn rules_and_loose_entries(&self) -> Result<String> {
        let rules = self.memory.journal.rules()?;
        let mut text = String::from(match rules.is_empty() {
            true => "The operator has set no rules.\n",
            false => "The operator's rules, enforced by code unless marked:\n",
        });
        text.extend(rules.iter().map(|rule| rules::line(rule) + "\n"));

        let room = (self.most_tokens / 10).max(LEAST_ROOM_BYTES / 8);
        let (loose, count) =
            self.memory.journal.loose_entries((room / LEAST_LINE_TOKENS) as u32)?;
        if !loose.is_empty() {
            let lines = loose.iter().map(|entry| (entry.id, self.block(&entry_line(entry))));
            let lines = newest_within(lines.collect(), room);
            text += &match count as usize - lines.len() {
                0 => "Outside any run:\n".into(),
                older => format!("Outside any run ({older} older not shown):\n"),
            };
            text.extend(lines.into_values());
        }
        Ok(text + &self.memory.brought_back_text()?)
    }

    /// The newest summaries, and every uncompressed run in full.
    fn active_blocks(&self) -> Result<Blocks> {
        let journal = &self.memory.journal;
        let (mut blocks, mut bytes) = (Blocks::new(), 0);
        let newest = journal.runs(None, self.most_summaries() as u32)?;
        for run in newest.iter().rev().filter(|run| run.compressed) {
            let summary = transcript(run, &journal.active_entries(run.id)?);
            let block = self.with_caveat(run.id, self.block(&summary))?;
            bytes += block.len();
            blocks.insert(run.id, block);
            if bytes > self.most_tokens * MOST_BYTES_PER_TOKEN {
                break;
            }
        }
        // A short history needs no tokenizer.
        if bytes > self.most_tokens / 2 {
            // The rest is for runs in full, so that a long history does not compress each at once.
            blocks = newest_within(blocks, self.room_for_runs()? * 2 / 3);
        }
        for run in journal.uncompressed_runs()?.iter().filter(|run| Some(run.id) != self.asking) {
            let entries = journal.active_entries(run.id)?;
            let block = match run.status == Status::Running && entries.len() > ENTRIES_OF_A_LONG_RUN
            {
                true => self.block(&Account::new(run, &entries).summary()),
                false => transcript(run, &entries) + "\n",
            };
            blocks.insert(run.id, self.with_caveat(run.id, block)?);
        }
        Ok(blocks)
    }

    /// A run quotes the operator, who may since have said otherwise.
    fn with_caveat(&self, run: RunId, block: String) -> Result<String> {
        let caveat = self.memory.caveat_of_run(run)?;
        Ok(block + &caveat.map(|caveat| format!("  Since then: {caveat}\n")).unwrap_or_default())
    }

    fn most_summaries(&self) -> usize {
        (self.most_tokens / LEAST_SUMMARY_TOKENS).max(2)
    }

    /// Keeps one enormous `log` from taking the room of all the other runs.
    fn block(&self, text: &str) -> String {
        shorten(text, (self.most_tokens / 2).max(LEAST_ROOM_BYTES)) + "\n"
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
