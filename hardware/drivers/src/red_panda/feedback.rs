//! The loop and the approach.
//!
//! Closing the loop, which is also the only way to change its setpoint, makes the firmware throw Z
//! to the middle of its range. That retracts the tip if the sample lies beyond the middle, and
//! crashes it otherwise. So the loop is closed only once the middle is known to be clear.

use spm::{Amps, InstrumentError, Meters, Seconds};

use super::calibration::{MIDDLE, Z_FARTHEST, Z_NEAREST};
use super::job::Job;
use super::link::{Command, Status};
use crate::outcome::{Early, Outcome, refuse};

/// The current grows about tenfold over this.
const STRIDE: Meters = Meters(100e-12);
/// Fewer counts may be the preamplifier's offset.
const LEAST_SIGN_OF_SAMPLE: i32 = 16;
const POLL: Seconds = Seconds(0.005);
const MOST_POLLS: u32 = 3000;
const POLLS_IN_A_ROW: u32 = 3;
/// As many as the firmware's own approach takes before it gives up.
const MOST_APPROACH_STEPS: u32 = 10_000;
const TOO_NEAR: &str = "the sample is nearer than the middle of Z's range, where the firmware \
    throws the tip whenever it closes the loop. Back off with `withdraw; coarse z+ N steps` and \
    approach again";
const NOT_FOUND: &str = "Z reached the end of its range before the current came to the setpoint, \
    so the tip is not tunnelling. Use `approach`";

impl Status {
    /// Z is at neither end of its range, so a closed loop is doing its work.
    pub fn z_has_room(&self) -> bool {
        Z_FARTHEST < self.z && self.z < Z_NEAREST
    }
}

impl Job<'_> {
    pub async fn setpoint(&mut self, setpoint: Amps) -> Outcome {
        let status = self.status().await?;
        if !status.regulating {
            self.notes.lock().setpoint = setpoint;
            return Ok(());
        }
        insist_on_room(status)?;
        insist_on_current(self.regulate(setpoint).await?)
    }

    /// Refuses to open a loop that could not be closed again.
    pub async fn open_loop(&mut self) -> Outcome {
        let status = self.status().await?;
        if status.regulating {
            insist_on_room(status)?;
            self.send(&[Command::Hold]).await?;
        }
        Ok(())
    }

    pub async fn close_loop(&mut self) -> Outcome {
        insist_on_current(self.search().await?)
    }

    /// Closes the loop unless it is closed, and says whether it found its current.
    async fn search(&mut self) -> Outcome<bool> {
        let (status, setpoint) = (self.status().await?, self.noted_setpoint());
        if status.regulating {
            return self.await_loop().await;
        }
        self.feel_way_to_middle(status.z).await?;
        self.regulate(setpoint).await
    }

    /// The firmware's own approach runs the motor with the tip extended, and never sees a negative
    /// current. So the loop does the searching, and the tip is withdrawn for each step.
    pub async fn approach(&mut self) -> Outcome {
        match self.step_until_found().await {
            Err(Early::Cancelled) => {
                refuse("the approach was stopped before the tip was tunnelling")
            }
            outcome => outcome,
        }
    }

    async fn step_until_found(&mut self) -> Outcome {
        let (steps, setpoint) = (self.calibration.approach_steps, self.noted_setpoint());
        let mut found = self.search().await?;
        for _ in 0..MOST_APPROACH_STEPS / u32::from(steps.unsigned_abs().max(1)) {
            if found {
                return Ok(());
            }
            self.send(&[Command::Hold, Command::Z(Z_FARTHEST)]).await?;
            self.turn_motor(steps.into()).await?;
            self.go_on()?;
            // All beyond the middle was clear, and the motor has taken up only part of that.
            found = self.regulate(setpoint).await?;
        }
        if found { Ok(()) } else { refuse(format!("no current after {MOST_APPROACH_STEPS} steps")) }
    }

    /// If that is cut short, the tip is left withdrawn and not held somewhere on the way.
    async fn feel_way_to_middle(&mut self, from: i32) -> Outcome {
        let felt = self.stride_to_middle(from).await;
        if felt.is_err() {
            self.insist(Command::Z(Z_FARTHEST)).await?;
        }
        felt
    }

    async fn stride_to_middle(&mut self, mut z: i32) -> Outcome {
        let stride = ((STRIDE / self.calibration.z_per_count) as i32).clamp(1, MIDDLE);
        let touching = self.calibration.target(self.noted_setpoint()).max(LEAST_SIGN_OF_SAMPLE);
        while z < MIDDLE {
            if self.observer.cancelled() {
                return Err(Early::Cancelled);
            }
            z = (z + stride).min(MIDDLE);
            if self.send(&[Command::Z(z)]).await?.current.abs() >= touching {
                return refuse(TOO_NEAR);
            }
        }
        Ok(())
    }

    /// The gains go first, since they are zero after a reset.
    async fn regulate(&mut self, setpoint: Amps) -> Outcome<bool> {
        let target = self.calibration.target(setpoint);
        // If the reply is lost either may be in force, and the higher is the nearer to the sample.
        let higher = self.noted_setpoint().max(setpoint);
        self.notes.lock().setpoint = higher;
        self.send(&[Command::Gains(self.calibration.gains), Command::Regulate { target }]).await?;
        self.notes.lock().setpoint = setpoint;
        self.await_loop().await
    }

    /// Whether the loop found its current before Z ran out. The board cannot report its setpoint,
    /// so this is that write's read-back too.
    async fn await_loop(&mut self) -> Outcome<bool> {
        let target = self.calibration.target(self.noted_setpoint());
        let (mut last, mut in_a_row) = (None, 0);
        for _ in 0..MOST_POLLS {
            if self.observer.cancelled() {
                return Err(Early::Cancelled);
            }
            let status = self.status().await?;
            let current = status.current.abs();
            let verdict = if (current - target).abs() <= target / 3 + 1 {
                Some(true)
            } else {
                (status.z >= Z_NEAREST && current < target).then_some(false)
            };
            let verdict = verdict.filter(|_| status.regulating);
            in_a_row =
                if std::mem::replace(&mut last, verdict) == verdict { in_a_row + 1 } else { 1 };
            if let Some(found) = verdict.filter(|_| in_a_row >= POLLS_IN_A_ROW) {
                return Ok(found);
            }
            self.driver.clock.sleep(POLL).await;
        }
        let problem = "the current did not come to the setpoint; check the gains".to_owned();
        Err(InstrumentError::Unanswered(problem).into())
    }

    fn noted_setpoint(&self) -> Amps {
        self.notes.lock().setpoint
    }
}

fn insist_on_current(found: bool) -> Outcome {
    if found { Ok(()) } else { refuse(NOT_FOUND) }
}

fn insist_on_room(status: Status) -> Outcome {
    if status.z > MIDDLE { Ok(()) } else { refuse(TOO_NEAR) }
}
