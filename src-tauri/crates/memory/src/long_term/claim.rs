//! What a statement is about and what value it gives that, as far as a second statement shows it:
//! the value is the last of its words that the other does not repeat.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use journal::dates;

use super::lexicon::{self, Keys};
use super::stance::announces_a_decision;
use super::terms::{Kind, Term, among, bare, is_negated, terms, words};

/// These link a subject to its value or announce a change, and are part of neither.
const LINKING_WORDS: &str = "actually again become belong carry change come contain currently \
    exchange fit get give go goes gone got hold instead install keep kept live made make move need \
    new nowadays put raise reduce replace run set sit stand swap switch take taken today took turn use";
const DETERMINERS: &str = "the a an our my";
/// After a number, these say which property it is the value of.
const EXTENTS: &str = "long wide thick tall high deep across";
const MOST_GAINED_TERMS: usize = 6;

static LINKING_KEYS: Keys = LazyLock::new(|| lexicon::keys(LINKING_WORDS));

/// The part that a phrase plays, by the word that introduces it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Plain,
    Place,
    Source,
    /// As in "moved to" and "swapped for", which can bring a value of nearly any role.
    Goal,
    /// A thing can have many things at once.
    Possession,
}

pub struct Claim {
    pub text: String,
    keys: Vec<String>,
    /// Every word but the articles and "now", with a quantity spelt one way.
    wording: Vec<String>,
    /// Without the linking words.
    terms: Vec<Term>,
}

/// How a newer claim differs from an older one on the same subject.
pub struct Difference {
    /// The share of the older one's opening phrase that the newer repeats.
    pub subject_named: f32,
    /// Terms that the newer lacks, apart from the value.
    pub also_lost: usize,
    /// Whether both give a number in the same unit. `None` if neither gives a number.
    pub numbers_are_alike: Option<bool>,
    /// As a make is not a place.
    pub has_another_role: bool,
    pub is_possession: bool,
}

impl Claim {
    pub fn new(text: &str) -> Self {
        let all = terms(text);
        let keys: Vec<String> = all.iter().map(|term| term.key.clone()).collect();
        let wording = wording(text, &all);
        let (mut terms, mut follows_link) = (Vec::new(), false);
        for (place, term) in (1..).zip(all) {
            // The last word is a value even so, as in "the pump is running".
            let is_link =
                term.kind == Kind::Word && place < keys.len() && LINKING_KEYS.contains(&term.key);
            if !is_link {
                terms.push(Term { is_joined: term.is_joined && !follows_link, ..term });
            }
            follows_link = is_link;
        }
        Self { text: text.into(), keys, wording, terms }
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.wording == other.wording && !self.keys.is_empty()
    }

    /// Both say "the … is …" in the same words, but for the name or the setting's value at the end.
    pub fn is_restated_by(&self, newer: &Self) -> bool {
        let (Some((old, frame)), Some((new, new_frame))) =
            (self.wording.split_last(), newer.wording.split_last())
        else {
            return false;
        };
        let (Some(own), Some(other)) = (self.closing_value(), newer.closing_value()) else {
            return false;
        };
        let link = frame.iter().rfind(|word| !among(word, "at set to"));
        // A word in capitals may be only emphasis.
        let is_name = |claim: &Self, place: usize| {
            let word = bare(&claim.text[claim.terms[place].span.clone()]);
            lexicon::is_identity(&claim.terms[place])
                && (word.len() <= 2 || !word.chars().all(char::is_uppercase))
        };
        let are_names = is_name(self, own)
            && is_name(newer, other)
            && self.text.split(' ').next().is_some_and(|word| among(word, "the our my"))
            && !self.is_on_something_measured();
        let are_alike = self.unit(own).is_some() && self.unit(own) == newer.unit(other);
        frame == new_frame
            && old != new
            && link.is_some_and(|word| among(word, "is are"))
            && !is_negated(&self.text)
            && (are_names || are_alike)
            && self.difference(newer, false).is_some()
    }

    /// The place of the last term, if the sentence ends with it.
    fn closing_value(&self) -> Option<usize> {
        let mut after = self.text[self.terms.last()?.span.end..].split_whitespace().map(bare);
        after.all(|word| word.is_empty() || among(word, "now")).then(|| self.terms.len() - 1)
    }

    /// Whether both hold a term that `newer` does away with.
    pub fn shares_a_value_with(&self, other: &Self, newer: &Self) -> bool {
        self.terms.iter().rfind(|term| !newer.has(term)).is_some_and(|value| other.has(value))
    }

