//! Memory's sleep, on request and when the bench is idle. It gives way to any run at once.

use std::sync::{Arc, OnceLock, Weak};

use api::{Error, LongTermRequest, LongTermResponse, Response, SleepReport};
use memory::{Depth, Memory, Stages};
use spm::{Clock, Seconds};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::errors::{failed, usage};
use crate::{Access, Core};

/// A single command has ended long before this, so it never loads memory's models.
const QUIET_BEFORE_LIGHT_SLEEP: Seconds = Seconds(30.0);
const LIGHT_SLEEPS_TO_A_DEEP_ONE: u32 = 10;
/// Such as a download that failed. The end of a run cuts this wait short.
const WAIT_AFTER_A_FAILURE: Seconds = Seconds(3600.0);
const WITHOUT_WORDING: &str =
    "Memory slept. Some memos are extracts, because the model's wording was missing or dropped.";

#[derive(Default)]
pub struct Rest {
    /// How many runs are under way: two while one ends as the next begins.
    runs: watch::Sender<u32>,
    closing: CancellationToken,
    watching: OnceLock<()>,
}

/// Keeps memory awake for as long as it lives.
pub struct Awake<'a>(&'a Rest);

impl Rest {
    pub fn wake(&self) -> Awake<'_> {
        self.runs.send_modify(|runs| *runs += 1);
        Awake(self)
    }

    pub fn close(&self) {
        self.closing.cancel();
    }
}

impl Drop for Awake<'_> {
    fn drop(&mut self) {
        self.0.runs.send_modify(|runs| *runs -= 1);
    }
}

impl Core {
    pub(crate) async fn long_term(
        self: &Arc<Self>,
        request: LongTermRequest,
    ) -> Result<Response, Error> {
        if request == LongTermRequest::Sleep {
            let report = self.sleep_now().await?;
            return Ok(Response::LongTerm(LongTermResponse::Slept(report)));
        }
        self.off_thread(|core| core.review(request)).await
    }

    fn review(&self, request: LongTermRequest) -> Result<Response, Error> {
        use LongTermRequest as Request;
        let memory = &self.memory;
        let memos = match request {
            Request::Stages | Request::Sleep => {
                let stages = memory.stages().map_err(failed)?;
                return Ok(Response::LongTerm(LongTermResponse::Stages(stages)));
            }
            Request::ContextFor { request } => {
                return memory.context_for(&request).map(Response::Text).map_err(failed);
            }
            Request::Memos { limit } => self.journal().memos(limit),
            Request::UndoSleep => memory.undo_sleep(),
            Request::Correct { text, .. } if text.trim().is_empty() => {
                return Err(usage("The correction is empty. To do without a memo, retract it."));
            }
            Request::Correct { text, .. } if text.len() > Memory::MOST_MEMO_BYTES => {
                let most = Memory::MOST_MEMO_BYTES;
                return Err(usage(format!("A memo holds at most {most} bytes.")));
            }
            Request::Correct { id, text } => memory.correct(id, &text),
            Request::Retract(id) => memory.retract(id),
            Request::Restore(id) => memory.restore(id),
        };
        memos.map(LongTermResponse::Memos).map(Response::LongTerm).map_err(|cause| match cause {
            journal::Error::NoMemo(_) | journal::Error::MemoIs(..) => usage(cause),
            _ => failed(cause),
        })
    }

    /// From now on, memory sleeps by itself whenever the bench has been quiet for a while.
    pub(crate) fn rest_when_idle(self: &Arc<Self>) {
        if self.parts.encoders.is_none() || self.parts.access == Access::Read {
            return;
        }
        self.rest.watching.get_or_init(|| {
            let (core, clock) = (Arc::downgrade(self), self.parts.clock.clone());
            let mut runs = self.rest.runs.subscribe();
            tokio::spawn(self.rest.closing.clone().run_until_cancelled_owned(async move {
                while runs.wait_for(|&runs| runs == 0).await.is_ok() {
                    tokio::select! {
                        _ = runs.changed() => {}
                        () = doze(&core, &*clock) => return,
                    }
                }
            }));
        });
    }

    async fn sleep_now(self: &Arc<Self>) -> Result<SleepReport, Error> {
        let mut runs = self.rest.runs.subscribe();
        if *runs.borrow_and_update() > 0 {
            return Err(failed("A run is in progress. Memory sleeps once the bench is idle."));
        }
        tokio::select! {
            biased;
            _ = runs.changed() => Err(failed("A run began, so memory woke. It has lost nothing.")),
            () = self.rest.closing.cancelled() => Err(failed("Interrupted. Memory has lost nothing.")),
            report = self.sleep(Depth::Deep) => report,
        }
    }

    async fn sleep(self: &Arc<Self>, depth: Depth) -> Result<SleepReport, Error> {
        let onlooker = self.onlooker();
        // A run ends the sleep by dropping it, which is sooner than the onlooker could.
        let show = |progress| _ = onlooker(progress);
        let model = self.parts.model.as_deref();
        let report = self.memory.sleep(depth, Stages::ALL, model, &show).await.map_err(failed)?;
        self.memory.index(&onlooker).await.map_err(failed)?;
        Ok(report)
    }
}

/// Returns once the service is gone.
async fn doze(core: &Weak<Core>, clock: &dyn Clock) {
    for round in 1.. {
        clock.sleep(QUIET_BEFORE_LIGHT_SLEEP).await;
        let Some(core) = core.upgrade() else { return };
        let is_deep = round % LIGHT_SLEEPS_TO_A_DEEP_ONE == 0;
        match core.sleep(if is_deep { Depth::Deep } else { Depth::Light }).await {
            Ok(report) => {
                report.warnings.into_iter().for_each(|warning| core.tell_setback(warning));
                if report.fallbacks > 0 {
                    core.tell_setback(WITHOUT_WORDING.into());
                }
            }
            Err(error) => {
                core.tell_setback(format!("Memory could not sleep: {error}"));
                drop(core);
                clock.sleep(WAIT_AFTER_A_FAILURE).await;
            }
        }
    }
}
