//! Hits, with where and when each comes from.

use api::Hit;
use journal::{Match, dates};
use record::Body;

use super::rank::Ranked;
use crate::text::{distinct, hang, one_line, shorten};
use crate::{Memory, Result};

const MOST_EXCERPT_BYTES: usize = 500;
const MOST_NAME_BYTES: usize = 200;

impl Memory {
    pub(super) fn hits<'a>(&self, ranked: impl Iterator<Item = &'a Ranked>) -> Result<Vec<Hit>> {
        ranked.map(|it| Ok(hit(&it.found, self.caveat(&it.found.entry)?))).collect()
    }
}

pub(super) fn hit(Match { entry, simulated }: &Match, caveat: Option<String>) -> Hit {
    let text = entry.body.to_string();
    let (reference, speaker, file) = match entry.body.clone() {
        Body::Imported { reference, speaker, source, .. } => {
            (reference, Some(speaker).filter(|name| !name.is_empty()), Some(source))
        }
        Body::Outcome { file, .. } => (entry.id.to_string(), None, file),
        _ => (entry.id.to_string(), None, None),
    };
    let relative =
        dates::mentions(&text, dates::day_of(entry.at)).into_iter().filter(|it| it.is_relative);
    let dates =
        distinct(relative.filter_map(|it| Some(format!("{} = {}", &text[it.span], it.period?))));
    Hit {
        run: entry.run,
        entry: entry.id,
        kind: entry.body.kind().into(),
        at: entry.at,
        archived: entry.archived,
        simulated: *simulated,
        reference,
        speaker,
        file,
        dates,
        caveat,
        text,
    }
}

pub fn line(hit: &Hit, words: &[String]) -> String {
    let name = |name: &str| one_line(name, MOST_NAME_BYTES);
    let place = match (hit.run, &hit.file) {
        (Some(run), _) => format!("Run {run}"),
        (None, Some(file)) => format!("{}, {}", name(file), name(&hit.reference)),
        (None, None) => "Outside any run".into(),
    };
    let source = match hit.kind.as_str() {
        "operator" => "your words",
        "thought" | "reply" | "call" => "the assistant's words, unverified",
        kind => kind,
    };
    let mut about = vec![source.to_owned()];
    about.extend(hit.speaker.as_deref().map(name));
    about.push(dates::minute_of(hit.at));
    about.extend(hit.simulated.then(|| "simulated".to_owned()));
    about.extend(hit.dates.iter().take(3).map(|date| name(date)));
    let mut text = hang(&excerpt(&hit.text, words));
    text.extend(hit.caveat.iter().map(|caveat| format!("\n  Since then: {caveat}")));
    format!("{place}, entry {} ({}): {text}", hit.entry, about.join(", "))
}

/// A long text from the sentence that holds most of the words.
pub fn excerpt(text: &str, words: &[String]) -> String {
    if text.len() <= MOST_EXCERPT_BYTES {
        return text.to_owned();
    }
    let (mut start, mut best_start, mut most_held) = (0, 0, 0);
    for sentence in text.split_inclusive('\n').flat_map(|line| line.split_inclusive(". ")) {
        let lowered = sentence.to_lowercase();
        let held = words.iter().filter(|word| lowered.contains(*word)).count();
        if held > most_held {
            (best_start, most_held) = (start, held);
        }
        start += sentence.len();
    }
    let lead = if best_start > 0 { "… " } else { "" };
    format!("{lead}{}", shorten(&text[best_start..], MOST_EXCERPT_BYTES))
}