    /// `None` unless `newer` is on the same subject and says something else of it.
    pub fn difference(&self, newer: &Self, is_denied: bool) -> Option<Difference> {
        let (lost, gained) = (self.missing_from(newer), newer.missing_from(self));
        let shared = self.terms.len() - lost.len();
        if shared == 0 || gained.len() > MOST_GAINED_TERMS {
            return None;
        }
        if lost.is_empty() || gained.is_empty() {
            return (is_denied && lost.len() <= 1).then_some(Difference {
                subject_named: 1.0,
                also_lost: lost.len(),
                numbers_are_alike: None,
                has_another_role: false,
                is_possession: false,
            });
        }
        let value = self.phrases(&lost).pop()?;
        let also_lost = &lost[..lost.len() - value.len()];
        let others: Vec<usize> = (0..self.terms.len()).filter(|it| !value.contains(it)).collect();
        let subject = self.phrases(&others).into_iter().next()?;
        let named = subject.clone().filter(|it| !lost.contains(it)).count();
        // "Priya orders the helium" opens with its value, but "The multimeter is here" does not.
        let first = &self.terms[0];
        let may_open_with_value =
            first.kind != Kind::Word || (first.span.start == 0 && shared >= 2);
        if also_lost.len() > shared
            || (self.gives_an_extent(&lost) && newer.gives_an_extent(&gained))
            || (named == 0 && shared < 2)
            || self.labels_the_subject(&value)
            || (value.start == 0 && !may_open_with_value)
            || also_lost.iter().any(|&own| gained.iter().any(|&new| self.is_rival(own, newer, new)))
        {
            return None;
        }

        let old_units = Vec::from_iter(value.clone().filter_map(|place| self.unit(place)));
        let new_units = Vec::from_iter(gained.iter().filter_map(|&place| newer.unit(place)));
        let are_alike = old_units.iter().any(|unit| new_units.contains(unit));
        let role = self.role(value.start);
        let has_one_more = role == Role::Possession
            && newer.role(gained[0]) == Role::Possession
            && !are_alike
            && !newer.tells_of_replacing();
        if has_one_more
            || (!old_units.is_empty() && !self.is_chosen(&subject, &value, newer))
            || (role == Role::Plain && self.only_gains_a_state(&value, newer, &gained))
        {
            return None;
        }
        let fills_role = |phrase: Range<usize>| match newer.role(phrase.start) {
            Role::Goal => role != Role::Source,
            other => other == role,
        };
        Some(Difference {
            subject_named: named as f32 / subject.len() as f32,
            also_lost: also_lost.len(),
            numbers_are_alike: (old_units.len() + new_units.len() > 0).then_some(are_alike),
            has_another_role: !are_alike && !newer.phrases(&gained).into_iter().any(fills_role),
            is_possession: !are_alike && role == Role::Possession,
        })
    }

    /// Whether the number that is the value was set or chosen, and so cannot be a measurement.
    fn is_chosen(&self, subject: &Range<usize>, value: &Range<usize>, newer: &Self) -> bool {
        let said: Vec<&String> = self.keys.iter().chain(&newer.keys).collect();
        let (first, last) = (&self.terms[value.start], &self.terms[value.end - 1]);
        let is_numbered = first.is_joined
            && self.unit(value.start) == Some((None, ""))
            && self.terms[..value.start].last().is_some_and(lexicon::is_numbered);
        let is_date =
            || !dates::mentions(&self.text[first.span.start..last.span.end], Date::ZERO).is_empty();
        let is_set = is_numbered
            || lexicon::is_chosen(&self.terms[subject.clone()], &said)
            || announces_a_decision(&newer.text)
            || is_date();
        is_set
            && !self.is_on_something_measured()
            && !newer.keys.iter().any(|key| lexicon::is_of_measuring(key))
    }

    fn is_on_something_measured(&self) -> bool {
        self.keys.iter().any(|key| lexicon::is_measured(key))
    }

    /// As the "A" of "Crucible A is empty", which says what the sentence is about.
    fn labels_the_subject(&self, value: &Range<usize>) -> bool {
        (1..self.terms.len() - 1).contains(&value.start)
            && value.len() == 1
            && is_label(&self.terms[value.start])
            && self.terms[1..value.end].iter().all(|term| term.is_joined)
    }

    /// A tip that is now blunt is still PtIr.
    fn only_gains_a_state(&self, value: &Range<usize>, newer: &Self, gained: &[usize]) -> bool {
        self.terms[value.clone()].iter().any(lexicon::is_identity)
            && !gained.iter().any(|&place| lexicon::is_identity(&newer.terms[place]))
            && !newer.tells_of_replacing()
            && is_negated(&self.text) == is_negated(&newer.text)
    }

