//! The five tools, and the account they keep of how the run is going.

use std::str::FromStr;

use api::ModeChoice;
use models::{Call, Earlier, Observation, Tool, Topic, Turn, Verdict};
use record::{Body, Mode, Status};
use safety::{Author, Report};
use script::Problem;

use crate::Agent;
use crate::grounding::Sources;
use crate::look::{Lookout, Sight, facts};

pub struct Tools<'a> {
    agent: Agent<'a>,
    offered: &'a [Tool],
    calls: usize,
    sees_images: bool,
    sources: Sources,
    /// The operator's newest message. It alone can ask for what cannot be taken back, since a
    /// plain "wait" or "better not" withdraws an earlier request without naming it.
    last_word: String,
    /// What each plan and proposal came to, in order.
    reports: Vec<Report>,
    /// A call that the model got wrong and has not yet put right.
    slip: Option<Report>,
}

/// What a call came to.
enum Finding {
    /// Of a plan or a proposal: it counts towards the run's status.
    Deed(Report),
    Look(Observation),
    Slip(Report),
}

impl<'a> Tools<'a> {
    pub fn new(
        agent: Agent<'a>,
        offered: &'a [Tool],
        earlier: Option<&Earlier>,
        sees_images: bool,
    ) -> Self {
        let sources = Sources::new(agent.request, earlier);
        let (last_word, reports) = (agent.request.to_owned(), Vec::new());
        Self { agent, offered, calls: 0, sees_images, sources, last_word, reports, slip: None }
    }

    pub fn hear(&mut self, message: &str) {
        self.sources.hear(message);
        self.last_word = message.to_owned();
    }

    pub fn calls(&self) -> usize {
        self.calls
    }

    pub async fn call(&mut self, call: &Call) -> journal::Result<Observation> {
        self.calls += 1;
        let observation = match self.dispatch(call).await? {
            Finding::Look(observation) => observation,
            Finding::Deed(report) => {
                self.slip = None;
                self.reports.push(report.clone());
                let facts = self.outcome(report.status)?.map(|it| (Topic::Outcome, it.to_owned()));
                let told = Observation::new(verdict(report.status), report.text);
                Observation { facts: facts.into_iter().collect(), ..told }
            }
            Finding::Slip(report) => {
                self.slip = Some(report.clone());
                let fixable = report.status != Status::NeedsInput;
                Observation::new(
                    if fixable { Verdict::Refused } else { Verdict::NeedsInput },
                    report.text,
                )
            }
        };
        // A refusal quotes the model's own values back at it, and so may the archive.
        if observation.verdict == Verdict::Done && call.tool.parse() != Ok(Tool::Recall) {
            self.sources.observe(&observation.text);
            observation.facts.values().for_each(|fact| self.sources.observe(fact));
        }
        Ok(observation)
    }

