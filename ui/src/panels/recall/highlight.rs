//! Marking the words of a query in a hit. The search matches by stem and by meaning, so a hit may
//! have none to mark.

use std::ops::Range;

const UNMARKED: &str = "a an and are at did do for how i in is it of on the to was we were what \
                        when where which who why with";
const LEAST_STEM_CHARS: usize = 4;
const MOST_ENDING_CHARS: usize = 3;
/// Shown before the first mark, when the text is cut.
const LEAD_BYTES: usize = 120;

pub fn marks(text: &str, query: &str) -> Vec<Range<usize>> {
    let sought = words(query).map(|word| query[word].to_lowercase());
    let sought: Vec<_> = sought.filter(|word| !UNMARKED.split(' ').any(|it| it == word)).collect();
    let is_marked = |word: &Range<usize>| {
        let word = text[word.clone()].to_lowercase();
        sought.iter().any(|sought| is_alike(&word, sought))
    };
    words(text).filter(is_marked).collect()
}

/// Where an excerpt begins so that the first mark is in its first rows.
pub fn start(text: &str, marks: &[Range<usize>]) -> usize {
    let first = marks.first().map_or(0, |mark| mark.start);
    let line = text[..first].rfind('\n').map_or(0, |end| end + 1);
    let near = words(text).map(|word| word.start).find(|start| start + LEAD_BYTES >= first);
    line.max(near.filter(|_| first > LEAD_BYTES).unwrap_or(0))
}

/// A number keeps its decimals.
fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let parts = text.split(|c: char| !(c.is_alphanumeric() || c == '.'));
    parts.map(|part| part.trim_matches('.')).filter(|word| !word.is_empty()).map(move |word| {
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    })
}

fn is_alike(word: &str, sought: &str) -> bool {
    let shared = word.chars().zip(sought.chars()).take_while(|(a, b)| a == b).count();
    let is_stem =
        shared >= LEAST_STEM_CHARS && shared + MOST_ENDING_CHARS >= sought.chars().count();
    word == sought || is_stem && !sought.contains(char::is_numeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_marked_by_stem_and_numbers_only_whole() {
        let text = "Å\nThe Scans at −1.25 V and 1.2 V looked streaky.";
        let marks = marks(text, "what was the scan at 1.2 V with streaks?");
        let marked: Vec<_> = marks.iter().map(|mark| &text[mark.clone()]).collect();
        assert_eq!(marked, ["Scans", "V", "1.2", "V", "streaky"]);
        assert!(text[start(text, &marks)..].starts_with("The Scans"));
    }
}
