//! Carrying out one action: prepare, commit the write that has the effect, then follow it to its
//! end. Which of the three a failure falls in decides how it is reported.

mod motion;
mod scan;
mod settings;
mod spectrum;
mod sweep;
mod tip;
mod tuning;
mod z_spectrum;

use std::sync::atomic::Ordering;

use spm::{Action, InstrumentError, Measurement, Observer, Seconds, State};

use super::driver::Nanonis;
use super::link::{in_doubt, unsent};
use super::patience::Patience;
use super::protocol::{BiasSet, Command, GainsSet, ZSet};
use crate::outcome::{Early, Outcome, refuse, unless_cancelled};

/// How often a request that holds its connection is checked for cancellation.
const CANCEL_POLL: Seconds = Seconds(0.05);
/// The polls in a row that may fail before a long action is given up.
const POLL_ATTEMPTS: u32 = 3;

/// The header entry that names the file in which the controller saved a measurement.
const VENDOR_FILE: &str = "Tipwright>Vendor file";
const NO_VENDOR_FILE: &str = "none reported";

pub struct Job<'a> {
    driver: &'a Nanonis,
    observer: &'a dyn Observer,
    interruptions_before: u64,
    committed: bool,
}

impl<'a> Job<'a> {
    pub fn new(driver: &'a Nanonis, observer: &'a dyn Observer) -> Self {
        let interruptions_before = driver.interruptions.load(Ordering::SeqCst);
        Self { driver, observer, interruptions_before, committed: false }
    }

    pub async fn run(mut self, action: Action) -> Result<Option<Measurement>, InstrumentError> {
        unless_cancelled(self.dispatch(action).await)
    }

    async fn dispatch(&mut self, action: Action) -> Outcome<Option<Measurement>> {
        match action {
            // Nothing holds a withdrawal back, not even a cancellation.
            Action::Withdraw => self.driver.retract().await?,
            _ if self.observer.cancelled() => {}
            Action::Bias(bias) => self.set(BiasSet { bias_v: bias.0 as f32 }).await?,
            Action::Setpoint(setpoint) => self.setpoint(setpoint).await?,
            Action::Frame(settings) => self.frame(settings).await?,
            Action::FeedbackOn => self.feedback(true).await?,
            Action::FeedbackOff => self.feedback(false).await?,
            Action::Z(z) => self.set(ZSet { z_m: z.0 as f32 }).await?,
            Action::Move(to) => self.move_to(to).await?,
            Action::Coarse { direction, steps } => self.coarse(direction, steps).await?,
            Action::Approach => self.approach().await?,
            Action::Pulse { bias, width } => self.pulse(bias, width).await?,
            Action::Poke { depth } => self.poke(depth).await?,
            Action::LockIn(change) => self.lock_in(change).await?,
            Action::Channels(channels) => self.channels(channels).await?,
            Action::Gains(gains) => {
                self.regulates_current(&format!("`gain {gains}` cannot be its gains")).await?;
                self.set(GainsSet { gains: gains.into() }).await?;
            }
            Action::SafeTip(change) => self.safe_tip(change).await?,
            Action::Height(lift) => self.height(lift).await?,
            Action::ZSpectrum(sweep) => {
                return Ok(Some(Measurement::Spectrum(self.z_spectrum(sweep).await?)));
            }
            Action::Scan => return Ok(Some(Measurement::Image(self.scan().await?))),
            Action::Spectrum(sweep) => {
                return Ok(Some(Measurement::Spectrum(self.spectrum(sweep).await?)));
            }
        }
        Ok(None)
    }

    /// Whether the caller cancelled, or the instrument was halted or withdrawn since the job began.
    fn interrupted(&self) -> bool {
        self.observer.cancelled()
            || self.driver.interruptions.load(Ordering::SeqCst) != self.interruptions_before
    }

    /// What a supporting request's failure means for the action.
    fn blame(&self, error: InstrumentError) -> Early {
        if self.committed { in_doubt(error) } else { unsent(error) }.into()
    }

    /// A supporting request: a read, or a write that only prepares.
    async fn ask<C: Command>(&self, command: C) -> Outcome<C::Reply> {
        self.driver.control.call(command).await.map_err(|error| self.blame(error))
    }

    async fn ask_if_present<C: Command>(&self, read: C) -> Outcome<Option<C::Reply>> {
        self.driver.control.call_if_present(read).await.map_err(|error| self.blame(error))
    }

    async fn state(&self) -> Outcome<State> {
        self.driver.state_on(&self.driver.control).await.map_err(|error| self.blame(error))
    }

    /// A read during a long action, which a passing fault in the link should not end.
    async fn poll<C: Command + Clone>(&self, read: C) -> Outcome<C::Reply> {
        for _ in 1..POLL_ATTEMPTS {
            match self.driver.control.call(read.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(error) => tracing::warn!(%error, "a poll failed and will be repeated"),
            }
            self.driver.clock.sleep(CANCEL_POLL).await;
        }
        self.ask(read).await
    }

    /// Changes a setting. A halt does not hold this back: it ends motion, and settings are put
    /// right afterwards.
    async fn set<C: Command<Reply = ()>>(&mut self, command: C) -> Outcome {
        if self.observer.cancelled() {
            return Err(Early::Cancelled);
        }
        self.commit(command, Seconds(0.0)).await
    }

    /// Sets something in motion, with a request that may take `work` to be answered.
    async fn start<C: Command>(&mut self, command: C, work: Seconds) -> Outcome<C::Reply> {
        if self.interrupted() {
            return Err(Early::Cancelled);
        }
        self.commit(command, work).await
    }

    /// Like [`Self::start`], and sends `stop` for as long as the job is interrupted but unfinished:
    /// a stop on one connection can overtake the start on another.
    async fn start_stoppable<C: Command>(
        &mut self,
        command: C,
        work: Seconds,
        stop: impl Command + Clone,
    ) -> Outcome<C::Reply> {
        let watcher = Job { ..*self };
        let stop_when_interrupted = async {
            loop {
                watcher.driver.clock.sleep(CANCEL_POLL).await;
                if watcher.interrupted()
                    && let Err(error) = watcher.driver.safety.call(stop.clone()).await
                {
                    tracing::warn!(%error, "a stop failed and will be repeated");
                }
            }
        };
        tokio::select! {
            biased;
            outcome = self.start(command, work) => outcome,
            never = stop_when_interrupted => never,
        }
    }

    async fn commit<C: Command>(&mut self, command: C, work: Seconds) -> Outcome<C::Reply> {
        let reply = match self.driver.control.call_lasting(command, work).await {
            Err(error @ InstrumentError::Unreachable(_)) => return Err(self.blame(error)),
            outcome => outcome?,
        };
        self.committed = true;
        Ok(reply)
    }

    fn patience(&self) -> Patience<'a> {
        Patience::new(&*self.driver.clock)
    }
}
