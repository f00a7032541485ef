//! Results go to standard output, as text or JSON lines. All else goes to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use api::{Response, RuleBook, Run, RunDetail, TokenUse, failed};
use serde_json::{Value, json};

use super::{Result, views};

pub struct Output {
    json: bool,
    /// The reader has gone, as `head` does. That is no error.
    pub is_closed: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, is_closed: false }
    }

    pub fn print(&mut self, json: &Value, text: &str) -> Result<()> {
        self.line(&if self.json { json.to_string() } else { printable(text) })
    }

    pub fn response(&mut self, response: &Response) -> Result<()> {
        match response {
            Response::Done | Response::Snapshot(_) => self.print(&json!({ "done": true }), "Done."),
            Response::Finished(report) => self.print(&json!(report), &views::report(report)),
            Response::Plan(plan) => self.print(&json!(plan), &views::plan(plan)),
            Response::Frame(frame) => {
                self.print(&json!(frame), &format!("{} at {}", frame.size(), frame.center))
            }
            Response::Verified(state) => self.print(&json!({ "verified": state }), state),
            Response::Runs(runs) if runs.is_empty() => self.for_people("No runs yet."),
            Response::Runs(runs) => {
                runs.iter().try_for_each(|run| self.print(&run_json(run), &views::run_line(run)))
            }
            Response::Run(detail @ RunDetail { run, entries }) => {
                let more = json!({ "entries": entries, "tokens": TokenUse::among(entries) });
                let json = with(run_json(run), more);
                self.print(&json, &views::run_in_full(detail))
            }
            Response::Rules(book) => self.rules(book),
            Response::Review(review) => self.print(&json!(review), &views::review(review)),
            Response::Memory(stats) => self.print(&json!(stats), &views::stats(stats)),
            Response::Compressed(done) => self.print(&json!(done), &views::compression(done)),
            Response::Hits(found) => self.print(&json!(found), &views::hits(found)),
            Response::Imported(report) => self.print(&json!(report), &report.to_string()),
            Response::Watched(folder) => {
                let name = folder.as_ref().map_or("no folder".into(), |it| it.to_string_lossy());
                self.print(&json!({ "watched": folder }), &format!("Watching {name}."))
            }
            Response::Device(response) => super::devices::print(response, self),
            Response::Examined(found) => super::doctor::print(found, self),
            Response::Gallery(response) => super::gallery::print(response, self),
            Response::Night(response) => super::night::print(response, self),
            Response::Provider(response) => super::provider::print(response, self),
            Response::Working(response) => super::working::print(response, self),
            Response::Setup(response) => super::setup::print(response, self),
            Response::LongTerm(response) => super::memos::print(response, self),
            Response::Text(text) => self.print(&json!({ "text": text }), text.trim_end()),
        }
    }

    fn rules(&mut self, book: &RuleBook) -> Result<()> {
        if book.rules.is_empty() {
            self.for_people("You have set no rules.")?;
        }
        for rule in &book.rules {
            let more = json!({ "meaning": rule.meaning, "enforced": rule.enforced });
            self.print(&with(json!(rule.record), more), &views::rule(rule))?;
        }
        self.for_people(&format!("\nBuilt-in protection:\n  {}", book.built_in.join("\n  ")))
    }

    pub fn for_people(&mut self, text: &str) -> Result<()> {
        if self.json { Ok(()) } else { self.line(&printable(text)) }
    }

    fn line(&mut self, line: &str) -> Result<()> {
        match writeln!(io::stdout(), "{line}") {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => self.is_closed = true,
            Err(cause) => return Err(failed(format!("Cannot write the output: {cause}."))),
            Ok(()) => {}
        }
        Ok(())
    }
}

/// A failure to write this has nowhere to be reported, and must not end a run.
pub fn note(text: impl Display) {
    let _ = io::stderr().write_all(printable(&format!("{text}\n")).as_bytes());
}

/// A model's text must not move the cursor and so repaint a plan that awaits approval.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !"\n\t".contains(c), "\u{fffd}")
}

fn run_json(run: &Run) -> Value {
    with(json!(run), json!({ "run": run.id }))
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}
