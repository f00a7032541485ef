//! Pause, Stop, Withdraw and shutting down. None of them waits for a model or for the journal.

use api::{Activity, Error, Event};
use safety::Order;

use crate::Core;
use crate::errors::{of_safety, usage};

impl Core {
    pub(crate) fn pause(&self) -> Result<(), Error> {
        self.insist_on_a_run()?;
        // Announced first, so that the executor's own word on the pause comes after it.
        if self.controls.order() == Order::Go {
            self.desk.emit(Event::Activity(Activity::Pausing));
        }
        self.controls.raise(Order::Pause);
        Ok(())
    }

    pub(crate) fn resume(&self) -> Result<(), Error> {
        self.insist_on_a_run()?;
        if self.controls.order() == Order::Pause {
            self.desk.emit(Event::Activity(self.desk.live().resumes_to));
        }
        self.controls.resume();
        Ok(())
    }

    pub(crate) async fn stop(&self) -> Result<String, Error> {
        self.announce(Order::Stop);
        self.executor().await?.stop().await.map(|words| self.signed(&words)).map_err(of_safety)
    }

    pub(crate) async fn withdraw(&self) -> Result<String, Error> {
        self.announce(Order::Withdraw);
        self.executor().await?.withdraw().await.map(|words| self.signed(&words)).map_err(of_safety)
    }

    /// Halts only what a run of ours set going: a scan started on the panel is left alone.
    pub(crate) async fn shut_down(&self) -> Result<(), Error> {
        self.housekeeping.close();
        self.rest.close();
        let mut stopped = Ok(());
        if self.is_running() {
            self.announce(Order::Stop);
            if let Some(executor) = self.executor_if_connected().filter(|it| it.is_executing()) {
                stopped = executor.stop().await.map(drop).map_err(of_safety);
            }
        }
        let _turn = self.turn.lock().await;
        self.housekeeping.finish().await;
        self.desk.alerts.flush().await;
        // A process ends without closing the journal, which would have done this.
        let journal = self.journal().clone();
        if let Ok(Err(error)) = tokio::task::spawn_blocking(move || journal.fold_log()).await {
            tracing::warn!(%error, "the newest entries stay in the journal's log");
        }
        stopped
    }

    fn signed(&self, words: &str) -> String {
        let place = self.place();
        let kind = simulated_or_live(place.simulated == Some(true));
        format!("{words} ({place}, {kind})", place = place.address)
    }

    fn announce(&self, order: Order) {
        if self.is_running() {
            self.desk.emit(Event::Activity(Activity::Stopping));
        }
        self.controls.raise(order);
    }

    fn is_running(&self) -> bool {
        self.turn.try_lock().is_err()
    }

    fn insist_on_a_run(&self) -> Result<(), Error> {
        if self.is_running() { Ok(()) } else { Err(usage("No run is in progress.")) }
    }
}

pub fn simulated_or_live(simulated: bool) -> &'static str {
    if simulated { "simulated" } else { "live" }
}
