//! Searching the active and archived entries with a question as people ask it.

use api::Hit;
use journal::{Match, Search};
use models::Tool;
use record::RunId;
use script::prose;

use crate::text::{distinct, hang, minute, shorten};
use crate::{Memory, Result};

const HITS_FOR_A_MODEL: u32 = 5;
const MOST_EXCERPT_BYTES: usize = 500;
const MOST_QUERY_BYTES: usize = 2000;

/// These frame a question about the past and say nothing of its subject.
const FRAMING_WORDS: &str = "a about again ago an and any anything are as at be been before but by \
    can could d did do does earlier for forget forgot forgotten from had has have how i if in is it \
    its ll me mention mentioned my of on or our please re recall remember remind s said say so \
    something t tell that the their them then there these they this those to told us ve was we \
    were what when where which who why will with would you your";

impl Memory {
    /// Best first. Any text is a valid query.
    pub fn recall(&self, query: &str, limit: u32) -> Result<Vec<Hit>> {
        self.search(&phrases(query), None, limit)
    }

    /// The `recall` tool, whose text is fit to show to the operator as it is.
    pub fn recall_for(&self, query: &str, asking: RunId) -> Result<Option<String>> {
        let phrases = phrases(query);
        let hits = self.search(&phrases, Some(asking), HITS_FOR_A_MODEL)?;
        let lines: Vec<String> = hits.iter().map(|hit| cite(hit, &phrases)).collect();
        Ok((!hits.is_empty())
            .then(|| format!("On record, best match first:\n{}", lines.join("\n"))))
    }

    fn search(&self, phrases: &[String], except: Option<RunId>, limit: u32) -> Result<Vec<Hit>> {
        let quoting_tools = &[Tool::Recall.into(), Tool::History.into()];
        let matches = self.journal.search(Search { phrases, quoting_tools, except, limit })?;
        let hits = matches.into_iter().map(|Match { entry, simulated }| Hit {
            run: entry.run,
            entry: entry.id,
            kind: entry.body.kind().into(),
            at: entry.at,
            archived: entry.archived,
            simulated,
            text: entry.body.to_string(),
        });
        Ok(hits.collect())
    }
}

/// The telling words of a query, and each quantity both as it was typed and as code prints it.
fn phrases(query: &str) -> Vec<String> {
    let mut rest = query[..query.floor_char_boundary(MOST_QUERY_BYTES)].to_owned();
    let mut phrases = Vec::new();
    for mention in prose::mentions(&rest).iter().rev().filter(|mention| mention.unit.is_some()) {
        let typed = &query[mention.span.clone()];
        // The index splits `20 nm` but not `20nm`, so either spelling must look for the other.
        let (number, unit) = typed.split_at(typed.trim_end_matches(char::is_alphabetic).len());
        phrases.extend([format!("{} {unit}", number.trim()), format!("{}{unit}", number.trim())]);
        phrases.extend(mention.quantities().map(|quantity| quantity.to_string()));
        rest.replace_range(mention.span.clone(), &" ".repeat(mention.span.len()));
    }
    // `Si(111)` and `scan_003.sxm` stay whole, and so match as phrases.
    let words = rest.split(|c: char| c.is_whitespace() || "'’,;".contains(c));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
    let (framing, telling): (Vec<_>, Vec<_>) = words
        .filter(|word| !word.is_empty())
        .partition(|word| FRAMING_WORDS.split(' ').any(|framing| framing == word));
    phrases.extend(if phrases.is_empty() && telling.is_empty() { framing } else { telling });
    distinct(phrases)
}

fn cite(hit: &Hit, phrases: &[String]) -> String {
    let place = hit.run.map_or("Outside any run".into(), |run| format!("Run {run}"));
    let source = match hit.kind.as_str() {
        "operator" => "your words",
        "thought" | "reply" | "call" => "the assistant's words, unverified",
        kind => kind,
    };
    let simulated = if hit.simulated { ", simulated" } else { "" };
    let (entry, at, text) = (hit.entry, minute(hit.at), hang(&excerpt(&hit.text, phrases)));
    format!("{place}, entry {entry} ({source}, {at}{simulated}): {text}")
}

/// A long text from the sentence that holds most of the phrases.
fn excerpt(text: &str, phrases: &[String]) -> String {
    if text.len() <= MOST_EXCERPT_BYTES {
        return text.to_owned();
    }
    let phrases: Vec<String> = phrases.iter().map(|phrase| phrase.to_lowercase()).collect();
    let (mut start, mut best_start, mut most_held) = (0, 0, 0);
    for sentence in text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")) {
        let lowered = sentence.to_lowercase();
        let held = phrases.iter().filter(|phrase| lowered.contains(*phrase)).count();
        if held > most_held {
            (best_start, most_held) = (start, held);
        }
        start += sentence.len();
    }
    let lead = if best_start > 0 { "… " } else { "" };
    format!("{lead}{}", shorten(&text[best_start..], MOST_EXCERPT_BYTES))
}
