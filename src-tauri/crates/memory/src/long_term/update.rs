//! The sleep-time update: each new fact is compared with the current facts that are most like it.

use journal::Revision;
use models::encoders::Judge;
use record::{Body, Memo, MemoId, MemoKind, MemoState, Origin, Subject};

use super::sleep::{Result, Sleeper};
use super::terms::{are_alike, is_addition, share_a_word};
use super::vectors::{dot, matrix, nearest};

const FACTS_A_STEP: u32 = 16;
/// The newest current facts. An older one is no longer superseded by itself.
const MOST_FACTS_COMPARED: usize = 10_000;
const LEAST_SIMILARITY: f32 = 0.82;
const CANDIDATES: usize = 4;
/// The judge's log-odds must pass this, since a doubtful pair had better both stay.
const LEAST_ODDS: f32 = 3.0;
/// The judge can be sure of two statements on different subjects, which their cosine shows. So the odds
/// change by this much for each unit by which it departs from the usual one, up to the close one.
const ODDS_PER_COSINE: f32 = 20.0;
const USUAL_COSINE: f32 = 0.9;
const CLOSE_COSINE: f32 = 0.93;
/// News is mostly of one thing, so beside the likeliest fact another must pass this.
const LEAST_ODDS_OF_A_SECOND: f32 = 4.8;

/// What one sleep keeps between its steps.
pub struct Update {
    number: u32,
    /// The current facts that have been compared, oldest first.
    pool: Vec<(MemoId, Vec<f32>)>,
}

struct Fact<'a> {
    memo: Memo,
    vector: &'a [f32],
    /// Its file gave no date, so it may be far older than its time says.
    is_time_guessed: bool,
    declares: Option<Subject>,
}

impl Sleeper {
    pub(super) fn compare(&mut self) -> Result<bool> {
        let Some(judge) = self.judge.clone() else { return Ok(false) };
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
            if pool.len() > known { self.revisions(&judge, &pool, known)? } else { Vec::new() };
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
        judge: &Judge,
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
            revisions.extend(decide(judge, &new, &candidates)?);
        }
        Ok(revisions)
    }

    fn fact<'a>(&self, memo: Memo, vector: &'a [f32]) -> Result<Fact<'a>> {
        let body = self.journal.matches(&[memo.origin.entry])?.pop().map(|it| it.entry.body);
        let is_time_guessed =
            matches!(body, Some(Body::Imported { is_time_guessed: Some(true), .. }));
        let declares = match body {
            Some(Body::Declaration { subject, .. }) => Some(subject),
            _ => None,
        };
        Ok(Fact { memo, vector, is_time_guessed, declares })
    }
}

impl Fact<'_> {
    /// Strict, so that no two facts can each replace the other.
    fn order(&self) -> impl Ord {
        (self.memo.origin.at, self.memo.origin.entry, self.memo.id)
    }

    fn repeats(&self, older: &Self) -> bool {
        (older.is_time_guessed || !self.is_time_guessed)
            && are_alike(&older.memo.words, &self.memo.words)
    }

    /// `None` unless they are good enough.
    fn odds_of_replacing(&self, older: &Self, judge: &Judge) -> Result<Option<f32>> {
        let (old, new) = (&older.memo, &self.memo);
        let cosine = dot(older.vector, self.vector);
        if self.is_time_guessed
            || old.origin.entry == new.origin.entry
            || is_addition(&new.words) && !is_addition(&old.words)
            || cosine < USUAL_COSINE && !share_a_word(&old.words, &new.words)
        {
            return Ok(None);
        }
        if let (Some(subject), Some(other)) = (older.declares, self.declares) {
            return Ok((subject == other).then_some(f32::INFINITY));
        }
        let odds = judge.odds_of_replacing(&old.words, &new.words)?
            + ODDS_PER_COSINE * (cosine.min(CLOSE_COSINE) - USUAL_COSINE);
        Ok((odds > LEAST_ODDS).then_some(odds))
    }
}

/// An imported fact can be older than those that memory already holds, so either may yield.
fn decide(judge: &Judge, new: &Fact, candidates: &[Fact]) -> Result<Vec<Revision>> {
    let revision = |older: &Fact, state, newer: &Fact| Revision {
        memo: older.memo.id,
        state,
        successor: newer.memo.id,
    };
    let (mut revisions, mut outdated, mut own_fate) = (Vec::new(), Vec::new(), None);
    for other in candidates {
        let is_news = other.order() < new.order();
        let (older, newer) = if is_news { (other, new) } else { (new, other) };
        if newer.repeats(older) {
            let repeat = revision(older, MemoState::Repeated, newer);
            if is_news {
                revisions.push(repeat);
            } else {
                own_fate = own_fate.or(Some(repeat));
            }
        } else if let Some(odds) = newer.odds_of_replacing(older, judge)? {
            let change = revision(older, MemoState::Superseded, newer);
            if is_news {
                outdated.push((odds, change));
            } else {
                own_fate = own_fate.or(Some(change));
            }
        }
    }
    // What merely repeats a fact is no news, and supersedes nothing.
    if revisions.is_empty() {
        let best = outdated.iter().map(|(odds, _)| *odds).fold(f32::MIN, f32::max);
        outdated.retain(|(odds, _)| *odds >= best.min(LEAST_ODDS_OF_A_SECOND));
        revisions.extend(outdated.into_iter().map(|(_, change)| change));
    }
    revisions.extend(own_fate);
    Ok(revisions)
}

/// What holds on the simulator says nothing of the microscope, nor one person's "I" of another's.
fn is_one_voice(a: &Origin, b: &Origin) -> bool {
    a.simulated == b.simulated
        && (a.speaker == b.speaker || a.speaker.is_empty() || b.speaker.is_empty())
}
