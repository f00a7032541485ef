//! A model that gives one answer to every request for prose.

use std::sync::Mutex;
use std::time::Duration;

use models::{Loading, Model, ModelError, Prompt, Turn, TurnError};

pub struct Writer {
    pub answer: Result<String, ModelError>,
    pub delay: Duration,
    pub requests: Mutex<Vec<String>>,
}

pub fn writing(answer: &str) -> Writer {
    Writer { answer: Ok(answer.into()), delay: Duration::ZERO, requests: Mutex::default() }
}

pub fn failing() -> Writer {
    Writer { answer: Err(ModelError("down".into())), ..writing("") }
}

impl Writer {
    pub fn calls(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

#[async_trait::async_trait]
impl Model for Writer {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        _: &Prompt<'_>,
        _: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        panic!("memory takes no turn")
    }

    async fn explain(&self, transcript: &str) -> Result<Option<String>, ModelError> {
        assert!(transcript.len() < 7000);
        self.summarise(transcript).await
    }

    async fn summarise(&self, notes: &str) -> Result<Option<String>, ModelError> {
        self.requests.lock().unwrap().push(notes.into());
        tokio::time::sleep(self.delay).await;
        self.answer.clone().map(Some)
    }
}
