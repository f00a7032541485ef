//! Token counts, by cl100k. No token is shorter than a byte, so short texts need no tokenizer.

/// The tokenizer's time and stack grow with the longest unbroken word, so it gets text in pieces.
const PIECE_BYTES: usize = 16 * 1024;

pub fn count(mut text: &str) -> usize {
    let mut tokens = 0;
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        tokens += tiktoken_rs::cl100k_base_singleton().count_ordinary(piece);
        text = rest;
    }
    tokens
}

pub fn fits(text: &str, most_tokens: usize) -> bool {
    text.len() <= most_tokens || count(text) <= most_tokens
}

/// How many of the texts, from the first on, fit together.
pub fn fitting<'a>(texts: impl Iterator<Item = &'a str> + Clone, most_tokens: usize) -> usize {
    if texts.clone().map(str::len).sum::<usize>() <= most_tokens {
        return texts.count();
    }
    let mut tokens = 0;
    texts
        .take_while(|text| {
            tokens += count(text);
            tokens <= most_tokens
        })
        .count()
}
