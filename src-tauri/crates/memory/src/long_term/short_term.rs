//! Short-term memory: once its topics reach a size, their turns become memos, a batch at a time.

use std::ops::Range;

use journal::NewMemo;
use record::{Body, Entry, MemoKind, Origin, Turn};
use strum::VariantNames;

use super::sensory::kept;
use super::sentences::{is_question, sentences};
use super::sleep::{Result, Sleeper};
use super::terms::among;
use crate::account::Account;
use crate::text::one_line;

const BATCH_TOKENS: u32 = 512;
const MOST_BATCH_TURNS: usize = 128;
pub const MOST_MEMO_BYTES: usize = 600;
/// How many sleeps may ask a model about one batch.
const TRIES: u32 = 3;
/// Speakers of imported turns that are not people.
const MACHINES: &str = "assistant system developer model tool function";
/// An export gives the kind of an entry as its speaker, and only these are the operator's own.
const FIRST_HAND_KINDS: &str = "operator log declaration";

/// A memo whose kind may still depend on its embedding.
struct Draft {
    memo: NewMemo,
    is_sentence: bool,
}

impl Sleeper {
    /// The soft insert: memos are added as they are, and compared later.
    pub(super) fn summarise(&mut self, flush: bool) -> Result<bool> {
        let waiting = self.journal.short_term_turns(MOST_BATCH_TURNS as u32)?;
        let is_due = flush || waiting.len() == MOST_BATCH_TURNS;
        let size = if self.stages.batching { full_batch(&waiting) } else { Some(1) };
        let size = size.or(is_due.then_some(waiting.len()));
        let Some(batch) = size.and_then(|size| waiting.get(..size)).filter(|it| !it.is_empty())
        else {
            return Ok(false);
        };
        let mut drafts = Vec::new();
        for turn in batch {
            drafts.extend(self.drafts(turn)?);
        }
        let texts: Vec<&str> = drafts.iter().map(|draft| draft.memo.words.as_str()).collect();
        let vectors = self.embedder.embed_queries(&texts)?;
        let mut memos = Vec::new();
        for (Draft { mut memo, is_sentence }, vector) in drafts.into_iter().zip(vectors) {
            if is_sentence {
                let kind = self.sorter.kind(&self.embedder, &memo.words, &vector)?;
                let Some(kind) = kind else { continue };
                (memo.kind, memo.tries) = (kind, TRIES);
            }
            memos.push((memo, vector));
        }
        self.journal.add_memos(batch, &memos)?;
        self.report.batches += 1;
        self.report.memos += memos.len() as u32;
        Ok(true)
    }

    /// One for each statement, and one for what the run did. A model's words are never a source,
    /// nor is what an export marks as outdated.
    fn drafts(&self, turn: &Turn) -> Result<Vec<Draft>> {
        let Turn { entry, dropped, topic, .. } = turn;
        if let Body::Imported { speaker, caveat, .. } = &entry.body
            && (is_machine(speaker.trim()) || caveat.is_some())
        {
            return Ok(Vec::new());
        }
        let run = entry.run.map(|run| self.journal.run(run)).transpose()?.flatten();
        let entries =
            entry.run.map(|run| self.journal.entries(run)).transpose()?.unwrap_or_default();
        let origin = Origin {
            entry: entry.id,
            reply: entries.iter().rfind(|it| matches!(it.body, Body::Reply { .. })).map(|it| it.id),
            run: entry.run,
            at: entry.at,
            speaker: match &entry.body {
                Body::Imported { speaker, .. } => speaker.clone(),
                _ => String::new(),
            },
            simulated: run.as_ref().is_some_and(|run| run.simulated)
                || matches!(entry.body, Body::Imported { simulated: true, .. }),
        };
        let draft = |kind: Option<MemoKind>, words: &str, summary: &str| Draft {
            is_sentence: kind.is_none(),
            memo: NewMemo {
                topic: topic.as_ref().map_or(0, |topic| topic.id),
                origin: origin.clone(),
                kind: kind.unwrap_or(MemoKind::Fact),
                words: one_line(words, MOST_MEMO_BYTES),
                summary: one_line(summary, MOST_MEMO_BYTES),
                tries: 0,
            },
        };
        let text = entry.body.to_string();
        let mut sentences = sentences(&entry.body);
        let mut drafts = Vec::new();
        match (&entry.body, run) {
            (Body::Operator { .. }, Some(run)) if entries.iter().any(is_at_the_bench) => {
                let account = Account::new(&run, &entries).summary();
                drafts.push(draft(Some(MemoKind::Account), &account, &account));
                // The one sentence of a run that acted is its request.
                if sentences.len() == 1 {
                    sentences.clear();
                }
            }
            (Body::Declaration { .. }, _) => drafts.push(draft(Some(MemoKind::Fact), &text, &text)),
            (Body::Imported { .. }, _) if !self.is_prose(entry)? => {
                drafts.push(draft(Some(MemoKind::Measurement), &text, &text));
            }
            _ => {}
        }
        if self.is_prose(entry)? {
            sentences.retain(|span| !is_question(&text[span.clone()]));
            let statement =
                |span: Range<usize>| draft(None, &text[span.clone()], &kept(&text, span, dropped));
            drafts.extend(sentences.into_iter().map(statement));
        }
        Ok(drafts)
    }
}

/// How many turns make up the first topics that reach the threshold. No topic is split.
fn full_batch(turns: &[Turn]) -> Option<usize> {
    let (mut size, mut tokens) = (0, 0);
    turns.chunk_by(|a, b| a.topic == b.topic).find_map(|topic| {
        size += topic.len();
        tokens += topic.iter().map(|turn| turn.tokens).sum::<u32>();
        (tokens >= BATCH_TOKENS).then_some(size)
    })
}

fn is_machine(speaker: &str) -> bool {
    among(speaker, MACHINES)
        || (Body::VARIANTS.contains(&speaker) && !among(speaker, FIRST_HAND_KINDS))
}

fn is_at_the_bench(entry: &Entry) -> bool {
    matches!(entry.body, Body::Intent { .. } | Body::Refusal { .. })
}
