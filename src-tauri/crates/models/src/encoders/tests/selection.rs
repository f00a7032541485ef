use std::ops::Range;

use crate::encoders::{Filter, ScoredWord};

/// Words of two bytes and one token, a space apart.
fn words(keeps: &[f32]) -> Vec<ScoredWord> {
    let word = |(at, &keep)| ScoredWord { span: 3 * at..3 * at + 2, keep, tokens: 1, chunk: 0 };
    keeps.iter().enumerate().map(word).collect()
}

fn kept(words: &[ScoredWord], rate: f64, protected: &[Range<usize>]) -> Vec<usize> {
    Filter::select(words, rate, protected).iter().map(|span| span.start / 3).collect()
}

#[test]
fn the_threshold_is_rounded_as_in_the_package() {
    let words = words(&Vec::from_iter((0..=100).map(|rank| rank as f32 / 128.0)));
    for (rate, percentile) in [(0.3, 71), (0.5, 51), (0.55, 45), (0.6, 41), (0.8, 20), (0.9, 10)] {
        assert_eq!(kept(&words, rate, &[]), Vec::from_iter(percentile + 1..=100), "{rate}");
    }
    assert_eq!(kept(&words, 1.0, &[]).len(), 101);
    assert_eq!(kept(&words, 0.0, &[]).len(), 0);
}

#[test]
fn words_weigh_their_tokens_and_compete_within_their_chunk() {
    let mut words = words(&[0.1, 0.2, 0.8, 0.9]);
    assert_eq!(kept(&words, 0.5, &[]), [2, 3]);
    words[0].tokens = 5;
    assert_eq!(kept(&words, 0.5, &[]), [1, 2, 3]);
    (words[2].chunk, words[3].chunk) = (1, 1);
    assert_eq!(kept(&words, 0.5, &[]), [1, 3]);
}

#[test]
fn protected_spans_are_kept_whole_with_the_words_they_reach_into() {
    let words = words(&[0.1, 0.1, 0.1, 0.1, 0.9]);
    assert_eq!(Filter::select(&words, 0.0, &[9..11, 1..4, 7..7]), [0..5, 9..11]);
    assert_eq!(Filter::select(&[], 0.5, &[4..6, 0..1]), [0..1, 4..6]);
}
