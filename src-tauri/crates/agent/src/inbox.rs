//! Messages that the operator sends while a run is under way. Each is in the journal at once, and
//! its sender learns what became of it.

use api::ModeChoice;
use journal::Journal;
use parking_lot::Mutex;
use record::{Body, RunId, Status};
use tokio::sync::oneshot;

#[derive(Default)]
pub struct Inbox(Mutex<Tray>);

#[derive(Default)]
struct Tray {
    run: Option<RunId>,
    unread: Vec<Letter>,
}

struct Letter {
    text: String,
    mode: ModeChoice,
    sender: oneshot::Sender<Fate>,
}

#[derive(Debug)]
pub enum Fate {
    /// By the run's model, or as part of an earlier message's [`Fate::Next`].
    Taken,
    /// The run went well without reading it. This, with all later ones, is the next run's message.
    Next { text: String, mode: ModeChoice },
    /// The run ended in a way that its sender could not have known.
    Returned,
}

impl Inbox {
    /// Whatever a run that broke down left here is not for this one.
    pub fn open(&self, run: RunId) {
        *self.0.lock() = Tray { run: Some(run), unread: Vec::new() };
    }

    /// `None` if no run is under way.
    pub fn post(
        &self,
        journal: &Journal,
        text: &str,
        mode: ModeChoice,
    ) -> journal::Result<Option<oneshot::Receiver<Fate>>> {
        let mut tray = self.0.lock();
        let (sender, fate) = oneshot::channel();
        if !tray.record(journal, text)? {
            return Ok(None);
        }
        tray.unread.push(Letter { text: text.into(), mode, sender });
        Ok(Some(fate))
    }

    /// Gives an order that needs no model, and then records the words that gave it.
    pub fn obey(&self, journal: &Journal, text: &str, order: impl FnOnce()) -> journal::Result<()> {
        let tray = self.0.lock();
        order();
        tray.record(journal, text).map(drop)
    }

    /// Takes no more messages. The result is to be called once another run can begin.
    pub fn close(&self, journal: &Journal, status: Status) -> impl FnOnce() + use<> {
        let Tray { run, unread } = std::mem::take(&mut *self.0.lock());
        let follows = status == Status::Done;
        if !follows && !unread.is_empty() {
            let text = "What you added during this run was not acted on.".into();
            if let Err(error) = journal.append(run, Body::Notice { text }) {
                tracing::error!(%error, "a returned message was not marked");
            }
        }
        // As one message, so that a correction is read together with what it corrects.
        let text = unread.iter().map(|letter| &*letter.text).collect::<Vec<_>>().join("\n");
        let modes = || unread.iter().map(|letter| letter.mode);
        let mode = modes().find(|&mode| mode == ModeChoice::Chat).or(modes().next_back());
        let mut next = mode.map(|mode| Fate::Next { text, mode });
        move || {
            for letter in unread {
                let fate =
                    if follows { next.take().unwrap_or(Fate::Taken) } else { Fate::Returned };
                letter.settle(fate);
            }
        }
    }

    pub(crate) fn has_unread(&self) -> bool {
        !self.0.lock().unread.is_empty()
    }

    pub(crate) fn has_news(&self, mode: ModeChoice) -> bool {
        self.0.lock().suits(mode)
    }

    pub(crate) fn read(&self, mode: ModeChoice) -> Vec<String> {
        let mut tray = self.0.lock();
        let letters = if tray.suits(mode) { std::mem::take(&mut tray.unread) } else { Vec::new() };
        letters.into_iter().map(|letter| letter.settle(Fate::Taken)).collect()
    }
}

impl Tray {
    fn record(&self, journal: &Journal, text: &str) -> journal::Result<bool> {
        let append = |run| journal.append(Some(run), Body::Operator { text: text.into() });
        Ok(self.run.map(append).transpose()?.is_some())
    }

    /// What was said in chat mode joins no run that can act, nor the other way round.
    fn suits(&self, mode: ModeChoice) -> bool {
        let is_chat = |mode| mode == ModeChoice::Chat;
        !self.unread.is_empty() && self.unread.iter().all(|it| is_chat(it.mode) == is_chat(mode))
    }
}

impl Letter {
    fn settle(self, fate: Fate) -> String {
        // The sender may have gone; the journal has the message.
        let _ = self.sender.send(fate);
        self.text
    }
}
