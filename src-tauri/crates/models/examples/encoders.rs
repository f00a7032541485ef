//! Our side of `benches/encoders.py`: answers each line of JSON with another.

use std::error::Error;

use models::encoders::{Encoders, Filter};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
enum Job {
    Embed { texts: Vec<String> },
    Rerank { query: String, texts: Vec<String> },
    Filter { texts: Vec<String>, rate: f64 },
    Attend { texts: Vec<String> },
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, embedding, precision] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: encoders e5_small|mini_lm int8|portable_int8|f32".into());
    };
    let encoders = Encoders::with(embedding.parse()?, precision.parse()?);
    for line in std::io::stdin().lines() {
        println!("{}", run(&encoders, serde_json::from_str(&line?)?).await?);
    }
    Ok(())
}

async fn run(encoders: &Encoders, job: Job) -> Result<Value, Box<dyn Error>> {
    fn borrowed(texts: &[String]) -> Vec<&str> {
        texts.iter().map(String::as_str).collect()
    }
    let quiet = &|_| {};
    Ok(match job {
        Job::Embed { texts } => {
            json!(encoders.embedder(quiet).await?.embed_passages(&borrowed(&texts))?)
        }
        Job::Rerank { query, texts } => {
            json!(encoders.reranker(quiet).await?.score(&query, &borrowed(&texts))?)
        }
        Job::Attend { texts } => {
            json!(encoders.filter(quiet).await?.turn_attention(&borrowed(&texts))?)
        }
        Job::Filter { texts, rate } => {
            let filter = encoders.filter(quiet).await?;
            let mut results = Vec::new();
            for text in &texts {
                let words = filter.words(text)?;
                let kept = Filter::select(&words, rate, &[]);
                let known = words.iter().filter(|word| word.tokens > 0).map(|word| {
                    let kept = kept.iter().any(|span| span.contains(&word.span.start));
                    json!([text[word.span.clone()], word.keep, kept])
                });
                results.push(Value::from_iter(known));
            }
            json!(results)
        }
    })
}
