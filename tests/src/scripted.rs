//! A model that makes the moves it is given.

use std::collections::VecDeque;

use models::{Call, Loading, Model, ModelError, Prompt, Turn, TurnError};
use parking_lot::Mutex;

#[derive(Clone, Debug)]
pub enum Move {
    /// A tool's name and its argument.
    Call(&'static str, &'static str),
    Reply(&'static str),
    Fail,
    /// Never answers.
    Stall,
}

#[derive(Default)]
pub struct Scripted {
    moves: Mutex<VecDeque<Move>>,
    /// The memory in each prompt so far.
    pub memories: Mutex<Vec<String>>,
    /// What it says of any run that it is asked to explain.
    pub explanation: Mutex<Option<String>>,
}

impl Scripted {
    /// When the moves run out, it replies with the observations.
    pub fn will(&self, moves: &[Move]) {
        *self.moves.lock() = moves.iter().cloned().collect();
    }
}

#[async_trait::async_trait]
impl Model for Scripted {
    async fn load(&self, _: &(dyn Fn(Loading) + Send + Sync)) -> Result<(), ModelError> {
        Ok(())
    }

    async fn turn(
        &self,
        prompt: &Prompt<'_>,
        stream: &(dyn for<'text> Fn(&'text str) + Send + Sync),
    ) -> Result<Turn, TurnError> {
        self.memories.lock().push(prompt.memory.to_owned());
        let next = self.moves.lock().pop_front();
        let (text, calls) = match next {
            Some(Move::Call(tool, argument)) => {
                let call =
                    Call { id: "call".into(), tool: tool.into(), argument: Ok(argument.into()) };
                (format!("I will use {tool}."), vec![call])
            }
            Some(Move::Reply(text)) => (text.to_owned(), Vec::new()),
            Some(Move::Fail) => return Err(ModelError("the model is down".into()).into()),
            Some(Move::Stall) => std::future::pending().await,
            None => {
                let observations = prompt.rounds.iter().flat_map(|round| &round.observations);
                (observations.map(|it| it.text.as_str()).collect::<Vec<_>>().join("\n"), Vec::new())
            }
        };
        stream(&text);
        Ok(Turn { text, calls, ..Turn::default() })
    }

    async fn explain(&self, _: &str) -> Result<Option<String>, ModelError> {
        Ok(self.explanation.lock().clone())
    }
}
