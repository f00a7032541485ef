//! The few hundred entries that are worth ranking, however large the journal is.

use std::collections::{BTreeMap, HashMap};

use journal::dates::{self, Period};
use journal::{Match, Posting, Term};
use models::Tool;
use record::{Body, Entry, EntryId, RunId};

use super::dense::Nearest;
use super::{Search, Stage};
use crate::Result;

/// How many the search by meaning brings.
const NEAREST: usize = 100;
/// How many each list of word matches brings.
const BEST_BY_WORDS: usize = 50;
/// So many of the best of each list bring the turns around them.
const BEST_WITH_CONTEXT: usize = 30;
const MOST_OF_A_RUN: u32 = 200;
/// What a word from the glossary counts, beside one that was asked.
const RELATED: f32 = 0.9;

/// Which terms an entry holds: bit `i` for term `i`.
pub type Held = u128;

pub struct Pool {
    pub entries: BTreeMap<EntryId, Match>,
    /// The query's words, then its quantities, its related words and its periods.
    pub terms: Vec<Term>,
    /// The inverse document frequency of each term; 0 for a period.
    weights: Vec<f32>,
    held: HashMap<EntryId, Held>,
    /// From 1 for the nearest in meaning down to 0 for the last that was brought.
    pub nearness: HashMap<EntryId, f32>,
    /// The entries strictly between these were not compared by meaning.
    pub unseen: (EntryId, EntryId),
    /// What the tools that quote the journal said, by run.
    quotes: Vec<(RunId, String)>,
}

impl Pool {
    pub fn gather(search: &Search) -> Result<Self> {
        let Search { memory, query, embedder, asking, .. } = search;
        let words = query.words.iter().cloned().map(Term::Phrase);
        let related = query.related.iter().filter(|_| search.uses(Stage::Glossary));
        let terms: Vec<Term> = (words.chain(query.quantities.iter().copied().map(Term::Quantity)))
            .chain(related.cloned().map(Term::Related))
            .filter(|_| search.uses(Stage::Words))
            .chain(query.periods.iter().copied().map(Term::Period))
            .collect();
        let Nearest { entries: nearest, unseen } = match embedder {
            Some(embedder) => memory.nearest_to(embedder, &query.text, NEAREST)?,
            None => Nearest { entries: Vec::new(), unseen: Some((EntryId(0), EntryId(u32::MAX))) },
        };
        let mut pool = Self {
            entries: BTreeMap::new(),
            weights: Vec::new(),
            held: HashMap::new(),
            nearness: nearness(&nearest),
            unseen: unseen.unwrap_or((EntryId(0), EntryId(0))),
            quotes: Vec::new(),
            terms,
        };
        let mut lists = pool.best_by_words(search)?;
        lists.push(nearest.iter().map(|(entry, _)| *entry).collect());
        let mut ids = lists.concat();
        if search.uses(Stage::Context) {
            let best = lists.iter().flat_map(|list| list.iter().take(BEST_WITH_CONTEXT));
            let around = |entry: &EntryId| entry.0.saturating_sub(2)..=entry.0.saturating_add(2);
            ids.extend(best.flat_map(around).map(EntryId));
        }
        let mut found = memory.journal.matches(&ids)?;
        for &run in &query.runs {
            found.extend(memory.journal.page(Some(run), EntryId(0), MOST_OF_A_RUN)?);
        }
        let runs: Vec<RunId> = found.iter().filter_map(|it| it.entry.run).collect();
        pool.quotes = memory.journal.observations(&runs, &quoting_tools())?;
        found.retain(|Match { entry, .. }| {
            (asking.is_none() || entry.run != *asking) && !pool.is_quotation(entry)
        });
        pool.entries = found.into_iter().map(|it| (it.entry.id, it)).collect();
        Ok(pool)
    }

    /// Separate lists, so that neither the bench's repetitions nor a question that was asked a
    /// hundred times can crowd out the first entry to say something.
    fn best_by_words(&mut self, search: &Search) -> Result<Vec<Vec<EntryId>>> {
        let mut tally = HashMap::<Posting, (f32, Held)>::new();
        for (place, list) in search.memory.journal.postings(&self.terms)?.iter().enumerate() {
            let weight = match self.terms[place] {
                Term::Period(_) => 0.0,
                Term::Related(_) => RELATED * -list.share.ln(),
                Term::Phrase(_) | Term::Quantity(_) => -list.share.ln(),
            };
            self.weights.push(weight);
            for &posting in &list.found {
                let (sum, held) = tally.entry(posting).or_default();
                (*sum, *held) = (*sum + weight, *held | 1 << place);
            }
        }
        self.held = tally.iter().map(|(posting, (_, held))| (posting.entry, *held)).collect();
        let periods = self.mask(|term| matches!(term, Term::Period(_)));
        let mut groups = BTreeMap::<(bool, bool), Vec<(f32, EntryId)>>::new();
        for (Posting { entry, is_first_hand }, (sum, held)) in tally {
            groups.entry((is_first_hand, held & periods != 0)).or_default().push((sum, entry));
        }
        let lists = groups.into_values().flat_map(|mut group| {
            [false, true].map(|is_newest_first| {
                let order = |a: &(f32, EntryId), b: &(f32, EntryId)| {
                    b.0.total_cmp(&a.0).then(if is_newest_first {
                        b.1.cmp(&a.1)
                    } else {
                        a.1.cmp(&b.1)
                    })
                };
                let count = BEST_BY_WORDS.min(group.len());
                group.select_nth_unstable_by(count - 1, order);
                group[..count].sort_unstable_by(order);
                group[..count].iter().map(|(_, entry)| *entry).collect()
            })
        });
        Ok(lists.collect())
    }

