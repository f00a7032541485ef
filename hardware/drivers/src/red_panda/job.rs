//! Carrying out one action, in pieces between which a stop or a withdrawal gets in.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use spm::{Action, Direction, InstrumentError, Measurement, Observer, Seconds};

use super::calibration::{Calibration, Spot};
use super::driver::RedPanda;
use super::link::{Command, Reply, Status};
use super::notebook::Notes;
use crate::outcome::{Early, Outcome, refuse, unless_cancelled};
use crate::serial::in_turn;

/// The firmware turns the motor at 68 steps a second, and reads nothing meanwhile.
const MOTOR_STEP: Seconds = Seconds(0.015);
const MOST_STEPS_AT_ONCE: i32 = 16;

pub struct Job<'a> {
    pub driver: &'a RedPanda,
    pub calibration: &'a Calibration,
    pub notes: &'a Mutex<Notes>,
    pub observer: &'a dyn Observer,
    /// Where the last reply had the tip.
    pub spot: Option<Spot>,
    halts_before: u64,
    withdrawals_before: u64,
    /// A command has gone out.
    committed: bool,
}

/// Keeps a flag true to the job however that ends, even by being dropped.
pub struct Raised<'a>(&'a AtomicBool);

impl<'a> Raised<'a> {
    pub fn new(flag: &'a AtomicBool) -> Self {
        flag.store(true, SeqCst);
        Self(flag)
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.store(false, SeqCst);
    }
}

impl<'a> Job<'a> {
    pub fn new(
        driver: &'a RedPanda,
        calibration: &'a Calibration,
        notes: &'a Mutex<Notes>,
        observer: &'a dyn Observer,
    ) -> Self {
        let halts_before = driver.orders.halts.load(SeqCst);
        let withdrawals_before = driver.orders.withdrawals.load(SeqCst);
        let (spot, committed) = (None, false);
        Self {
            driver,
            calibration,
            notes,
            observer,
            spot,
            halts_before,
            withdrawals_before,
            committed,
        }
    }

    pub async fn run(mut self, action: Action) -> Result<Option<Measurement>, InstrumentError> {
        let _busy = Raised::new(&self.driver.orders.busy);
        unless_cancelled(self.dispatch(action).await)
    }

    async fn dispatch(&mut self, action: Action) -> Outcome<Option<Measurement>> {
        match action {
            _ if self.observer.cancelled() => {}
            Action::Bias(bias) => {
                self.send(&[Command::Bias(self.calibration.bias_code(bias))]).await?;
                self.notes.lock().bias = bias;
            }
            Action::Setpoint(setpoint) => self.setpoint(setpoint).await?,
            Action::Frame(scan) => self.notes.lock().scan = scan,
            Action::FeedbackOn => self.close_loop().await?,
            Action::FeedbackOff => self.open_loop().await?,
            Action::Z(z) => drop(self.send(&[Command::Z(self.calibration.z_code(z))]).await?),
            Action::Move(to) => self.glide(to).await?,
            Action::Coarse { direction: Direction::ZPlus, steps } => {
                let towards_sample = i32::from(self.calibration.approach_steps.signum());
                self.turn_motor(-towards_sample * i32::from(steps)).await?;
            }
            Action::Approach => self.approach().await?,
            Action::Scan => return Ok(Some(Measurement::Image(self.scan().await?))),
            Action::Spectrum(sweep) => {
                return Ok(Some(Measurement::Spectrum(self.spectrum(sweep).await?)));
            }
            _ => return refuse("a Red Panda cannot do it"),
        }
        Ok(None)
    }

    pub async fn turn_motor(&mut self, mut steps: i32) -> Outcome {
        while steps != 0 {
            self.go_on()?;
            let now = steps.clamp(-MOST_STEPS_AT_ONCE, MOST_STEPS_AT_ONCE);
            self.work(&[Command::Motor(now)], MOTOR_STEP * f64::from(now.abs())).await?;
            steps -= now;
        }
        Ok(())
    }

    /// Asked before each piece of a motion.
    pub fn go_on(&self) -> Outcome {
        let halted = self.driver.orders.halts.load(SeqCst) != self.halts_before;
        if halted || self.observer.cancelled() { Err(Early::Cancelled) } else { Ok(()) }
    }

    pub async fn status(&mut self) -> Outcome<Status> {
        self.send(&[]).await
    }

    pub async fn send(&mut self, commands: &[Command]) -> Outcome<Status> {
        Ok(self.work(commands, Seconds(0.0)).await?.status)
    }

    /// Sends nothing after a withdrawal. That is checked with the link in hand, so no command can
    /// slip in behind one and bring the tip back.
    pub async fn work(&mut self, commands: &[Command], time: Seconds) -> Outcome<Reply> {
        let (orders, before) = (self.driver.orders.clone(), self.withdrawals_before);
        let sent = commands.to_vec();
        let outcome = in_turn(&self.driver.link, move |link| {
            let withdrawn = orders.withdrawals.load(SeqCst) != before;
            (!withdrawn).then(|| link.exchange(&sent, time)).transpose()
        });
        let outcome = outcome.await;
        let unsent = matches!(outcome, Err(InstrumentError::Unreachable(_)));
        self.committed |= !commands.is_empty() && !unsent;
        match outcome {
            Ok(reply) => {
                let reply = reply.ok_or(Early::Cancelled)?;
                self.spot = Some(reply.status.spot);
                Ok(reply)
            }
            Err(error) => Err(self.blame(&error)),
        }
    }

    /// For what puts things back, and so goes out whatever has been ordered.
    pub async fn insist(&self, command: Command) -> Outcome {
        let sent = in_turn(&self.driver.link, move |link| link.exchange(&[command], Seconds(0.0)));
        sent.await.map(drop).map_err(|error| self.blame(&error))
    }

    /// What a failure means for the action.
    pub fn blame(&self, error: &InstrumentError) -> Early {
        let kind =
            if self.committed { InstrumentError::Unanswered } else { InstrumentError::Unreachable };
        Early::Failed(kind(error.to_string()))
    }
}
