//! Shortening and listing.

use std::collections::HashMap;

use script::prose;

/// More than any quantity takes, even in words.
const LOOKAHEAD_BYTES: usize = 80;

/// Cuts between words and never inside a quantity: `5` alone would misreport `5 mV`.
pub fn shorten(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(most_bytes)];
    let mut cut = head.rfind(char::is_whitespace).unwrap_or(head.len());
    let around = &text[..text.floor_char_boundary(cut + LOOKAHEAD_BYTES)];
    for mention in prose::mentions(around).iter().rev() {
        // As in `1, 2 or 3 V`.
        let unit_comes_later = mention.unit.is_some()
            && text[mention.span.clone()].ends_with(|c: char| c.is_ascii_digit());
        if mention.span.end <= cut && !unit_comes_later {
            break;
        }
        cut = cut.min(mention.span.start);
    }
    format!("{} …", text[..cut].trim_end())
}

pub fn one_line(text: &str, most_bytes: usize) -> String {
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), most_bytes)
}

/// Sets in every line but the first, so that quoted text cannot pass for a heading or a rule.
pub fn hang(text: &str) -> String {
    text.lines().collect::<Vec<_>>().join("\n    ")
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Each distinct text in order of appearance, with how often it occurs.
pub fn tally(texts: impl IntoIterator<Item = String>) -> Vec<(String, usize)> {
    let mut places = HashMap::new();
    let mut tally = Vec::new();
    for text in texts {
        let place = *places.entry(text.clone()).or_insert(tally.len());
        match tally.get_mut(place) {
            Some((_, count)) => *count += 1,
            None => tally.push((text, 1)),
        }
    }
    tally
}

pub fn distinct(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    tally(texts).into_iter().map(|(text, _)| text).collect()
}

pub fn times((text, count): (String, usize)) -> String {
    if count == 1 { text } else { format!("{text} ({count} times)") }
}

/// Joins the items. Past `most` of them, a count stands for the middle.
pub fn list(mut items: Vec<String>, most: usize) -> String {
    if items.len().saturating_sub(1) > most {
        let left_out = items.len() - most;
        let first = most.div_ceil(2);
        items.splice(first..first + left_out, [format!("… {left_out} more …")]);
    }
    items.join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_length_cuts_a_quantity_in_two() {
        let text =
            "Try -1.25 V, then 1, 2 or 3 mV at two hundred picoamps over 80 Å, 5e-11 A last.";
        let whole = prose::quantities(text);
        for most_bytes in 0..text.len() {
            let short = shorten(text, most_bytes);
            assert!(whole.starts_with(&prose::quantities(&short)), "{short}");
            assert_eq!(prose::numbers(&short), [0.0; 0], "{short}");
        }
    }

    #[test]
    fn a_long_list_keeps_its_ends() {
        let items = (1..=9).map(|item| item.to_string()).collect();
        assert_eq!(list(items, 3), "1; 2; … 6 more …; 9");
    }
}
