//! The part of the journal that the window has seen. Replies and events may overlap or cross, so
//! everything is merged by its number.

use api::{Entry, Request, Run, RunDetail, RunId, Status};

use super::Calls;

/// What the arrow keys can bring back into the message field.
const RUNS_AT_START: u32 = 200;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub runs: Vec<RunLog>,
    /// What the model is writing for this run.
    pub draft: Option<(RunId, String)>,
}

pub struct RunLog {
    pub run: Run,
    /// Oldest first.
    pub entries: Vec<Entry>,
    is_loaded: bool,
}

impl RunLog {
    /// Fetches the entries when they are first shown, and again after a compression.
    pub fn load(&self, calls: &mut Calls) {
        if !self.is_loaded {
            calls.send_once(Request::Run(self.run.id));
        }
    }

    fn merge_entry(&mut self, entry: Entry) {
        match self.entries.binary_search_by_key(&entry.id, |known| known.id) {
            Ok(index) => self.entries[index] = entry,
            Err(index) => self.entries.insert(index, entry),
        }
    }
}

impl History {
    pub fn newest() -> Request {
        Request::Runs { before: None, limit: RUNS_AT_START }
    }

    pub fn get(&self, id: RunId) -> Option<&RunLog> {
        self.runs.get(self.position(id).ok()?)
    }

    fn get_mut(&mut self, id: RunId) -> Option<&mut RunLog> {
        let index = self.position(id).ok()?;
        self.runs.get_mut(index)
    }

    fn position(&self, id: RunId) -> Result<usize, usize> {
        self.runs.binary_search_by_key(&id, |log| log.run.id)
    }

    pub(super) fn merge_run(&mut self, run: Run) {
        let has_ended = run.status != Status::Running;
        self.draft.take_if(|(id, _)| *id == run.id && has_ended);
        match self.position(run.id) {
            Ok(index) if has_ended || self.runs[index].run.status == Status::Running => {
                self.runs[index].run = run;
            }
            // A reply that was overtaken by the run's end.
            Ok(_) => {}
            Err(index) => {
                self.runs.insert(index, RunLog { run, entries: vec![], is_loaded: false });
            }
        }
    }

    pub(super) fn merge_detail(&mut self, RunDetail { run, entries }: RunDetail) {
        let id = run.id;
        self.merge_run(run);
        let Some(log) = self.get_mut(id) else { return };
        let newest = entries.last().map(|entry| entry.id);
        log.entries.retain(|entry| Some(entry.id) > newest);
        log.entries.splice(..0, entries);
        log.is_loaded = true;
    }

    pub(super) fn give_up_on(&mut self, id: RunId) {
        if let Some(log) = self.get_mut(id) {
            log.is_loaded = true;
        }
    }

    pub(super) fn add_entry(&mut self, entry: Entry) {
        self.draft.take_if(|(id, _)| Some(*id) == entry.run);
        if let Some(log) = entry.run.and_then(|id| self.get_mut(id)) {
            log.merge_entry(entry);
        }
    }

    pub(super) fn extend_draft(&mut self, run: RunId, text: &str) {
        self.draft.take_if(|(id, _)| *id != run);
        self.draft.get_or_insert((run, String::new())).1.push_str(text);
    }

    /// Compression, or undoing it, has changed which runs and entries are archived.
    pub(super) fn refresh(&mut self, calls: &mut Calls) {
        self.runs.iter_mut().for_each(|log| log.is_loaded = false);
        if !self.runs.is_empty() {
            calls.send(Request::Runs { before: None, limit: self.runs.len() as u32 });
        }
    }
}