    /// A plan that was begun, or put to the operator, leaves the next step to them if it ends early.
    fn outcome(&self, status: Status) -> journal::Result<Option<&'static str>> {
        if status != Status::Refused {
            return Ok((status == Status::Done).then_some("done"));
        }
        let entries = self.agent.journal.entries(self.agent.run)?;
        let bodies = entries.iter().rev().map(|entry| &entry.body);
        let mut of_call = bodies.take_while(|body| !matches!(body, Body::Call { .. }));
        let was_begun = of_call.any(|it| matches!(it, Body::Approval { .. } | Body::Intent { .. }));
        Ok((!was_begun).then_some("refused"))
    }

    /// The run's status is its first trouble, whatever the model says of it, and whatever
    /// its reply leaves out of the tools' own account is added.
    pub fn conclude(self, turn: &Turn) -> Report {
        let troubles: Vec<&Report> =
            self.reports.iter().filter(|it| it.status != Status::Done).collect();
        let at_the_bench =
            troubles.iter().find(|it| matches!(it.status, Status::Failed | Status::Stopped));
        let trouble = at_the_bench.or(troubles.first()).copied().or(self.slip.as_ref());
        let otherwise = if turn.needs_input { Status::NeedsInput } else { Status::Done };
        let reply = turn.text.trim();
        let account = self.reports.iter().chain(&self.slip).map(|report| report.text.as_str());
        let mut lines: Vec<&str> = account.filter(|text| !reply.contains(text)).collect();
        if !reply.is_empty() {
            lines.insert(0, reply);
            if self.agent.mode == ModeChoice::Agent && self.reports.is_empty() {
                lines.push("Nothing was written to the instrument.");
            }
        }
        if lines.is_empty() {
            return Report::new(Status::Failed, "The model gave no answer.");
        }
        Report::new(trouble.map_or(otherwise, |report| report.status), lines.join("\n"))
    }

    /// Ends the run without a last word from the model, telling what was done before.
    pub fn cut_short(mut self, ending: Report) -> Report {
        self.reports.push(ending);
        self.conclude(&Turn::default())
    }

    async fn dispatch(&self, call: &Call) -> journal::Result<Finding> {
        let slip = |status, text: String| Ok(Finding::Slip(Report::new(status, text)));
        if call.tool.parse().is_ok_and(|tool| !self.offered.contains(&tool)) {
            return slip(Status::Refused, "A chat run cannot act on the instrument.".into());
        }
        let (tool, argument) = match understand(call) {
            Ok(understood) => understood,
            Err(why) => return slip(Status::Failed, why),
        };
        let agent = Agent { request: self.sources.words(), ..self.agent };
        Ok(match tool {
            Tool::Act => {
                agent.journal.set_mode(agent.run, Mode::Agent)?;
                let author = Author::Model { message: &self.last_word };
                match self.grounded(argument, Sources::stray_in_script) {
                    Ok(script) => Finding::Deed(agent.submit(&script, author).await),
                    Err(slip) => Finding::Slip(slip),
                }
            }
            Tool::ProposeRule => match self.grounded(argument, Sources::stray_in_rule) {
                Ok(rule) => Finding::Deed(agent.teach(rule).await),
                Err(slip) => Finding::Slip(slip),
            },
            Tool::Inspect | Tool::History | Tool::Recall => self.look(tool, argument).await?,
        })
    }

    /// Parses what a model wrote, and refuses anything in it that it made up.
    fn grounded<T>(
        &self,
        text: &str,
        stray: fn(&Sources, &T) -> Option<String>,
    ) -> Result<T, Report>
    where
        T: FromStr<Err = script::Error>,
    {
        let parsed = parse(text)?;
        match stray(&self.sources, &parsed) {
            None => Ok(parsed),
            Some(stray) => Err(Report::new(
                Status::Refused,
                format!(
                    "{stray} comes from neither the request nor an observation, so `{text}` is refused."
                ),
            )),
        }
    }

    async fn look(&self, tool: Tool, argument: &str) -> journal::Result<Finding> {
        let Agent { journal, memory, run, controls, executor, .. } = self.agent;
        let lookout = Lookout { journal, memory, asking: run, sees_images: self.sees_images };
        // The first recall may have to download its models.
        let sight = tokio::select! {
            biased;
            sight = lookout.look(tool, argument) => sight?,
            () = controls.stopped() => {
                return Ok(Finding::Slip(Report::new(Status::Stopped, "Stopped.")));
            }
        };
        let reading = match (sight, executor) {
            (Sight::Recorded(observation), _) => return Ok(Finding::Look(observation)),
            (Sight::Readings, Ok(executor)) => {
                executor.read(run).await.map_err(|it| it.to_string())
            }
            (Sight::Readings, Err(why)) => Err(why.to_owned()),
        };
        Ok(match reading {
            Ok((text, state)) => Finding::Look(Observation {
                facts: facts::of_state(&state),
                ..Observation::new(Verdict::Done, text)
            }),
            Err(why) => Finding::Deed(Report::new(Status::Failed, why)),
        })
    }
}

pub fn parse<T: FromStr<Err = script::Error>>(text: &str) -> Result<T, Report> {
    text.parse().map_err(|error: script::Error| {
        let bare = error.problem == Problem::BareNumber;
        Report::new(if bare { Status::NeedsInput } else { Status::Failed }, error)
    })
}

/// The tool that a call names and its argument, or what is wrong with the call.
pub fn understand(call: &Call) -> Result<(Tool, &str), String> {
    let tool: Tool = call.tool.parse().map_err(|_| format!("There is no tool `{}`.", call.tool))?;
    let misfit = |_| format!("`{tool}` takes one string, `{}`.", tool.parameter());
    Ok((tool, call.argument.as_deref().map_err(misfit)?))
}

fn verdict(status: Status) -> Verdict {
    match status {
        Status::Done => Verdict::Done,
        Status::Refused => Verdict::Refused,
        Status::NeedsInput => Verdict::NeedsInput,
        Status::Stopped => Verdict::Stopped,
        Status::Failed | Status::Interrupted | Status::Running => Verdict::Failed,
    }
}
