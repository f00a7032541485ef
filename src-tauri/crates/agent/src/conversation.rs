//! The loop itself.

use api::{Activity, Compression, Event, ModeChoice};
use models::{Call, Model, Prompt, Round, Tool, Turn, TurnError, Verdict};
use record::{Body, Status, TokenUse};
use safety::{Executor, Order, Report};
use strum::VariantArray;

use crate::tools::Tools;
use crate::{Agent, INSTRUCTIONS, earlier};

/// Tool calls in one run, after which a model is taken to be lost.
const MAX_CALLS: usize = 12;
/// What is left of an observation once the context has overflowed.
const SHORTENED_CHARS: usize = 1000;

impl Agent<'_> {
    /// Runs the loop to its end. The report's text is the reply.
    pub async fn converse(&self, model: &dyn Model) -> Report {
        let mut spent = TokenUse::default();
        let conversation = self.think_and_act(model, &mut spent).await;
        if spent != TokenUse::default()
            && let Err(error) = self.record(Body::Tokens(spent))
        {
            tracing::error!(%error, "the use of tokens was not recorded");
        }
        conversation.unwrap_or_else(|error| Report::new(Status::Failed, error))
    }

    async fn think_and_act(
        &self,
        model: &dyn Model,
        spent: &mut TokenUse,
    ) -> journal::Result<Report> {
        let mut offered = Tool::VARIANTS.to_vec();
        offered.retain(|&tool| self.mode != ModeChoice::Chat || tool != Tool::Act);
        let mut memory = self.memory.context_before(self.run)?;
        let earlier = earlier::run_before(self.journal, self.run)?;
        let bench = describe_bench(self.executor.ok()).await;
        let mut tools =
            Tools::new(*self, &offered, earlier.as_ref(), model.abilities().sees_images);
        let (mut rounds, mut has_made_room) = (Vec::new(), false);
        loop {
            self.pass_on_messages(model, &mut tools, &mut rounds);
            let prompt = Prompt {
                instructions: INSTRUCTIONS,
                memory: &memory,
                bench: &bench,
                earlier: earlier.as_ref(),
                request: self.request,
                tools: &offered,
                rounds: &rounds,
            };
            let Some(turn) = self.next_turn(model, &prompt).await else {
                return Ok(tools.cut_short(stopped()));
            };
            *spent += turn.as_ref().map_or_else(|error| error.tokens, |turn| turn.tokens);
            let turn = match turn {
                Ok(turn) if turn.calls.is_empty() && !self.has_news_for(model) => {
                    return Ok(tools.conclude(&turn));
                }
                Ok(turn) => turn,
                Err(error) if error.is_overflow && !has_made_room => {
                    (memory, has_made_room) = (self.make_room(&mut rounds).await?, true);
                    continue;
                }
                Err(error) => return Ok(tools.cut_short(Report::new(Status::Failed, error))),
            };
            if !turn.text.trim().is_empty() {
                self.record(Body::Thought { text: turn.text.clone() })?;
            }
            let mut observations = Vec::new();
            // What the model chose before it heard the operator's news is not started.
            for call in turn.calls.iter().take_while(|_| !self.has_news_for(model)) {
                if let Some(ending) = self.reason_to_end(&tools, call) {
                    return Ok(tools.cut_short(ending));
                }
                let (Ok(argument) | Err(argument)) = call.argument.clone();
                self.record(Body::Call { tool: call.tool.clone(), argument })?;
                let observation = tools.call(call).await?;
                let text = observation.text.clone();
                self.record(Body::Observation { tool: call.tool.clone(), text })?;
                // After trouble at the bench, what comes next is the operator's decision.
                if matches!(observation.verdict, Verdict::Failed | Verdict::Stopped) {
                    return Ok(tools.conclude(&Turn::default()));
                }
                observations.push(observation);
            }
            rounds.push(Round { turn, observations, messages: Vec::new() });
        }
    }

    fn has_news_for(&self, model: &dyn Model) -> bool {
        model.abilities().reads_messages && self.inbox.has_news(self.mode)
    }

    fn pass_on_messages(&self, model: &dyn Model, tools: &mut Tools<'_>, rounds: &mut Vec<Round>) {
        if !self.has_news_for(model) {
            return;
        }
        let mut round = rounds.pop().unwrap_or_default();
        for message in self.inbox.read(self.mode) {
            tools.hear(&message);
            round.messages.push(message);
        }
        rounds.push(round);
    }

    fn reason_to_end(&self, tools: &Tools<'_>, call: &Call) -> Option<Report> {
        if self.controls.order() >= Order::Stop {
            return Some(stopped());
        }
        // A message that this model cannot read may be "no, don't".
        if self.inbox.has_unread() && call.tool.parse() == Ok(Tool::Act) {
            let why = "Your second message came before the plan began, so I did not start it. \
                       Could you say what you want in one message?";
            return Some(Report::new(Status::NeedsInput, why));
        }
        (tools.calls() == MAX_CALLS).then(|| {
            let why = format!("The model made {MAX_CALLS} calls without finishing.");
            Report::new(Status::Failed, why)
        })
    }

    /// `None` if the run was stopped meanwhile.
    async fn next_turn(
        &self,
        model: &dyn Model,
        prompt: &Prompt<'_>,
    ) -> Option<Result<Turn, TurnError>> {
        (self.events)(Event::Activity(Activity::Thinking));
        let stream = |text: &str| (self.events)(Event::Delta { run: self.run, text: text.into() });
        tokio::select! {
            biased;
            () = self.controls.stopped() => None,
            turn = model.turn(prompt, &stream) => Some(turn),
        }
    }

    /// Returns the memory, compressed by code alone. The rules and the operator's words stay whole.
    async fn make_room(&self, rounds: &mut [Round]) -> journal::Result<String> {
        tokio::select! {
            compressed = self.memory.compress(None) => {
                let Compression { runs, before, after, .. } = compressed?;
                let text = format!(
                    "The model ran out of context, so memory is compressed and it is asked again. \
                     Runs archived: {}. Tokens: {} -> {}.",
                    runs.len(),
                    before.active_tokens,
                    after.active_tokens
                );
                self.record(Body::Notice { text })?;
                (self.events)(Event::Memory(after));
            }
            () = self.controls.stopped() => {}
        }
        for round in rounds {
            // Signed reasoning is bound to the conversation as it was.
            round.turn.native = None;
            for observation in &mut round.observations {
                observation.png = None;
                if let Some((end, _)) = observation.text.char_indices().nth(SHORTENED_CHARS) {
                    // At a space, so that no number loses digits.
                    let end = observation.text[..end].rfind(char::is_whitespace).unwrap_or(0);
                    observation.text.replace_range(end.., " [shortened]");
                }
            }
        }
        self.memory.context_before(self.run)
    }
}

pub async fn describe_bench(executor: Option<&Executor>) -> String {
    let Some(executor) = executor else { return "Not connected.".into() };
    let instrument = executor.instrument();
    let kind = if instrument.identity().simulated { "Simulated" } else { "Live" };
    match instrument.state().await {
        Ok(state) => format!("{kind} instrument: {}.", state.settings()),
        Err(error) => format!("{kind} instrument, state unknown: {error}"),
    }
}

fn stopped() -> Report {
    Report::new(Status::Stopped, "Stopped.")
}
