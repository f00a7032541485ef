//! A run from its message to its reply.

use std::sync::Arc;

use agent::Agent;
use api::{
    Activity, Error, Event, Mode, ModeChoice, ModelState, PlanView, Recovery, RuleId, RunId,
    RunReport, Status, TokenUse,
};
use journal::NewRun;
use models::{Loading, Tool};
use safety::{Author, Report, Submission};
use script::{Problem, Rule, Script};

use crate::Core;
use crate::errors::{self, failed, usage};

/// What a message turns out to be.
pub(crate) enum Job<'a> {
    Script(Script, &'a [RuleId]),
    Shift(Box<crate::night::Shift>),
    Rule(Rule),
    Conversation(ModeChoice),
    /// Another program's call of `act` or `propose_rule`.
    Outsider(Tool, &'a str),
    /// Meant as a script or a rule, and wrong in a way that no model should guess about.
    Misspelt(script::Error),
}

pub(crate) fn check_message(text: &str) -> Result<(), Error> {
    if text.trim().is_empty() { Err(usage("The message is empty.")) } else { check_size(text) }
}

pub(crate) fn check_size(text: &str) -> Result<(), Error> {
    if text.len() > script::MAX_BYTES {
        return Err(usage(format!("A message holds at most {} bytes.", script::MAX_BYTES)));
    }
    Ok(())
}

impl Core {
    pub(crate) async fn say(
        self: &Arc<Self>,
        text: &str,
        choice: ModeChoice,
    ) -> Result<RunReport, Error> {
        check_message(text)?;
        let job = self.sort(text, choice);
        let acts = choice == ModeChoice::Agent || matches!(job, Job::Script(..));
        self.run(text, if acts { Mode::Agent } else { Mode::Chat }, job).await
    }

    pub(crate) async fn run_script(
        self: &Arc<Self>,
        text: &str,
        suspend: &[RuleId],
    ) -> Result<RunReport, Error> {
        let script = self.typed(text, suspend)?;
        self.run(text, Mode::Agent, Job::Script(script, suspend)).await
    }

    pub(crate) async fn run_tool(
        self: &Arc<Self>,
        tool: Tool,
        argument: &str,
    ) -> Result<RunReport, Error> {
        let mode = if tool == Tool::Act { Mode::Agent } else { Mode::Chat };
        let request = format!("An MCP client called {tool}: {argument}");
        self.run(&request, mode, Job::Outsider(tool, argument)).await
    }

    pub(crate) async fn dry_run(&self, text: &str, suspend: &[RuleId]) -> Result<PlanView, Error> {
        let script = &self.typed(text, suspend)?;
        let _turn = self.claim_turn()?;
        let submission = Submission { script, author: Author::Operator { suspend } };
        routines::preview(self.executor().await?, submission).await.map_err(errors::of_safety)
    }

    pub(crate) fn recovery(&self) -> Result<Option<Recovery>, Error> {
        safety::recovery(self.journal(), &self.parts.address).map_err(failed)
    }

    pub(crate) async fn recover(self: &Arc<Self>) -> Result<RunReport, Error> {
        let script = self.recovery()?.and_then(|recovery| recovery.script);
        self.run_script(&script.ok_or_else(|| usage("There is nothing to restore."))?, &[]).await
    }

    pub(crate) fn dismiss_recovery(&self) -> Result<(), Error> {
        safety::dismiss_recovery(self.journal(), &self.parts.address).map_err(failed)?;
        self.desk.emit(Event::Recovery(None));
        Ok(())
    }

    pub(crate) async fn load_model(&self) -> Result<(), Error> {
        let Some(model) = &self.parts.model else { return Ok(()) };
        let show = |state| self.desk.emit(Event::Model(state));
        let report = |loading| match loading {
            Loading::Downloading { file, done_bytes, total_bytes } => {
                show(ModelState::Downloading { file, done_bytes, total_bytes });
            }
            Loading::Preparing => show(ModelState::Loading),
        };
        let loaded = model.load(&report).await;
        show(
            loaded.clone().map_or_else(|error| ModelState::Failed(error.0), |()| ModelState::Ready),
        );
        loaded.map_err(failed)
    }

    fn typed(&self, text: &str, suspend: &[RuleId]) -> Result<Script, Error> {
        let script = text.parse().map_err(errors::of_syntax)?;
        for &id in suspend {
            self.rulebook.find(id).map_err(errors::of_rules)?;
        }
        Ok(script)
    }

    fn sort(&self, text: &str, choice: ModeChoice) -> Job<'static> {
        let (no_model, may_act) = (self.parts.model.is_none(), choice != ModeChoice::Chat);
        let past_guessing = |error: &script::Error| match error.problem {
            Problem::Value => true,
            // In prose, "-1 to 1 V" shares its unit.
            Problem::BareNumber => no_model || !script::prose::numbers(text).is_empty(),
            Problem::Syntax => false,
        };
        match (text.parse(), text.parse::<Rule>()) {
            // "Note the drift" is a sentence sooner than it is a rule.
            (_, Ok(rule)) if rule.is_enforced() || no_model => Job::Rule(rule),
            (_, Err(error)) if past_guessing(&error) => Job::Misspelt(error),
            (Ok(script), _) if may_act => Job::Script(script, &[]),
            (Err(error), _) if may_act && past_guessing(&error) => Job::Misspelt(error),
            _ => Job::Conversation(choice),
        }
    }

    pub(crate) fn claim_turn(&self) -> Result<tokio::sync::OwnedMutexGuard<()>, Error> {
        if self.housekeeping.is_closed() {
            return Err(failed("Tipwright is closing."));
        }
        let turn = self.turn.clone().try_lock_owned();
        turn.map_err(|_| failed("A run is in progress. Wait for it to end, or stop it."))
    }

    pub(crate) async fn run(
        self: &Arc<Self>,
        request: &str,
        mode: Mode,
        job: Job<'_>,
    ) -> Result<RunReport, Error> {
        let turn = self.claim_turn()?;
        let _awake = self.rest.wake();
        self.controls.reset();
        let executor = self.executor().await;
        let (instrument, simulated) = (&self.parts.address, self.place().simulated == Some(true));
        let run = self.journal().begin_run(NewRun { request, mode, instrument, simulated });
        let run = run.map_err(failed)?.id;
        tracing::info!(%run, "a run began");
        self.inbox.open(run);

        let executor = executor.as_ref().copied().map_err(|error| error.message.as_str());
        let under_way = executor.map(|executor| executor.begin_run(run));
        let Report { status, text: reply } = self.work(run, request, executor, job).await;
        drop(under_way);

        let hand_back_unread = self.inbox.close(self.journal(), status);
        let finished = self.journal().finish_run(run, status, &reply);
        drop(turn);
        self.desk.emit(Event::Activity(Activity::Idle));
        hand_back_unread();
        let finished = finished.map_err(|error| match error.to_string() {
            error if reply.contains(&error) => failed(&reply),
            error => failed(format!("{reply}\n{error}")),
        })?;
        tracing::info!(%run, %status, "a run ended");
        self.desk.emit(Event::Recovery(self.recovery()?));
        self.tidy_memory();
        let tokens = TokenUse::among(&self.journal().entries(run).map_err(failed)?);
        Ok(RunReport { run, mode: finished.mode, status, reply, simulated, tokens })
    }

    async fn work(
        &self,
        run: RunId,
        request: &str,
        executor: Result<&safety::Executor, &str>,
        job: Job<'_>,
    ) -> Report {
        let agent = Agent {
            run,
            request,
            mode: if let Job::Conversation(choice) = job { choice } else { ModeChoice::Auto },
            journal: self.journal(),
            memory: &self.memory,
            rulebook: &self.rulebook,
            executor,
            place: self.place(),
            operator: &*self.desk,
            controls: &self.controls,
            events: &self.events(),
            inbox: &self.inbox,
        };
        match job {
            Job::Script(script, suspend) => {
                agent.submit(&script, Author::Operator { suspend }).await
            }
            Job::Shift(shift) => match executor {
                Ok(executor) => self.work_shift(executor, run, *shift).await,
                Err(why) => {
                    Report::new(Status::Failed, format!("{why}\n{}", safety::NOTHING_WRITTEN))
                }
            },
            Job::Rule(rule) => agent.teach(rule).await,
            Job::Outsider(tool, argument) => agent.serve_outsider(tool, argument).await,
            Job::Misspelt(error) => Report::new(Status::NeedsInput, error),
            Job::Conversation(_) => {
                let Some(model) = &self.parts.model else {
                    return Report::new(
                        Status::NeedsInput,
                        "No model is chosen, so only scripts and rules are understood.",
                    );
                };
                self.desk.emit(Event::Activity(Activity::Thinking));
                tokio::select! {
                    loaded = self.load_model() => match loaded {
                        Ok(()) => agent.converse(&**model).await,
                        Err(error) => Report::new(Status::Failed, error),
                    },
                    () = self.controls.stopped() => Report::new(Status::Stopped, "Stopped."),
                }
            }
        }
    }
}