    fn tells_of_replacing(&self) -> bool {
        self.keys.iter().any(|key| lexicon::is_of_replacing(key))
    }

    /// The two terms pick different members of a set: the inner and the outer shield, slots 1 and 3.
    fn is_rival(&self, own: usize, newer: &Self, new: usize) -> bool {
        let term = &self.terms[own];
        let are_joined_to_the_same = |link: usize, other_link: usize, shift: usize| {
            let is_joined =
                |claim: &Self, at: usize| claim.terms.get(at).is_some_and(|it| it.is_joined);
            is_joined(self, link)
                && is_joined(newer, other_link)
                && self.terms[link - shift].key == newer.terms[other_link - shift].key
        };
        let are_of_a_kind = self.unit(own).is_some() == newer.unit(new).is_some();
        (are_of_a_kind && are_joined_to_the_same(own + 1, new + 1, 0))
            || (is_label(term) && are_joined_to_the_same(own, new, 1))
    }

    fn gives_an_extent(&self, places: &[usize]) -> bool {
        let follows_number = |place: usize| place > 0 && self.unit(place - 1).is_some();
        places.iter().any(|&it| follows_number(it) && among(&self.terms[it].key, EXTENTS))
    }

    /// The places of the terms that `other` lacks.
    fn missing_from(&self, other: &Self) -> Vec<usize> {
        (0..self.terms.len()).filter(|&place| !other.has(&self.terms[place])).collect()
    }

    /// Groups places that follow each other with no other word between.
    fn phrases(&self, places: &[usize]) -> Vec<Range<usize>> {
        let phrases =
            places.chunk_by(|&last, &next| last + 1 == next && self.terms[next].is_joined);
        phrases.map(|phrase| phrase[0]..phrase[0] + phrase.len()).collect()
    }

    /// Of a number: its unit if the instrument knows that, and otherwise the unit as written.
    fn unit(&self, place: usize) -> Option<(Option<spm::Unit>, &str)> {
        let Term { kind: Kind::Number(unit), key, .. } = &self.terms[place] else { return None };
        let written = key.split_once(' ').filter(|_| unit.is_none()).map_or("", |(_, unit)| unit);
        Some((*unit, written))
    }

    fn role(&self, place: usize) -> Role {
        let before = self.text[..self.terms[place].span.start].split_whitespace().map(bare);
        match before.rev().find(|word| !among(word, DETERMINERS)).unwrap_or_default() {
            word if among(word, "in on at under by behind into onto inside") => Role::Place,
            word if among(word, "to for") => Role::Goal,
            word if among(word, "has have") => Role::Possession,
            word if among(word, "from") => Role::Source,
            _ => Role::Plain,
        }
    }

    fn has(&self, term: &Term) -> bool {
        self.keys.contains(&term.key)
    }
}

fn is_label(term: &Term) -> bool {
    term.key.chars().count() == 1 || term.key.parse::<u32>().is_ok()
}

fn wording(text: &str, terms: &[Term]) -> Vec<String> {
    let spelt = words(text).filter_map(|span| {
        let word = bare(&text[span.clone()]);
        let term = terms.get(terms.partition_point(|term| term.span.end <= span.start));
        match term.filter(|term| term.span.start <= span.start) {
            Some(Term { kind: Kind::Number(_), key, span: whole, .. }) => {
                (whole.start == span.start).then(|| key.clone())
            }
            // As "CO" is not "Co", nor crucible "A" an article.
            Some(Term { kind: Kind::Name, .. }) => Some(word.to_owned()),
            _ => (!word.is_empty() && !among(word, "the a an now")).then(|| word.to_lowercase()),
        }
    });
    spelt.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_on_another_thing_gives_no_new_value() {
        let differs =
            |older, newer| Claim::new(older).difference(&Claim::new(newer), false).is_some();
        assert!(differs("The shield sits at 80 K.", "We cooled the shield to 5 K."));
        assert!(differs("Priya orders the helium.", "Jonas orders the helium now."));
        assert!(!differs("The outer shield sits at 80 K.", "The inner shield sits at 5 K."));
        assert!(!differs("Slot 1 holds gold.", "Slot 2 now holds lead."));
        assert!(!differs("The lathe is in the cellar.", "The drill is in the cellar."));
        assert!(!differs("The braid is 10 cm long.", "The braid is 4 mm thick."));
        assert!(!differs("", "!"));
    }
}
