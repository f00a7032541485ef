//! The five tools, and the account they keep of how the run is going.

use api::ModeChoice;
use models::{Call, Earlier, Observation, Tool, Turn, Verdict};
use record::{Body, Mode, Status};
use safety::{Author, Report};
use script::Problem;
use spm::ActionKind;

use crate::Agent;
use crate::grounding::Sources;

/// Of a run with more measurements than this, `inspect` gives the last ones.
const MOST_MEASUREMENTS: usize = 12;

pub struct Tools<'a> {
    agent: Agent<'a>,
    offered: &'a [Tool],
    calls: usize,
    sources: Sources<'a>,
    /// What each plan and proposal came to, in order.
    reports: Vec<Report>,
    /// A call that the model got wrong and has not yet put right.
    slip: Option<Report>,
}

/// What a call came to.
enum Finding {
    /// Of a plan or a proposal: it counts towards the run's status.
    Deed(Report),
    Look(Option<String>),
    Slip(Report),
}

impl<'a> Tools<'a> {
    pub fn new(agent: Agent<'a>, offered: &'a [Tool], earlier: Option<&Earlier>) -> Self {
        let sources = Sources::new(agent.request, earlier);
        Self { agent, offered, calls: 0, sources, reports: Vec::new(), slip: None }
    }

    pub fn calls(&self) -> usize {
        self.calls
    }

    pub async fn call(&mut self, call: &Call) -> journal::Result<Observation> {
        self.calls += 1;
        let (verdict, text) = match self.dispatch(call).await? {
            Finding::Look(None) => (Verdict::Empty, "I found nothing on that.".to_owned()),
            Finding::Look(Some(text)) => (Verdict::Done, text),
            Finding::Deed(report) => {
                self.slip = None;
                self.reports.push(report.clone());
                (verdict(report.status), report.text)
            }
            Finding::Slip(report) => {
                self.slip = Some(report.clone());
                let fixable = report.status != Status::NeedsInput;
                (if fixable { Verdict::Refused } else { Verdict::NeedsInput }, report.text)
            }
        };
        // A refusal quotes the model's own values back at it, and so may the archive.
        if verdict == Verdict::Done && call.tool.parse() != Ok(Tool::Recall) {
            self.sources.observe(&text);
        }
        Ok(Observation { verdict, text })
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
        let Agent { memory, run, .. } = self.agent;
        let slip = |status, text: String| Ok(Finding::Slip(Report::new(status, text)));
        let tool = match call.tool.parse() {
            Ok(tool) if self.offered.contains(&tool) => tool,
            Ok(_) => {
                return slip(Status::Refused, "A chat run cannot act on the instrument.".into());
            }
            Err(_) => return slip(Status::Failed, format!("There is no tool `{}`.", call.tool)),
        };
        let Ok(argument) = &call.argument else {
            return slip(
                Status::Failed,
                format!("`{tool}` takes one string, `{}`.", tool.parameter()),
            );
        };
        Ok(match tool {
            Tool::Act => {
                self.agent.journal.set_mode(run, Mode::Agent)?;
                let author = Author::Model { message: self.agent.request };
                match self.grounded(argument, Sources::stray_in_script) {
                    Ok(script) => Finding::Deed(self.agent.submit(&script, author).await),
                    Err(slip) => Finding::Slip(slip),
                }
            }
            Tool::ProposeRule => match self.grounded(argument, Sources::stray_in_rule) {
                Ok(rule) => Finding::Deed(self.agent.teach(rule).await),
                Err(slip) => Finding::Slip(slip),
            },
            Tool::Inspect => self.inspect(argument).await?,
            Tool::History => Finding::Look(memory.history(argument, run)?),
            // The first recall may have to download its models.
            Tool::Recall => tokio::select! {
                found = memory.recall_for(argument, run) => Finding::Look(found?),
                () = self.agent.controls.stopped() => return slip(Status::Stopped, "Stopped.".into()),
            },
        })
    }

    /// Parses what a model wrote, and refuses anything in it that it made up.
    fn grounded<T>(
        &self,
        text: &str,
        stray: fn(&Sources<'a>, &T) -> Option<String>,
    ) -> Result<T, Report>
    where
        T: std::str::FromStr<Err = script::Error>,
    {
        let parsed = text.parse().map_err(|error: script::Error| {
            let bare = error.problem == Problem::BareNumber;
            Report::new(if bare { Status::NeedsInput } else { Status::Failed }, error)
        })?;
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

    async fn inspect(&self, what: &str) -> journal::Result<Finding> {
        let what = what.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| what.contains(word));
        if names(&["scan", "image"]) {
            return self.measurements(ActionKind::Scan).map(Finding::Look);
        }
        if names(&["spectr"]) {
            return self.measurements(ActionKind::Spectrum).map(Finding::Look);
        }
        let reading = match self.agent.executor {
            Ok(executor) => executor.read(self.agent.run).await.map_err(|error| error.to_string()),
            Err(why) => Err(why.to_owned()),
        };
        Ok(match reading {
            Ok(text) => Finding::Look(Some(text)),
            Err(why) => Finding::Deed(Report::new(Status::Failed, why)),
        })
    }

    fn measurements(&self, kind: ActionKind) -> journal::Result<Option<String>> {
        let journal = self.agent.journal;
        let Some(run) = journal.last_measured_run(kind)? else { return Ok(None) };
        let line = |entry: record::Entry| match &entry.body {
            Body::Outcome { action, read_back, file: Some(_), .. } if action.kind() == kind => {
                let settings = read_back.map(|settings| format!("At {settings}: "));
                Some(format!("{}{}", settings.unwrap_or_default(), entry.body))
            }
            _ => None,
        };
        let lines: Vec<String> = journal.entries(run)?.into_iter().filter_map(line).collect();
        let shown = &lines[lines.len().saturating_sub(MOST_MEASUREMENTS)..];
        Ok(Some(format!(
            "From run {run}, {} of {}:\n{}",
            shown.len(),
            lines.len(),
            shown.join("\n")
        )))
    }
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
