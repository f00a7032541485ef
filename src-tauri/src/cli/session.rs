//! Seeing a request through: its progress, its questions, the operator's keys and Ctrl-C.

use std::io::{self, IsTerminal};
use std::time::Duration;

use api::{
    Activity, Answer, Ask, Event, ModeChoice, NightRequest, ProviderRequest, ProviderResponse,
    Question, Request, Response, Scope, Snapshot, failed,
};
use service::Service;
use tokio::sync::broadcast::{self, error::RecvError};
use tokio::sync::watch;
use tokio::task::{JoinError, JoinSet};
use tokio::time::timeout;

use super::input::Lines;
use super::progress::Progress;
use super::{Result, views};

const KEYS: &str = "Type a letter and Enter: p pauses, r resumes, s stops, w withdraws.";
const TOLD: &str = "Added to this run. Approved steps go on; s and Enter stops them.";
/// For a run that a shutdown has stopped to hand in its report.
const GRACE: Duration = Duration::from_secs(1);

pub struct Session {
    service: Service,
    events: broadcast::Receiver<Event>,
    interrupted: watch::Receiver<bool>,
    /// Answers and keys, sent while the main request is under way.
    asides: JoinSet<Result<Response>>,
    lines: Lines,
    progress: Progress,
    /// The last question seen, and whether it waits for the operator.
    question: Option<(Question, bool)>,
    yes: bool,
    has_terminal: bool,
    has_shown_keys: bool,
    /// In a conversation, the mode of what is typed during a run.
    message_mode: Option<ModeChoice>,
    /// Typed during the last run, which ended without reading it.
    unread: Option<String>,
}

impl Session {
    /// A command that only reads has nothing to make safe, so Ctrl-C just ends it.
    pub fn new(service: Service, yes: bool, writes: bool) -> Result<Self> {
        let (interrupt, interrupted) = watch::channel(false);
        if writes {
            let signal = crate::signal::termination()
                .map_err(|cause| failed(format!("Cannot catch Ctrl-C: {cause}.")))?;
            let service = service.clone();
            tokio::spawn(async move {
                signal.await.announce(&service).await;
                interrupt.send_replace(true);
            });
        }
        Ok(Self {
            events: service.subscribe(),
            service,
            interrupted,
            asides: JoinSet::new(),
            lines: Lines::default(),
            progress: Progress::default(),
            question: None,
            yes,
            has_terminal: io::stdin().is_terminal() && io::stderr().is_terminal(),
            has_shown_keys: false,
            message_mode: None,
            unread: None,
        })
    }

    pub fn has_terminal(&self) -> bool {
        self.has_terminal
    }

    pub fn take_messages(&mut self, mode: ModeChoice) {
        self.message_mode = Some(mode);
    }

    pub async fn snapshot(&self) -> Result<Box<Snapshot>> {
        match self.service.handle(Request::Snapshot).await? {
            Response::Snapshot(snapshot) => Ok(snapshot),
            _ => Err(failed("The service gave no snapshot.")),
        }
    }

    /// The next line of standard input. Alarms are still shown meanwhile.
    pub async fn next_line(&mut self) -> Result<Option<String>> {
        if self.unread.is_some() {
            return Ok(self.unread.take());
        }
        loop {
            tokio::select! {
                biased;
                true = is_raised(&mut self.interrupted) => return Err(interrupted()),
                line = self.lines.next() => return line,
                event = self.events.recv() => self.on_event(event).await,
            }
        }
    }

    pub async fn ask(&mut self, request: Request) -> Result<Response> {
        let is_new_run = matches!(
            request,
            Request::Say { .. } | Request::Do { .. } | Request::Night(NightRequest::Start { .. })
        );
        let is_run = is_new_run || request == Request::Recover;
        if (is_new_run || matches!(request, Request::DryRun { .. } | Request::Runs { .. }))
            && let Some(recovery) = self.snapshot().await?.recovery
        {
            self.progress.note(views::recovery(&recovery));
        }
        // Ctrl-C must not cut short what makes the instrument safe.
        let can_interrupt =
            !matches!(request, Request::Shutdown | Request::Stop | Request::Withdraw);
        if can_interrupt && *self.interrupted.borrow() {
            return Err(interrupted());
        }
        let mut work = tokio::spawn(self.handle(request));
        let response = loop {
            tokio::select! {
                biased;
                response = &mut work => break joined(response),
                true = is_raised(&mut self.interrupted), if can_interrupt => {
                    self.progress.note("Stopping safely.");
                    let shutdown = self.service.handle(Request::Shutdown).await;
                    self.on_aside(shutdown);
                    break timeout(GRACE, work).await.map_or(Err(interrupted()), joined);
                }
                line = self.lines.next(), if is_run && self.has_terminal => self.on_line(line),
                Some(aside) = self.asides.join_next() => self.on_aside(joined(aside)),
                event = self.events.recv() => self.on_event(event).await,
            }
        };
        // A withdrawal outlasts the run that it ends, and an alarm may be the last event of all.
        while let Some(aside) = self.asides.join_next().await {
            self.on_aside(joined(aside));
        }
        for _ in 0..self.events.len() {
            self.events.try_recv().iter().for_each(|event| self.progress.show(event));
        }
        self.progress.clear();
        self.question.iter_mut().for_each(|(_, waits)| *waits = false);
        response
    }

