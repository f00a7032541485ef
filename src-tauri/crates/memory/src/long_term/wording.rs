//! A capable model rewords the memos of a batch, in one call. What fails a check stays an extract.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use models::Model;
use record::Memo;
use script::prose;
use tokio::time::timeout;

use super::short_term::MOST_MEMO_BYTES;
use super::sleep::{Result, Sleeper};
use super::terms::{Kind, is_negated, terms};
use crate::explain::is_grounded;
use crate::text::one_line;

const TIME_FOR_ONE_BATCH: Duration = Duration::from_secs(120);
/// Room to name the subject, which the source may have left to its context.
const MOST_ADDED_BYTES: usize = 80;
/// So that the request fits the smallest window. The rest of a longer batch stays as it is.
const MOST_NOTES_BYTES: usize = 8000;

impl Sleeper {
    /// A batch whose call fails keeps its extracts, and is tried again by a later sleep.
    pub(super) async fn word(mut self, model: Option<&dyn Model>) -> Result<Self> {
        let mut after = None;
        loop {
            let memos;
            (self, memos) =
                self.off_thread(move |it| Ok(it.journal.unworded_memos(after)?)).await?;
            let Some(last) = memos.last() else { return Ok(self) };
            after = Some(last.id);
            let reply = match model {
                Some(model) => timeout(TIME_FOR_ONE_BATCH, model.summarise(&notes(&memos))).await,
                None => Ok(Ok(None)),
            };
            let reply = match reply {
                Ok(Ok(Some(reply))) => Ok(reply),
                Ok(Ok(None)) => {
                    return Ok(self.off_thread(|it| Ok(it.journal.keep_extracts()?)).await?.0);
                }
                Ok(Err(error)) => Err(error.0),
                Err(_) => Err("The model took too long to word the memos.".into()),
            };
            let has_failed = reply.is_err();
            (self, ()) = self.off_thread(move |it| it.accept(&memos, reply)).await?;
            if has_failed {
                return Ok(self);
            }
        }
    }

    fn accept(&mut self, memos: &[Memo], reply: Result<String, String>) -> Result<()> {
        self.report.model_calls += 1;
        self.report.warnings.extend(reply.as_ref().err().cloned());
        let reply = reply.unwrap_or_default();
        let lines = reply.lines().filter_map(|line| {
            let (number, text) = line.split_once(':')?;
            Some((number.trim().parse().ok()?, text.trim()))
        });
        let lines: HashMap<usize, &str> = lines.collect();
        if lines.is_empty() {
            self.report.fallbacks += memos.len() as u32;
            return Ok(self.journal.count_failed_wording(memos)?);
        }
        let said = memos.iter().flat_map(|memo| [&memo.words, &memo.origin.speaker]);
        let known: HashSet<String> = said.flat_map(|text| terms(text)).map(|it| it.key).collect();
        let summaries = memos.iter().zip(1..).map(|(memo, number)| {
            let line = lines.get(&number).filter(|line| is_faithful(line, &memo.words, &known));
            (memo.id, line.map(|line| one_line(line, MOST_MEMO_BYTES)))
        });
        let summaries: Vec<_> = summaries.collect();
        self.report.fallbacks += summaries.iter().filter(|(_, text)| text.is_none()).count() as u32;
        Ok(self.journal.word_memos(&summaries)?)
    }
}

fn notes(memos: &[Memo]) -> String {
    let (mut notes, mut topic) = (String::new(), None);
    for (memo, number) in memos.iter().zip(1..) {
        if notes.len() > MOST_NOTES_BYTES {
            break;
        }
        if topic.replace(memo.topic.id) != Some(memo.topic.id) {
            notes += &format!("# {}\n", memo.topic.title);
        }
        notes += &match memo.origin.speaker.as_str() {
            "" => format!("{number}: {}\n", memo.summary),
            speaker => format!("{number}: [{}] {}\n", one_line(speaker, 40), memo.summary),
        };
    }
    notes
}

/// It has the numbers, names and negation of its source, adds no number or name, and is mostly made
/// of words that the batch holds.
fn is_faithful(summary: &str, source: &str, known: &HashSet<String>) -> bool {
    if summary.len() > (source.len() + MOST_ADDED_BYTES).min(MOST_MEMO_BYTES) {
        return false;
    }
    let (written, said) = (terms(summary), terms(source));
    let new: Vec<_> = written.iter().filter(|term| !known.contains(&term.key)).collect();
    let mut values = said.iter().filter(|term| term.kind != Kind::Word);
    let is_written = |key: &String| written.iter().any(|term| term.key == *key);
    is_grounded(summary, source)
        && prose::quantities(summary).len() <= prose::quantities(source).len()
        && is_negated(summary) == is_negated(source)
        && values.all(|value| is_written(&value.key))
        && said.iter().filter(|term| is_written(&term.key)).count() * 2 > said.len()
        && new.iter().all(|term| term.kind == Kind::Word)
        && new.len() * 3 <= written.len()
}
