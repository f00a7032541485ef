//! The operator's side of the service: the events they follow and the question they are asked.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use api::{
    Activity, Answer, ApprovalLevel, Ask, Connection, Event, ModelState, Question, QuestionId,
    RunId,
};
use parking_lot::Mutex;
use safety::{Controls, Operator};
use tokio::sync::{broadcast, oneshot};

use crate::errors::usage;
use crate::night::Alerts;

const EVENT_BACKLOG: usize = 1024;

pub struct Desk {
    pub alerts: Arc<Alerts>,
    events: broadcast::Sender<Event>,
    live: Mutex<Live>,
    controls: Controls,
    questions_asked: AtomicU32,
    is_retired: AtomicBool,
    awaited: Mutex<Option<(QuestionId, oneshot::Sender<Answer>)>>,
}

/// The events so far, folded, for a front end that comes late.
#[derive(Clone)]
pub struct Live {
    pub connection: Connection,
    pub model: ModelState,
    pub activity: Activity,
    /// The last activity that was no pause.
    pub resumes_to: Activity,
    pub question: Option<Question>,
    pub approval_level: ApprovalLevel,
}

impl Desk {
    pub fn new(approval_level: ApprovalLevel, controls: Controls, data_folder: &Path) -> Self {
        let live = Live {
            connection: Connection::NotConnected,
            model: ModelState::NotLoaded,
            activity: Activity::Idle,
            resumes_to: Activity::Idle,
            question: None,
            approval_level,
        };
        Self {
            alerts: Arc::new(Alerts::new(data_folder)),
            events: broadcast::Sender::new(EVENT_BACKLOG),
            live: Mutex::new(live),
            controls,
            questions_asked: AtomicU32::new(0),
            is_retired: AtomicBool::new(false),
            awaited: Mutex::new(None),
        }
    }

    /// Those who followed `earlier` now follow this one, and hear only alarms from that.
    pub fn take_over(&mut self, earlier: &Self) {
        earlier.is_retired.store(true, Ordering::Relaxed);
        (self.events, self.alerts) = (earlier.events.clone(), earlier.alerts.clone());
        self.questions_asked = earlier.questions_asked.load(Ordering::Relaxed).into();
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Event> {
        self.events.subscribe()
    }

    pub fn live(&self) -> Live {
        self.live.lock().clone()
    }

    pub fn emit(&self, event: Event) {
        if self.is_retired.load(Ordering::Relaxed) && !matches!(event, Event::Alarm(_)) {
            return;
        }
        // Sent under the lock, so that the order of events is the order of the folding.
        let mut live = self.live.lock();
        match &event {
            Event::Connection(connection) => live.connection = connection.clone(),
            Event::Model(model) => live.model = model.clone(),
            Event::Activity(pause @ (Activity::Pausing | Activity::Paused)) => {
                live.activity = pause.clone();
            }
            Event::Activity(activity) => {
                (live.activity, live.resumes_to) = (activity.clone(), activity.clone());
            }
            Event::Asked(question) => live.question = Some(question.clone()),
            Event::Closed(_) => live.question = None,
            Event::ApprovalLevel(level) => live.approval_level = *level,
            Event::Alarm(alarm) => {
                tracing::error!(alarm);
                self.alerts.raise(alarm);
            }
            _ => {}
        }
        // It is no error that nobody listens.
        let _ = self.events.send(event);
    }

    pub fn answer(&self, question: QuestionId, answer: Answer) -> Result<(), api::Error> {
        let awaited = self.awaited.lock().take_if(|(id, _)| *id == question);
        let delivered = awaited.and_then(|(_, asker)| asker.send(answer).ok());
        delivered.ok_or_else(|| usage("That question is no longer open."))
    }
}

#[async_trait::async_trait]
impl Operator for Desk {
    async fn ask(&self, run: RunId, ask: Ask) -> Answer {
        let id = QuestionId(self.questions_asked.fetch_add(1, Ordering::Relaxed) + 1);
        let (asker, answered) = oneshot::channel();
        *self.awaited.lock() = Some((id, asker));
        self.emit(Event::Activity(Activity::AwaitingAnswer));
        self.emit(Event::Asked(Question { id, run, ask }));
        let answer = tokio::select! {
            biased;
            () = self.controls.stopped() => Answer::No,
            answer = answered => answer.unwrap_or(Answer::Unattended),
        };
        self.emit(Event::Closed(id));
        answer
    }

    fn approval_level(&self) -> ApprovalLevel {
        self.live.lock().approval_level
    }
}
