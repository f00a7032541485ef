//! Long work beside the runs, which shows how far it has come and gives way to them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use api::{Activity, Event, Progress};
use memory::Onlooker;

use crate::Core;

impl Core {
    /// Shows progress, and ends the work once a run starts or the service closes.
    pub(crate) fn onlooker(self: &Arc<Self>) -> Onlooker {
        let meter = Meter { core: self.clone(), is_shown: AtomicBool::new(false) };
        Arc::new(move |progress| meter.show(progress))
    }

    pub(crate) fn has_time_to_spare(&self) -> bool {
        self.desk.live().activity == Activity::Idle && !self.housekeeping.is_closed()
    }
}

/// Takes the progress off the screen when the work ends, however it ends.
struct Meter {
    core: Arc<Core>,
    is_shown: AtomicBool,
}

impl Meter {
    fn show(&self, progress: Progress) -> ControlFlow<()> {
        self.is_shown.store(true, Ordering::Relaxed);
        self.core.desk.emit(Event::Progress(Some(progress)));
        if self.core.has_time_to_spare() {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if *self.is_shown.get_mut() {
            self.core.desk.emit(Event::Progress(None));
        }
    }
}
