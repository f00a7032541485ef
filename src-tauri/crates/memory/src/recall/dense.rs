//! The entries nearest in meaning to a question.

use journal::{Blob, Journal, Match};
use models::encoders::Embedder;
use models::sketch::{self, Contrast, Sketch};
use record::{Body, EntryId};

use super::fault;
use crate::text::shorten;
use crate::{Error, Memory, Result};

/// How many of the scan's favourites are scored exactly, for each one that is wanted.
const OVERSAMPLING: usize = 3;
/// Notes that differ only in a number are closer than a sketch can tell, and there can be many.
const LEAST_SHORTLIST: usize = 200;
const SKETCHES_PER_READ: u32 = 16;
/// So many entries that have no vector yet are embedded for the occasion.
const FRESH_ENTRIES: u32 = 32;
/// About as much as the embedder reads.
const MOST_PASSAGE_BYTES: usize = 2000;

/// The sketches read so far. They never change, so only newer ones are ever read.
#[derive(Default)]
pub struct Sketches {
    loaded: Vec<Sketch>,
    last_entry: u32,
}

#[derive(Default)]
pub struct Nearest {
    /// With their scores, best first.
    pub entries: Vec<(EntryId, f32)>,
    /// The entries strictly between these were left out, for want of vectors.
    pub unseen: Option<(EntryId, EntryId)>,
}

impl Sketches {
    /// Reads the newer sketches, and returns the vectors that none stands for yet.
    fn catch_up(&mut self, journal: &Journal) -> Result<Vec<Blob>> {
        loop {
            let newer = journal.sketches(EntryId(self.last_entry), SKETCHES_PER_READ)?;
            if newer.is_empty() {
                return journal.vectors_after(EntryId(self.last_entry));
            }
            for (last_entry, bytes) in newer {
                let damaged = || Error::Damaged("its index of meanings is cut short".into());
                self.loaded.push(Sketch::from_bytes(&bytes).ok_or_else(damaged)?);
                self.last_entry = last_entry.0;
            }
        }
    }

    /// The vectors of the scan's favourites.
    fn shortlist(&self, journal: &Journal, query: &[f32], count: usize) -> Result<Vec<Blob>> {
        let ids = sketch::shortlist(&self.loaded, query, LEAST_SHORTLIST.max(OVERSAMPLING * count));
        journal.vectors(&ids)
    }
}

impl Memory {
    /// The `count` embedded entries nearest to a unit vector, with their cosines, best first.
    pub fn nearest(&self, query: &[f32], count: usize) -> Result<Vec<(EntryId, f32)>> {
        let mut sketches = self.sketches.lock();
        let mut vectors = sketches.catch_up(&self.journal)?;
        vectors.extend(sketches.shortlist(&self.journal, query, count)?);
        let mut nearest = best(&vectors, |vector| sketch::cosine(query, vector), count);
        nearest.truncate(count);
        Ok(nearest)
    }

    pub(super) fn nearest_to(
        &self,
        embedder: &Embedder,
        text: &str,
        count: usize,
    ) -> Result<Nearest> {
        let query = embedder.embed_queries(&[text]).map_err(fault)?.concat();
        let (_, last_embedded) = self.journal.last_and_last_embedded()?;
        let fresh = self.journal.newest_to_embed(last_embedded, FRESH_ENTRIES)?;
        let unseen = fresh.get(FRESH_ENTRIES as usize - 1).map(|it| (last_embedded, it.entry.id));
        let mut vectors = embed(embedder, &fresh)?;
        let mut sketches = self.sketches.lock();
        vectors.extend(sketches.catch_up(&self.journal)?);
        let others = vectors.iter().map(|(_, vector)| vector.as_slice());
        let contrast = Contrast::new(&sketches.loaded, others, &query);
        vectors.extend(sketches.shortlist(&self.journal, contrast.direction(), count)?);
        Ok(Nearest { entries: best(&vectors, |vector| contrast.score(vector), count), unseen })
    }
}

fn best(vectors: &[Blob], score: impl Fn(&[u8]) -> f32, count: usize) -> Vec<(EntryId, f32)> {
    let mut scored: Vec<_> =
        vectors.iter().map(|(entry, vector)| (*entry, score(vector))).collect();
    scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    // Equal texts score the same, and count as one.
    let alike = scored.chunk_by(|a, b| a.1 == b.1).take(count);
    scored.truncate(alike.map(<[_]>::len).sum());
    scored
}

/// As they are stored.
pub fn embed(embedder: &Embedder, entries: &[Match]) -> Result<Vec<Blob>> {
    if entries.is_empty() {
        return Ok(Vec::new());
    }
    let passages = entries.iter().map(|it| shorten(&passage(&it.entry.body), MOST_PASSAGE_BYTES));
    let passages: Vec<String> = passages.collect();
    let passages: Vec<&str> = passages.iter().map(String::as_str).collect();
    let vectors = embedder.embed_passages(&passages).map_err(fault)?;
    Ok(entries
        .iter()
        .zip(vectors)
        .map(|(it, vector)| (it.entry.id, sketch::to_stored(&vector)))
        .collect())
}

/// An entry as the models read it.
pub fn passage(body: &Body) -> String {
    match body {
        Body::Imported { speaker, text, .. } if !speaker.is_empty() => format!("{speaker}: {text}"),
        body => body.to_string(),
    }
}
