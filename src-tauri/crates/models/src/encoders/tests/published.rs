//! The real models, which the first run downloads. Expected figures are PyTorch's.

use super::{assert_close, cosine};
use crate::encoders::{Embedder, EmbeddingModel, Encoders, Filter, Precision};

const QUESTION: &str = "Which surface is mounted?";
const PASSAGES: [&str; 3] =
    ["We had lunch at noon.", "The sample now on the stage is a gold surface.", ""];

#[tokio::test]
async fn embeddings_find_the_answer_and_take_any_text() {
    for model in [EmbeddingModel::E5Small, EmbeddingModel::MiniLm] {
        let embedder = Encoders::with(model, Precision::Int8).embedder(&|_| {}).await.unwrap();
        let query = embedder.embed_queries(&[QUESTION]).unwrap().remove(0);
        let long = "µ tip ".repeat(100_000);
        let vectors = embedder.embed_passages(&[&PASSAGES[..], &[&long]].concat()).unwrap();
        assert!(cosine(&query, &vectors[1]) > cosine(&query, &vectors[0]) + 0.05);
        for vector in vectors {
            assert_eq!(vector.len(), Embedder::DIMENSIONS);
            assert_close(&[vector.iter().map(|x| x * x).sum()], &[1.0], 1e-5);
        }
        assert!(embedder.embed_passages(&[]).unwrap().is_empty());
    }
}

#[tokio::test]
async fn the_searcher_agrees_with_pytorch() {
    let searcher = Encoders::new().searcher(&|_| {}).await.unwrap();
    let query = searcher.embed_queries(&[QUESTION]).unwrap().concat();
    let passages = searcher.embed_passages(&PASSAGES[..2]).unwrap();
    let cosines = Vec::from_iter(passages.iter().map(|passage| cosine(&query, passage)));
    assert_close(&cosines, &[0.688, 0.845], 0.01);
}

#[tokio::test]
async fn the_reranker_prefers_the_answer_and_takes_any_text() {
    let reranker = Encoders::new().reranker(&|_| {}).await.unwrap();
    let scores = reranker.score(QUESTION, &PASSAGES).unwrap();
    assert_close(&scores, &[-11.25, -5.82, -8.81], 0.2);
    let long = "tip ".repeat(1000);
    assert!(reranker.score(&long, &[&long]).unwrap()[0].is_finite());
}

#[tokio::test]
async fn the_judge_agrees_with_pytorch_and_takes_any_text() {
    let judge = Encoders::new().judge(&|_| {}).await.unwrap();
    let pairs = [
        ("Sofia's login is sgarcia.", "Tom's login is tbecker."),
        ("The pumps run at 50 µA.", "We've turned the pump down to 20 µA."),
    ];
    assert_close(&judge.odds_of_replacing(&pairs).unwrap(), &[-5.36, 4.65], 0.3);
    let long = "µ [SEP] tip ".repeat(1000);
    let odd = judge.odds_of_replacing(&[(&long, &long), ("", " ")]).unwrap();
    assert!(odd.len() == 2 && odd.iter().all(|odds| odds.is_finite()));
}

#[tokio::test]
async fn the_filter_agrees_with_pytorch_at_f32() {
    let encoders = Encoders::with(EmbeddingModel::default(), Precision::F32);
    let filter = encoders.filter(&|_| {}).await.unwrap();
    let words = filter.words("So I think we should set the tip").unwrap();
    let keeps: Vec<_> = words.iter().map(|word| word.keep).collect();
    assert_close(&keeps, &[0.0701, 0.0195, 0.7751, 0.0493, 0.4747, 0.9952, 0.1219, 0.0002], 1e-4);
    let turns = [
        "hi there how are you",
        "fine thanks and you",
        "I like cats",
        "cats are nice",
        "what bias is set?",
        "the bias is 2 V",
    ];
    assert_close(
        &filter.turn_attention(&turns).unwrap(),
        &[1.0, 0.6179, 0.3286, 0.2449, 0.2646],
        1e-4,
    );
}

#[tokio::test]
async fn the_filter_gives_spans_of_the_original_text() {
    let filter = Encoders::new().filter(&|_| {}).await.unwrap();
    let odd = "Don’t pass –0.5 µV\n[SEP] at 3 \u{212b}, 扫描 🙂";
    let unpunctuated = "tunnelling microscopes ".repeat(140);
    for (text, chunks) in [("", 0), (" \n", 0), (odd, 1), (&unpunctuated, 2)] {
        let words = filter.words(text).unwrap();
        assert_eq!(words.last().map_or(0, |word| word.chunk + 1), chunks);
        let kept = Filter::select(&words, 1.0, &[]).into_iter().map(|span| &text[span]);
        assert!(kept.eq(text.split_whitespace()), "{text}");
    }
}
