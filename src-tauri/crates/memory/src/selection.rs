//! The argument of the `history` tool, read leniently: models vary it, and looking does no harm.

use std::ops::RangeInclusive;

use script::prose::{self, Form};

#[derive(Debug, PartialEq, Eq)]
pub enum Selection {
    Count,
    Rules,
    Runs(Vec<RangeInclusive<u32>>),
}

impl Selection {
    /// Runs count from 1 to `last`. What cannot be understood selects them all.
    pub fn read(text: &str, last: u32) -> Self {
        let text = text.to_lowercase();
        let words = words(&text);
        let says = |any: &[&str]| words.iter().any(|word| any.contains(word));
        let ranges = ranges(&words);
        let count = ranges.first().map(|range| *range.start());
        let newest = |count: u32| Self::Runs(vec![last.saturating_sub(count) + 1..=last]);
        if says(&["rule", "rules"]) {
            Self::Rules
        } else if says(&["last", "latest", "previous", "newest"]) || words.first() == Some(&"-") {
            newest(count.unwrap_or(1))
        } else if says(&["recent", "past"]) {
            newest(count.unwrap_or(5))
        } else if says(&["first", "oldest"]) {
            Self::Runs(vec![1..=count.unwrap_or(1)])
        } else if let (true, Some(first)) = (says(&["since", "onward", "onwards"]), count) {
            Self::Runs(vec![first..=last])
        } else if !ranges.is_empty() {
            Self::Runs(ranges)
        } else if says(&["count", "many", "number", "total"]) {
            Self::Count
        } else {
            Self::Runs(vec![1..=last])
        }
    }
}

/// Stretches of letters, of digits and of the marks that make a range.
fn words(text: &str) -> Vec<&str> {
    let class = |c: char| (c.is_alphabetic(), c.is_ascii_digit(), "-–—.".contains(c));
    let mut words = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let (word, after) =
            rest.split_at(rest.find(|c| class(c) != class(first)).unwrap_or(rest.len()));
        if class(first) != (false, false, false) {
            words.push(word);
        }
        rest = after;
    }
    words
}

fn ranges(words: &[&str]) -> Vec<RangeInclusive<u32>> {
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    let mut goes_on = false;
    for word in words {
        let Some(number) = number(word) else {
            goes_on |= ["-", "–", "—", "..", "...", "to", "through"].contains(word)
                || (*word == "and" && words.contains(&"between"));
            continue;
        };
        let from = ranges.pop_if(|_| goes_on).map_or(number, |range| *range.start());
        ranges.push(from.min(number)..=from.max(number));
        goes_on = false;
    }
    ranges
}

fn number(word: &str) -> Option<u32> {
    let mention = prose::mentions(word).into_iter().find(|mention| mention.form != Form::Implied);
    mention.map(|mention| mention.value as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(text: &str) -> Vec<u32> {
        let Selection::Runs(ranges) = Selection::read(text, 6) else { panic!("{text}") };
        ranges.into_iter().flatten().collect()
    }

    #[test]
    fn reads_what_models_write() {
        for (texts, expected) in [
            (&["all", "", "every run", "*"][..], &[1, 2, 3, 4, 5, 6][..]),
            (&["last", "the previous run", "-1", "last one"], &[6]),
            (&["last 3", "LAST three runs", "last_3", "since run 4"], &[4, 5, 6]),
            (&["4", "run 4.", "#4", "\"4\"", "run number 4"], &[4]),
            (&["2-4", "2 – 4", "runs 2 to 4", "4..2", "[2, 3, 4]", "between 2 and 4"], &[2, 3, 4]),
            (&["first 2", "1 and 2"], &[1, 2]),
            (&["last 0"], &[]),
        ] {
            for text in texts {
                assert_eq!(runs(text), expected, "{text}");
            }
        }
        assert_eq!(Selection::read("How many runs?", 6), Selection::Count);
        assert_eq!(Selection::read("all rules", 6), Selection::Rules);
    }
}
