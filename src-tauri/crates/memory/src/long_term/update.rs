//! The sleep-time update: each new fact is compared with the current facts that are most like it.

use journal::Revision;
use models::encoders::Entailer;
use record::{Body, Memo, MemoId, MemoKind, MemoState, Origin};

use super::claim::Claim;
use super::judge::Statement;
use super::sleep::{Result, Sleeper};
use super::vectors::{matrix, nearest};

const FACTS_A_STEP: u32 = 16;
/// The newest current facts. An older one is no longer superseded by itself.
const MOST_FACTS_COMPARED: usize = 10_000;
const LEAST_SIMILARITY: f32 = 0.82;
const CANDIDATES: usize = 4;

/// What one sleep keeps between its steps.
pub struct Update {
    number: u32,
    /// The current facts that have been compared, oldest first.
    pool: Vec<(MemoId, Vec<f32>)>,
}

struct Fact {
    memo: Memo,
    statement: Statement,
    /// Its file gave no date, so it may be far older than its time says.
    is_time_guessed: bool,
}

impl Sleeper {
    pub(super) fn compare(&mut self) -> Result<bool> {
        let Some(entailer) = self.entailer.clone() else { return Ok(false) };
        let memos = self.journal.uncompared_memos(FACTS_A_STEP)?;
        if memos.is_empty() {
            return Ok(false);
        }
        let Update { number, mut pool } = self.update.take().map_or_else(|| self.begin(), Ok)?;
        let mut compared = Vec::new();
        for memo in &memos {
            let vector = match self.journal.memo_vector(memo.id)? {
                Some(vector) => vector,
                None => self.embedder.embed_queries(&[&memo.words])?.concat(),
            };
            compared.push((memo.id, vector));
        }
        let is_live = |memo: &Memo| memo.kind == MemoKind::Fact && memo.state == MemoState::Current;
        let new = memos.iter().zip(&compared).filter(|(memo, _)| is_live(memo));
        pool.retain(|(id, _)| memos.iter().all(|memo| memo.id != *id));
        pool.drain(..pool.len().saturating_sub(MOST_FACTS_COMPARED));
        let known = pool.len();
        pool.extend(new.map(|(_, fact)| fact.clone()));

        let revisions =
            if pool.len() > known { self.revisions(&entailer, &pool, known)? } else { Vec::new() };
        self.journal.revise_memos(number, &compared, &revisions)?;
        pool.retain(|(id, _)| revisions.iter().all(|revision| revision.memo != *id));
        let repeated = revisions.iter().filter(|it| it.state == MemoState::Repeated).count();
        self.report.repeated += repeated as u32;
        self.report.superseded += (revisions.len() - repeated) as u32;
        self.update = Some(Update { number, pool });
        Ok(true)
    }

    fn begin(&self) -> Result<Update> {
        let mut pool = self.journal.memo_vectors(MemoKind::Fact, MOST_FACTS_COMPARED as u32)?;
        pool.reverse();
        Ok(Update { number: self.journal.last_sleep()?.unwrap_or(0) + 1, pool })
    }

    /// Compares each fact from `known` on with those before it in the pool.
    fn revisions(
        &self,
        entailer: &Entailer,
        pool: &[(MemoId, Vec<f32>)],
        known: usize,
    ) -> Result<Vec<Revision>> {
        let all = matrix(pool.iter().map(|(_, vector)| vector))?;
        let near = nearest(&all.narrow(0, known, pool.len() - known)?, &all, LEAST_SIMILARITY)?;
        let mut revisions: Vec<Revision> = Vec::new();
        for (place, near) in (known..).zip(near) {
            let new = self.fact(self.journal.memo(pool[place].0)?, &pool[place].1)?;
            let mut candidates = Vec::new();
            let earlier = near.into_iter().filter(|&other| other < place).map(|other| &pool[other]);
            let current = earlier.filter(|(id, _)| revisions.iter().all(|it| it.memo != *id));
            // Those of other voices are passed over, but not without end.
            for (id, vector) in current.take(CANDIDATES * 4) {
                let memo = self.journal.memo(*id)?;
                if memo.state == MemoState::Current && is_one_voice(&memo.origin, &new.memo.origin)
                {
                    candidates.push(self.fact(memo, vector)?);
                }
                if candidates.len() == CANDIDATES {
                    break;
                }
            }
            revisions.extend(self.decide(entailer, &new, &candidates)?);
        }
        Ok(revisions)
    }

    /// An imported fact can be older than those that memory already holds, so either may yield.
    fn decide(
        &self,
        entailer: &Entailer,
        new: &Fact,
        candidates: &[Fact],
    ) -> Result<Vec<Revision>> {
        let revision = |older: &Fact, state, newer: &Fact| Revision {
            memo: older.memo.id,
            state,
            successor: newer.memo.id,
        };
        let (mut revisions, mut yielding, mut own_fate) = (Vec::new(), Vec::new(), None);
        for other in candidates {
            let is_news = other.order() < new.order();
            let (older, newer) = if is_news { (other, new) } else { (new, other) };
            if newer.is_time_guessed && !older.is_time_guessed {
                continue;
            }
            let (state, odds) = if older.statement.claim.repeats(&newer.statement.claim) {
                (MemoState::Repeated, None)
            } else if newer.is_time_guessed || older.memo.origin.entry == newer.memo.origin.entry {
                continue;
            } else {
                let odds = older.statement.odds_of_yielding_to(
                    &newer.statement,
                    &self.reranker,
                    entailer,
                )?;
                let Some(odds) = odds else { continue };
                (MemoState::Superseded, Some(odds))
            };
            match (is_news, odds) {
                (true, Some(odds)) => yielding.push((odds, other)),
                (true, None) => revisions.push(revision(other, state, new)),
                (false, _) => own_fate = own_fate.or(Some(revision(new, state, other))),
            }
        }
        // Only the likeliest yields, together with any that gave the same value in other words.
        // What merely repeats a fact is no news, and supersedes nothing.
        let likeliest = yielding.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(&(_, best)) = likeliest.filter(|_| revisions.is_empty()) {
            let outdated = yielding.iter().filter(|(_, other)| {
                other.memo.id == best.memo.id
                    || (best.statement.claim)
                        .shares_a_value_with(&other.statement.claim, &new.statement.claim)
            });
            revisions
                .extend(outdated.map(|(_, other)| revision(other, MemoState::Superseded, new)));
        }
        revisions.extend(own_fate);
        Ok(revisions)
    }

    fn fact(&self, memo: Memo, vector: &[f32]) -> Result<Fact> {
        let scores = self.sorter.score(&self.embedder, &memo.words, vector)?;
        let statement = Statement { claim: Claim::new(&memo.words), scores };
        let is_time_guessed = (self.journal.matches(&[memo.origin.entry])?.iter())
            .any(|it| matches!(it.entry.body, Body::Imported { is_time_guessed: Some(true), .. }));
        Ok(Fact { memo, statement, is_time_guessed })
    }
}

impl Fact {
    /// Strict, so that no two facts can each replace the other.
    fn order(&self) -> impl Ord {
        (self.memo.origin.at, self.memo.origin.entry, self.memo.id)
    }
}

/// What holds on the simulator says nothing of the microscope, nor one person's "I" of another's.
fn is_one_voice(a: &Origin, b: &Origin) -> bool {
    a.simulated == b.simulated
        && (a.speaker == b.speaker || a.speaker.is_empty() || b.speaker.is_empty())
}
