//! All that the window knows, and how updates and replies change it. Nothing here draws.

mod bench;
mod calls;
mod fetched;
mod gallery;
mod gauge;
mod history;
#[cfg(test)]
mod tests;

use api::spm::{Identity, Seconds};
use api::{
    Activity, Compression, Connection, Error, Event, GalleryRequest, MemoryStats, PlanView,
    Question, Request, Response, RuleBook, RuleId, Snapshot, Status, Update,
};

pub use bench::{Bench, Sample, Scan};
pub use calls::Calls;
pub use fetched::Fetched;
pub use gallery::{Gallery, Loaded, Preview};
pub use gauge::Gauge;
pub use history::{History, RunLog};

use crate::{Call, Incoming};

/// With what was asked, so that it is never shown beside a changed script.
pub struct DryRun {
    script: String,
    suspend: Vec<RuleId>,
    plan: Result<PlanView, String>,
}

/// A passing message about something that the operator did.
#[derive(Debug, PartialEq)]
pub struct Toast {
    pub text: String,
    pub is_error: bool,
    pub since_s: f64,
}

#[derive(Default)]
pub struct Archive {
    pub watched: Option<std::path::PathBuf>,
    pub progress: Option<api::Progress>,
    /// The last import, asked for or from the watched folder.
    pub imported: Option<api::ImportReport>,
}

#[derive(Default)]
pub struct State {
    /// The window's own clock.
    pub now_s: f64,
    /// `None` until the service has introduced itself.
    pub status: Option<Snapshot>,
    /// When the activity, and with it the time left, was reported.
    pub activity_since_s: f64,
    /// The most time that the running plan has had left.
    pub plan_duration: Seconds,
    /// When the question was put.
    pub question_since_s: f64,
    pub bench: Bench,
    pub gallery: Gallery,
    pub history: History,
    pub rules: RuleBook,
    pub memory: MemoryStats,
    pub gauge: Gauge,
    /// The last compression, or undoing of one, that was asked for here.
    pub compression: Option<Compression>,
    pub dry_run: Option<DryRun>,
    pub archive: Archive,
    /// A message that started no run, and why not.
    pub unsent: Option<(String, Error)>,
    pub alarms: Vec<String>,
    pub toast: Option<Toast>,
}

impl State {
    pub fn identity(&self) -> Option<&Identity> {
        match &self.status.as_ref()?.connection {
            Connection::Connected(identity) => Some(identity),
            Connection::NotConnected | Connection::Lost(_) => None,
        }
    }

    pub fn is_simulated(&self) -> bool {
        self.identity().is_some_and(|identity| identity.simulated)
    }

    pub fn activity(&self) -> &Activity {
        self.status.as_ref().map_or(&Activity::Idle, |status| &status.activity)
    }

    pub fn question(&self) -> Option<&Question> {
        self.status.as_ref()?.question.as_ref()
    }

    pub fn is_busy(&self) -> bool {
        *self.activity() != Activity::Idle
    }

    pub fn readings_are_fresh(&self) -> bool {
        self.identity().is_some() && self.bench.fresh_until_s > self.now_s
    }

    pub fn dry_run_of(
        &self,
        script: &str,
        suspend: &[RuleId],
    ) -> Option<&Result<PlanView, String>> {
        let tried = self.dry_run.as_ref()?;
        (tried.script == script && tried.suspend == suspend).then_some(&tried.plan)
    }

    pub fn apply(&mut self, incoming: Incoming, calls: &mut Calls) {
        match incoming {
            Incoming::Update(Update::Reset(snapshot)) => self.reset(*snapshot, calls),
            Incoming::Update(Update::Event(event)) => self.apply_event(*event, calls),
            Incoming::Reply(call, result) => self.apply_reply(call, result, calls),
            Incoming::Fault(cause) => self.raise(format!("The window missed an update: {cause}")),
        }
    }

    fn reset(&mut self, snapshot: Snapshot, calls: &mut Calls) {
        if self.status.replace(snapshot).is_none() {
            calls.send(Request::Connect);
            calls.send(Request::LoadModel);
        }
        (self.activity_since_s, self.question_since_s) = (self.now_s, self.now_s);
        self.history = History::default();
        self.gallery.clear();
        self.bench.next_frame = None;
        self.archive.progress = None;
        // The start of another scan may be among the missed events.
        self.bench.is_following_scan = false;
        calls.send(History::newest());
        calls.send(Request::Rules);
        calls.send(Request::MemoryStats);
    }

    fn apply_event(&mut self, event: Event, calls: &mut Calls) {
        let Some(status) = &mut self.status else { return };
        match event {
            // The app makes a reset of it.
            Event::Reopened(_) => {}
            Event::Connection(connection) => {
                if matches!(connection, Connection::Connected(_)) {
                    calls.send_once(Request::NextFrame);
                }
                status.connection = connection;
            }
            Event::Model(model) => status.model_state = model,
            Event::Recovery(recovery) => status.recovery = recovery,
            Event::ApprovalLevel(level) => status.approval_level = level,
            Event::Activity(activity) => {
                self.plan_duration = match activity {
                    Activity::Executing { time_left, .. } => self.plan_duration.max(time_left),
                    Activity::Pausing | Activity::Paused => self.plan_duration,
                    _ => Seconds(0.0),
                };
                status.activity = activity;
                self.activity_since_s = self.now_s;
            }
            Event::Asked(question) => {
                status.question = Some(question);
                self.question_since_s = self.now_s;
            }
            Event::Closed(id) => drop(status.question.take_if(|question| question.id == id)),
            Event::Readings { at, readings } => self.bench.read(at, readings, self.now_s),
            Event::ScanStarted(settings) => self.bench.start_scan(settings, self.is_simulated()),
            Event::ScanRows(rows) => self.bench.add_rows(&rows),
            Event::Run(run) => {
                if run.status != Status::Running {
                    // Rules may have acted, and the plan that was tried may no longer hold.
                    self.rules_changed(calls);
                    calls.send(Request::MemoryStats);
                }
                self.history.merge_run(run);
            }
            Event::Entry(entry) => {
                self.bench.follow(&entry.body);
                self.history.add_entry(entry);
                self.gauge.fall_behind();
            }
            Event::Delta { run, text } => self.history.extend_draft(run, &text),
            Event::RulesChanged => self.rules_changed(calls),
            Event::Memory(stats) => self.set_memory(stats, calls),
            Event::Setback(text) => self.tell(text, true),
            // Its panel keeps these.
            Event::Device(_) => {}
            Event::Alarm(text) => self.raise(text),
            Event::Progress(progress) => self.archive.progress = progress,
            Event::Imported(report) => self.set_imported(report, calls),
        }
    }

