//! Whether a sentence says how things are, or only how they might be or will be.

use super::terms::{among, bare};

const CONDITIONS: &str = "if unless when whenever once provided providing assuming suppose \
    supposing whether otherwise would 'd in-case as-long as-soon";
const HEDGES: &str = "maybe perhaps probably possibly presumably apparently supposedly likely \
    unlikely hopefully may might can could seem seems seemed think guess suspect believe assume \
    reckon doubt wonder unsure not-sure appears-to looks-like";
const PLANS: &str = "will 'll won't shall should ought must gonna tomorrow tonight soon later next \
    eventually plan plans planned planning intend intends hope expect expected propose suggest \
    consider considering try let's going-to about-to to-be want-to wants-to need-to needs-to";

/// A pair of words is listed with a hyphen between them, and a contraction by its ending.
#[derive(Clone, Copy)]
pub struct Stance {
    is_conditional: bool,
    is_hedged: bool,
    is_planned: bool,
}

impl Stance {
    pub fn of(sentence: &str) -> Self {
        let sentence = sentence.replace('’', "'");
        let words = sentence.split_whitespace().map(|word| bare(word).trim_matches(['(', ')']));
        // Inside a sentence, "May" is the month.
        let words = words.enumerate().filter(|&(place, word)| place == 0 || word != "May");
        let words: Vec<&str> = words.map(|(_, word)| word).collect();
        let has = |list| {
            let ends = |word: &str| word.find('\'').is_some_and(|at| among(&word[at..], list));
            words.iter().any(|word| among(word, list) || ends(word))
                || words.windows(2).any(|pair| among(&pair.join("-"), list))
        };
        Self { is_conditional: has(CONDITIONS), is_hedged: has(HEDGES), is_planned: has(PLANS) }
    }

    /// A guess may give way to a fact, and a plan to another plan. A condition gives no value.
    pub fn may_yield_to(self, newer: Self) -> bool {
        !(self.is_conditional || newer.is_conditional || newer.is_hedged)
            && self.is_planned == newer.is_planned
    }
}

pub fn announces_a_decision(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase();
    ["from now on", "from here on", "going forward"].iter().any(|it| sentence.contains(it))
}
