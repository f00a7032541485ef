//! The telling words of a sentence, and which of them are values.

use std::ops::Range;

use rust_stemmers::{Algorithm, Stemmer};
use script::prose::{self, Form};

pub const FUNCTION_WORDS: &str = "a about also am an and are as at be because been being but by can \
    could did do does down for from had has have he her here his how i if in into is it its just \
    may me must my now of on one onto or our out over she should since so than that the their them \
    then there these they this those to up us very was we were what when where which while who why \
    will with would you your";
/// Function words that are a value when they end a sentence, as in "the pump is on".
pub const PARTICLES: &str = "on off up down in out";
const NEGATIONS: &str = "no not never none nothing nobody nowhere neither nor cannot without";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// It has a capital or a digit where a word would not: `PtIr`, `Si(111)`, `Tuesday`.
    Name,
    Number,
}

#[derive(Clone, Debug)]
pub struct Term {
    pub span: Range<usize>,
    /// The same for `0.5 V` and `500 mV`, and for `pump` and `Pumps`.
    pub key: String,
    pub kind: Kind,
}

pub fn among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn is_negation(word: &str) -> bool {
    among(word, NEGATIONS) || word.to_lowercase().replace('’', "'").ends_with("n't")
}

pub fn is_negated(text: &str) -> bool {
    words(text).any(|span| is_negation(bare(&text[span])))
}

/// Without the punctuation around it.
pub fn bare(word: &str) -> &str {
    word.trim_matches(|c| ".,;:!?\"“”".contains(c))
}

/// All that stands between white space.
pub fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let start = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split_whitespace().map(move |word| start(word)..start(word) + word.len())
}

pub fn terms(sentence: &str) -> Vec<Term> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut mentions = prose::mentions(sentence);
    mentions.retain(|mention| mention.form != Form::Implied);

    let mut terms: Vec<Term> = Vec::new();
    let mut wants_unit = false;
    for (place, span) in words(sentence).enumerate() {
        if terms.last().is_some_and(|last| last.span.end > span.start) {
            continue;
        }
        let whole = bare(&sentence[span.clone()]);
        let word = whole.split(['\'', '’']).next().filter(|_| !is_negation(whole)).unwrap_or(whole);
        let mention = mentions.get(mentions.partition_point(|it| it.span.end <= span.start));
        let mention = mention.filter(|mention| mention.span.start == span.start);
        let has_capital = word.chars().skip(usize::from(place == 0)).any(char::is_uppercase);
        let is_value =
            (has_capital && word != "I") || (among(word, PARTICLES) && is_last(sentence, &span));
        let is_telling = word.contains(char::is_alphanumeric)
            && (mention.is_some() || is_value || !among(word, FUNCTION_WORDS));
        let is_unit = is_telling && (has_capital || word.len() <= 2 || word.contains('/'));
        if let Some(number) =
            terms.last_mut().filter(|_| wants_unit && is_unit && mention.is_none())
        {
            number.key += &format!(" {word}");
            (number.span.end, wants_unit) = (span.end, false);
            continue;
        }
        wants_unit = false;
        if is_telling {
            let quantity =
                mention.and_then(|mention| Some((mention, mention.quantities().next()?)));
            let (end, key, kind) = match quantity {
                Some((mention, quantity)) => (mention.span.end, quantity.to_string(), Kind::Number),
                None if mention.is_some() || word.starts_with(|c: char| c.is_ascii_digit()) => {
                    wants_unit = word.len() == span.len();
                    (span.end, word.to_lowercase(), Kind::Number)
                }
                None => {
                    let is_name = has_capital || word.contains(|c: char| c.is_ascii_digit());
                    let stem = stemmer.stem(&word.to_lowercase()).into_owned();
                    (span.end, stem, if is_name { Kind::Name } else { Kind::Word })
                }
            };
            terms.push(Term { span: span.start..end.max(span.end), key, kind });
        }
    }
    terms
}

/// The same words in the same order, apart from articles, "now" and how a quantity is spelt.
pub fn are_alike(a: &str, b: &str) -> bool {
    let own = wording(a);
    !own.is_empty() && own == wording(b)
}

/// It says in so many words that it comes on top of what was.
pub fn is_addition(text: &str) -> bool {
    let words = Vec::from_iter(text.split_whitespace().map(bare));
    matches!(words[..], [.., "as", "well"] | [.., "too"] | [.., "on", "top", "of", "that"])
        || words.iter().any(|word| among(word, "added adds also additional additionally"))
}

/// Some telling word, other than a number, is in both.
pub fn share_a_word(a: &str, b: &str) -> bool {
    let others = terms(b);
    let is_shared = |term: &Term| others.iter().any(|other| other.key == term.key);
    terms(a).iter().any(|term| term.kind != Kind::Number && is_shared(term))
}

fn wording(text: &str) -> Vec<String> {
    let terms = terms(text);
    let spelt = words(text).filter_map(|span| {
        let word = bare(&text[span.clone()]);
        let term = terms.get(terms.partition_point(|term| term.span.end <= span.start));
        match term.filter(|term| term.span.start <= span.start) {
            Some(Term { kind: Kind::Number, key, span: whole }) => {
                (whole.start == span.start).then(|| key.clone())
            }
            // As "CO" is not "Co", nor crucible "A" an article.
            Some(Term { kind: Kind::Name, .. }) => Some(word.to_owned()),
            _ => (!word.is_empty() && !among(word, "the a an now")).then(|| word.to_lowercase()),
        }
    });
    spelt.collect()
}

/// Only function words follow.
fn is_last(sentence: &str, word: &Range<usize>) -> bool {
    sentence[word.end..].split_whitespace().all(|word| among(bare(word), FUNCTION_WORDS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_whole_and_spelt_one_way() {
        let keys = |text| Vec::from_iter(terms(text).into_iter().map(|term| term.key));
        assert_eq!(keys("The pumps are on."), ["pump", "on"]);
        assert_eq!(keys("It's Si(111), at 4.2 K and 0.5 V."), ["si(111)", "4.2 K", "500 mV"]);
        assert_eq!(keys("Crucible A isn't empty"), ["crucibl", "a", "isn't", "empti"]);
    }
}