    fn rules_changed(&mut self, calls: &mut Calls) {
        self.dry_run = None;
        calls.send(Request::Rules);
    }

    fn set_memory(&mut self, stats: MemoryStats, calls: &mut Calls) {
        if stats.archived_entries != self.memory.archived_entries {
            self.history.refresh(calls);
        }
        self.memory = stats;
    }

    fn set_imported(&mut self, report: api::ImportReport, calls: &mut Calls) {
        self.archive.imported = Some(report);
        calls.send(Request::MemoryStats);
    }

    fn raise(&mut self, alarm: String) {
        if !self.alarms.contains(&alarm) {
            self.alarms.push(alarm);
        }
    }

    pub fn tell(&mut self, text: String, is_error: bool) {
        self.toast = Some(Toast { text, is_error, since_s: self.now_s });
    }

    fn apply_reply(&mut self, call: Call, result: Result<Response, Error>, calls: &mut Calls) {
        let (call, response) = match (call, result) {
            (Call::Service(Request::Gallery(GalleryRequest::Load { file })), answer) => {
                return self.gallery.add_file(file, answer);
            }
            (Call::Service(Request::Gallery(GalleryRequest::Thumbnail { file })), answer) => {
                return self.gallery.add_thumbnail(file, answer);
            }
            (call, Ok(response)) => (call, response),
            (call, Err(error)) => return self.apply_failure(call, error),
        };
        match (call, response) {
            (Call::Service(Request::DryRun { script, suspend }), Response::Plan(plan)) => {
                self.dry_run = Some(DryRun { script, suspend, plan: Ok(plan) });
            }
            (Call::Dialog(_), Response::Text(text)) => self.tell(text, false),
            (Call::Service(Request::Connect), _) => calls.send_once(Request::NextFrame),
            // A write's read-back may have overtaken it.
            (_, Response::Frame(frame)) => {
                self.bench.next_frame = self.bench.next_frame.or(Some(frame));
            }
            (_, Response::Imported(report)) => self.set_imported(report, calls),
            (_, Response::Watched(folder)) => self.archive.watched = folder,
            (_, Response::Runs(runs)) => runs.into_iter().for_each(|r| self.history.merge_run(r)),
            (_, Response::Run(detail)) => self.history.merge_detail(detail),
            (_, Response::Rules(rules)) => self.rules = rules,
            (_, Response::Memory(stats)) => {
                self.gauge.counted(self.now_s);
                self.set_memory(stats, calls);
            }
            (_, Response::LongTerm(response)) => {
                calls.send_once(Request::MemoryStats);
                if let api::LongTermResponse::Slept(report) = response {
                    self.tell(report.to_string(), false);
                }
            }
            (_, Response::Provider(api::ProviderResponse::SayNext { text, mode })) => {
                calls.send(Request::Say { text, mode });
            }
            (_, Response::Verified(text)) => self.tell(text, false),
            (_, Response::Compressed(compression)) => {
                let Compression { before, after, .. } = compression;
                self.set_memory(after, calls);
                if compression.runs.is_empty() {
                    return self.tell("There is nothing to compress.".into(), false);
                }
                let (before, after) = (before.active_tokens, after.active_tokens);
                self.tell(format!("Memory went from {before} to {after} tokens."), false);
                self.compression = Some(compression);
            }
            // Events have told the rest.
            _ => {}
        }
    }

    fn apply_failure(&mut self, call: Call, error: Error) {
        let Call::Service(request) = call else { return self.tell(error.message, true) };
        match request {
            Request::Say { text, .. }
            | Request::Provider(api::ProviderRequest::Tell { text, .. }) => {
                let earlier = self.unsent.take().map(|(earlier, _)| earlier + "\n");
                self.unsent = Some((earlier.unwrap_or_default() + &text, error));
            }
            Request::Stop => self.raise(format!("Stop was not confirmed: {error}")),
            Request::Withdraw => self.raise(format!("Withdraw was not confirmed: {error}")),
            Request::DryRun { script, suspend } => {
                self.dry_run = Some(DryRun { script, suspend, plan: Err(error.message) });
            }
            Request::Connect => {
                if let Some(status) = &mut self.status {
                    status.connection = Connection::Lost(error.message);
                }
            }
            Request::Run(id) => {
                self.history.give_up_on(id);
                self.tell(error.message, true);
            }
            // The model's state, or the connection's, says so.
            Request::LoadModel | Request::NextFrame => {}
            _ => self.tell(error.message, true),
        }
    }
}
