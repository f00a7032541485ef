//! The answer to a request that a panel shows, kept up to date.

use api::{Error, Request, Response};

use super::Calls;

/// One request is under way at a time, so typing cannot queue up work. The last answer stays on
/// screen while the next is fetched.
#[derive(Default)]
pub struct Fetched {
    awaited: Option<Request>,
    answered: Option<(Request, Result<Response, Error>)>,
    is_stale: bool,
}

impl Fetched {
    /// Call it in every frame that shows the answer. It may return that to an earlier request.
    pub fn get(&mut self, wanted: Request, calls: &mut Calls) -> Option<&Result<Response, Error>> {
        if self.awaited.is_none() && (self.is_stale || !self.answers(&wanted)) {
            calls.send(wanted.clone());
            (self.awaited, self.is_stale) = (Some(wanted), false);
        }
        self.answered.as_ref().map(|(_, answer)| answer)
    }

    pub fn answers(&self, request: &Request) -> bool {
        self.answered.as_ref().is_some_and(|(asked, _)| asked == request)
    }

    /// Has it fetched again when it is next shown.
    pub fn refresh(&mut self) {
        self.is_stale = true;
    }

    /// Returns whether this was the awaited reply.
    pub fn take(&mut self, asked: &Request, answer: &Result<Response, Error>) -> bool {
        let Some(asked) = self.awaited.take_if(|awaited| awaited == asked) else { return false };
        self.answered = Some((asked, answer.clone()));
        true
    }
}
