//! Calls on their way to the service.

use api::Request;

use crate::Call;

#[derive(Default)]
pub struct Calls {
    unsent: Vec<Call>,
    unanswered: Vec<Call>,
}

impl Calls {
    pub fn send(&mut self, call: impl Into<Call>) {
        let call = call.into();
        self.unanswered.push(call.clone());
        self.unsent.push(call);
    }

    /// Does nothing while the same call awaits its answer, so it is safe in every frame.
    pub fn send_once(&mut self, call: impl Into<Call>) {
        let call = call.into();
        if !self.unanswered.contains(&call) {
            self.send(call);
        }
    }

    pub fn awaits(&self, call: impl Into<Call>) -> bool {
        self.unanswered.contains(&call.into())
    }

    pub fn awaits_any(&self, is_sought: impl Fn(&Request) -> bool) -> bool {
        self.unanswered.iter().any(|call| matches!(call, Call::Service(asked) if is_sought(asked)))
    }

    pub fn take_unsent(&mut self) -> Vec<Call> {
        std::mem::take(&mut self.unsent)
    }

    pub fn settle(&mut self, call: &Call) {
        if let Some(index) = self.unanswered.iter().position(|unanswered| unanswered == call) {
            self.unanswered.remove(index);
        }
    }
}
