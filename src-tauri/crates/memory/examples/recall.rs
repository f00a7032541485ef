//! Our side of `benches/recall.py`: opens a data folder and answers each line of JSON with another.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use journal::Journal;
use memory::{Memory, Stage, unwatched};
use models::encoders::Encoders;
use record::Body;
use serde_json::{Value, json};
use spm::{Clock, Seconds, Timestamp};

struct SystemClock;

#[async_trait::async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    async fn sleep(&self, time: Seconds) {
        tokio::time::sleep(std::time::Duration::from_secs_f64(time.0)).await;
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = std::env::args().nth(1).ok_or("usage: recall DATA_FOLDER")?;
    let open = || Journal::open(Path::new(&folder), Arc::new(SystemClock));
    let (journal, encoders) =
        (Journal::open_read_only(Path::new(&folder), Arc::new(SystemClock))?, Encoders::new());
    let memory = Memory::new(journal, 2000, Some(encoders.clone()));
    let mut writer = None;
    for line in std::io::stdin().lines() {
        let job: Value = serde_json::from_str(&line?)?;
        let text = job["text"].as_str().unwrap_or_default();
        let mut start = Instant::now();
        let answer = match job["job"].as_str().unwrap_or_default() {
            "recall" => {
                let without: Vec<String> = serde_json::from_value(job["without"].clone())?;
                let without: Vec<Stage> =
                    without.iter().map(|it| it.parse()).collect::<Result<_, _>>()?;
                json!(memory.recall_without(&without, text, 10, &unwatched()).await?.hits)
            }
            "context" => {
                let context = memory.context_for(text)?;
                json!(tiktoken_rs::cl100k_base_singleton().count_ordinary(&context))
            }
            "embed" => json!(encoders.searcher(&|_| {}).await?.embed_queries(&[text])?.concat()),
            "nearest" => {
                let vector: Vec<f32> = serde_json::from_value(job["vector"].clone())?;
                start = Instant::now();
                json!(memory.nearest(&vector, 10)?)
            }
            "open" => {
                drop(writer.take());
                start = Instant::now();
                writer = Some(open()?);
                Value::Null
            }
            "append" => {
                let writer = writer.as_ref().ok_or("open first")?;
                json!(writer.append(None, Body::Log { text: text.into() })?.id)
            }
            other => return Err(format!("there is no job `{other}`").into()),
        };
        println!("{}", json!({ "ms": start.elapsed().as_secs_f64() * 1e3, "answer": answer }));
    }
    Ok(())
}