    pub fn mask(&self, is_wanted: impl Fn(&Term) -> bool) -> Held {
        let wanted = self.terms.iter().enumerate().filter(|(_, term)| is_wanted(term));
        wanted.map(|(place, _)| 1 << place).sum()
    }

    pub fn held(&self, entry: EntryId) -> Held {
        self.held.get(&entry).copied().unwrap_or_default()
    }

    /// The summed weight of these terms.
    pub fn weight(&self, held: Held) -> f32 {
        let weights = self.weights.iter().enumerate();
        weights.filter(|(place, _)| held >> place & 1 == 1).map(|(_, weight)| weight).sum()
    }

    /// It was written in the period, or speaks of it.
    pub fn is_in(&self, period: Period, entry: &Entry) -> bool {
        let speaks_of_it = self.held(entry.id) & self.mask(|it| *it == Term::Period(period)) != 0;
        period.contains(dates::day_of(entry.at)) || speaks_of_it && !self.is_echo(entry)
    }

    pub fn has_any_in(&self, period: Period) -> bool {
        self.entries.values().any(|it| self.is_in(period, &it.entry))
    }

    /// The imported turn that lies `offset` turns away in the same thread.
    pub fn neighbour(&self, entry: &Entry, offset: i32) -> Option<&Entry> {
        let other = &self.entries.get(&EntryId(entry.id.0.checked_add_signed(offset)?))?.entry;
        (entry.run.is_none() && thread(other) == thread(entry)).then_some(other)
    }

    /// The talk around a look into the journal, which brings nothing of its own.
    pub fn is_echo(&self, entry: &Entry) -> bool {
        matches!(entry.body, Body::Operator { .. } | Body::Thought { .. } | Body::Reply { .. })
            && self.quotes.iter().any(|(run, _)| Some(*run) == entry.run)
    }

    /// It holds a log of its run, as the script and the report do, and matches no more than that.
    pub fn repeats_a_log(&self, entry: &Entry, text: &str) -> bool {
        let is_source = |other: &Entry| {
            matches!(&other.body, Body::Log { text: log } if text.contains(log.as_str()))
                && self.held(entry.id) & !self.held(other.id) == 0
        };
        let (before, after) =
            (self.entries.range(..entry.id).rev(), self.entries.range(entry.id..));
        let is_of_run = |it: &(&EntryId, &Match)| it.1.entry.run == entry.run;
        let run = before.take_while(is_of_run).chain(after.take_while(is_of_run));
        let may_repeat = match entry.body {
            Body::Operator { .. } => !self.nearness.contains_key(&entry.id),
            Body::Log { .. } | Body::Imported { .. } => false,
            _ => true,
        };
        may_repeat && run.map(|(_, it)| &it.entry).any(is_source)
    }

    fn is_quotation(&self, entry: &Entry) -> bool {
        match &entry.body {
            Body::Call { tool, .. } | Body::Observation { tool, .. } => {
                quoting_tools().contains(&tool.as_str())
            }
            Body::Reply { text } => (self.quotes.iter())
                .any(|(run, quote)| Some(*run) == entry.run && text.contains(quote)),
            Body::Summary { .. } => true,
            _ => false,
        }
    }
}

/// The entries that belong together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thread<'a> {
    Run(RunId),
    Imported { source: &'a str, name: &'a str },
    Alone(EntryId),
}

pub fn thread(entry: &Entry) -> Thread<'_> {
    match &entry.body {
        Body::Imported { source, thread, .. } => Thread::Imported { source, name: thread },
        _ => entry.run.map_or(Thread::Alone(entry.id), Thread::Run),
    }
}

fn quoting_tools() -> [&'static str; 2] {
    [Tool::Recall.into(), Tool::History.into()]
}

fn nearness(nearest: &[(EntryId, f32)]) -> HashMap<EntryId, f32> {
    let (Some((_, best)), Some((_, worst))) = (nearest.first(), nearest.last()) else {
        return HashMap::new();
    };
    let scaled = |cosine| 1.0 - (best - cosine) / (best - worst).max(f32::EPSILON);
    nearest.iter().map(|(entry, cosine)| (*entry, scaled(cosine))).collect()
}
