//! The ReAct loop: the model thinks, calls a tool and reads the observation, until it replies.
//!
//! One loop serves every model. A model chooses what to try; what happened, and so the run's
//! status, is decided by the tools.

mod earlier;
mod grounding;
mod teach;
mod tools;

use api::{Activity, Event, ModeChoice};
use journal::Journal;
use memory::Memory;
use models::{Model, Observation, Prompt, Round, Tool, Turn, Verdict};
use record::{Body, RunId, Status};
use safety::{
    Author, Controls, Events, Executor, Operator, Order, Place, Report, Rulebook, Submission,
};
use script::Script;
use strum::VariantArray;

use self::tools::Tools;

/// Tool calls in one run, after which a model is taken to be lost.
const MAX_CALLS: usize = 12;
const INSTRUCTIONS: &str = include_str!("instructions.md");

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
}

impl Agent<'_> {
    /// Runs the loop to its end. The report's text is the reply.
    pub async fn converse(&self, model: &dyn Model) -> Report {
        let conversation = self.think_and_act(model).await;
        conversation.unwrap_or_else(|error| Report::new(Status::Failed, error))
    }

    pub async fn submit(&self, script: &Script, author: Author<'_>) -> Report {
        match self.executor {
            Ok(executor) => {
                safety::submit(executor, self.operator, self.run, Submission { script, author })
                    .await
            }
            Err(why) => Report::new(Status::Failed, format!("{why}\nNothing was written.")),
        }
    }

    async fn think_and_act(&self, model: &dyn Model) -> journal::Result<Report> {
        let mut offered = Tool::VARIANTS.to_vec();
        offered.retain(|&tool| self.mode != ModeChoice::Chat || tool != Tool::Act);
        let memory = self.memory.context_before(self.run)?;
        let earlier = earlier::run_before(self.journal, self.run)?;
        let bench = self.bench().await;
        let mut tools = Tools::new(*self, &offered, earlier.as_ref());
        let mut rounds = Vec::new();
        loop {
            let prompt = Prompt {
                instructions: INSTRUCTIONS,
                memory: &memory,
                bench: &bench,
                earlier: earlier.as_ref(),
                request: self.request,
                tools: &offered,
                rounds: &rounds,
            };
            let turn = match self.next_turn(model, &prompt).await {
                Ok(turn) if turn.calls.is_empty() => return Ok(tools.conclude(&turn)),
                Ok(turn) => turn,
                Err(ending) => return Ok(tools.cut_short(ending)),
            };
            if !turn.text.trim().is_empty() {
                self.record(Body::Thought { text: turn.text.clone() })?;
            }
            let mut observations = Vec::new();
            for call in &turn.calls {
                if let Some(ending) = self.reason_to_end(&tools) {
                    return Ok(tools.cut_short(ending));
                }
                let (Ok(argument) | Err(argument)) = call.argument.clone();
                self.record(Body::Call { tool: call.tool.clone(), argument })?;
                let observation: Observation = tools.call(call).await?;
                let text = observation.text.clone();
                self.record(Body::Observation { tool: call.tool.clone(), text })?;
                // After trouble at the bench, what comes next is the operator's decision.
                if matches!(observation.verdict, Verdict::Failed | Verdict::Stopped) {
                    return Ok(tools.conclude(&Turn::default()));
                }
                observations.push(observation);
            }
            rounds.push(Round { turn, observations });
        }
    }

    fn reason_to_end(&self, tools: &Tools<'_>) -> Option<Report> {
        if self.controls.order() >= Order::Stop {
            return Some(Report::new(Status::Stopped, "Stopped."));
        }
        (tools.calls() == MAX_CALLS).then(|| {
            Report::new(
                Status::Failed,
                format!("The model made {MAX_CALLS} calls without finishing."),
            )
        })
    }

    /// `Err` is the end of the run.
    async fn next_turn(&self, model: &dyn Model, prompt: &Prompt<'_>) -> Result<Turn, Report> {
        (self.events)(Event::Activity(Activity::Thinking));
        let stream = |text: &str| (self.events)(Event::Delta { run: self.run, text: text.into() });
        tokio::select! {
            biased;
            () = self.controls.stopped() => Err(Report::new(Status::Stopped, "Stopped.")),
            turn = model.turn(prompt, &stream) => {
                turn.map_err(|error| Report::new(Status::Failed, error))
            }
        }
    }

    async fn bench(&self) -> String {
        let Ok(executor) = self.executor else { return "Not connected.".into() };
        let instrument = executor.instrument();
        let kind = if instrument.identity().simulated { "Simulated" } else { "Live" };
        match instrument.state().await {
            Ok(state) => format!("{kind} instrument: {}.", state.settings()),
            Err(error) => format!("{kind} instrument, state unknown: {error}"),
        }
    }

    fn record(&self, body: Body) -> journal::Result<()> {
        self.journal.append(Some(self.run), body).map(drop)
    }
}
