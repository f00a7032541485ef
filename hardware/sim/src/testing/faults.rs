//! What can befall a request, or the whole link.

use std::sync::Arc;

use drivers::nanonis::protocol::Request;
use parking_lot::Mutex;
use spm::{Clock, Seconds};
use tokio::sync::watch;

use crate::outages::Outages;
use crate::{Config, Simulator};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// Does nothing, and answers with a bare error.
    Reject,
    /// Does nothing, and answers with an error after blank return values.
    RejectAfterValues,
    /// Does nothing, and answers with success and blank return values.
    Ignore,
    /// Does nothing, and answers with one `f32` that is NaN.
    NotANumber,
    /// Does it and never answers.
    NoAnswer,
    /// Closes the connection without doing it.
    DropBefore,
    /// Does it and closes the connection.
    DropAfter,
    /// Does it and answers late.
    Delay(Seconds),
    /// Does it and answers in many small pieces.
    Split,
    /// Does it and closes the connection in the middle of the answer.
    CutShort,
    /// Does it and answers without its first four bytes, as a release with another layout might.
    Terse,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    /// Counted from the injection: 1 is the next.
    Nth(u32),
    Every,
}

pub(crate) struct Faults {
    injected: Mutex<Vec<(&'static str, Occurrence, Fault)>>,

    plugged_in: watch::Sender<bool>,
    pub outages: Outages,
}

impl Faults {
    pub fn new(config: Config, clock: Arc<dyn Clock>) -> Self {
        Self {
            injected: Mutex::default(),
            plugged_in: watch::Sender::new(true),
            outages: Outages::new(config, clock),
        }
    }

    /// Counts one occurrence of a command. Of several faults that fall due, the first injected wins.
    pub fn fault_for(&self, name: &str) -> Option<Fault> {
        let mut due = None;
        self.injected.lock().retain_mut(|(command, occurrence, fault)| match occurrence {
            _ if *command != name => true,
            Occurrence::Nth(left @ 2..) => {
                *left -= 1;
                true
            }
            _ => {
                due.get_or_insert(*fault);
                *occurrence == Occurrence::Every
            }
        });
        due.or_else(|| self.outages.fault())
    }

    pub fn is_plugged_in(&self) -> bool {
        *self.plugged_in.borrow() && self.outages.fault() != Some(Fault::DropBefore)
    }

    pub async fn unplugged(&self) {
        self.plugged_in.subscribe().wait_for(|plugged_in| !plugged_in).await.ok();
    }
}

impl Simulator {
    /// # Panics
    /// If no command has this name, since the fault would never happen.
    pub fn inject(&self, command: &str, occurrence: Occurrence, fault: Fault) {
        let Some(name) = Request::NAMES.iter().find(|name| **name == command) else {
            panic!("{command:?} is not among {:?}", Request::NAMES);
        };
        self.0.faults.injected.lock().push((name, occurrence, fault));
    }

    pub fn clear_faults(&self) {
        self.0.faults.injected.lock().clear();
    }

    /// While unplugged, every connection is closed and new ones fail. The microscope carries on.
    pub fn set_plugged_in(&self, plugged_in: bool) {
        self.0.faults.plugged_in.send_replace(plugged_in);
    }
}
