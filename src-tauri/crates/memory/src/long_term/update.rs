//! The sleep-time update: each new fact is compared with the current facts that are most like it.

use std::collections::HashSet;
use std::iter::zip;

use journal::Revision;
use models::encoders::Judge;
use record::{Body, Memo, MemoId, MemoKind, MemoState, Origin, Subject};

use super::sentences::opens_a_note;
use super::sleep::{Result, Sleeper};
use super::terms::{are_alike, is_addition, share_a_word};
use super::vectors::{dot, matrix, nearest};

const FACTS_A_STEP: u32 = 16;
/// The newest current facts. An older one is no longer superseded by itself.
const MOST_FACTS_COMPARED: usize = 10_000;
const LEAST_SIMILARITY: f32 = 0.79;
const CANDIDATES: usize = 4;
/// Two facts that share no telling word are judged only if they are this alike.
const CLOSE_SIMILARITY: f32 = 0.9;
/// The judge's log-odds must pass this, since a doubtful pair had better both stay.
const LEAST_ODDS: f32 = 3.0;
/// News is mostly of one thing, so beside the likeliest fact another must pass this.
const LEAST_ODDS_OF_A_SECOND: f32 = 4.0;

/// What one sleep keeps between its steps.
pub struct Update {
    number: u32,
    /// The current facts that have been compared, oldest first.
    pool: Vec<(MemoId, Vec<f32>)>,
}

struct Fact<'a> {
    memo: Memo,
    vector: &'a [f32],
    /// Among the entries of its time.
    place: i64,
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
        Ok(Fact {
            place: self.journal.place(memo.origin.entry)?,
            memo,
            vector,
            is_time_guessed,
            declares,
        })
    }
}

impl Fact<'_> {
    /// Strict, so that no two facts can each replace the other.
    fn order(&self) -> impl Ord {
        (self.memo.origin.at, self.place, self.memo.origin.entry, self.memo.id)
    }

    fn repeats(&self, older: &Self) -> bool {
        (older.is_time_guessed || !self.is_time_guessed)
            && are_alike(&older.memo.words, &self.memo.words)
    }

    fn may_replace(&self, older: &Self) -> bool {
        let (old, new) = (&older.memo, &self.memo);
        !self.is_time_guessed
            && (old.origin.entry != new.origin.entry || opens_a_note(&new.words))
            && (!is_addition(&new.words) || is_addition(&old.words))
            && (dot(older.vector, self.vector) >= CLOSE_SIMILARITY
                || share_a_word(&old.words, &new.words))
    }
}

/// An older fact and a newer one.
type Pair<'a> = (&'a Fact<'a>, &'a Fact<'a>);

/// An imported fact can be older than those that memory already holds, so either may yield.
fn decide(judge: &Judge, new: &Fact, candidates: &[Fact]) -> Result<Vec<Revision>> {
    let pairs =
        candidates.iter().map(|it| if it.order() < new.order() { (it, new) } else { (new, it) });
    let (repeats, mut others): (Vec<Pair>, Vec<Pair>) =
        pairs.partition(|(older, newer)| newer.repeats(older));
    let is_of_new = |(older, _): &Pair| older.memo.id == new.memo.id;
    // What merely repeats a fact is no news, and supersedes nothing.
    let is_news = repeats.iter().all(is_of_new);
    others.retain(|pair| (is_news || is_of_new(pair)) && pair.1.may_replace(pair.0));
    let mut changes = odds_of_replacing(judge, others)?;
    let best = changes.iter().filter(|(pair, _)| !is_of_new(pair)).map(|(_, odds)| *odds);
    let least_of_others = best.fold(f32::MIN, f32::max).min(LEAST_ODDS_OF_A_SECOND);
    changes
        .retain(|(pair, odds)| *odds > LEAST_ODDS && (is_of_new(pair) || *odds >= least_of_others));
    changes.sort_by(|a, b| b.1.total_cmp(&a.1));

    let repeats = repeats.into_iter().map(|pair| (pair, MemoState::Repeated));
    let changes = changes.into_iter().map(|(pair, _)| (pair, MemoState::Superseded));
    let mut revised = HashSet::new();
    let revisions = repeats.chain(changes).filter(|((older, _), _)| revised.insert(older.memo.id));
    Ok(revisions
        .map(|((older, newer), state)| Revision {
            memo: older.memo.id,
            state,
            successor: newer.memo.id,
        })
        .collect())
}

/// Two declarations need no judge.
fn odds_of_replacing<'a>(judge: &Judge, pairs: Vec<Pair<'a>>) -> Result<Vec<(Pair<'a>, f32)>> {
    let (mut declared, told): (Vec<Pair>, Vec<Pair>) =
        pairs.into_iter().partition(|(older, newer)| older.declares.and(newer.declares).is_some());
    declared.retain(|(older, newer)| older.declares == newer.declares);
    let words = told.iter().map(|(older, newer)| (&*older.memo.words, &*newer.memo.words));
    let odds = judge.odds_of_replacing(&Vec::from_iter(words))?;
    Ok(declared.into_iter().map(|pair| (pair, f32::INFINITY)).chain(zip(told, odds)).collect())
}

/// What holds on the simulator says nothing of the microscope, nor one person's "I" of another's.
fn is_one_voice(a: &Origin, b: &Origin) -> bool {
    a.simulated == b.simulated
        && (a.speaker == b.speaker || a.speaker.is_empty() || b.speaker.is_empty())
}
