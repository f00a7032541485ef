//! Other words for those of a question, from the glossary in the manual.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};

const GLOSSARY: &str = include_str!("../../../../../docs/glossary.md");
/// A symbol this short keeps its capitals, so that `CO` is not `Co`.
const MOST_SYMBOL_BYTES: usize = 2;

/// A word or phrase as it is written, and its stems.
type Name = (&'static str, Vec<String>);

static GROUPS: LazyLock<Vec<Vec<Name>>> = LazyLock::new(|| {
    let lines = GLOSSARY.lines().filter_map(|line| line.strip_prefix("- "));
    lines.map(|line| line.split(", ").map(|name| (name, stems(name))).collect()).collect()
});

/// For each line of the glossary that the text touches, the names that the text does not use.
pub fn related(text: &str) -> impl Iterator<Item = Vec<String>> {
    let asked = stems(text);
    GROUPS.iter().filter_map(move |group| {
        let is_asked = |(_, name): &&Name| asked.windows(name.len()).any(|words| words == name);
        let others = group.iter().filter(|name| !is_asked(name));
        let others: Vec<String> = others.map(|(name, _)| (*name).to_owned()).collect();
        (1..group.len()).contains(&others.len()).then_some(others)
    })
}

fn stems(text: &str) -> Vec<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let stem = |word: &str| match word.len() <= MOST_SYMBOL_BYTES {
        true => word.to_owned(),
        false => stemmer.stem(&word.to_lowercase()).into_owned(),
    };
    words.map(stem).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_brings_the_rest_of_its_line() {
        assert!(GROUPS.iter().flatten().all(|(_, stems)| !stems.is_empty()));
        let related = |text| Vec::from_iter(related(text).flatten()).join(", ");
        assert_eq!(related("any Charge Density Waves?").split(", ").next(), Some("CDW"));
        assert_eq!((related("CO"), related("Co")), ("carbon monoxide".into(), "cobalt".into()));
        assert_eq!(related("carbon"), "");
    }
}