    fn handle(&self, request: Request) -> impl Future<Output = Result<Response>> + use<> {
        let service = self.service.clone();
        async move { service.handle(request).await }
    }

    fn send(&mut self, request: Request) {
        self.asides.spawn(self.handle(request));
    }

    fn on_aside(&mut self, response: Result<Response>) {
        match response {
            Ok(Response::Verified(state)) => self.progress.note(state),
            Ok(Response::Provider(ProviderResponse::SayNext { text, .. })) => {
                self.unread = Some(text);
            }
            Ok(_) => {}
            Err(error) => self.progress.note(error),
        }
    }

    async fn on_event(&mut self, event: std::result::Result<Event, RecvError>) {
        match event {
            Ok(Event::Asked(question)) => self.on_question(question),
            Ok(Event::Closed(id)) => {
                let closed = self.question.iter_mut().filter(|(question, _)| question.id == id);
                closed.for_each(|(_, waits)| *waits = false);
            }
            Ok(event) => {
                let executes = matches!(event, Event::Activity(Activity::Executing { .. }));
                if executes && self.has_terminal && !self.has_shown_keys {
                    self.has_shown_keys = true;
                    self.progress.note(KEYS);
                }
                self.progress.show(&event);
            }
            // A question may have been among the events that were missed.
            Err(_) => {
                if let Some(question) = self.snapshot().await.ok().and_then(|now| now.question) {
                    self.on_question(question);
                }
            }
        }
    }

    fn on_question(&mut self, question: Question) {
        if self.question.as_ref().is_some_and(|(seen, _)| seen.id == question.id) {
            return;
        }
        let (is_plan, needs_own_yes) = match &question.ask {
            Ask::Plan(plan) => (true, !plan.needs_own_approval.is_empty()),
            Ask::Rule { .. } => (false, false),
        };
        self.progress.clear();
        if !(self.yes && is_plan && !needs_own_yes) {
            self.progress.note(views::question(&question.ask));
        }
        self.question = Some((question, true));
        if self.has_terminal && (!self.yes || needs_own_yes) {
            self.prompt(is_plan);
        } else if self.yes {
            self.answer(Answer::BlanketYes);
        } else {
            self.progress.note("Nobody is here to answer: use a terminal, or pass --yes.");
            self.answer(Answer::Unattended);
        }
    }

    fn prompt(&self, is_plan: bool) {
        self.progress.note(match is_plan {
            true => "Run it? y or n",
            false => "Pin it? y or n; or `sample` or `tip`, to review it when that changes",
        });
    }

    fn answer(&mut self, answer: Answer) {
        if let Some((question, waits @ true)) = &mut self.question {
            *waits = false;
            let question = question.id;
            self.send(Request::Answer { question, answer });
        }
    }

    fn on_line(&mut self, line: Result<Option<String>>) {
        let Ok(Some(line)) = line else {
            self.has_terminal = false;
            return self.answer(Answer::Unattended);
        };
        let waiting = self.question.as_ref().filter(|(_, waits)| *waits);
        let is_plan = waiting.map(|(question, _)| matches!(question.ask, Ask::Plan(_)));
        match (line.trim().to_lowercase().as_str(), is_plan) {
            ("s" | "stop", _) => self.send(Request::Stop),
            ("w" | "withdraw", _) => self.send(Request::Withdraw),
            ("p" | "pause", None) => self.send(Request::Pause),
            ("r" | "resume", None) => self.send(Request::Resume),
            ("y" | "yes", Some(_)) => self.answer(Answer::Yes),
            ("n" | "no", Some(_)) => self.answer(Answer::No),
            ("sample", Some(false)) => self.answer(Answer::YesFor(Scope::Sample)),
            ("tip", Some(false)) => self.answer(Answer::YesFor(Scope::Tip)),
            (_, Some(is_plan)) => self.prompt(is_plan),
            (typed, None) => match self.message_mode.filter(|_| typed.len() > 1) {
                Some(mode) => {
                    self.progress.note(TOLD);
                    self.send(ProviderRequest::Tell { text: line, mode }.into());
                }
                None => self.progress.note(KEYS),
            },
        }
    }
}

fn interrupted() -> api::Error {
    failed("Interrupted.")
}

fn joined(task: std::result::Result<Result<Response>, JoinError>) -> Result<Response> {
    task.map_err(|cause| failed(format!("Tipwright met a fault of its own: {cause}.")))?
}

async fn is_raised(flag: &mut watch::Receiver<bool>) -> bool {
    flag.wait_for(|raised| *raised).await.is_ok()
}
