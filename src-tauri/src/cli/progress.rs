//! What is going on, on standard error: one live line on a terminal, and plain lines in a log.

use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::time::Duration;

use api::{Activity, Body, Connection, Event, ModelState};
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{note, printable};

const DOWNLOAD: &str = "{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left";
const WORK: &str = "{msg} {wide_bar} {percent}%, {eta} left";
const STATUS: &str = "{spinner} {wide_msg}";
const TICK: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Progress {
    bar: Option<ProgressBar>,
    /// What is going on, so that it is announced once.
    subject: String,
}

impl Progress {
    pub fn show(&mut self, event: &Event) {
        match event {
            Event::Model(ModelState::Downloading { file, done_bytes, total_bytes }) => {
                if let Some(bar) = self.begin(&format!("Downloading {file}"), DOWNLOAD) {
                    bar.set_length(*total_bytes);
                    bar.set_position(*done_bytes);
                }
            }
            Event::Model(ModelState::Loading) => self.status("Loading the model"),
            Event::Model(ModelState::Ready) | Event::Activity(Activity::Thinking) => {
                self.status("Thinking");
            }
            Event::Activity(Activity::Executing { step, number, count, time_left }) => {
                let step = printable(&format!("Step {number} of {count}: {step}"));
                if let Some(bar) = self.begin(&step, STATUS) {
                    bar.set_message(format!("{step} ({} left)", time_left.roughly()));
                }
            }
            Event::Activity(Activity::Pausing) => self.status("Pausing after this step"),
            Event::Activity(Activity::Paused) => self.status("Paused; r and Enter resumes"),
            Event::Activity(Activity::Stopping) => self.status("Stopping"),
            Event::Activity(Activity::Idle | Activity::AwaitingAnswer) => self.clear(),
            Event::Progress(Some(api::Progress { task, done, total })) => {
                if let Some(bar) = self.begin(&printable(task), WORK) {
                    bar.set_length(*total);
                    bar.set_position(*done);
                }
            }
            Event::Progress(None) => self.clear(),
            Event::Imported(report) => self.note(report),
            Event::Setback(text) => self.note(text),
            Event::Alarm(alarm) => self.note(format!("ALARM: {alarm}")),
            Event::Connection(Connection::Lost(why)) => self.note(format!("No connection: {why}")),
            Event::Entry(entry) if matches!(entry.body, Body::Thought { .. }) => {
                self.note(&entry.body);
            }
            _ => {}
        }
    }

    /// A line that stays.
    pub fn note(&self, text: impl Display) {
        match &self.bar {
            Some(bar) => bar.suspend(|| note(text)),
            None => note(text),
        }
    }

    pub fn clear(&mut self) {
        self.subject.clear();
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }

    fn status(&mut self, subject: &str) {
        self.begin(subject, STATUS);
    }

    fn begin(&mut self, subject: &str, template: &str) -> Option<&ProgressBar> {
        if self.subject != subject {
            self.clear();
            self.subject = subject.into();
            if io::stderr().is_terminal() {
                let style = ProgressStyle::with_template(template).ok()?;
                let bar =
                    ProgressBar::no_length().with_style(style).with_message(subject.to_owned());
                bar.enable_steady_tick(TICK);
                self.bar = Some(bar);
            } else {
                note(subject);
            }
        }
        self.bar.as_ref()
    }
}
