//! A `see` line: the model names what its next step depends on, and is told that much.

use script::prose;
use spm::Quantity;

use crate::{Facts, Round, Topic, Verdict};

/// Ends the question, as in `see roughness 50 pm =`.
pub const ASKS: &str = "=";
const COMPARISONS: [&str; 3] = ["under", "equal", "over"];

pub struct Look<'a> {
    pub topic: Topic,
    /// A threshold, or how many scans to compare.
    detail: &'a str,
}

impl<'a> Look<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let line = line.trim_end_matches(ASKS).trim_end();
        let (topic, detail) = line.split_once(' ').unwrap_or((line, ""));
        Some(Self { topic: topic.parse().ok()?, detail })
    }

    pub fn has_detail(&self) -> bool {
        !self.detail.is_empty()
    }

    pub fn compares_scans(&self) -> bool {
        matches!(self.topic, Topic::Flattest | Topic::Roughest)
    }

    /// The argument of the `inspect` that answers it.
    pub fn subject(&self) -> Option<String> {
        let count = if self.compares_scans() { self.detail } else { "" };
        Some(format!("{} {count}", self.topic.subject()?).trim_end().to_owned())
    }

    /// Something of each kind that it might find.
    pub fn prospects(&self) -> impl Iterator<Item = Facts> + use<> {
        let has_threshold = self.has_detail() && !self.compares_scans();
        let (topic, facts) = (self.topic, self.topic.examples());
        let facts = if has_threshold { &COMPARISONS[..] } else { facts };
        facts.iter().map(move |&fact| Facts::from([(topic, fact.to_owned())]))
    }

    pub fn in_words(&self, answer: &str) -> String {
        let threshold = if COMPARISONS.contains(&answer) { self.detail } else { "" };
        let finding = format!("{answer} {threshold}");
        format!("I looked for `{}`, and found: {}.", <&str>::from(self.topic), finding.trim_end())
    }

    /// Code compares with the threshold, as a model this small cannot be trusted to.
    pub fn answer(&self, facts: &Facts) -> Option<String> {
        let fact = facts.get(&self.topic)?;
        let first = |text| prose::quantities(text).first().copied();
        let [under, equal, over] = COMPARISONS;
        let against = |found: Quantity, threshold: Quantity| match found.value > threshold.value {
            _ if found.about(threshold) => equal,
            true => over,
            false => under,
        };
        let compared = first(fact).zip(first(self.detail)).map(|(a, b)| against(a, b));
        Some(compared.unwrap_or(fact).to_owned())
    }
}

/// What a round found, up to and with its first trouble.
pub fn facts(round: &Round) -> Facts {
    match round.observations.iter().find(|seen| seen.verdict != Verdict::Done) {
        Some(trouble) => trouble.facts.clone(),
        None => round.observations.iter().flat_map(|seen| seen.facts.clone()).collect(),
    }
}
