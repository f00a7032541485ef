//! The memos that a context gets: those that bear on the request, or else the newest facts.

use journal::dates::day_of;
use record::{Memo, MemoId, MemoKind, RunId, Wording};
use spm::Timestamp;

use super::terms::{bare, terms};
use super::vectors::{matrix, nearest};
use crate::text::{one_line, shorten};
use crate::{Memory, Result};

const MOST_MEMOS: usize = 8;
const CANDIDATES: u32 = 24;
const MOST_REQUEST_BYTES: usize = 1000;
const MOST_SUMMARY_BYTES: usize = 300;
/// Of each kind, so that a run pays the same however much memory holds. Words reach the rest.
const NEWEST_EMBEDDED: u32 = 1000;
const LEAST_SIMILARITY: f32 = 0.8;
/// Of reciprocal rank fusion: the smaller, the more a first place in one ranking counts.
const RANK_OFFSET: f32 = 2.0;

/// A memo as a context shows it, with line ends.
pub struct Line {
    /// The run whose own text makes this line needless.
    pub covered_by: Option<RunId>,
    pub said: (Timestamp, MemoId),
    pub text: String,
}

impl Memory {
    /// Best first. A hit on a memo that was replaced gives the one that is current.
    pub(crate) fn memo_lines(&self, request: Option<&str>) -> Result<Vec<Line>> {
        let mut memos: Vec<Memo> = Vec::new();
        match request {
            None => memos = self.journal.current_memos(MemoKind::Fact, MOST_MEMOS as u32)?,
            Some(request) => {
                for id in
                    self.ranked(&request[..request.floor_char_boundary(MOST_REQUEST_BYTES)])?
                {
                    let latest = self.latest(self.journal.memo(id)?)?;
                    let unseen = latest.filter(|memo| !memos.contains(memo));
                    memos.extend(unseen);
                    if memos.len() == MOST_MEMOS {
                        break;
                    }
                }
            }
        }
        memos.iter().map(|memo| self.line(memo)).collect()
    }

    fn ranked(&self, request: &str) -> Result<Vec<MemoId>> {
        let words: Vec<&str> =
            terms(request).into_iter().map(|it| bare(&request[it.span])).collect();
        let by_meaning = self.by_meaning(request).unwrap_or_else(|error| {
            tracing::warn!(%error, "choosing memos by their words alone");
            Vec::new()
        });
        let mut scores: Vec<(MemoId, f32)> = Vec::new();
        for ranking in [self.journal.search_memos(&words, CANDIDATES)?, by_meaning] {
            for (rank, id) in ranking.into_iter().enumerate() {
                let score = 1.0 / (RANK_OFFSET + rank as f32);
                match scores.iter_mut().find(|(other, _)| *other == id) {
                    Some((_, sum)) => *sum += score,
                    None => scores.push((id, score)),
                }
            }
        }
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(scores.into_iter().map(|(id, _)| id).collect())
    }

    fn by_meaning(&self, request: &str) -> super::sleep::Result<Vec<MemoId>> {
        let Some(embedder) = self.sleeping.idle_embedder() else { return Ok(Vec::new()) };
        let mut pool = self.journal.memo_vectors(MemoKind::Fact, NEWEST_EMBEDDED)?;
        pool.extend(self.journal.memo_vectors(MemoKind::Measurement, NEWEST_EMBEDDED)?);
        if pool.is_empty() {
            return Ok(Vec::new());
        }
        let query = matrix(embedder.embed_queries(&[request])?.iter())?;
        let near = nearest(&query, &matrix(pool.iter().map(|(_, it)| it))?, LEAST_SIMILARITY)?;
        Ok(near.concat().into_iter().take(CANDIDATES as usize).map(|row| pool[row].0).collect())
    }

    fn line(&self, memo: &Memo) -> Result<Line> {
        let mut text = format!("Memo {} {}\n", memo.id, dated(memo));
        let outdated = self.journal.superseded_by(memo.id)?;
        text.extend(outdated.iter().map(|old| format!("  Superseded {}\n", dated(old))));
        let is_plain = outdated.is_none() && memo.wording != Wording::Operator;
        Ok(Line {
            covered_by: memo.origin.run.filter(|_| is_plain),
            said: (memo.origin.at, memo.id),
            text,
        })
    }
}

fn dated(Memo { origin, wording, summary, .. }: &Memo) -> String {
    let mut marks = vec![day_of(origin.at).to_string()];
    marks.push(origin.run.map_or("imported".into(), |run| format!("run {run}")));
    marks.extend((!origin.speaker.is_empty()).then(|| one_line(&origin.speaker, 40)));
    marks.extend(origin.simulated.then(|| "simulated".into()));
    marks.extend(match wording {
        Wording::Extract => None,
        Wording::Model => Some("in a model's words".into()),
        Wording::Operator => Some("as corrected".into()),
    });
    format!("({}): {}", marks.join(", "), shorten(summary, MOST_SUMMARY_BYTES))
}
