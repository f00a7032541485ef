//! The ReAct loop: the model thinks, calls a tool and reads the observation, until it replies.
//!
//! One loop serves every model. A model chooses what to try; what happened, and so the run's
//! status, is decided by the tools.

mod conversation;
mod earlier;
mod grounding;
mod inbox;
mod look;
mod outsider;
mod teach;
mod tools;

use api::ModeChoice;
use journal::Journal;
use memory::Memory;
use record::{Body, RunId, Status};
use safety::{Author, Controls, Events, Executor, Operator, Place, Report, Rulebook, Submission};
use script::Script;

pub use self::conversation::describe_bench;
pub use self::inbox::{Fate, Inbox};
pub use self::look::{Lookout, Sight};
pub use self::tools::understand;

/// The job and the two languages, for a model that was not trained on them.
pub const INSTRUCTIONS: &str = include_str!("instructions.md");

/// What one run works with.
#[derive(Clone, Copy)]
pub struct Agent<'a> {
    pub run: RunId,
    /// The operator's message.
    pub request: &'a str,
    pub mode: ModeChoice,
    pub journal: &'a Journal,
    pub memory: &'a Memory,
    pub rulebook: &'a Rulebook,
    /// Or why there is no connection. Talk about the past needs none.
    pub executor: Result<&'a Executor, &'a str>,
    pub place: Place<'a>,
    pub operator: &'a dyn Operator,
    pub controls: &'a Controls,
    pub events: &'a Events,
    pub inbox: &'a Inbox,
}

impl Agent<'_> {
    pub async fn submit(&self, script: &Script, author: Author<'_>) -> Report {
        match self.executor {
            Ok(executor) => {
                let submission = Submission { script, author };
                let report = routines::submit(executor, self.operator, self.run, submission).await;
                self.teach_fitting(executor.take_fitting_rules(), report).await
            }
            Err(why) => Report::new(Status::Failed, format!("{why}\nNothing was written.")),
        }
    }

    fn record(&self, body: Body) -> journal::Result<()> {
        self.journal.append(Some(self.run), body).map(drop)
    }
}
